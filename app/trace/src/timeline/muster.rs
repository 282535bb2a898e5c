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

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Muster {
    cores: Vec<Mustered>,
    pub waited: Duration,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Mustered {
    /// From its first boot on.
    held: Vec<Item>,
    /// Whether its status has been read since the latest boot of any core came.
    has_stated: bool,
}

impl Muster {
    pub fn new(cores: usize) -> Self {
        Self { cores: vec![Mustered::default(); cores], waited: Duration::ZERO }
    }

    /// Takes a round's items from each core's boot on, or all of a core that `is_new`. Gives all
    /// back, and says so, once no other boot can have come before these.
    pub fn take(
        &mut self,
        streams: &[Stream],
        cores: &mut [DecodedCore],
        is_new: impl Fn(usize) -> bool,
        has_rebooted: bool,
    ) -> bool {
        let mut are_all_heard = true;
        for (index, (core, decoded)) in self.cores.iter_mut().zip(&mut *cores).enumerate() {
            let items = &mut decoded.items;
            if decoded.is_afresh {
                // Its tables are gone, and a gap stands for it.
                core.held.clear();
            }
            let from = match core.held.is_empty() && !is_new(index) && !decoded.is_afresh {
                true => items.iter().position(Item::is_boot).unwrap_or(items.len()),
                false => 0,
            };
            core.held.extend(items.drain(from..));
            core.has_stated = decoded.tables.is_some() || core.has_stated && !has_rebooted;
            are_all_heard &= streams[index].boots_to_come() == 0
                && match decoded.behind {
                    true => core.has_stated && !core.held.is_empty(),
                    false => core.has_stated || !has_rebooted,
                };
        }
        let is_over = are_all_heard || self.waited >= PATIENCE;
        for (core, decoded) in self.cores.iter_mut().zip(cores) {
            if is_over {
                decoded.items.append(&mut core.held);
            }
            decoded.behind |= !core.held.is_empty();
        }
        is_over
    }

    pub fn boots_held(&self, core: usize) -> usize {
        self.cores[core].held.iter().filter(|item| item.is_boot()).count()
    }
}
