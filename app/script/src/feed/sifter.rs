//! Filters events for one loop, count or wait, and notices when matches may be missing.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use ipcscope_model::{Event, Kind};
use ipcscope_query::{Arrival, Arrivals, Filter, Lookout, Truth};
use ipcscope_trace::{Activity, Blindness, Severity, State};

use super::{Match, Needs, Seen, Snapshot};
use crate::place;

#[allow(clippy::large_enum_variant, reason = "nearly all are matches")]
pub enum Item {
    Match(Match),
    End(End),
}

#[derive(Default)]
pub struct End {
    /// The matches.
    pub count: u64,
    /// Why there may have been more.
    pub doubt: Option<String>,
    /// Why they may have come late.
    pub halt: Option<String>,
    /// How far a live trace was read.
    pub time_ns: u64,
    /// Why that is less than was asked.
    pub cut_short: Option<&'static str>,
}

impl End {
    pub const OVER: &str = "the trace ended first";
    pub const STOPPED: &str = "the target's time stopped";
}

pub struct Sifter {
    filter: Filter,
    needs: Needs,
    is_counting: bool,
    /// It asks how full queues got, which a halt distorts.
    is_of_fullness: bool,
    /// A halt for reading may have made a queue as full as it has seen.
    was_crowded: bool,
    /// From its first event on.
    lookout: Option<Lookout>,
    /// If its filter asks about findings.
    arrivals: Option<Arrivals>,
    /// The findings that match and have no event, until they are taken.
    findings: VecDeque<Arrival>,
    /// How much of the count is of each finding.
    counted: BTreeMap<usize, u64>,
    /// The severity that each finding has at the end of the recording, if that is known.
    last_severities: Vec<Severity>,
    count: u64,
    /// The number of the first event that may or may not match.
    unknown: Option<u64>,
    halt: Option<String>,
    /// When a live wait's time starts. A halt that is over by then took none of it.
    pub from_ns: Option<u64>,
    has_doubted: bool,
}

impl Sifter {
    pub fn new(filter: Filter, needs: Needs, is_counting: bool) -> Self {
        let is_of_fullness = place::words(&filter.to_string().to_lowercase())
            .any(|word| ["depth", "refuse"].contains(&word));
        let (lookout, count, unknown, halt, has_doubted) = Default::default();
        Self {
            arrivals: None,
            findings: VecDeque::new(),
            counted: BTreeMap::new(),
            last_severities: Vec::new(),
            filter,
            needs,
            is_counting,
            is_of_fullness,
            was_crowded: false,
            lookout,
            count,
            unknown,
            halt,
            from_ns: None,
            has_doubted,
        }
    }

    /// Whether it gives out findings, which it cannot take back if one is lowered later.
    pub fn needs_hindsight(&self) -> bool {
        !self.is_counting && self.filter.is_about_findings()
    }

    /// `last` is the state at the end of the recording that it is to read.
    pub fn give_hindsight(&mut self, last: &State) {
        self.last_severities = last.findings.iter().map(|it| it.severity).collect();
    }

    /// For a trace that is read from its start.
    pub fn begin_at_start(&mut self) {
        self.lookout = Some(Lookout::default());
        self.arrivals = self.filter.is_about_findings().then(Arrivals::default);
    }

    /// Notes what is hidden from here on, if it has yet to begin.
    #[inline]
    pub fn begin(&mut self, state: &State) {
        if self.lookout.is_none() {
            self.lookout = Some(Lookout::new(state));
            self.arrivals = self.filter.is_about_findings().then(|| Arrivals::new(state));
            self.note_halt(state);
        }
    }

