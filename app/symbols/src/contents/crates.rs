//! Which crate or C file each function and static is from.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use gimli::Reader;
use ipcscope_model::image::{Crate, Size};

use super::{Item, bounded, size};
use crate::dwarf;
use crate::elf::{Placed, is_called, units};
use crate::lines::file_name;

/// Literals, tables and padding, which have no symbol.
const UNNAMED: &str = "[unnamed]";
/// Symbols with nothing to say where they are from, such as a library's without debug information.
const UNKNOWN: &str = "[unknown]";

/// By address, the name and the origin of what the debug information places there.
pub(super) struct Origins(HashMap<u32, Vec<(Option<String>, String)>>);

impl Origins {
    pub fn of(file: &object::File<'_>) -> Self {
        let (dwarf, mut origins) = (dwarf::load(file), HashMap::<_, Vec<_>>::new());
        for unit in units(&dwarf) {
            let is_rust = dwarf::is_rust(&unit);
            let source = unit.name.as_ref().and_then(|name| name.to_string_lossy().ok());
            // A link-time optimiser's units are called `<artificial>`.
            let source = source
                .filter(|name| !name.starts_with('<'))
                .map(|path| file_name(&path).to_owned());
            for placed in Placed::all(unit.unit_ref(&dwarf)) {
                let origin = if is_rust { placed.namespace } else { source.clone() };
                origins
                    .entry(placed.address)
                    .or_default()
                    .extend(origin.map(|origin| (placed.name, origin)));
            }
        }
        Self(origins)
    }

    fn of_item(&self, item: &Item<'_>) -> String {
        let placed = self.0.get(&item.symbol.address).map_or(&[][..], Vec::as_slice);
        let named = placed
            .iter()
            .filter(|(name, _)| name.as_ref().is_some_and(|name| is_called(&item.symbol, name)));
        let source = item.listed_under.map(file_name).filter(|name| !name.contains("-cgu."));
        let demangled = item.symbol.demangled();
        // Cores that overlap may have one name at one address.
        let origin =
            named.map(|(_, origin)| &**origin).max_by_key(|origin| Some(*origin) == source);
        let origin = origin.or_else(|| first_namespace(&demangled));
        // Such as a function that is exported under another name.
        let origin =
            origin.or(placed.first().filter(|_| placed.len() == 1).map(|(_, origin)| &**origin));
        bounded(origin.or(source).filter(|name| !name.is_empty()).unwrap_or(UNKNOWN))
    }

    /// Divides `total` among the origins of `items`, of which `most` are kept apart.
    pub fn shares(&self, items: &[Item<'_>], total: Size, most: usize) -> Vec<Crate> {
        let mut shares = BTreeMap::<String, Vec<Size>>::new();
        for items in items.chunk_by(|one, other| one.area.index == other.area.index) {
            // Aliases, and labels inside a function, must not count twice.
            let mut counted = 0;
            for item in items {
                let range = item.symbol.range();
                let new = range.start.max(counted)..range.end.min(item.area.range.end);
                if !new.is_empty() {
                    counted = new.end;
                    shares.entry(self.of_item(item)).or_default().push(size(item.area, new.len()));
                }
            }
        }
        let named: Size = shares.values().flatten().copied().sum();
        let unnamed = Size { flash: total.flash - named.flash, ram: total.ram - named.ram };
        shares.entry(UNNAMED.into()).or_default().push(unnamed);

        let share =
            |(name, sizes): (String, Vec<Size>)| Crate { name, size: sizes.into_iter().sum() };
        let mut shares: Vec<_> =
            shares.into_iter().map(share).filter(|share| share.size != Size::default()).collect();
        shares.sort_by_key(|share| Reverse(share.size.flash + share.size.ram));
        if shares.len() > most.saturating_add(1) {
            let rest = shares.split_off(most);
            let size = rest.iter().map(|share| share.size).sum();
            shares.push(Crate { name: format!("[{} more]", rest.len()), size });
        }
        shares
    }
}

/// The first crate in a name such as `<u32 as core::fmt::Display>::fmt`.
fn first_namespace(name: &str) -> Option<&str> {
    let mut paths = name.split(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter));
    paths.find_map(|path| Some(path.split_once("::")?.0).filter(|first| !first.is_empty()))
}

#[cfg(test)]
mod tests {
    use super::first_namespace;

    #[test]
    fn a_name_gives_its_first_crate() {
        assert_eq!(first_namespace("radio::link::send"), Some("radio"));
        assert_eq!(first_namespace("<u32 as core::fmt::Display>::fmt"), Some("core"));
        assert_eq!(first_namespace("<&radio::Frame as core::fmt::Debug>::fmt"), Some("radio"));
        assert_eq!(["memcpy", "<[u8]>::len"].map(first_namespace), [None; 2]);
    }
}
