//! Whose each part of an ELF is. A section whose name starts with `.CPU1.` is core 1's.

use std::collections::BTreeSet;

use ipcscope_model::zero_extended;
use ipcscope_wire::layout::{LAYOUT_SYMBOL, Layout, MAX_CORES, MEMORY_SYMBOL};
use object::{Object, ObjectSection, ObjectSymbol};

/// Each section's core, by the section's index.
pub(crate) struct Owners(Vec<Option<u8>>);

impl Owners {
    pub fn of(file: &object::File<'_>) -> Self {
        let owners = file.sections().map(|section| split_name(section.name().ok()?).0);
        // Section 0 is not listed.
        Self([None].into_iter().chain(owners).collect())
    }

    pub fn of_section(&self, section: object::SectionIndex) -> Option<u8> {
        *self.0.get(section.0)?
    }

    pub fn of_symbol(&self, symbol: &object::Symbol<'_, '_>) -> Option<u8> {
        self.of_section(symbol.section_index()?)
    }

    /// The cores that have sections of their own.
    pub fn cpus(&self) -> BTreeSet<u8> {
        self.0.iter().flatten().copied().collect()
    }

    /// For each agent in the file, the cores that use it, in the order of its parts.
    pub fn agents(&self, file: &object::File<'_>) -> Vec<Vec<u8>> {
        let named = |name| file.symbols().filter(move |symbol| symbol.name() == Ok(name));
        let owners: BTreeSet<_> = named(MEMORY_SYMBOL).map(|at| self.of_symbol(&at)).collect();
        let cpus = |&owner: &Option<u8>| {
            let layout = named(LAYOUT_SYMBOL).max_by_key(|at| self.of_symbol(at) == owner);
            let parts = layout.and_then(|at| read_layout(file, &at)).map_or(1, |at| at.cores.len);
            let parts = parts.clamp(1, MAX_CORES as u32) as u8;
            // One agent for all cores may lie in the memory of any of them.
            let first = owner.filter(|_| parts == 1 || owners.len() > 1).unwrap_or(0);
            let mut cpus = Vec::from_iter(first..first + parts);
            cpus.sort_by_key(|cpu| cpu % parts);
            cpus
        };
        owners.iter().map(cpus).collect()
    }
}

/// An older agent's is shorter.
pub(super) fn read_layout(file: &object::File<'_>, at: &object::Symbol<'_, '_>) -> Option<Layout> {
    let section = file.section_by_index(at.section_index()?).ok()?;
    Some(zero_extended(section.data_range(at.address(), at.size()).ok()??))
}

/// A section's core, and its name without that prefix.
pub(crate) fn split_name(name: &str) -> (Option<u8>, &str) {
    let split = name.strip_prefix(".CPU").and_then(|rest| {
        let (number, rest) = rest.split_at(rest.find('.').unwrap_or(rest.len()));
        Some((number.parse().ok().filter(|cpu| usize::from(*cpu) < MAX_CORES)?, rest))
    });
    split.map_or((None, name), |(cpu, rest)| (Some(cpu), rest))
}

#[cfg(test)]
mod tests {
    use super::split_name;

    #[test]
    fn only_a_number_makes_a_section_a_cores() {
        assert_eq!(split_name(".CPU1.fasttext"), (Some(1), ".fasttext"));
        assert_eq!(split_name(".CPU12"), (Some(12), ""));
        for name in [".text", ".CPU.text", ".CPUID", ".CPU1x.bss", ".CPU99.bss", ".bss.CPU1.x"] {
            assert_eq!(split_name(name), (None, name));
        }
    }
}
