//! The rounds: who is polled and copied when, and how they begin and end.

mod commands;
pub(crate) mod halted;
mod outage;
mod presence;

use std::ops::Range;
use std::time::Duration;

use ipcscope_model::{Drained, LinkError, Memory, Outage, Round, Target};
use ipcscope_wire::command::Lease;
use ipcscope_wire::layout::MAX_CORES;
use ipcscope_wire::rtt::Progress;
use ipcscope_wire::tables::Status;

use crate::backlog::{Backlog, Cores};
use crate::core::Started;
use crate::feed::Feed;
use crate::map::{CHANNEL, CoreMap, WRITE};
use crate::outbox::Outbox;
use crate::pace::{Pace, SETTLING};
use crate::proof::Proof;
use crate::ring::Poll;
use crate::tables::Reading;
use crate::{Agent, Error};
use halted::Cadence;
use presence::Presence;

/// A command takes several visits, each of which should follow the agent's tick closely.
const COMMAND_PAUSE: Duration = Duration::from_micros(200);

/// Enough to read tables that make no sense until their core is given up.
const TRIAL_VISITS: u32 = 16;

struct Core {
    map: CoreMap,
    image: usize,
    started: Option<Started>,
    presence: Presence,
    outbox: Outbox,
}

/// Drains every core of a system, in [`Round`]s.
pub struct Drain {
    images: Vec<(Agent, Range<usize>)>,
    cores: Vec<Core>,
    from_reset: bool,
    /// The image that was polled by the latest read, so that its poll is still good.
    just_polled: Option<usize>,
    backlog: Backlog,
    proof: Proof,
    /// Whether the latest visit left the link no time to spare.
    is_pressed: bool,
    /// Whether no visit may follow the latest.
    has_ended: bool,
    feeds: Vec<Feed>,
    cadence: Cadence,
    outage: Option<Outage>,
    /// When the first image's code is next looked at, unless its cores are heard before.
    code_due: Option<Duration>,
    /// When a visit last found more than a trickle, or had a command to carry.
    stirred_at: Duration,
}

impl Drain {
    /// Cores are indexed in the order of `agents`.
    pub fn new(agents: Vec<Agent>) -> Result<Self, Error> {
        let (mut images, mut cores) = (Vec::new(), Vec::new());
        for (image, agent) in agents.into_iter().enumerate() {
            let first = cores.len();
            cores.extend(agent.maps.iter().map(|&map| Core {
                map: CoreMap { via: first, ..map },
                image,
                started: None,
                presence: Presence::default(),
                outbox: Outbox::default(),
            }));
            images.push((agent, first..cores.len()));
        }
        if cores.len() > MAX_CORES {
            return Err(Error::TooManyCores);
        }
        let (just_polled, backlog, feeds, cadence, outage, code_due) = Default::default();
        Ok(Self {
            proof: Proof::new(cores.len()),
            // A trace begins with a backlog, and tables to read.
            is_pressed: true,
            has_ended: false,
            stirred_at: Duration::ZERO,
            images,
            cores,
            from_reset: false,
            just_polled,
            backlog,
            feeds,
            cadence,
            outage,
            code_due,
        })
    }

