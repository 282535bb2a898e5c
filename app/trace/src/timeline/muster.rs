//! Holds back what follows a reset until every core has been heard from.
//!
//! The cores' rings are read one after another, so resets in quick succession reach the host in any
//! order. Only with all their boots at hand can it tell which belong to one run of the counter.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::decoder::DecodedCore;
use crate::stream::{Item, Stream};

/// A core that cannot be read, or boots without end, holds up the others for this long.
const PATIENCE: Duration = Duration::from_millis(250);

/// Or for this many items of a core, since a file's time may stand still.
const MAX_HELD: usize = 100_000;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Muster {
    cores: Vec<Mustered>,
    /// `None` until its first round, before which nothing was held.
    waited: Option<Duration>,
    /// Whether what it holds follows a loss of RAM.
    is_afresh: bool,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Mustered {
    /// From its first boot on.
    held: Vec<Item>,
    boots: usize,
    /// How many of them came before the latest round.
    confirmed: usize,
    is_behind: bool,
    /// Whether its status has been read since the latest boot of any core came.
    has_stated: bool,
}

impl Muster {
    pub fn new(cores: usize) -> Self {
        Self { cores: vec![Mustered::default(); cores], waited: None, is_afresh: false }
    }

    /// Takes a round's items from each core's boot on, or all of a core that `is_new`. Says whether
    /// the wait is over, as it is once no other boot can have come before these.
    pub fn take(
        &mut self,
        streams: &[Stream],
        cores: &mut [DecodedCore],
        is_new: impl Fn(usize) -> bool,
        has_rebooted: bool,
        watched: Duration,
    ) -> bool {
        let mut are_all_heard = true;
        for (index, (core, decoded)) in self.cores.iter_mut().zip(cores).enumerate() {
            let items = &mut decoded.items;
            let from = match core.held.is_empty() && !is_new(index) && !decoded.is_afresh {
                true => items.iter().position(Item::is_boot).unwrap_or(items.len()),
                false => 0,
            };
            core.boots += items.iter().filter(|item| item.is_boot()).count();
            (core.confirmed, core.is_behind) = (core.held.len(), decoded.behind);
            core.held.extend(items.drain(from..));
            decoded.behind |= !core.held.is_empty();
            self.is_afresh |= decoded.is_afresh;

            core.has_stated = decoded.tables.is_some() || core.has_stated && !has_rebooted;
            are_all_heard &= streams[index].boots_to_come() == 0
                && match core.is_behind {
                    true => core.has_stated && !core.held.is_empty(),
                    false => core.has_stated || !has_rebooted,
                };
        }
        self.waited = Some(self.waited.map_or(Duration::ZERO, |waited| waited + watched));
        are_all_heard
            || self.waited >= Some(PATIENCE)
            || self.cores.iter().any(|core| core.held.len() > MAX_HELD)
    }

    /// Adds what it holds to each core's items.
    pub fn dismiss(self, cores: &mut [DecodedCore]) {
        for (core, decoded) in self.cores.into_iter().zip(cores) {
            (decoded.confirmed, decoded.behind) = (core.confirmed, core.is_behind);
            decoded.items.extend(core.held);
        }
    }

    pub fn boots_held(&self, core: usize) -> usize {
        self.cores[core].boots
    }

    /// Whether it holds what came before a loss of RAM that `core` is about to show.
    pub fn precedes_loss_of(&self, core: usize) -> bool {
        !self.is_afresh || !self.cores[core].held.is_empty()
    }
}
