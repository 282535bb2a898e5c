//! Firmware that does exactly what a list of facts says, and the ways to lose some of them.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use ipcscope_agent::{Class, Id, Name, Object, Refusal, Spec};
use ipcscope_model::{LinkSpeed, Manifest, Round};
use ipcscope_query::{Error, Rules};
use ipcscope_sim::{Board, Chip, Counter, Firmware, Host};
use ipcscope_trace::{Decoder, State, Trace};
use ipcscope_verdict::{Outcome, Source};

/// Each channel's name and writer. The other core reads it.
pub const CHANNELS: [(&str, usize); 3] = [("ask", 0), ("reply", 1), ("side", 0)];
pub const TRAFFIC_US: u64 = 700_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    Put,
    Get,
    Mark,
    Refuse,
}

/// What really happened. A mark has no channel and no message.
#[derive(Clone, Copy, Debug)]
pub struct Fact {
    pub us: u64,
    pub core: usize,
    pub act: Act,
    pub channel: Option<usize>,
    /// The payload's first byte, or the mark's value.
    pub id: u8,
    pub len: u32,
    /// The time of its put, which also tells messages apart.
    pub put_us: u64,
    pub depth: u64,
}

impl Fact {
    pub fn mark(us: u64, core: usize, id: u8) -> Self {
        Self { us, core, act: Act::Mark, channel: None, id, len: 0, put_us: 0, depth: 0 }
    }

    pub fn put(us: u64, channel: usize, id: u8) -> Self {
        let mark = Self::mark(us, CHANNELS[channel].1, id);
        Self { act: Act::Put, channel: Some(channel), len: 4, put_us: us, ..mark }
    }

    /// The get of this put.
    pub fn got(self, us: u64) -> Self {
        Self { us, core: 1 - self.core, act: Act::Get, ..self }
    }
}

/// Traffic at random, with no two facts in one microsecond.
pub fn traffic(rng: &mut Rng) -> Vec<Fact> {
    let mut queues = CHANNELS.map(|_| std::collections::VecDeque::<Fact>::new());
    let (mut facts, mut us) = (Vec::new(), 1000);
    while us < TRAFFIC_US {
        us += rng.u64(2..600);
        // The ticks fall on the milliseconds.
        us += u64::from(us % 1000 == 0);
        let channel = rng.usize(..CHANNELS.len());
        let queue = &mut queues[channel];
        let fact = match rng.u8(..8) {
            0 => Fact::mark(us, rng.usize(..2), rng.u8(..100)),
            1..5 if let Some(put) = queue.pop_front() => put.got(us),
            _ if queue.len() == 8 => continue,
            _ => {
                queue.push_back(Fact {
                    len: rng.u32(1..=16),
                    ..Fact::put(us, channel, rng.u8(..4))
                });
                queue[queue.len() - 1]
            }
        };
        facts.push(Fact { depth: queue.len() as u64, ..fact });
    }
    facts
}

/// How a run goes, apart from its facts. Times are in microseconds.
#[derive(Clone, Debug)]
pub struct Setup {
    pub counters: [Counter; 2],
    pub attach_us: u64,
    /// The host does not drain.
    pub stall: Range<u64>,
    /// The firmware filters `side`.
    pub mute: Range<u64>,
    pub uncaptured: Range<u64>,
    /// How long the trace goes on after the last fact.
    pub tail_us: u64,
}

impl Default for Setup {
    fn default() -> Self {
        let counters = Counter::shared(1_000_000);
        Self { counters, attach_us: 0, stall: 0..0, mute: 0..0, uncaptured: 0..0, tail_us: 100_000 }
    }
}

struct Player<'a> {
    facts: &'a [Fact],
    setup: &'a Setup,
    ids: Vec<Id>,
    tick_us: u64,
}

impl Player<'_> {
    fn tick(&mut self, chip: &mut Chip) {
        if self.ids.is_empty() {
            let (first, _) = (chip.boot(0, 0), chip.boot(1, 0));
            let named =
                (0..).zip(CHANNELS).map(|(key, it)| Object::channel(key, Name::Copied(it.0), 8, 0));
            let mark = Object::named(Class::Mark, 0, Name::Copied("mark"));
            self.ids = named.chain([mark]).map(|object| first.create(object)).collect();
        }
        for tracer in (0..2).filter_map(|core| chip.set_time(core, 1000 * self.tick_us)) {
            let mute = &self.setup.mute;
            if mute.contains(&self.tick_us) != mute.contains(&self.tick_us.wrapping_sub(1000)) {
                tracer.filter(self.ids[2], mute.contains(&self.tick_us));
            }
            tracer.tick(|_, _| Err(Refusal::Unsupported));
        }
        self.tick_us += 1000;
    }

    fn act(&self, chip: &Chip, fact: &Fact) {
        let tracer = chip.set_time(fact.core, 1000 * fact.us).unwrap();
        let id = self.ids[fact.channel.unwrap_or(CHANNELS.len())];
        match fact.act {
            Act::Mark => tracer.point(Spec::mark(id, 255)).record(0, fact.id.into()),
            Act::Get => tracer.point(Spec::get(id)).record(0, 0),
            Act::Refuse => tracer.point(Spec::refuse(id)).refuse(Refusal::Full),
            Act::Put => {
                let point = tracer.point(Spec::put(id).lengths(16).capture(16));
                if !self.setup.uncaptured.contains(&fact.us) {
                    point.capture(&[fact.id; 16][..fact.len as usize]);
                }
                point.record(0, fact.len);
            }
        }
    }
}