    /// `state` is the one just after `event`.
    #[inline]
    pub fn sift(&mut self, state: &State, event: &Event) -> Option<Match> {
        self.lookout.as_mut()?.look(&self.filter, state);
        self.hear(state, Some(event));
        match event.kind {
            Kind::Halt => self.note_halt(state),
            Kind::Continue if Some(event.time_ns) <= self.from_ns => {
                self.halt = None;
                self.note_halt(state);
            }
            _ => {}
        }
        match self.filter.test(state, event) {
            Truth::No => None,
            Truth::Unknown => {
                self.unknown.get_or_insert_with(|| state.events());
                None
            }
            Truth::Yes if self.is_of_fullness && self.needs.is_recorded && self.halt.is_some() => {
                None
            }
            Truth::Yes
                if self.is_of_fullness && state.pauses.may_crowd(event.channel, event.time_ns) =>
            {
                self.was_crowded = true;
                None
            }
            Truth::Yes => {
                self.count += 1;
                (!self.is_counting).then(|| self.found(state, event))
            }
        }
    }

    /// The next match that is a finding with no event. It is asked for after each event and round.
    #[inline]
    pub fn sift_finding(&mut self, state: &State) -> Option<Match> {
        self.hear(state, None);
        let arrival = self.findings.pop_front()?;
        Some(self.found(state, &arrival.event))
    }

    #[inline]
    fn hear(&mut self, state: &State, event: Option<&Event>) {
        let Some(arrivals) = self.arrivals.as_mut().filter(|it| it.are_due(state)) else { return };
        for place in arrivals.lowered(state) {
            if self.filter.test_finding(state, &state.findings[place]) == Truth::No {
                self.count -= self.counted.remove(&place).unwrap_or(0);
            }
        }
        for arrival in arrivals.take(state, event) {
            let Arrival { place, times, is_regraded, .. } = arrival;
            let severity = state.findings[place].severity;
            let mildest = self.last_severities.get(place).map_or(severity, |&it| it.max(severity));
            if !(is_regraded && self.counted.contains_key(&place))
                && self.filter.test_arrival_as(state, &arrival, mildest) == Truth::Yes
            {
                self.count += times;
                *self.counted.entry(place).or_default() += times;
                self.findings.extend((!self.is_counting).then_some(arrival));
            }
        }
    }

    #[inline(never)]
    fn found(&mut self, state: &State, event: &Event) -> Match {
        self.was_crowded |= self.needs.depths && state.pauses.may_crowd(None, event.time_ns);
        let doubt = if self.has_doubted { None } else { self.doubt(state) };
        self.has_doubted |= doubt.is_some();
        let needs = &self.needs;
        let (seen, snapshot) = (Seen::new(state, event, needs), Snapshot::new(state, needs));
        Match { seen, snapshot, doubt }
    }

    pub fn end(&mut self, state: &State, is_truncated: bool) -> End {
        self.note_halt(state);
        let truncated = is_truncated.then(|| "the end of the recording is missing".into());
        let doubt = self.doubt(state).or(truncated);
        End { count: self.count, doubt, halt: self.halt.take(), ..End::default() }
    }

    fn doubt(&self, state: &State) -> Option<String> {
        let lookout = self.lookout.clone().unwrap_or_else(|| Lookout::new(state));
        let spot = lookout.blind_spot(&self.filter, state).map(|spot| spot.words(state));
        let unknown = self
            .unknown
            .map(|number| format!("the trace lacks what `{}` asks of event {number}", self.filter));
        let Needs { times, depths, is_recorded, .. } = self.needs;
        let minds_halts =
            is_recorded && (self.is_of_fullness || (times || depths) && !self.is_counting);
        let is_delayed = times && !self.is_counting && state.pauses.cost_ns(0, state.now_ns) != 0;
        let pauses = || (self.was_crowded || is_delayed).then(|| state.pauses.to_string());
        spot.or(unknown).or_else(|| self.halt.clone().filter(|_| minds_halts)).or_else(pauses)
    }

    #[cold]
    fn note_halt(&mut self, state: &State) {
        // The spot outlasts the halt, until the core's tables are next read.
        let is_halted = |core: usize| state.cores[core].activity() == Activity::Halted;
        let mut spots = state.blind_spots.open();
        let halt = spots.find(|spot| spot.cause == Blindness::Halt && is_halted(spot.core));
        self.halt = self.halt.take().or(halt.map(|spot| spot.words(state)));
    }
}

/// Its filter.
impl fmt::Display for Sifter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.filter.fmt(f)
    }
}
