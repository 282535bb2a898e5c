//! The rounds: who is polled and copied when, and how they begin and end.

use std::ops::Range;
use std::sync::mpsc::Sender;
use std::sync::{Mutex, Weak};
use std::time::Duration;

use ipcscope_model::{Command, CommandError, Drained, LinkError, Memory, Round, Target};
use ipcscope_wire::command::Lease;
use ipcscope_wire::layout::{Identity, Layout, MAX_CORES};
use ipcscope_wire::rtt::Progress;
use ipcscope_wire::tables::Status;

use crate::backlog::{Backlog, Cores};
use crate::core::Started;
use crate::feed::{self, Feed, Schedule, Turn};
use crate::map::{CHANNEL, CoreMap, LayoutError, WRITE};
use crate::outbox::{Outbox, Outcome, largest_message};
use crate::pace::Pace;
use crate::ring::{MAX_COPY, Poll};
use crate::tables::Reading;

/// A command takes several visits, each of which should follow the agent's tick closely.
const COMMAND_PAUSE: Duration = Duration::from_micros(200);

/// The agent in one image.
pub struct Agent {
    maps: Vec<CoreMap>,
    /// What errors call its ELF.
    name: String,
    is_build: Box<dyn FnMut(&Identity) -> bool + Send>,
}

impl Agent {
    /// The agent at `address`. `is_build` says whether an identity is that of its ELF; memory that
    /// another build left behind is not read.
    pub fn new(
        address: u32,
        layout: Layout,
        is_build: impl FnMut(&Identity) -> bool + Send + 'static,
    ) -> Result<Self, LayoutError> {
        let maps = CoreMap::all(address, &layout)?;
        Ok(Self { maps, name: "its ELF".into(), is_build: Box::new(is_build) })
    }

    /// Has errors call its ELF by this name.
    pub fn named(self, name: String) -> Self {
        Self { name, ..self }
    }
}

/// Why draining cannot go on.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A transfer failed.
    #[error(transparent)]
    Link(#[from] LinkError),
    /// A core restarted with another build.
    #[error("the target now runs other firmware; attach again with its ELF")]
    OtherFirmware,
    /// A core's agent is alive, but not that of the ELF which was given for it.
    #[error(
        "core {core} runs another build than {elf}; pass the ELF that it does run, which is the copy inside the firmware that loads it, if any does"
    )]
    WrongElf {
        /// The core's index.
        core: usize,
        /// The name of the ELF.
        elf: String,
    },
    /// The images have too many cores between them.
    #[error("the images have more than {MAX_CORES} cores between them; pass each ELF once")]
    TooManyCores,
}

