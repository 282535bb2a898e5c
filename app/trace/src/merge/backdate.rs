//! Numbers the messages that a flight recorder held before the host attached.
//!
//! Counters first become known at the end of that backlog. Counting a point's events backwards
//! from there gives its counters at the start, so that old puts still pair with their gets.

use std::collections::{HashMap, HashSet};

use ipcscope_wire::record::Tally;
use ipcscope_wire::tables::Binding;

use crate::stream::{Item, Rare, Slot, Statement};

/// `is_numbered` says whether a point's events carry skips.
pub(crate) fn backdate(queue: &mut Vec<Item>, is_numbered: impl Fn(Slot) -> bool) {
    let mut stated = HashSet::new();
    // Where the present stretch with no gap begins, and what each point has done in it.
    let (mut start, mut moves) = (0, HashMap::<Slot, Tally>::new());
    let mut earlier = Vec::new();
    for (index, item) in queue.iter().enumerate() {
        if let Some((slot, a)) = item.point() {
            let moved = moves.entry(slot).or_default();
            moved.count = moved.count.wrapping_add(1);
            if is_numbered(slot) {
                moved.skipped = moved.skipped.wrapping_add(a % (1 << Binding::SKIP_BITS));
            }
        }
        match item.as_rare() {
            Some(Rare::GapEnd) => (start, moves) = (index + 1, HashMap::new()),
            Some(&Rare::Retract(slot)) => {
                let moved = moves.entry(slot).or_default();
                moved.count = moved.count.wrapping_sub(1);
            }
            Some(&Rare::Tally(mut later)) if stated.insert(later.slot) && later.unbroken => {
                let moved = moves.get(&later.slot).copied().unwrap_or_default();
                later.tally.count = later.tally.count.wrapping_sub(moved.count);
                later.tally.skipped = later.tally.skipped.wrapping_sub(moved.skipped);
                earlier.push((start, Rare::Tally(Statement { filtered: false, ..later })));
            }
            _ => {}
        }
    }
    for (index, tally) in earlier.into_iter().rev() {
        let time = queue[index.saturating_sub(1)].time;
        queue.insert(index, Item::rare(time, tally));
    }
}
