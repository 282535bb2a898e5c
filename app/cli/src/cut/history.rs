//! `:save`: a range of the history that the interface shows, whether live or replayed.

use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;
use ipcscope_history::{At, Cancel, History, Player};
use ipcscope_model::{Event, Manifest, Round};
use ipcscope_trace::{Decoder, State, Trace};

use super::{Reel, Saved, save};
use crate::output::Destination;

/// `in_use` are files that must not be replaced.
pub fn save_history(
    history: &History,
    range: RangeInclusive<u64>,
    path: &Path,
    force: bool,
    in_use: &[PathBuf],
) -> Result<Saved> {
    let to = Destination::check(path, force, in_use)?;
    let rewind = || {
        let player =
            history.player(At::Event(history.extent().start.events + 1), 0, &Cancel::default())?;
        Ok((HistoryReel { history, player }, history.keepsakes()))
    };
    save(rewind, range, &to)
}

struct HistoryReel<'a> {
    history: &'a History,
    player: Player,
}

impl Reel for HistoryReel<'_> {
    fn manifest(&self) -> &Manifest {
        self.history.manifest()
    }

    fn decoder(&self) -> &Decoder {
        self.player.decoder()
    }

    fn trace(&self) -> &Trace {
        self.player.trace()
    }

    fn play(&mut self, sink: &mut dyn FnMut(&State, &Event)) -> Result<Option<Round>> {
        let round = self.player.peek()?.cloned();
        // At a live trace's edge a round may arrive at any moment, and must not be played unseen.
        if round.is_some() || self.history.extent().is_complete {
            self.player.step(sink)?;
        }
        Ok(round)
    }

    fn is_at_start(&self) -> bool {
        self.player.mark().rounds == 0
    }

    fn is_truncated(&self) -> bool {
        self.history.extent().is_truncated
    }
}
