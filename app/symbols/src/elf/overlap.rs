//! Takes other cores' code and statics out of the debug information, where they share addresses.
//!
//! DWARF says only where a thing is, and not in which section. So each function and static is
//! matched to its symbol, and lines and unwinding rules to their function. What is not this core's
//! gets the address that linkers give to what they have discarded. So does what cannot be decided,
//! since no line is better than a wrong one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use gimli::{CieOrFde, Section, SectionId, UnwindSection};
use object::{Object, ObjectSymbol};

use super::cpus::Owners;
use super::placed::{Placed, units};
use super::sequence::{Sequence, sequences};
use super::table::{Symbol, is_called};
use crate::dwarf::{Bytes, Dwarf};

/// The places in debug sections that hold the addresses of another core's or discarded code.
#[derive(Default)]
pub(super) struct Tombstones(pub Vec<(SectionId, usize)>);

impl Tombstones {
    pub fn apply(&self, dwarf: &mut Dwarf, debug_frame: &mut Bytes) {
        if !self.0.is_empty() {
            self.apply_to(&mut dwarf.debug_info);
            self.apply_to(&mut dwarf.debug_addr);
            self.apply_to(&mut dwarf.debug_line);
            *debug_frame = self.patched(SectionId::DebugFrame, debug_frame);
        }
    }

    fn apply_to<S: Section<Bytes>>(&self, section: &mut S) {
        *section = self.patched(S::id(), section.reader()).into();
    }

    fn patched(&self, id: SectionId, section: &Bytes) -> Bytes {
        let mut bytes = section.bytes().to_vec();
        for &(_, offset) in self.0.iter().filter(|(at, _)| *at == id) {
            bytes.iter_mut().skip(offset).take(4).for_each(|byte| *byte = 0xff);
        }
        Bytes::new(bytes.into(), gimli::LittleEndian)
    }
}

/// The cores that something may belong to. `None` stands for all of them together.
type Cpus = BTreeSet<Option<u8>>;

pub(super) struct Overlap<'a> {
    cpu: u8,
    contested: &'a [Range<u32>],
    /// Every core's symbols, by address.
    symbols: BTreeMap<u32, Vec<(Symbol, Option<u8>)>>,
    tombstones: Tombstones,
}

impl<'a> Overlap<'a> {
    pub fn new(
        file: &object::File<'_>,
        owners: &Owners,
        cpu: u8,
        contested: &'a [Range<u32>],
    ) -> Self {
        let mut symbols = BTreeMap::<_, Vec<_>>::new();
        for raw in file.symbols().filter(|symbol| symbol.size() != 0) {
            if let Some(symbol) = Symbol::of(&raw) {
                symbols.entry(symbol.address).or_default().push((symbol, owners.of_symbol(&raw)));
            }
        }
        Self { cpu, contested, symbols, tombstones: Tombstones::default() }
    }

    pub fn tombstones(mut self, dwarf: &Dwarf, debug_frame: &Bytes) -> Tombstones {
        if self.contested.is_empty() {
            return self.tombstones;
        }
        let mut sources = HashMap::<_, usize>::new();
        let source = |unit: &gimli::Unit<Bytes>| {
            [&unit.comp_dir, &unit.name].map(|text| text.as_ref().map(|text| text.bytes().to_vec()))
        };
        units(dwarf).for_each(|unit| *sources.entry(source(&unit)).or_default() += 1);
        for unit in units(dwarf) {
            let placed = self.judge(Placed::all(unit.unit_ref(dwarf)), sources[&source(&unit)] > 1);
            let foreign = placed.iter().filter(|(_, is_own)| !is_own);
            self.tombstones.0.extend(foreign.map(|(placed, _)| placed.slot));
            for sequence in sequences(dwarf, &unit) {
                if self.is_contested(&sequence.range) && !self.is_own(&sequence, &placed) {
                    let slots = sequence.slots.iter().map(|&at| (SectionId::DebugLine, at));
                    self.tombstones.0.extend(slots);
                }
            }
        }
        self.judge_frames(debug_frame);
        self.tombstones
    }

    fn is_contested(&self, range: &Range<u32>) -> bool {
        self.contested.iter().any(|other| other.start < range.end && range.start < other.end)
    }

    fn is_ours(&self, owner: Option<u8>) -> bool {
        owner.is_none_or(|owner| owner == self.cpu)
    }

