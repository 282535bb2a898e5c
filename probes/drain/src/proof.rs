//! Keeps damaged bytes out of the rounds, as after a wild write or a read that gave zeros.
//!
//! Bytes wait until a sum of the agent's vouches for them: the one that ends their block, or the
//! one at its tip.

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
pub(crate) use tips::{TIP_PERIOD, Tips};

/// How long bytes wait for a sum. A core that is gone, or has stopped amid an event, states none.
const PATIENCE: Duration = Duration::from_millis(250);

pub(crate) struct Proof {
    streams: Vec<Stream>,
    held: VecDeque<Round>,
}

impl Proof {
    pub fn new(cores: usize) -> Self {
        Self { streams: (0..cores).map(|_| Stream::default()).collect(), held: VecDeque::new() }
    }

    /// Takes a round that has its tables.
    pub fn push(&mut self, round: Round, cores: &mut [Option<&mut Started>]) {
        let mut next = Some(round);
        while let Some(round) = next.take() {
            self.held.push_back(round);
            for (index, core) in cores.iter_mut().enumerate() {
                let (Some(core), Some(round)) = (core, self.held.back_mut()) else { continue };
                let (stream, drained) = (&mut self.streams[index], &mut round.cores[index]);
                let outcome = stream.follow(drained, core.tips.is_some());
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

    /// Takes back a core's bytes from `position` on, as far as they are still here.
    fn withdraw(&mut self, core: usize, position: u64) {
        let is_hit = |round: &Round| end(&round.cores[core]) > position;
        let first = self.held.iter().position(is_hit).unwrap_or(self.held.len() - 1);
        self.held[first].cores[core].notes.insert(0, Note::Spoilt {});
        for round in self.held.range_mut(first..) {
            split_off(&mut round.cores[core], position);
        }
    }

    /// The oldest round, unless it has bytes that should wait. With `is_last`, none do.
    pub fn pop(&mut self, is_last: bool) -> Option<Round> {
        let now = self.held.back()?.host_time;
        self.held.pop_front_if(|round| {
            let is_doubted = |(stream, drained): (&Stream, &Drained)| {
                !drained.bytes.is_empty() && stream.doubts(end(drained))
            };
            is_last
                || now >= round.host_time + PATIENCE
                || !self.streams.iter().zip(&round.cores).any(is_doubted)
        })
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
