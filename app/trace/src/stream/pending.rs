//! What the tables say happened at some count of events, until the stream reaches that count.

use ipcscope_model::Place;
use ipcscope_wire::tables::{Trap, join};
use serde::{Deserialize, Serialize};

use super::item::{Item, Rare};
use super::parser::Parser;
use super::reading::Reading;

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Pending {
    Reading(Reading),
    Trap { trap: Box<Trap>, place: Option<Place>, unread: u32 },
}

impl Pending {
    /// Inserts it into `items[from..]`, which `parser` has just given, if its place is among them.
    pub fn place(&mut self, items: &mut Vec<Item>, from: usize, parser: &Parser) -> bool {
        let count = match self {
            Self::Reading(reading) => reading.end(),
            Self::Trap { trap, .. } => trap.events,
        };
        let index = parser
            .boot
            .filter(|_| !parser.is_afresh)
            .and(index_at(&items[from..], parser.events, count))
            .map(|index| from + index);
        if let Self::Reading(reading) = self {
            reading.pass(&items[from..index.unwrap_or(items.len())]);
        }
        let Some(index) = index else { return false };
        let time = items.get(index.saturating_sub(1)).map_or(parser.time, |item| item.time);
        let boots_since = items[index..].iter().filter(|item| item.is_boot()).count() as u8;
        match self {
            // It caught the agent starting, and would end the earlier run's objects ahead of the boot.
            Self::Reading(reading)
                if parser.boot
                    == Some(reading.boot().wrapping_add(boots_since).wrapping_sub(1)) => {}
            Self::Reading(reading) => {
                items.splice(index..index, reading.conclude(time, |time| parser.ticks(time)));
            }
            Self::Trap { trap, place, unread } => {
                // Its own time means nothing among the events of another boot.
                let is_of_this_boot =
                    parser.boot == Some((trap.boot as u8).wrapping_add(boots_since));
                let time = if is_of_this_boot { parser.ticks(join(trap.time)) } else { time };
                let rare = Rare::Trap {
                    trap: **trap,
                    place: place.take(),
                    is_of_this_boot,
                    unread: *unread,
                };
                items.insert(index, Item::rare(time, rare));
            }
        }
        true
    }
}

/// Where among `items`, which end at `end` events, the stream reaches `count` events.
fn index_at(items: &[Item], end: u32, count: u32) -> Option<usize> {
    let mut events = items.iter().fold(end, |events, item| events.wrapping_sub(item.events()));
    for index in 0..=items.len() {
        let item = items.get(index);
        let in_gap = item.is_some_and(|item| matches!(item.as_rare(), Some(Rare::GapEnd)));
        if events.wrapping_sub(count) as i32 >= 0 && !in_gap {
            return Some(index);
        }
        events = events.wrapping_add(item?.events());
    }
    None
}