    /// The owners of the symbols at `address` that fit best.
    fn owners(&self, address: u32, name: Option<&str>, len: Option<u32>) -> Cpus {
        let symbols = self.symbols.get(&address).map_or(&[][..], Vec::as_slice);
        let fit = |symbol: &Symbol| {
            (name.is_some_and(|name| is_called(symbol, name)), len == Some(symbol.size))
        };
        let best = symbols.iter().map(|(symbol, _)| fit(symbol)).max();
        let best = symbols.iter().filter(|(symbol, _)| Some(fit(symbol)) == best);
        best.map(|(_, owner)| *owner).collect()
    }

    /// Those of a unit that lie where cores overlap, each with whether it is this core's.
    /// `is_repeated` if the unit's source file is linked more than once.
    fn judge(&self, all: Vec<Placed>, is_repeated: bool) -> Vec<(Placed, bool)> {
        let owners: Vec<_> =
            all.iter().map(|at| self.owners(at.address, at.name.as_deref(), at.len)).collect();
        let certain: Cpus = owners
            .iter()
            .filter(|cpus| cpus.len() == 1)
            .flatten()
            .flatten()
            .map(|&cpu| Some(cpu))
            .collect();
        let judge = |(placed, cpus): (Placed, &Cpus)| {
            // Where symbols leave it open, it goes with the rest of its unit.
            let cpus = if cpus.len() != 1 && certain.len() == 1 { &certain } else { cpus };
            // One file that lies at one address on both cores has the same lines on both.
            let is_decided = cpus.len() == 1 || is_repeated && certain.is_empty();
            let is_own = is_decided && cpus.iter().any(|&owner| self.is_ours(owner));
            (placed, is_own)
        };
        let contested = |(at, _): &(Placed, _)| {
            self.is_contested(&(at.address..at.address.saturating_add(at.len.unwrap_or(1))))
        };
        all.into_iter().zip(&owners).filter(contested).map(judge).collect()
    }

    /// A sequence goes with the function that it begins with.
    fn is_own(&self, sequence: &Sequence, unit: &[(Placed, bool)]) -> bool {
        let functions = || unit.iter().filter(|(placed, _)| placed.len.is_some());
        if functions().all(|(_, is_own)| *is_own) {
            return functions().next().is_some();
        }
        let fit = |(first, is_own): &(Placed, bool)| {
            let ends = functions().any(|(last, other)| {
                other == is_own
                    && last.address.checked_add(last.len.unwrap_or(0)) == Some(sequence.range.end)
            });
            let (file, line) = sequence.first;
            (ends, first.declared.filter(|declared| declared.0 == file && declared.1 <= line))
        };
        let first = || functions().filter(|(placed, _)| placed.address == sequence.range.start);
        let Some(best) = first().map(fit).max() else { return false };
        first().filter(|function| fit(function) == best).all(|(_, is_own)| *is_own)
    }

    /// A function's unwinding rules have only its start and its length to go by.
    fn judge_frames(&mut self, section: &Bytes) {
        let mut frames = gimli::DebugFrame::from(section.clone());
        frames.set_address_size(4);
        let bases = gimli::BaseAddresses::default();
        let (mut entries, mut alike) = (frames.entries(&bases), BTreeMap::<_, Vec<_>>::new());
        while let Ok(Some(entry)) = entries.next() {
            if let CieOrFde::Fde(entry) = entry
                && let Ok(entry) = entry.parse(gimli::DebugFrame::cie_from_offset)
            {
                // After the entry's length and its link to the common rules.
                let (slot, end) = (entry.offset() + 8, entry.offset() + 4 + entry.entry_len());
                let key = (entry.initial_address() as u32, entry.len() as u32);
                alike.entry(key).or_default().push((slot, section.bytes().get(slot..end)));
            }
        }
        for ((start, len), entries) in alike {
            let cpus = self.owners(start, None, Some(len));
            let agree = entries.iter().all(|(_, rules)| *rules == entries[0].1);
            let is_own = agree
                && cpus.len() <= entries.len()
                && cpus.iter().any(|&owner| self.is_ours(owner));
            if !is_own && self.is_contested(&(start..start.saturating_add(len))) {
                self.tombstones
                    .0
                    .extend(entries.iter().map(|&(slot, _)| (SectionId::DebugFrame, slot)));
            }
        }
    }
}
