//! Keeps damaged bytes out of the rounds, as after a wild write or a read that gave zeros.
//!
//! Bytes wait until a sum of the agent's vouches for them: the one that ends their block, or the
//! one at its tip. Those for which none can come are left out.

mod stream;
mod tips;

use std::collections::VecDeque;
use std::time::Duration;

use ipcscope_model::{Drained, Note, Round};
use ipcscope_wire::tables::Status;

use crate::core::Started;
use crate::stage::Stage;
use stream::Stream;
use tips::Claim;
pub(crate) use tips::Tips;

/// How long a round waits for a sum.
const PATIENCE: Duration = Duration::from_millis(250);

pub(crate) struct Proof {
    streams: Vec<Stream>,
    held: VecDeque<Round>,
    /// By core, bytes whose rounds could not wait. They go with the next round that they lead up to.
    deferred: Vec<Drained>,
}

impl Proof {
    pub fn new(cores: usize) -> Self {
        Self {
            streams: (0..cores).map(|_| Stream::default()).collect(),
            held: VecDeque::new(),
            deferred: vec![Drained::default(); cores],
        }
    }

    /// Takes a round that has its tables.
    pub fn push(&mut self, round: Round, cores: &mut [Option<&mut Started>]) {
        for (index, drained) in round.cores.iter().enumerate() {
            let stream = &self.streams[index];
            if let Some(since) = stream.in_doubt().filter(|_| stream.is_cut_off_by(drained)) {
                self.withdraw(index, since);
            }
        }
        let mut next = Some(round);
        while let Some(round) = next.take() {
            self.held.push_back(round);
            for (index, core) in cores.iter_mut().enumerate() {
                let (Some(core), Some(round)) = (core, self.held.back_mut()) else { continue };
                let (stream, drained) = (&mut self.streams[index], &mut round.cores[index]);
                let outcome = stream.follow(drained, core.tips.is_some());
                rejoin(&mut self.deferred[index], drained);
                if stream.take_return() {
                    core.start_over();
                }
                let Err(damage) = outcome else { continue };
                // They may be damaged too.
                core.ask_for_tables();
                // A round has one run of bytes for each core, so those beyond the damage need another.
                let rest = split_off(drained, damage.next_block);
                if !rest.bytes.is_empty() {
                    next.get_or_insert_with(|| sequel(round)).cores[index] = rest;
                    round.cores[index].behind = true;
                }
                let first = self.first_beyond(index, damage.since).min(self.held.len() - 1);
                self.held[first].cores[index].notes.insert(0, Note::Spoilt {});
                self.withdraw(index, damage.since);
            }
        }
    }

    /// Takes a claim about bytes that have been pushed, or will be.
    pub fn claim(&mut self, core: usize, claim: Claim) {
        self.streams[core].claim(claim);
    }

    /// Whether a core's stream so far may be of the run that `status` is of.
    pub fn leads_to(&self, core: usize, status: &Status) -> bool {
        self.streams[core].leads_to(Stage::of(status))
    }

    /// The first round in which a core has got beyond `position`, or else their number.
    fn first_beyond(&self, core: usize, position: u64) -> usize {
        self.held.iter().take_while(|round| end(&round.cores[core]) <= position).count()
    }

    /// Takes back a core's bytes from `position` on, and gives those that were in rounds.
    fn withdraw(&mut self, core: usize, position: u64) -> Vec<u8> {
        self.deferred[core].bytes.clear();
        let (first, mut bytes) = (self.first_beyond(core, position), Vec::new());
        for round in self.held.range_mut(first..) {
            bytes.extend(split_off(&mut round.cores[core], position).bytes);
            round.cores[core].behind = true;
        }
        bytes
    }

    /// The oldest round, unless it has bytes that should wait. With `is_last`, no round waits.
    pub fn pop(&mut self, is_last: bool) -> Option<Round> {
        let is_overdue = self.held.back()?.host_time >= self.held[0].host_time + PATIENCE;
        for core in 0..self.streams.len() {
            let oldest = &self.held[0].cores[core];
            let is_hit = |&since: &u64| !oldest.bytes.is_empty() && end(oldest) > since;
            let Some(position) = self.streams[core].in_doubt().filter(is_hit) else { continue };
            if is_overdue && !self.held.back()?.cores[core].behind {
                // It is heard, but has stopped in the middle of an event. Its last ones are wanted.
                self.streams[core].settle_all();
            } else if is_overdue || is_last {
                let bytes = self.withdraw(core, position);
                self.deferred[core] = Drained { position, bytes, ..Drained::default() };
            } else {
                return None;
            }
        }
        self.held.pop_front()
    }
}

/// Puts bytes that were `deferred` in front of those that follow them.
fn rejoin(deferred: &mut Drained, drained: &mut Drained) {
    if !deferred.bytes.is_empty() && end(deferred) == drained.position {
        drained.position = deferred.position;
        drained.bytes.splice(..0, deferred.bytes.drain(..));
    }
}

fn end(drained: &Drained) -> u64 {
    drained.position + drained.bytes.len() as u64
}

/// Removes the bytes from `position` on, and gives them for a [`sequel`].
fn split_off(drained: &mut Drained, position: u64) -> Drained {
    let kept = position.clamp(drained.position, end(drained)) - drained.position;
    Drained {
        position: drained.position + kept,
        bytes: drained.bytes.split_off(kept as usize),
        behind: true,
        run: drained.run,
        ..Drained::default()
    }
}

/// A round that follows `round` with no visit between, and so confirms nothing.
fn sequel(round: &Round) -> Round {
    let nothing = |it: &Drained| Drained {
        position: end(it),
        behind: true,
        run: it.run,
        ..Drained::default()
    };
    let cores = round.cores.iter().map(nothing).collect();
    Round { host_time: round.host_time, cores, ..Round::default() }
}
