//! The libraries' private cursors, which tell a reader that never woke from one that keeps buffers.

mod findings;
mod link;

use ipcscope_model::Memory;
use serde::{Deserialize, Serialize};

pub(crate) use self::link::Link;
use crate::{Inspection, Located, Reader, Snapshot, Sureness};

/// One side's place in one queue.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cursor {
    /// The queue's address.
    queue: u32,
    /// The static that leads to it.
    owner: String,
    is_reader: bool,
    /// The indexes that this side moves when it makes progress, each with its first value.
    watched: Vec<(u32, u16)>,
    /// The private and the shared copy of one index, if they differ.
    stray: Option<[u32; 2]>,
    /// Whether it has been seen to move.
    is_active: bool,
    /// Whether it has been given time to. One instant cannot tell stuck from busy.
    #[serde(default)]
    is_watched: bool,
}

impl Cursor {
    fn new(reader: &mut Reader, queue: u32, owner: &str, indexes: [u32; 2]) -> Option<Self> {
        let watched = indexes.into_iter().map(|at| Some((at, reader.u16(at).ok()?)));
        let (owner, watched) = (owner.into(), watched.collect::<Option<_>>()?);
        let (is_active, is_watched) = (false, false);
        Some(Self { queue, owner, is_reader: true, watched, stray: None, is_active, is_watched })
    }
}

impl Snapshot {
    /// Gives each known ring its cursors, and adds the other rings unless the user has named some.
    pub(crate) fn add_links(&mut self, mut links: Vec<Link>) {
        let are_given = self.rings.iter().any(|known| known.sureness == Sureness::Given);
        links.sort_by_key(|link| std::cmp::Reverse(link.sureness));
        for Link { ring, sureness, cursor, reads } in links {
            let is_same = |known: &Located| known.ring.addresses() == ring.addresses();
            if !are_given {
                let evidence = format!("the static `{}`", cursor.owner);
                self.add_ring(Located::new(ring, sureness, evidence));
            }
            let Some(located) = self.rings.iter_mut().find(|known| is_same(known)) else {
                continue;
            };
            if let Some((vring, address)) = reads {
                located.cursors[vring] = Some(address);
            }
            let side = |it: &Cursor| (it.queue, it.is_reader);
            if self.cursors.iter().all(|known| side(known) != side(&cursor)) {
                self.cursors.push(cursor);
            }
        }
    }

    /// Looks again at each cursor that seems stuck in a running `target`, since a reader that is
    /// only slow is no fault. Whether any still seems so.
    pub fn has_stuck_cursor(&mut self, target: &mut dyn Memory) -> bool {
        let (inspection, mut reader) = (Inspection::of(self), Reader::new(target));
        let is_suspect = |cursor: &&mut Cursor| cursor.seems_stuck(&inspection);
        let mut is_any_stuck = false;
        for cursor in self.cursors.iter_mut().filter(is_suspect) {
            let moves =
                cursor.watched.iter().map(|&(at, first)| Some(reader.u16(at).ok()? != first));
            let moves: Option<Vec<bool>> = moves.collect();
            cursor.is_watched = moves.is_some();
            cursor.is_active = moves.is_some_and(|moves| moves.contains(&true));
            is_any_stuck |= cursor.is_watched && !cursor.is_active;
        }
        is_any_stuck
    }
}
