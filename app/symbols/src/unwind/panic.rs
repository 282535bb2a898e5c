//! Rust's panic handler, in firmware that does not call the agent from it.

use crate::Elf;

/// What the compiler calls the `#[panic_handler]`.
pub(crate) const PANIC_HANDLER: &str = "rust_begin_unwind";
/// What calls that, and may have it inlined.
const PANIC_ENTRY: &str = "panic_fmt";
/// The agent's function that records a panic. It is linked only if something calls it.
const PANIC_RECORDER: &str = "keep_panic";

impl Elf {
    /// Whether a panic would go unrecorded, as one does under panic-halt.
    pub fn hides_panics(&self) -> bool {
        let has = |part| self.symbols().iter().any(|it| it.is_function && it.name.contains(part));
        (has(PANIC_HANDLER) || has(PANIC_ENTRY)) && !has(PANIC_RECORDER)
    }

    /// Whether a core that runs the instruction at `pc` has panicked.
    pub fn is_panic_at(&self, pc: u32) -> bool {
        let name = self.symbol_at(pc).map(|symbol| symbol.demangled());
        name.is_some_and(|it| it.ends_with(PANIC_HANDLER) || it.starts_with("core::panicking::"))
    }
}