    /// Visits every ring once, and gives how long to pause before the next visit. `clock` gives
    /// the host's time since the trace began. After an error, call [`Drain::interrupt`] to go on.
    pub fn visit(
        &mut self,
        target: &mut impl Target,
        clock: impl Fn() -> Duration,
    ) -> Result<Duration, Error> {
        self.has_ended = true;
        self.check_code(target, clock())?;
        let mut round = Round { host_time: clock(), polls: 1, ..Round::default() };
        for core in 0..self.cores.len() {
            let began = clock();
            let mut drained = self.drain_core(target, core, began).or_else(|error| {
                self.cores[core].excuse(error, began).map(|()| self.cores[core].nothing())
            })?;
            drained.notes.extend(self.cores[core].news());
            self.cadence.count(core, drained.bytes.len());
            if !drained.bytes.is_empty() {
                round.busy += clock() - began;
            }
            round.cores.push(drained);
        }
        self.note_visit(&mut round);
        let now = round.host_time;
        let pace = Pace::of(self.cores.iter().map(|core| core.map.ring.len).zip(&round.cores));
        self.is_pressed = pace.is_pressed;
        let mut awaits: Cores = 0;
        for (index, (core, drained)) in self.cores.iter_mut().zip(&round.cores).enumerate() {
            // A later core's poll may have put it in doubt, and its bytes still need their tables.
            let needed = core
                .started
                .as_mut()
                .filter(|_| core.presence.is_there() || !drained.bytes.is_empty())
                .is_some_and(|core| core.needs_tables(drained, pace.is_pressed, now));
            awaits |= Cores::from(needed) << index;
        }
        self.backlog.push(round, awaits);
        self.read_tables(target, &pace, &clock)?;
        let until_due = self.advance_feeds(target)?;
        self.carry_commands(target, now)?;
        (self.cadence.until_due, self.has_ended) = (until_due, false);
        let has_commands = self.cores.iter().any(|core| !core.outbox.is_empty());
        if !pace.is_trickle || has_commands || !self.feeds.is_empty() {
            self.stirred_at = now;
        }
        if pace.is_pressed || self.backlog.awaiting_any() {
            return Ok(Duration::ZERO);
        }
        self.just_polled = None;
        let longest = if has_commands { COMMAND_PAUSE } else { until_due.max(COMMAND_PAUSE) };
        Ok(pace.pause(self.is_resting(now)).min(longest))
    }

    /// Whether so little has happened of late that its rounds are in no hurry.
    pub fn is_resting(&self, now: Duration) -> bool {
        now >= self.stirred_at + SETTLING
    }

    fn drain_core(
        &mut self,
        target: &mut impl Target,
        index: usize,
        now: Duration,
    ) -> Result<Drained, Error> {
        let Core { map, image, .. } = self.cores[index];
        if !self.cores[index].is_traced() {
            self.just_polled = None;
            if !self.admit(target, index, now)? {
                return Ok(self.cores[index].nothing());
            }
        }
        if self.just_polled != Some(image) {
            self.poll(target, image)?;
        }
        let is_pressed = self.is_pressed;
        let core = self.started(index);
        let mut drained = core.copy(target, &map, now)?;
        let tip = match &mut core.tips {
            Some(tips) => tips.read(target, &map, &core.ring, now, is_pressed)?,
            None => None,
        };
        if !drained.bytes.is_empty() || tip.is_some() {
            self.poll(target, image)?;
        } else if index + 1 == self.cores.len() {
            self.just_polled = None;
        }
        if !self.cores[index].is_traced() {
            // A poll has read zeros or another run's ring, so nothing vouches for the copy.
            return Ok(self.cores[index].nothing());
        }
        let core = self.started(index);
        core.settle(target, &map, &mut drained, now)?;
        if let Some((tips, tip)) = core.tips.as_mut().zip(tip) {
            let claim = tips.place(tip, &core.ring);
            self.proof.claim(index, claim);
        }
        Ok(drained)
    }

    fn started(&mut self, index: usize) -> &mut Started {
        self.cores[index].started.as_mut().expect("the caller has seen it start")
    }

    /// Reads the offsets and flags of all of an image's up-channels in one transfer.
    fn poll(&mut self, memory: &mut impl Memory, image: usize) -> Result<(), LinkError> {
        const WORDS: usize = CHANNEL as usize / 4;
        let cores = &mut self.cores[self.images[image].1.clone()];
        let mut words = [0; WORDS * MAX_CORES];
        let words = &mut words[..WORDS * cores.len() - WRITE as usize / 4];
        memory.read(cores[0].map.via, cores[0].map.up + WRITE, words)?;
        for (core, words) in cores.iter_mut().zip(words.chunks(WORDS)) {
            core.observe(Poll { write: words[0], progress: Progress(words[2]) }, words[1]);
        }
        self.just_polled = Some(image);
        Ok(())
    }

    /// Goes on with the tables of the first core that rounds are waiting for.
    fn read_tables(
        &mut self,
        memory: &mut impl Memory,
        pace: &Pace,
        clock: impl Fn() -> Duration,
    ) -> Result<(), Error> {
        let Some((index, newest)) = self.backlog.first_awaited() else { return Ok(()) };
        if self.cores[index].is_traced()
            && let Err(error) = self.read_tables_of(memory, index, newest, pace, &clock)
        {
            self.cores[index].excuse(error, clock())?;
        }
        if !self.cores[index].is_traced() {
            self.forgo_tables(index);
        }
        Ok(())
    }