struct Core {
    map: CoreMap,
    image: usize,
    started: Option<Started>,
    /// The time that another build's agent stated here, when it was last looked at.
    foreign_time: Option<[u32; 2]>,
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
    feeds: Vec<Feed>,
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
                foreign_time: None,
                outbox: Outbox::default(),
            }));
            images.push((agent, first..cores.len()));
        }
        if cores.len() > MAX_CORES {
            return Err(Error::TooManyCores);
        }
        let (backlog, feeds) = Default::default();
        Ok(Self { images, cores, from_reset: false, just_polled: None, backlog, feeds })
    }

    /// For a target that is held at reset: forgets its previous run, and takes the leases ahead,
    /// so that the first events are kept.
    pub fn prepare_for_reset(&mut self, memory: &mut dyn Memory) -> Result<(), LinkError> {
        self.from_reset = true;
        self.cores.iter().try_for_each(|Core { map, .. }| {
            map.write(memory, map.seal, 0)?;
            map.write(memory, map.lease, Lease::NONE.next_reader().0)
        })
    }

    /// Whether any core of an image has started the agent of the right build. It writes nothing.
    pub fn is_running(
        &mut self,
        memory: &mut impl Memory,
        image: usize,
    ) -> Result<bool, LinkError> {
        for core in self.images[image].1.clone() {
            let status = self.status(memory, core)?;
            if status.is_some_and(|it| (self.images[image].0.is_build)(&it.identity)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// That of whichever build has started its agent there.
    fn status(&self, memory: &mut impl Memory, core: usize) -> Result<Option<Status>, LinkError> {
        let map = &self.cores[core].map;
        if map.read::<u32>(memory, map.seal)? != Status::SEAL {
            return Ok(None);
        }
        let status: Status = map.read(memory, map.status)?;
        Ok((status.seal == Status::SEAL).then_some(status))
    }

    /// What another build has merely left behind is ignored, but one that runs is an error.
    fn own_status(
        &mut self,
        memory: &mut impl Memory,
        core: usize,
    ) -> Result<Option<Status>, Error> {
        let Some(status) = self.status(memory, core)? else { return Ok(None) };
        let Core { image, foreign_time, .. } = &mut self.cores[core];
        let agent = &mut self.images[*image].0;
        if (agent.is_build)(&status.identity) {
            return Ok(Some(status));
        }
        let has_ticked = foreign_time.replace(status.time).is_some_and(|it| it != status.time);
        // Before a start from reset, every seal was cleared.
        if has_ticked || self.from_reset {
            return Err(Error::WrongElf { core, elf: agent.name.clone() });
        }
        Ok(None)
    }

    /// Visits every ring once, and gives how long to pause before the next visit. `clock` gives
    /// the host's time since the trace began.
    pub fn visit(
        &mut self,
        target: &mut impl Target,
        clock: impl Fn() -> Duration,
    ) -> Result<Duration, Error> {
        let mut round = Round { host_time: clock(), polls: 1, ..Round::default() };
        for core in 0..self.cores.len() {
            let began = clock();
            let drained = self.drain_core(target, core, began)?;
            if !drained.bytes.is_empty() {
                round.busy += clock() - began;
            }
            round.cores.push(drained);
        }
        let now = round.host_time;
        let pace = Pace::of(self.cores.iter().map(|core| core.map.ring.len).zip(&round.cores));
        let mut awaits: Cores = 0;
        for (index, (core, drained)) in self.cores.iter_mut().zip(&round.cores).enumerate() {
            let needed = core
                .started
                .as_mut()
                .is_some_and(|core| core.needs_tables(drained, pace.is_pressed, now));
            awaits |= Cores::from(needed) << index;
        }
        self.backlog.push(round, awaits);
        self.read_tables(target, &pace, &clock)?;
        let until_due = self.advance_feeds(target)?;
        self.carry_commands(target, now)?;
        if pace.is_pressed || self.backlog.awaiting_any() {
            return Ok(Duration::ZERO);
        }
        self.just_polled = None;
        let has_commands = self.cores.iter().any(|core| !core.outbox.is_empty());
        Ok(pace.pause.min(if has_commands { COMMAND_PAUSE } else { until_due.max(COMMAND_PAUSE) }))
    }

    fn drain_core(
        &mut self,
        target: &mut impl Target,
        index: usize,
        now: Duration,
    ) -> Result<Drained, Error> {
        let Core { map, image, .. } = self.cores[index];
        if self.cores[index].started.is_none() {
            self.just_polled = None;
            let Some(status) = self.own_status(target, index)? else {
                return Ok(Drained::default());
            };
            let [_, _, flags]: [u32; 3] = map.read(target, map.up + WRITE)?;
            self.cores[index].started =
                Some(Started::new(target, &map, &status, Progress(flags), self.from_reset)?);
        }
        if self.just_polled != Some(image) {
            self.poll(target, image)?;
        }
        let mut drained = self.started(index).copy(target, &map, now)?;
        if !drained.bytes.is_empty() {
            self.poll(target, image)?;
        } else if index + 1 == self.cores.len() {
            self.just_polled = None;
        }
        self.started(index).settle(target, &map, &mut drained, now)?;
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
            if let Some(core) = &mut core.started {
                core.observe(Poll { write: words[0], progress: Progress(words[2]) });
            }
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
        let Some(tables) = reading.advance(memory, &map, budget / 4, clock)? else { return Ok(()) };
        core.reading = None;
        if tables.status.seal != Status::SEAL {
            // It is starting afresh, or its memory was wiped.
            core.ask_for_tables();
            self.backlog.abandon(index);
        } else if tables.status.identity != core.identity {
            return Err(Error::OtherFirmware);
        } else {
            self.backlog.supply(index, begun, tables);
        }
        Ok(())
    }

    /// Queues the commands that are due, and gives the time until the next is.
    fn advance_feeds(&mut self, memory: &mut impl Memory) -> Result<Duration, LinkError> {
        let mut soonest = Duration::MAX;
        for mut feed in std::mem::take(&mut self.feeds) {
            match feed.advance(memory, |core| self.cores[core].map)? {
                Turn::Send(command, outcome) => self.send(command, outcome),
                Turn::Wait(time) => soonest = soonest.min(time),
                Turn::Done => continue,
            }
            self.feeds.push(feed);
        }
        Ok(soonest)
    }

    fn carry_commands(&mut self, memory: &mut impl Memory, now: Duration) -> Result<(), LinkError> {
        for core in self.cores.iter_mut().filter(|core| !core.outbox.is_empty()) {
            match core.started {
                Some(_) => core.outbox.advance(memory, &core.map, now)?,
                None => core.outbox.conclude(Err(CommandError::NoAnswer)),
            }
        }
        Ok(())
    }

    /// The next round that is complete.
    pub fn next_round(&mut self) -> Option<Round> {
        self.backlog.pop()
    }

    /// Queues a command for its core.
    pub fn send(&mut self, command: Command, outcome: Sender<Outcome>) {
        self.cores[command.core].outbox.push(command, outcome);
    }

    /// Sends each command of `schedule` once it is due and the one before has been carried out. It
    /// stops at a failure, and once `progress` has been dropped.
    pub fn feed(&mut self, schedule: Schedule, progress: Weak<Mutex<feed::Progress>>) {
        self.feeds.push(Feed::new(schedule, progress));
    }

    /// As [`Drain::send`], for a message whose loss its reader makes up for. It has no outcome,
    /// and a later one for the same channel may replace it.
    pub fn post(&mut self, command: Command) {
        self.cores[command.core].outbox.post(command);
    }

    /// Gives each command under way its full time again, as is due while a core is halted.
    pub fn be_patient(&mut self) {
        self.cores.iter_mut().for_each(|core| core.outbox.be_patient());
    }

    /// The longest message that each core's agent takes.
    pub fn largest_messages(&self) -> Vec<usize> {
        self.cores.iter().map(|core| largest_message(&core.map)).collect()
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
                core.outbox.withdraw(target, &core.map)?;
            }
        }
        self.feeds.drain(..).for_each(Feed::abandon);
        // All that the rings hold now, but not all that a flood would add.
        let largest = self.cores.iter().map(|core| core.map.ring.len).max().unwrap_or_default();
        for _ in 0..u64::from(largest) / MAX_COPY {
            if self.cores.iter().flat_map(|core| &core.started).any(|core| core.ring.is_behind()) {
                self.visit(target, &clock)?;
            }
        }
        self.cores.iter_mut().flat_map(|core| &mut core.started).for_each(Started::ask_for_tables);
        self.backlog.pass_on_next();
        // The last visit confirms the one before.
        for _ in 0..2 {
            self.visit(target, &clock)?;
        }
        while self.backlog.awaiting_any() {
            self.read_tables(target, &Pace::TABLES_FIRST, &clock)?;
        }
        for Core { map, .. } in
            self.cores.iter().filter(|core| core.started.is_some() || self.from_reset)
        {
            let lease = Lease(map.read(target, map.lease)?);
            map.write(target, map.lease, lease.released().0)?;
        }
        Ok(())
    }
}
