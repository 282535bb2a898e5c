//! Whether a reading of the tables is one that an agent could have written.

use ipcscope_model::Tables;
use ipcscope_wire::layout::MAX_ENTRIES;
use ipcscope_wire::tables::{Binding, Point, Status, Trap};

use crate::stage::Stage;

/// A point may have been muted and heard again between two readings, for this many events.
const UNSEEN_EVENTS: u32 = 1 << 24;

/// Holds each reading against the latest that was sound.
#[derive(Default)]
pub(crate) struct Audit(Option<(Status, Vec<Point>)>);

impl Audit {
    pub fn passes(&mut self, tables: &Tables) -> bool {
        let Tables { status, points, trap, .. } = tables;
        let is_possible =
            points.iter().all(is_possible) && trap.is_none_or(|trap| has_happened(&trap, status));
        if self.0.take_if(|(old, _)| Stage::of(status).starts_over_from(Stage::of(old))).is_some() {
            // Some of it may be from before, so it is no measure for the next.
            return is_possible;
        }
        let passes = is_possible && self.0.as_ref().is_none_or(|old| carries_on(old, tables));
        if passes {
            self.0 = Some((*status, points.clone()));
        }
        passes
    }
}

fn is_possible(point: &Point) -> bool {
    let Binding { op, class, a_bits, b_bits, .. } = point.binding;
    (op != 0 && class != 0 && a_bits <= 32 && b_bits <= 32)
        && (usize::from(point.tag) < MAX_ENTRIES || point.tag == Point::UNTAGGED)
        && point.broken <= 1
        && point.filtered <= Point::BY_FIRMWARE | Point::BY_HOST
}

fn has_happened(trap: &Trap, status: &Status) -> bool {
    trap.kind != 0 && usize::from(trap.text_len) <= trap.text.len() && trap.boot <= status.boot
}

fn carries_on((before, points): &(Status, Vec<Point>), tables: &Tables) -> bool {
    let (status, fixed) = (&tables.status, |it: &Status| (it.id, it.hz, it.clock_bits, it.name));
    let most = status.events.wrapping_sub(before.events).saturating_add(UNSEEN_EVENTS);
    let is_same = |(old, new): (&Point, &Point)| {
        let is_counted = old.instance == new.instance
            && (old.broken, old.filtered, new.filtered) == (0, 0, 0)
            && old.binding.traits & Binding::BACKGROUND == 0;
        old.binding == new.binding
            && (old.tag == new.tag || old.tag == Point::UNTAGGED)
            && (!is_counted || (new.count.wrapping_sub(old.count) as i32).unsigned_abs() <= most)
    };
    (status.boot != before.boot || fixed(status) == fixed(before))
        && points.len() <= tables.points.len()
        && points.iter().zip(&tables.points).all(is_same)
}
