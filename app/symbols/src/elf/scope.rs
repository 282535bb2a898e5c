//! Which sections of an ELF a core uses. One whose name starts with `.CPU1.` is core 1's alone.

use std::collections::BTreeMap;

use ipcscope_wire::layout::MAX_CORES;
use object::{Object, ObjectSection, ObjectSymbol, SectionIndex};

/// The sections that belong to one core each, and whose view is taken.
#[derive(Clone, Debug)]
pub(crate) struct Scope {
    /// By each section's index.
    owners: BTreeMap<usize, u8>,
    /// With none, every section is in view.
    pub cpu: Option<u8>,
}

impl Scope {
    /// The view of a file that is all one image.
    pub fn whole(file: &object::File<'_>) -> Self {
        let owner = |section: object::Section<'_, '_>| {
            Some((section.index().0, split_name(section.name().ok()?).0?))
        };
        Self { owners: file.sections().filter_map(owner).collect(), cpu: None }
    }

    pub fn of_cpu(&self, cpu: u8) -> Self {
        Self { owners: self.owners.clone(), cpu: Some(cpu) }
    }

    /// The cores that have sections of their own, in order.
    pub fn cpus(&self) -> Vec<u8> {
        let mut cpus: Vec<_> = self.owners.values().copied().collect();
        cpus.sort_unstable();
        cpus.dedup();
        cpus
    }

    pub fn owner(&self, section: SectionIndex) -> Option<u8> {
        self.owners.get(&section.0).copied()
    }

    pub fn has(&self, section: SectionIndex) -> bool {
        self.cpu.zip(self.owner(section)).is_none_or(|(cpu, owner)| cpu == owner)
    }

    pub fn has_symbol(&self, symbol: &object::Symbol<'_, '_>) -> bool {
        symbol.section_index().is_none_or(|section| self.has(section))
    }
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
