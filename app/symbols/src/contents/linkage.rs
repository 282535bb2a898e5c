//! What an image exports, hides and aliases.

use ipcscope_model::image::{Linked, Listing};
use object::ObjectSymbol;

use super::{Item, bounded};
use crate::elf::{is_exported, is_hidden};

/// What is exported, and what is hidden. What is private to a source file is neither.
pub(super) fn lists(items: &[Item<'_>], most: usize) -> (Listing<Linked>, Listing<Linked>) {
    let (mut exported, mut hidden) = (Vec::new(), Vec::new());
    let place = |item: &Item<'_>| (item.area.index, item.symbol.address);
    for names in items.chunk_by(|one, other| place(one) == place(other)) {
        if names.iter().any(|item| is_exported(&item.raw)) {
            exported.extend(linked(names, is_exported, most));
        } else if names.iter().any(|item| is_hidden(&item.raw)) {
            hidden.extend(linked(names, is_hidden, most));
        }
    }
    let listing = |mut list: Vec<Linked>| {
        // The toolchain's own names must not crowd out the program's.
        list.sort_by(|one, other| order(one).cmp(&order(other)));
        Listing::new(list, most)
    };
    (listing(exported), listing(hidden))
}

fn order(linked: &Linked) -> (bool, &str) {
    (linked.name.starts_with('_'), &linked.name)
}

/// One thing, from all the names at its address.
fn linked(
    names: &[Item<'_>],
    is_alias: fn(&object::Symbol<'_, '_>) -> bool,
    most: usize,
) -> Option<Linked> {
    // An alias often has no size, is weak, or exports what is private under its own name.
    let own = names
        .iter()
        .min_by_key(|item| (item.symbol.size == 0, item.raw.is_weak(), is_exported(&item.raw)))?;
    let aliases =
        names.iter().filter(|item| item.symbol.name != own.symbol.name && is_alias(&item.raw));
    let mut aliases: Vec<_> = aliases.map(|item| bounded(&item.symbol.demangled())).collect();
    aliases.sort();
    Some(Linked {
        name: bounded(&own.symbol.demangled()),
        address: own.symbol.address,
        is_function: own.symbol.is_function,
        aliases: Listing::new(aliases, most),
    })
}
