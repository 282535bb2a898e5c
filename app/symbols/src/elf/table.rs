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
}

/// Whether `symbol` is the linker's name for what the compiler called `name`. Optimisers add
/// suffixes such as `.llvm.123` and `.constprop.0`.
pub(crate) fn is_called(symbol: &Symbol, name: &str) -> bool {
    symbol.name.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}
