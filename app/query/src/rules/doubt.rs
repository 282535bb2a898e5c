//! What a rule may have missed.

use std::ops::Range;

use ipcscope_model::{Event, Kind, Nanos, counted};
use ipcscope_trace::{BlindSpot, Blindness, State};

use super::witness::{Sighting, Witness};
use crate::Filter;
use crate::outline::Outline;
use crate::truth::Truth;

/// Stands for any number of events. It is more than a trace can hold, and small enough to add to.
pub const COUNTLESS: u64 = 1 << 56;

/// The times that a rule is about.
pub type Window = Range<u64>;

/// Whether anything may have followed the last event.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Clean,
    /// The recording's end is missing, or the trace still grows.
    Cut,
}

/// The matches of a filter in a window that the trace may lack altogether.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hidden {
    /// At most.
    pub events: u64,
    /// The first that may hide one.
    spot: Option<BlindSpot>,
    /// The first that may have held one up.
    pub halt: Option<BlindSpot>,
    /// How the trace ends, if the window goes on.
    pub end: Option<End>,
}

impl Hidden {
    /// What came before a late attach is not part of the trace, and so is not missing from it.
    pub fn add(&mut self, state: &State, filter: &Filter, window: &Window, spot: &BlindSpot) {
        if spot.since_ns >= window.end || spot.until_ns < window.start {
            return;
        }
        let (since_ns, until_ns) =
            (spot.since_ns.max(window.start), spot.until_ns.min(window.end - 1));
        let events = match spot.cause {
            Blindness::Unattached | Blindness::Unwatched => return,
            Blindness::Halt => return self.halt = self.halt.or(Some(*spot)),
            Blindness::Gap(Some(lost)) => lost.into(),
            _ => COUNTLESS,
        };
        if self.events < COUNTLESS
            && filter.may_hide(state, &BlindSpot { since_ns, until_ns, ..*spot })
        {
            self.events = COUNTLESS.min(self.events + events);
            self.spot.get_or_insert(*spot);
        }
    }

    /// With the spots that still last, and whatever the window holds beyond the trace.
    pub fn in_all(mut self, state: &State, filter: &Filter, window: &Window, end: End) -> Self {
        for spot in state.blind_spots.open() {
            let until_ns = if end == End::Cut { u64::MAX } else { state.now_ns };
            self.add(state, filter, window, &BlindSpot { until_ns, ..*spot });
        }
        let goes_on = end == End::Cut
            || window.end != u64::MAX
            || window.start > state.now_ns
            || state.events() == 0;
        let time_ns = [state.now_ns.max(window.start), window.end - 1];
        if goes_on
            && state.now_ns < window.end
            && filter.test_outline(state, &Outline { time_ns, ..Outline::ANY }) != Truth::No
        {
            (self.events, self.end) = (COUNTLESS, Some(end));
        }
        self
    }

    /// A clause that says why there may be any.
    pub fn cause(&self, state: &State) -> Option<String> {
        let end = self.end.map(|end| match end {
            _ if state.events() == 0 => "the trace has no events".into(),
            End::Cut => format!("the recording is cut short at {}", Nanos(state.now_ns)),
            End::Clean => {
                format!("the trace ends at {}, before the window does", Nanos(state.now_ns))
            }
        });
        self.spot.map(|spot| spot.words(state)).or(end)
    }
}

/// The events that the trace has, but without what a rule needs of them.
#[derive(Clone, Debug, Default)]
pub struct Unknowns {
    pub count: u64,
    pub first: Option<Witness>,
    last_ns: u64,
}

impl Unknowns {
    #[inline(never)]
    pub fn add(&mut self, sighting: &Sighting<'_>) {
        self.add_at(sighting.time_ns(), || sighting.witness());
        self.count += sighting.times - 1;
    }

    pub fn add_at(&mut self, time_ns: u64, witness: impl FnOnce() -> Witness) {
        (self.count, self.last_ns) = (self.count + 1, time_ns);
        self.first.get_or_insert_with(witness);
    }

    /// A clause that says how many there are, and what the first lacks, if that is plain.
    pub fn cause(&self, state: &State, reads_payload: bool) -> Option<String> {
        let Event { kind, message, latency, len, payload, .. } = &self.first.as_ref()?.event;
        let captured = payload.as_ref().map_or(0, |payload| payload.len() as u32);
        let why = match kind {
            Kind::Get if message.is_none() => ": a get's put was not seen",
            _ if reads_payload && len.is_none_or(|len| captured < len) => {
                ": too little was captured, which `--capture CHANNEL=all` changes"
            }
            _ if state.blind_spots.has_halted() => ": a debugger halted a core",
            _ if latency.is_some_and(|it| it.uncertainty_ns != 0) || state.skew_ns != 0 => {
                ": the cores' clocks are not aligned closely enough"
            }
            _ => "",
        };
        let (events, last) = (counted(self.count, "event"), Nanos(self.last_ns));
        Some(format!("{events} up to {last} cannot be judged{why}"))
    }
}
