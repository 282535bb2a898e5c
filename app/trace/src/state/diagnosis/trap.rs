//! `trap`: a core met a fault or a panic.

use std::hash::{DefaultHasher, Hash, Hasher};

use ipcscope_model::stack::Cause;

use super::{Clue, FindingKind, Wording};
use crate::state::{State, Trap};

/// How the clue of a trap begins.
const TRAPPED: &str = "trapped: ";

impl State {
    /// Traps fold if only their numbers differ, such as an address or an index.
    pub(in crate::state) fn raise_trap(&mut self, trap: &Trap, fault: Option<Cause>) {
        let mut sort = DefaultHasher::new();
        let words = trap.cause.split(' ');
        words.filter(|it| !it.contains(char::is_numeric)).for_each(|it| it.hash(&mut sort));
        let topic = FindingKind::Trap.on(trap.core).at(trap.source).case(sort.finish() as u32);
        self.raise(topic, |state| Wording {
            fix: fix(trap, fault).into(),
            evidence: state.last_clue(trap.core).into_iter().chain([trap.clue()]).collect(),
            channel: trap.held.last().map(|(_, channel)| *channel),
            ..trap.sentence.clone().into()
        });
    }
}

impl Trap {
    pub(super) fn clue(&self) -> Clue {
        Clue {
            time_ns: self.time_ns as i64,
            core: self.core,
            text: format!("{TRAPPED}{}", self.cause),
            message: self.held.last().map(|(message, _)| *message),
            source: self.source,
        }
    }
}

impl Clue {
    pub(super) fn is_trap(&self) -> bool {
        self.text.starts_with(TRAPPED)
    }
}

fn fix(trap: &Trap, fault: Option<Cause>) -> &'static str {
    match fault {
        None if trap.held.is_empty() => "handle that case at this line, or keep it from arising",
        None => "handle that case at this line, and check the message before trusting it",
        Some(Cause::StackLimit | Cause::Stacking(_)) => {
            "give the stack more room, or look for recursion and large locals in the backtrace"
        }
        Some(Cause::Access(_) | Cause::Imprecise) if !trap.held.is_empty() => {
            "check any pointer or index that comes from the message before using it"
        }
        Some(Cause::Access(_) | Cause::Imprecise) => {
            "check the pointer, and that this core may reach that memory and its clock is on"
        }
        Some(Cause::Fetch(_) | Cause::NotThumb | Cause::Undefined) => {
            "check the function pointer or the return address, and that the code is built for this core"
        }
        Some(Cause::Unaligned) => "align the data, or copy it out before reading it",
        Some(Cause::DivideByZero) => "test the divisor first",
        Some(Cause::NoCoprocessor) => "turn the FPU on in CPACR on this core too, as it starts",
        Some(Cause::Breakpoint) => "remove the breakpoint or the semihosting call",
        Some(Cause::VectorTable) => "point this core's VTOR at its own vector table",
        Some(Cause::SupervisorCall) => "make no supervisor call while interrupts are masked",
        Some(Cause::Unstacking(_) | Cause::SavingFpu(_) | Cause::InvalidReturn) => {
            "look for a handler or a task switch that damages the stack"
        }
        Some(Cause::Unknown) => "break at this core's fault handler, and read its stack there",
        Some(_) => "check what the SAU makes secure, and enter secure code only by its veneers",
    }
}
