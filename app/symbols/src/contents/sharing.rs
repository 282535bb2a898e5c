//! Which statics lie in shared memory.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use ipcscope_model::image::{Evidence, Listing, SharedStatic};
use object::{Object, ObjectSection, ObjectSymbol};

use super::{Item, bounded};
use crate::elf::{Symbol, split_name};

/// Two images that agree on an address in these have only been linked alike, each for RAM of its own.
const OWN_DATA: [&str; 6] = [".data", ".bss", ".uninit", ".noinit", ".heap", ".stack"];

/// A static that can be written.
pub(super) struct Static {
    name: String,
    pub range: Range<u32>,
    pub evidence: Option<Evidence>,
}

/// The addresses and names by which other ELFs know what is not their own data.
pub(super) struct Links(HashSet<(u32, String)>);

impl Links {
    pub fn of<'a>(files: impl Iterator<Item = &'a object::File<'a>>) -> Self {
        let mut links = HashSet::new();
        for file in files {
            let is_own_data = |raw: &object::Symbol<'_, '_>| {
                let section =
                    raw.section_index().and_then(|index| file.section_by_index(index).ok());
                let name = section.and_then(|section| section.name().ok()).unwrap_or_default();
                OWN_DATA.iter().any(|own| split_name(name).1.starts_with(own))
            };
            let symbols = file.symbols().filter(|raw| !is_own_data(raw));
            let symbols = symbols.filter_map(|raw| Symbol::of(&raw));
            links.extend(symbols.filter(|symbol| !symbol.is_function).map(|symbol| link(&symbol)));
        }
        Self(links)
    }
}

/// Each image may define a shared static in a crate of its own, so paths are left out.
fn link(symbol: &Symbol) -> (u32, String) {
    (symbol.address, symbol.demangled().rsplit("::").next().unwrap_or_default().to_owned())
}

/// `is_common` if several cores run the image.
pub(super) fn statics(items: &[Item<'_>], links: &Links, is_common: bool) -> Vec<Static> {
    let is_static = |item: &&Item<'_>| {
        item.area.is_writable && !item.symbol.is_function && item.symbol.size != 0
    };
    let judge = |item: &Item<'_>| {
        let evidence = [
            (links.0.contains(&link(&item.symbol)), Evidence::Linked),
            (item.area.name.to_lowercase().contains("shared"), Evidence::Section),
            (is_common, Evidence::Image),
        ];
        Static {
            name: bounded(&item.symbol.demangled()),
            range: item.symbol.range(),
            evidence: evidence.into_iter().find_map(|(holds, evidence)| holds.then_some(evidence)),
        }
    };
    let mut statics: Vec<_> = items.iter().filter(is_static).map(judge).collect();
    // Of a static's aliases, the one that is shared stays.
    statics.sort_by_key(|at| (at.range.start, at.evidence.is_none(), at.evidence));
    statics.dedup_by_key(|at| at.range.clone());
    statics
}

pub(super) fn listing(statics: &[Static], most: usize) -> Listing<SharedStatic> {
    let shared = |Static { name, range, evidence }: &Static| {
        Some(SharedStatic {
            evidence: (*evidence)?,
            name: name.clone(),
            address: range.start,
            bytes: range.len() as u32,
        })
    };
    let mut shared: Vec<_> = statics.iter().filter_map(shared).collect();
    shared.sort_by_key(|at| (at.evidence, Reverse(at.bytes)));
    Listing::new(shared, most)
}
