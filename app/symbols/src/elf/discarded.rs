//! Finds the debug information of discarded functions, which linkers leave at address 0. On a chip
//! whose flash starts there, it lies over that of real ones.

use std::ops::Range;

use gimli::SectionId;

use super::overlap::Tombstones;
use super::placed::{Placed, units};
use super::sequence::sequences;
use super::table::{Table, is_called};
use crate::dwarf::Dwarf;

/// No function is this long, so an image whose code all lies higher need not be searched.
const REACH: u32 = 1 << 20;

pub(super) fn tombstones(dwarf: &Dwarf, symbols: &Table, code: &[Range<u32>]) -> Tombstones {
    let mut slots = Vec::new();
    if code.iter().all(|section| section.start >= REACH) {
        return Tombstones(slots);
    }
    // One function may really be there, as in a tightly coupled memory.
    let first = symbols.covering(0).filter(|symbol| symbol.is_function);
    let is_kept = |function: &Placed| {
        first.zip(function.name.as_ref()).is_some_and(|(symbol, name)| is_called(symbol, name))
    };
    for unit in units(dwarf) {
        let functions = Placed::all(unit.unit_ref(dwarf)).into_iter();
        let at_zero = functions.filter(|placed| placed.address == 0 && placed.len.is_some());
        let (kept, gone): (Vec<_>, Vec<_>) = at_zero.partition(is_kept);
        slots.extend(gone.iter().map(|function| function.slot));
        for sequence in sequences(dwarf, &unit).into_iter().filter(|it| it.range.start == 0) {
            let covers = |function: &Placed| function.len == Some(sequence.range.end);
            if kept.is_empty() || gone.iter().any(covers) {
                slots.extend(sequence.slots.iter().map(|&at| (SectionId::DebugLine, at)));
            }
        }
    }
    Tombstones(slots)
}
