//! Keeps the history of a live trace, and makes the checkpoints for its recording.

use std::collections::VecDeque;
use std::io;

use ipcscope_model::{Event, Manifest, Round};
use ipcscope_recording::Encoder;
use ipcscope_trace::{Decoder, Keepsakes, State, Trace};

use crate::checkpoint::{Checkpoint, compress};
use crate::cutter::{Cutter, Digest, Growth};
use crate::index::{Held, Rounds, Shared};
use crate::shelf::Shelf;
use crate::source::Blob;
use crate::{History, Mark, Options, Passenger, Stretch};

/// The cap is shared among this many files, so that little is dropped at a time.
const FILES: u64 = 16;

/// How much of a live trace is kept in temporary files. Beyond that, the oldest part is dropped.
#[derive(Clone, Copy, Debug)]
pub struct Spill {
    /// In bytes. The newest stretch is in memory, and does not count.
    pub cap: u64,
}

impl Default for Spill {
    fn default() -> Self {
        Self { cap: 1 << 30 }
    }
}

/// Follows a trace that its caller runs: [`push`](Self::push) each round, [`observe`](Self::observe)
/// its events, and [`end_round`](Self::end_round). Nothing that goes wrong here stops the trace.
pub struct Scribe {
    history: History,
    cutter: Cutter,
    digest: Digest,
    spiller: Option<Spiller>,
}

struct Spiller {
    spill: Spill,
    encoder: Encoder,
    shelf: Shelf,
    /// What each stretch but the newest takes on the disk.
    sizes: VecDeque<u64>,
}

impl Scribe {
    /// With no `spill` it only makes checkpoints.
    pub fn new(manifest: &Manifest, options: Options, spill: Option<Spill>) -> Self {
        let spacing = options.spacing;
        let history = History::new(Shared::new(manifest.clone(), options, None));
        let keepsakes = Keepsakes::new(manifest.cores());
        let cutter = Cutter::new(spacing, Mark::default(), &history.latest(), keepsakes);
        let spiller = spill.map(|spill| Spiller {
            spill,
            encoder: Encoder::new(manifest.cores()),
            shelf: Shelf::new(spill.cap / FILES),
            sizes: VecDeque::new(),
        });
        Self { history, cutter, digest: Digest::default(), spiller }
    }

    /// The trace up to its newest round, if it is spilled.
    pub fn history(&self) -> Option<History> {
        self.spiller.as_ref().map(|_| self.history.clone())
    }

    /// Takes a round, before the trace does.
    pub fn push(&mut self, round: &Round) {
        self.cutter.begin_round(round);
        self.digest.add(round);
        self.spiller.iter_mut().for_each(|spiller| spiller.encoder.push(round));
    }

    /// Follows each event.
    #[inline]
    pub fn observe(&mut self, state: &State, event: &Event) {
        self.cutter.observe(state, event);
    }

    /// Follows each round. Now and then it gives a checkpoint to put in the recording.
    pub fn end_round(
        &mut self,
        decoder: &Decoder,
        trace: &Trace,
        passenger: impl FnOnce() -> Option<Box<dyn Passenger>>,
    ) -> Option<Vec<u8>> {
        let (shared, state) = (&self.history.shared, trace.state());
        let is_due = self.cutter.end_round(state);
        if let Some(spiller) = &self.spiller {
            let growth = self.cutter.growth(state, state.link.host_time);
            let mut index = shared.index();
            let known = index.batch.len();
            index.batch.extend(&spiller.encoder.bytes()[known..]);
            growth.apply(index.newest_mut());
        }
        if !is_due {
            return None;
        }
        let (growth, checkpoint) =
            self.cutter.cut(&shared.seal, self.digest.value(), decoder, trace);
        if let Some(spiller) = &mut self.spiller {
            let next = Stretch {
                passenger: passenger().map(Into::into),
                ..Stretch::empty(self.cutter.end, state, Rounds::Arriving)
            };
            spiller.turn(shared, growth, &checkpoint, next);
        }
        shared.seal.is_secret().then_some(checkpoint)
    }

    /// Follows [`Trace::finish`], whose events it must have observed.
    pub fn finish(&mut self, state: &State) {
        let growth = self.cutter.whole(state);
        let mut index = self.history.shared.index();
        growth.apply(index.newest_mut());
        index.status.is_complete = true;
    }
}

#[cfg(test)]
impl Scribe {
    pub(crate) fn shelf(&mut self) -> &mut Shelf {
        &mut self.spiller.as_mut().unwrap().shelf
    }
}

impl Spiller {
    /// Moves the newest stretch to the disk, and begins `next`, whose state is in `checkpoint`.
    fn turn(&mut self, shared: &Shared, growth: Growth, checkpoint: &[u8], mut next: Stretch) {
        let bytes = [checkpoint, &compress(&self.encoder.take())].concat();
        // The oldest file stays until all that is in it has been dropped.
        let room = self.spill.cap - self.spill.cap / FILES;
        let fits = bytes.len() as u64 <= room;
        self.make_room(shared, room.saturating_sub(bytes.len() as u64));
        let shelve = |shelf: &mut Shelf| -> io::Result<_> {
            let parts = shelf.put(&bytes)?.split_at(checkpoint.len());
            Ok(parts
                .and_then(|(own, rounds)| Some((Checkpoint::open(&shared.seal, &own)?, rounds))))
        };
        let shelved = if fits { shelve(&mut self.shelf) } else { Ok(None) };

        let mut index = shared.index();
        index.batch.clear();
        index.status.trouble = shelved.as_ref().err().map(|error| {
            format!(
                "The trace goes on, but its past cannot be kept: {error}. Free some disk space."
            )
        });
        if let Ok(Some((Checkpoint { summary, state, .. }, rounds))) = shelved {
            let ended = index.newest_mut();
            growth.apply(ended);
            (ended.summary, ended.rounds) = (Held::Disk(summary), Rounds::Spilled(rounds));
            next.state = Some(state);
            self.sizes.push_back(bytes.len() as u64);
        } else {
            // What is older could no longer be played up to the present.
            index.stretches.clear();
            self.sizes.clear();
            let in_memory = Checkpoint::open(&shared.seal, &Blob::in_memory(checkpoint.to_vec()));
            next.state = in_memory.map(|checkpoint| checkpoint.state);
        }
        index.stretches.push_back(next);
    }

    /// Drops the oldest stretches until the rest take at most `room`.
    fn make_room(&mut self, shared: &Shared, room: u64) {
        let (mut used, mut dropped) = (self.sizes.iter().sum::<u64>(), Vec::new());
        let mut index = shared.index();
        while let Some(size) = self.sizes.pop_front_if(|_| used > room) {
            used -= size;
            dropped.extend(index.stretches.pop_front());
        }
        // Closing a file may take a while, so the lock goes first.
        drop(index);
    }
}
