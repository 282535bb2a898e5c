//! One core's rounds as a sequence of items.

mod backdate;
mod blocks;
mod decode;
mod item;
mod reading;

use std::time::Duration;

use ipcscope_model::{Drained, Place, RunState};
use ipcscope_wire::tables::{Status, Trap, join};

pub(crate) use backdate::backdate;
use decode::Decoder;
pub(crate) use item::{Identity, Item, Notes, Rare, Slot, Statement, What};
use reading::{Reading, index_at};

pub(crate) struct Stream {
    decoder: Decoder,
    /// The latest that was read. `None` until the core has started.
    pub status: Option<Status>,
    /// The host's time then.
    status_read_at: Duration,
    reading: Option<Reading>,
    /// A trap that the stream has not yet reached.
    trap: Option<(Trap, Option<Place>)>,
    traps: u32,
    run: RunState,
    caught_up: bool,
}

impl Stream {
    pub fn new(from_reset: bool) -> Self {
        let decoder = Decoder::new(from_reset);
        Self {
            decoder,
            status: None,
            status_read_at: Duration::ZERO,
            reading: None,
            trap: None,
            traps: 0,
            run: RunState::Unknown,
            caught_up: false,
        }
    }

    /// Whether the ring's backlog, and a reading of the counters after it, have been decoded.
    pub fn is_settled(&self) -> bool {
        self.status.is_none() || self.caught_up && self.reading.is_none()
    }

    /// The low byte of the boot count that the latest item belongs to.
    pub fn boot(&self) -> Option<u8> {
        self.decoder.boot
    }

    /// The core's time, in the items' ticks, and the host's, when its status was read.
    pub fn status_time(&self) -> Option<(i64, Duration)> {
        self.status.map(|status| (self.decoder.ticks(join(status.time)), self.status_read_at))
    }

    /// Decodes one round into `items`, which must be empty.
    pub fn decode(&mut self, drained: Drained, items: &mut Vec<Item>) {
        let Drained { position, bytes, behind, run, tables } = drained;
        if let Some(tables) = &tables {
            self.decoder.define(tables);
            (self.status, self.status_read_at) = (Some(tables.status), tables.host_time);
            self.caught_up |= !behind;
            if let Some(trap) = tables.trap.filter(|_| tables.status.traps != self.traps) {
                let place = tables.symbols.places.iter().find(|(site, _)| *site == trap.site);
                self.trap = Some((trap, place.map(|(_, place)| place.clone())));
            }
            self.traps = if tables.trap.is_some() {
                tables.status.traps
            } else {
                self.traps.min(tables.status.traps)
            };
        }
        self.decoder.feed(position, &bytes, items);
        self.place_reading(items, 0);
        if let Some(tables) = tables {
            if let Some(mut overtaken) = self.reading.take() {
                overtaken.distrust();
                items
                    .extend(overtaken.conclude(self.decoder.time, |time| self.decoder.ticks(time)));
            }
            let from = items.len();
            self.decoder.note_drops(&tables.status, items);
            self.reading = Some(Reading::new(tables));
            self.place_reading(items, from);
        }
        self.place_trap(items);
        // It says what the core does now, so it comes after all that the core has written.
        if run != self.run && !behind && self.decoder.boot.is_some() {
            self.run = run;
            items.push(Item::rare(self.decoder.time, Rare::Run(run)));
        }
    }

    /// Where in `items[from..]`, which end with the latest event, the stream reaches `count` events.
    fn index_at(&self, items: &[Item], from: usize, count: u32) -> Option<usize> {
        self.decoder.boot?;
        let start = items[from..]
            .iter()
            .fold(self.decoder.events, |events, item| events.wrapping_sub(item.events()));
        index_at(&items[from..], start, count).map(|index| from + index)
    }

    /// The time of the stream just before `items[index]`.
    fn time_at(&self, items: &[Item], index: usize) -> i64 {
        items.get(index.saturating_sub(1)).map_or(self.decoder.time, |item| item.time)
    }

    fn place_reading(&mut self, items: &mut Vec<Item>, from: usize) {
        let Some(mut reading) = self.reading.take() else { return };
        let end = self.index_at(items, from, reading.end());
        reading.pass(&items[from..end.unwrap_or(items.len())]);
        match end {
            Some(end) => {
                let time = self.time_at(items, end);
                items.splice(end..end, reading.conclude(time, |time| self.decoder.ticks(time)));
            }
            None => self.reading = Some(reading),
        }
    }

    fn place_trap(&mut self, items: &mut Vec<Item>) {
        let Some(index) =
            self.trap.as_ref().and_then(|(trap, _)| self.index_at(items, 0, trap.events))
        else {
            return;
        };
        let Some((trap, place)) = self.trap.take() else { return };
        let boots_since =
            items[index..].iter().filter(|item| matches!(item.as_rare(), Some(Rare::Boot))).count();
        let same_boot =
            self.decoder.boot == Some((trap.boot as u8).wrapping_add(boots_since as u8));
        // Its own time means nothing among the events of another boot.
        let time = if same_boot {
            self.decoder.ticks(join(trap.time))
        } else {
            self.time_at(items, index)
        };
        items.insert(index, Item::rare(time, Rare::Trap(trap, place)));
    }
}
