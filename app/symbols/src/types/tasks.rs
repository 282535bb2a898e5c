//! The names of embassy's tasks, each of which is a slot in its function's static pool.

use super::Types;
use crate::{Elf, Symbol};

impl Types {
    /// What to call the task at `address`: `blink`, or `worker[1]` in a pool of several. If the ELF
    /// has no types, that is `worker+0x58`. A task that is a static of its own has that one's name.
    pub fn task_name(&self, elf: &Elf, address: u32) -> Option<String> {
        let symbol = elf.symbol_at(address).filter(|symbol| !symbol.is_function)?;
        let offset = address - symbol.address;
        let Some(function) = function_of(symbol) else {
            return (offset == 0).then(|| last(&symbol.demangled(), 1).into());
        };
        let name = shortest_name(&function, elf);
        Some(match self.slot_size(&function) {
            Some(size) if size < symbol.size => format!("{name}[{}]", offset / size),
            _ if offset == 0 => name,
            _ => format!("{name}+{offset:#x}"),
        })
    }

    /// The attribute on `app::blink` moves its body to `app::__blink_task`, whose future is the
    /// parameter of each slot's type.
    fn slot_size(&self, function: &str) -> Option<u32> {
        let (module, name) = function.rsplit_once("::")?;
        let start = format!("TaskStorage<{module}::__{name}_task::");
        let candidates = self.index().iter().filter(|(name, _)| name.starts_with("TaskStorage<"));
        let mut slots = candidates.flat_map(|(_, ids)| ids).filter_map(|&id| self.units.entry(id));
        let slot = slots.find(|slot| slot.name().is_some_and(|name| name.starts_with(&start)))?;
        slot.number(gimli::DW_AT_byte_size).filter(|&size| size != 0)
    }
}

/// The path of the task function whose pool `symbol` is.
fn function_of(symbol: &Symbol) -> Option<String> {
    let path = symbol.name.contains("POOL").then(|| symbol.demangled())?;
    Some(path.strip_suffix("::POOL")?.into())
}

/// With as many of its modules as tell it from the other tasks.
fn shortest_name(function: &str, elf: &Elf) -> String {
    let others = elf.symbols().iter().filter_map(function_of).filter(|other| other != function);
    let others = Vec::from_iter(others);
    let is_unique =
        |&parts: &usize| others.iter().all(|it| last(it, parts) != last(function, parts));
    let parts = (1..=function.matches("::").count()).find(is_unique);
    parts.map_or(function, |parts| last(function, parts)).replace("__embassy_main", "main")
}

fn last(path: &str, parts: usize) -> &str {
    path.rmatch_indices("::").nth(parts - 1).map_or(path, |(at, _)| &path[at + "::".len()..])
}