    fn forgo_tables(&mut self, index: usize) {
        let core = self.started(index);
        core.reading = None;
        core.ask_for_tables();
        self.backlog.abandon(index);
    }

    fn read_tables_of(
        &mut self,
        memory: &mut impl Memory,
        index: usize,
        newest: u64,
        pace: &Pace,
        clock: impl Fn() -> Duration,
    ) -> Result<(), Error> {
        let waited = self.backlog.held_since().map_or(Duration::ZERO, |since| clock() - since);
        let losing = self.cores.iter().flat_map(|core| &core.started).any(Started::is_dropping);
        let budget = if losing { &Pace::TABLES_FIRST } else { pace }.table_bytes(waited);
        let map = self.cores[index].map;
        let core = self.started(index);
        let (reading, begun) = match &mut core.reading {
            Some(reading) => reading,
            none => none.insert((Reading::begin(memory, &map)?, newest)),
        };
        let begun = *begun;
        let Some(mut tables) = reading.advance(memory, &map, budget / 4, &clock)? else {
            return Ok(());
        };
        core.reading = None;
        let identity = core.identity;
        // The agent may have started afresh since the rounds that wait.
        self.poll(memory, self.cores[index].image)?;
        self.just_polled = None;
        if tables.status.seal != Status::SEAL || !self.cores[index].is_traced() {
            // It is starting afresh, or its memory was wiped.
            self.cores[index].presence.doubt();
        } else if tables.status.identity != identity {
            return Err(Error::OtherFirmware);
        } else if self.started(index).audit.passes(&tables) {
            self.cores[index].presence.vet(&mut tables);
            self.backlog.supply(index, begun, tables);
        } else {
            self.cores[index].presence.refuse_tables(clock());
        }
        Ok(())
    }

    /// The next round that is complete.
    pub fn next_round(&mut self) -> Option<Round> {
        loop {
            if let Some(round) = self.proof.pop(false) {
                return Some(round);
            }
            let Some(round) = self.backlog.pop() else { return self.proof.pop(self.has_ended) };
            let mut cores = Vec::from_iter(self.cores.iter_mut().map(|it| it.started.as_mut()));
            self.proof.push(round, &mut cores);
        }
    }

    /// Drains once more, with a last reading of the counters, and leaves each agent a flight
    /// recorder with no command waiting.
    pub fn finish(
        &mut self,
        target: &mut impl Target,
        clock: impl Fn() -> Duration,
    ) -> Result<(), Error> {
        for core in &mut self.cores {
            while !core.outbox.is_empty() {
                if let Err(error) = core.outbox.withdraw(target, &core.map) {
                    core.excuse(error.into(), clock())?;
                    break;
                }
            }
        }
        self.feeds.drain(..).for_each(Feed::abandon);
        // All that the rings hold now, but not all that a flood would add.
        for _ in 0..self.copies_of_largest_ring() {
            if self.cores.iter().flat_map(|core| &core.started).any(|core| core.ring.is_behind()) {
                self.visit(target, &clock)?;
            }
        }
        self.cores.iter_mut().flat_map(|core| &mut core.started).for_each(Started::ask_for_tables);
        self.backlog.pass_on_next();
        // The last visit confirms the one before, and no block's end will follow to vouch for them.
        for _ in 0..2 {
            self.is_pressed = false;
            self.visit(target, &clock)?;
        }
        // Tables that were overwritten since the previous reading must not pass in silence.
        for _ in 0..TRIAL_VISITS {
            if self.cores.iter().any(|core| core.presence.is_on_trial()) {
                self.visit(target, &clock)?;
            }
        }
        self.has_ended = true;
        while self.backlog.awaiting_any() {
            self.read_tables(target, &Pace::TABLES_FIRST, &clock)?;
        }
        for core in &mut self.cores {
            // Memory that is no longer known to be the agent's is left alone.
            if !(core.is_traced() || core.started.is_none() && self.from_reset) {
                continue;
            }
            let Core { map, .. } = *core;
            let lease = map.read(target, map.lease).map(Lease);
            let released = lease.and_then(|lease| map.write(target, map.lease, lease.released().0));
            released.or_else(|error| core.excuse(error.into(), clock()))?;
        }
        Ok(())
    }
}
