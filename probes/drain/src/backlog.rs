//! Rounds that wait for the tables which explain them.

use std::collections::VecDeque;
use std::time::Duration;

use ipcscope_model::{Note, Round, Tables};
use ipcscope_wire::layout::MAX_CORES;

/// While nothing happens, a round is still passed on this often, to keep the host's time.
const IDLE_PERIOD: Duration = Duration::from_millis(100);

/// One bit for each core.
pub(crate) type Cores = u32;

#[derive(Default)]
pub(crate) struct Backlog {
    held: VecDeque<Held>,
    /// How many rounds have been pushed.
    pushed: u64,
    /// That of the newest.
    host_time: Duration,
    /// The latest round that was passed on, without its bytes and tables, if it had none.
    idle: Option<Round>,
    /// Visits since then that found nothing new.
    skipped: u32,
    /// By core, the end of the bytes that have been passed on or still may be.
    ends: [u64; MAX_CORES],
}

struct Held {
    number: u64,
    round: Round,
    awaits: Cores,
}

impl Backlog {
    /// Adds a round that must wait for the tables of the cores in `awaits`.
    pub fn push(&mut self, mut round: Round, awaits: Cores) {
        // A recording has no way back in time.
        self.host_time = self.host_time.max(round.host_time);
        round.host_time = self.host_time;
        self.pushed += 1;
        for (end, drained) in self.ends.iter_mut().zip(&round.cores) {
            if !drained.bytes.is_empty() {
                *end = drained.position + drained.bytes.len() as u64;
            }
        }
        self.held.push_back(Held { number: self.pushed, round, awaits });
    }

    /// A core whose tables the oldest waiting round needs, and the number of the newest round.
    pub fn first_awaited(&self) -> Option<(usize, u64)> {
        let held = self.held.iter().find(|held| held.awaits != 0)?;
        Some((held.awaits.trailing_zeros() as usize, self.pushed))
    }

    pub fn awaiting_any(&self) -> bool {
        self.first_awaited().is_some()
    }

    /// Since when the oldest round has waited.
    pub fn held_since(&self) -> Option<Duration> {
        self.held.front().map(|held| held.round.host_time)
    }

    /// Hands over a reading that began after round `begun`. It serves every round up to that.
    pub fn supply(&mut self, core: usize, begun: u64, tables: Tables) {
        let mut tables = Some(Box::new(tables));
        for held in self.held.iter_mut().take_while(|held| held.number <= begun) {
            if held.awaits >> core & 1 != 0 {
                held.awaits &= !(1 << core);
                held.round.cores[core].tables = tables.take();
            }
        }
    }

    /// Gives up on the tables of `core`, and so on the bytes that wait for them.
    pub fn abandon(&mut self, core: usize) {
        let mut is_behind = false;
        for held in self.held.iter_mut().skip_while(|held| held.awaits >> core & 1 == 0) {
            held.awaits &= !(1 << core);
            let drained = &mut held.round.cores[core];
            if !std::mem::take(&mut drained.bytes).is_empty() {
                (self.ends[core], is_behind) = (self.ends[core].min(drained.position), true);
            }
            // A later round that found nothing new must not vouch for what was given up.
            drained.behind |= is_behind;
        }
    }

    /// Where a core's bytes end, but for those that were given up.
    pub fn end(&self, core: usize) -> u64 {
        self.ends[core]
    }

    /// Adds a note to the newest round, which has not been passed on yet.
    pub fn add_note(&mut self, core: usize, note: Note) {
        if let Some(held) = self.held.back_mut() {
            held.round.cores[core].notes.push(note);
        }
    }

    /// Has the next round come out even if it is empty, since the last notes need one to go with.
    pub fn pass_on_next(&mut self) {
        self.idle = None;
    }

    /// The next round that waits for nothing. Runs of empty rounds come out as one.
    pub fn pop(&mut self) -> Option<Round> {
        loop {
            let mut round = self.held.pop_front_if(|held| held.awaits == 0)?.round;
            let empty = round.cores.iter().all(|core| {
                core.bytes.is_empty() && core.tables.is_none() && core.notes.is_empty()
            });
            if empty && self.idle.as_ref().is_some_and(|idle| repeats(idle, &round)) {
                self.skipped += 1;
                continue;
            }
            round.polls += std::mem::take(&mut self.skipped);
            self.idle = empty.then(|| round.clone());
            return Some(round);
        }
    }
}

fn repeats(idle: &Round, round: &Round) -> bool {
    let mut cores = idle.cores.iter().zip(&round.cores);
    round.host_time < idle.host_time + IDLE_PERIOD
        && cores.all(|(a, b)| (a.behind, a.run) == (b.behind, b.run))
}

#[cfg(test)]
mod tests {
    use ipcscope_model::Drained;

    use super::*;

    #[test]
    fn a_core_is_behind_in_every_round_from_the_bytes_that_were_given_up() {
        let mut backlog = Backlog::default();
        for (bytes, awaits) in [(1, 0), (0, 1), (3, 1), (0, 0)] {
            let drained = |len| Drained { bytes: vec![1; len], ..Drained::default() };
            backlog.push(
                Round { cores: vec![drained(bytes), drained(1)], ..Round::default() },
                awaits,
            );
        }
        backlog.abandon(0);
        let behind = std::iter::from_fn(|| Some(backlog.pop()?.cores[0].behind));
        assert_eq!(Vec::from_iter(behind), [false, false, true, true]);
    }
}
