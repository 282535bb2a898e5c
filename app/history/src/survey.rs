//! The background pass over a recording.
//!
//! It adopts the recording's own checkpoints at once, and plays whatever follows the last of them.
//! Then it checks that they are intact and that the rounds before them are those that led to them,
//! which takes no analysis. From the first that fails, it plays the recording after all.

use std::sync::{Arc, Weak};
use std::time::Instant;

use ipcscope_recording::checkpoints;

use crate::checkpoint::Checkpoint;
use crate::cutter::{Cutter, Digest};
use crate::index::{Held, Rounds, Shared};
use crate::shelf::Shelf;
use crate::{Error, Player, Spacing, Step, Stretch};

pub(crate) struct Survey {
    shared: Arc<Shared>,
    interest: Weak<()>,
    spacing: Spacing,
    shelf: Shelf,
    /// The recording's, unless it is a pipe.
    size: Option<u64>,
}

impl Survey {
    pub fn new(shared: Arc<Shared>, interest: Weak<()>, spacing: Spacing) -> Self {
        let size = shared.recording.as_ref().and_then(|(source, _)| source.size());
        Self { shared, interest, spacing, shelf: Shelf::new(u64::MAX), size }
    }

    pub fn run(mut self) {
        match self.survey() {
            Ok(()) | Err(Error::Cancelled) => {}
            Err(error) => self.shared.index().status.trouble = Some(error.to_string()),
        }
    }

    fn survey(&mut self) -> Result<(), Error> {
        let first = self.shared.index().stretches[0].clone();
        let adopted = self.adopt(&first)?;
        self.play_on()?;
        let sound = self.count_sound(&first, &adopted)?;
        if sound < adopted.len() {
            let mut index = self.shared.index();
            index.stretches.truncate(sound + 1);
            (index.status.revision, index.status.is_complete) = (index.status.revision + 1, false);
            let newest = index.newest_mut();
            newest.end = newest.start;
            index.checked = None;
            drop(index);
            self.play_on()?;
        }
        Ok(())
    }

