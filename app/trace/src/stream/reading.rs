//! Places what the tables say in the stream, where it holds.
//!
//! Tables are read while the core runs. A reading begins after the bytes of its round, and ends at
//! the count of events in its status. A point's counters hold for all of that stretch if the point
//! has no event in it and nothing in it is missing.

use ipcscope_model::Tables;
use ipcscope_wire::tables::{Object, Point, join};
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::item::{Census, Detail, Identity, Item, Rare, Slot, Statement};

/// A reading whose end the stream has not yet reached.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Reading {
    tables: Box<Tables>,
    /// For each point, whether its counters may have moved during the reading.
    moved: Vec<bool>,
    /// Whether an object may have been made during it.
    grew: bool,
}

impl Reading {
    pub fn new(tables: Box<Tables>) -> Self {
        Self { moved: vec![tables.repeated; tables.points.len()], grew: tables.repeated, tables }
    }

    pub fn end(&self) -> u32 {
        self.tables.status.events
    }

    /// The low byte of the boot count that it belongs to.
    pub fn boot(&self) -> u8 {
        self.tables.status.boot as u8
    }

    /// Takes in items from within the reading.
    pub fn pass(&mut self, items: &[Item]) {
        for item in items {
            let slot = match item.as_rare() {
                Some(Rare::GapStart { .. } | Rare::Boot) => {
                    self.grew = true;
                    return self.moved.fill(true);
                }
                Some(Rare::Create(_)) => {
                    self.grew = true;
                    None
                }
                Some(&(Rare::Retract(slot) | Rare::Tally(Statement { slot, read: false, .. }))) => {
                    Some(slot)
                }
                _ => item.point().map(|(slot, _)| slot),
            };
            if let Some(moved) = slot.and_then(|slot| self.moved.get_mut(usize::from(slot))) {
                *moved = true;
            }
        }
    }

    /// The items that stand for the reading at `time`. `ticks` scales a time that the agent stated.
    pub fn conclude(&self, time: i64, ticks: impl Fn(u64) -> i64) -> Vec<Item> {
        let Tables { status, points, objects, .. } = &*self.tables;
        let still = || {
            (0..).zip(points).zip(&self.moved).filter(|(_, moved)| !**moved).map(|(point, _)| point)
        };
        let age_ns = |point: &Point| {
            let since = Some(join(point.detail)).filter(|&since| since != 0)?;
            let age = i128::from(time - ticks(since));
            Some((age * 1_000_000_000 / i128::from(status.hz.max(1))) as i64)
        };
        let waits = still().filter(|(_, point)| point.binding.op == Op::Wait as u8);
        let waits = waits.map(|(slot, point)| (slot, age_ns(point)));
        let is_live = |object: &&Object| object.deleted == 0 && object.is_from_boot(status.boot);
        let identity = |object: &Object| Identity::new(object.class, object.key, object.instance);
        let registry = Rare::Reading(Census {
            live: objects.iter().filter(is_live).filter_map(identity).collect(),
            gone: objects.iter().filter(|object| !is_live(object)).filter_map(identity).collect(),
            is_complete: !self.grew,
            instances: points.iter().map(|point| point.instance).collect(),
            waits: waits.collect(),
            read_at: self.tables.host_time,
        });
        let tallies = still().filter_map(|(slot, point): (Slot, _)| {
            let (unbroken, filtered) = (point.broken == 0, point.filtered != 0);
            Some(Rare::Tally(Statement {
                slot,
                tally: point.tally()?,
                unbroken,
                filtered,
                read: true,
            }))
        });
        let details = still()
            .filter(|(_, point)| keeps_detail(point))
            .map(|(slot, point)| Detail { slot, value: point.detail[0], age_ns: age_ns(point) });
        let all = [registry].into_iter().chain(tallies).chain([Rare::Details(details.collect())]);
        all.map(|rare| Item::rare(time, rare)).collect()
    }
}

fn keeps_detail(point: &Point) -> bool {
    use Op::{Alarm, Ask, Finish, Launch, Main, Notify, Write};
    matches!(
        Op::from_code(point.binding.op),
        Some(Ask | Notify | Write | Launch | Main | Finish | Alarm)
    )
}
