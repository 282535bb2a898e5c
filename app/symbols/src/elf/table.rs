//! The symbol table, as one core sees it.

use std::ops::Range;

use object::elf::{STT_FUNC, STT_NOTYPE, STT_OBJECT};
use object::{Object, ObjectSymbol, SymbolFlags};

/// A function, a static, or a label such as the linker's `_stack_start`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// As the linker knows it.
    pub name: String,
    /// Where it starts when running, without the bit that marks Thumb code.
    pub address: u32,
    /// In bytes. A label has none.
    pub size: u32,
    /// Whether it is code.
    pub is_function: bool,
}

impl Symbol {
    /// `None` for files, sections, markers of code and data, and the labels that RISC-V's assembler
    /// keeps for the linker, which name nothing.
    pub(crate) fn of(symbol: &object::Symbol<'_, '_>) -> Option<Self> {
        let SymbolFlags::Elf { st_info, .. } = symbol.flags() else { return None };
        let (name, kind) = (symbol.name().ok()?, st_info & 0xf);
        let is_marker = name.starts_with('$') || kind == STT_NOTYPE && name.starts_with(".L");
        let is_named = !name.is_empty() && !is_marker && !symbol.is_undefined();
        let is_function = kind == STT_FUNC;
        (is_named && matches!(kind, STT_FUNC | STT_OBJECT | STT_NOTYPE)).then(|| Self {
            name: name.to_owned(),
            address: symbol.address() as u32 & !u32::from(is_function),
            size: symbol.size() as u32,
            is_function,
        })
    }

    /// As the source names it.
    pub fn demangled(&self) -> String {
        addr2line::demangle_auto(self.name.as_str().into(), None).into_owned()
    }

    /// The addresses that it covers.
    pub fn range(&self) -> Range<u32> {
        self.address..self.address.saturating_add(self.size)
    }
}

/// Symbols by address.
pub(crate) struct Table(Vec<Symbol>);

impl Table {
    pub fn of(file: &object::File<'_>) -> Self {
        let mut symbols: Vec<_> = file.symbols().filter_map(|raw| Symbol::of(&raw)).collect();
        symbols.sort_by_key(|symbol| symbol.address);
        Self(symbols)
    }

    pub fn all(&self) -> &[Symbol] {
        &self.0
    }

    pub fn named(&self, name: &str) -> Option<&Symbol> {
        self.0.iter().find(|symbol| symbol.name == name)
    }

    pub fn covering(&self, address: u32) -> Option<&Symbol> {
        let before = &self.0[..self.0.partition_point(|symbol| symbol.address <= address)];
        before.iter().rfind(|symbol| symbol.range().contains(&address))
    }

    /// The label that assembly at `address` comes after, unless a symbol with a size lies between.
    /// Of several at one place, the linker script's own name is the shortest as a rule.
    pub fn label_before(&self, address: u32) -> Option<&Symbol> {
        let before = &self.0[..self.0.partition_point(|symbol| symbol.address <= address)];
        let place = before.last()?.address;
        let there = before.iter().rev().take_while(|symbol| symbol.address == place);
        let are_labels = there.clone().all(|symbol| symbol.size == 0);
        there.min_by_key(|symbol| symbol.name.len()).filter(|_| are_labels)
    }
}

/// Whether `symbol` is the linker's name for what the compiler called `name`. Optimisers add
/// suffixes such as `.llvm.123` and `.constprop.0`.
pub(crate) fn is_called(symbol: &Symbol, name: &str) -> bool {
    symbol.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_names_what_follows_it_up_to_the_next_function() {
        let symbols = [
            ("_start_trap", 0x10, 0),
            ("_default_start_trap", 0x10, 0),
            ("_stext", 0x40, 0),
            ("handler", 0x40, 8),
        ];
        let symbol = |(name, address, size): (&str, _, _)| Symbol {
            name: name.into(),
            address,
            size,
            is_function: size != 0,
        };
        let table = Table(symbols.map(symbol).into());
        let names = [0xe, 0x10, 0x3e, 0x48].map(|at| Some(&*table.label_before(at)?.name));
        assert_eq!(names, [None, Some("_start_trap"), Some("_start_trap"), None]);
    }
}