    fn check_interest(&self) -> Result<(), Error> {
        if self.interest.strong_count() == 0 { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Makes stretches of the recording's checkpoints, as far as their heads are sealed and in a row.
    fn adopt(&self, first: &Stretch) -> Result<Vec<Checkpoint>, Error> {
        let Shared { recording, seal, limit, .. } = &*self.shared;
        let mut adopted = Vec::new();
        let (Some((source, _)), &Rounds::Recorded(start), Some(_), None, None) =
            (recording, &first.rounds, self.size, limit, &first.passenger)
        else {
            return Ok(adopted);
        };
        let (mut stretches, mut newest) = (Vec::new(), first.clone());
        for found in checkpoints(source.clone(), start)? {
            let opened = Checkpoint::open(seal, &source.blob(found.offset, found.len));
            let follows =
                |it: &Checkpoint| seal.is_secret() && it.head.since == newest.start.rounds;
            let Some(checkpoint) = opened.filter(follows) else { break };
            let (mark, summary) = (checkpoint.head.mark, Held::Disk(checkpoint.summary.clone()));
            stretches.push(Stretch { end: mark, summary, ..newest });
            newest = Stretch {
                start: mark,
                end: mark,
                state: Some(checkpoint.state.clone()),
                rounds: Rounds::Recorded(found.bookmark),
                ..first.clone()
            };
            adopted.push(checkpoint);
        }
        let mut index = self.shared.index();
        index.stretches = stretches.into_iter().chain([newest]).collect();
        index.checked = (!adopted.is_empty()).then_some(first.start);
        drop(index);
        Ok(adopted)
    }

    /// How many of those, from the first on, are what playing the recording would give.
    fn count_sound(&self, first: &Stretch, adopted: &[Checkpoint]) -> Result<usize, Error> {
        let Rounds::Recorded(start) = first.rounds else { return Ok(0) };
        let (mut reader, mut digest) = (self.shared.read_from(start)?, Digest::default());
        for (count, Checkpoint { head, summary, state }) in adopted.iter().enumerate() {
            self.check_interest()?;
            for _ in head.since..head.mark.rounds {
                let Some(round) = reader.next_round()? else { return Ok(count) };
                digest.add(&round);
            }
            if digest.value() != head.digest || !summary.is_intact() || !state.is_intact() {
                return Ok(count);
            }
            self.shared.index().checked = Some(head.mark);
        }
        Ok(adopted.len())
    }

    /// Plays from the newest checkpoint to the end, and cuts that into stretches.
    fn play_on(&mut self) -> Result<(), Error> {
        let newest = self.shared.index().newest().clone();
        let mut player = Player::new(&self.shared, newest)?;
        let start = player.mark();
        // It may have had to start earlier.
        self.shared.index().stretches.retain(|stretch| stretch.start.rounds <= start.rounds);
        let mut cutter = Cutter::new(self.spacing, start, player.state(), player.keepsakes());
        let mut passenger = player.passenger.as_ref().map(|passenger| passenger.fork());
        let began = Instant::now();
        loop {
            self.check_interest()?;
            player.peek()?.into_iter().for_each(|round| cutter.begin_round(round));
            let step = player.step(|state, event| {
                cutter.observe(state, event);
                passenger.iter_mut().for_each(|passenger| passenger.observe(state, event));
            })?;
            let (state, reader) = (player.state(), player.reader().expect("it is a recording"));
            passenger.iter_mut().for_each(|passenger| passenger.end_round(state));
            if step == Step::Ended {
                let (growth, latest) = (cutter.whole(state), state.clone().into());
                let mut index = self.shared.index();
                growth.apply(index.newest_mut());
                index.latest = latest;
                index.status.is_truncated = player.is_truncated();
                (index.status.is_complete, index.status.progress) = (true, None);
                return Ok(());
            }
            if cutter.end_round(state) {
                player.trace().check_size().map_err(std::io::Error::other)?;
                let next = Stretch {
                    passenger: passenger.as_ref().map(|passenger| passenger.fork().into()),
                    ..Stretch::empty(cutter.end, state, Rounds::Recorded(reader.bookmark()))
                };
                self.cut(&mut cutter, &player, next);
            }
            let growth = cutter.growth(state, began.elapsed());
            let share = self.size.map_or(0.0, |size| reader.bytes_read() as f64 / size as f64);
            let mut index = self.shared.index();
            growth.apply(index.newest_mut());
            index.status.progress = Some(share.min(1.0));
        }
    }

    fn cut(&mut self, cutter: &mut Cutter, player: &Player, mut next: Stretch) {
        let seal = &self.shared.seal;
        // These checkpoints stay in this process, so nothing will ask for their digest.
        let (growth, bytes) = cutter.cut(seal, 0, &player.decoder, player.trace());
        let shelved = self.shelf.put(&bytes).map(|blob| Checkpoint::open(seal, &blob));
        let latest = player.state().clone().into();
        let mut index = self.shared.index();
        growth.apply(index.newest_mut());
        match shelved {
            Ok(Some(Checkpoint { summary, state, .. })) => {
                (index.newest_mut().summary, next.state) = (Held::Disk(summary), Some(state));
            }
            Ok(None) => {}
            Err(error) => {
                index.status.trouble = Some(format!(
                    "Jumps will be slow, as a temporary file cannot be written: {error}. Free some disk space."
                ));
            }
        }
        index.stretches.push_back(next);
        index.latest = latest;
    }
}

/// However it ends, nothing may go on waiting for it.
impl Drop for Survey {
    fn drop(&mut self) {
        let mut index = self.shared.index();
        index.status.is_truncated |= !index.status.is_complete;
        (index.is_surveying, index.status.is_complete, index.status.progress) = (false, true, None);
    }
}