impl Firmware for Player<'_> {
    fn run_until(&mut self, chip: &mut Chip, ns: u64) {
        loop {
            match self.facts.split_first() {
                Some((fact, rest)) if fact.us < self.tick_us && 1000 * fact.us <= ns => {
                    self.act(chip, fact);
                    self.facts = rest;
                }
                _ if 1000 * self.tick_us <= ns => self.tick(chip),
                _ => return,
            }
        }
    }
}

/// What a host drained.
#[derive(Clone)]
pub struct Run {
    manifest: Manifest,
    pub rounds: Vec<Round>,
    pub is_truncated: bool,
}

impl Run {
    pub fn new(facts: &[Fact], setup: &Setup) -> Self {
        let player = Player { facts, setup, ids: Vec::new(), tick_us: 0 };
        let mut board = Board::new(Chip::new(setup.counters), player, LinkSpeed::Fast);
        if setup.attach_us != 0 {
            board.wait(Duration::from_micros(setup.attach_us));
        }
        let mut host = Host::attach(&board);
        if !setup.stall.is_empty() {
            host.drain_until(&mut board, Duration::from_micros(setup.stall.start));
            board.wait(Duration::from_micros(setup.stall.end - setup.stall.start));
        }
        let end_us = facts.last().map_or(0, |fact| fact.us).max(setup.attach_us) + setup.tail_us;
        host.drain_until(&mut board, Duration::from_micros(end_us));
        host.detach(&mut board);
        Self { manifest: host.manifest, rounds: host.rounds, is_truncated: false }
    }

    /// Other firmware, traced from its reset.
    pub fn of(firmware: impl Firmware, end_us: u64) -> Self {
        let mut board = Board::new(Chip::new(Setup::default().counters), firmware, LinkSpeed::Fast);
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, Duration::from_micros(end_us));
        host.detach(&mut board);
        Self { manifest: host.manifest, rounds: host.rounds, is_truncated: false }
    }

    /// The rounds of this stretch of the host's time.
    pub fn during(&mut self, us: Range<u64>) -> impl Iterator<Item = &mut Round> {
        self.rounds.iter_mut().filter(move |it| us.contains(&(it.host_time.as_micros() as u64)))
    }

    /// Ends it as a killed recorder does.
    pub fn cut_at(mut self, us: u64) -> Self {
        self.rounds.retain(|round| round.host_time < Duration::from_micros(us));
        Self { is_truncated: true, ..self }
    }

    /// Calls `between` after each round.
    pub fn check_with(
        &self,
        text: &str,
        mut between: impl FnMut(&mut Rules, &State),
    ) -> Result<Vec<Outcome>, Error> {
        let mut rules = Rules::parse(&Source::new("test.rules", text))?;
        let (mut decoder, mut trace) = (Decoder::new(&self.manifest), Trace::new(&self.manifest));
        for round in &self.rounds {
            trace.push(decoder.decode(round.clone()), |state, event| rules.observe(state, event));
            between(&mut rules, trace.state());
        }
        trace.finish(&mut decoder, |state, event| rules.observe(state, event));
        rules.finish(trace.state(), self.is_truncated)?;
        Ok(rules.outcomes(trace.state(), self.is_truncated))
    }

    /// The outcome of each rule, given without its heading.
    pub fn check(&self, rules: &[impl AsRef<str>]) -> Vec<Outcome> {
        self.check_with(&file(rules), |_, _| {}).unwrap_or_else(|error| panic!("{}", error.drawn()))
    }

    /// Each rule must have its verdict, and a detail that holds the words after that.
    #[track_caller]
    pub fn assert(&self, cases: &[(&str, &str)]) {
        let outcomes = self.check(&Vec::from_iter(cases.iter().map(|case| case.0)));
        for ((rule, wanted), Outcome { verdict, detail, .. }) in cases.iter().zip(outcomes) {
            let (name, words) = wanted.split_once(": ").unwrap_or((wanted, ""));
            assert!(
                verdict.name() == name && detail.contains(words),
                "{rule}: {verdict:?}: {detail}"
            );
        }
    }
}

pub fn file(rules: &[impl AsRef<str>]) -> String {
    (0..).zip(rules).map(|(number, it)| format!("rule \"{number}\": {}\n", it.as_ref())).collect()
}
