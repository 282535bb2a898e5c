//! `trap`: a core met a fault or a panic.

use std::hash::{DefaultHasher, Hash, Hasher};

use ipcscope_model::log::Level;
use ipcscope_model::stack::Cause;

use super::{Clue, FindingKind, Wording};
use crate::state::{State, Trap};

/// How the clue of a trap begins.
const TRAPPED: &str = "trapped: ";

/// An error that was logged longer before a core fell silent is not its last words.
const LAST_WORDS_NS: u64 = 250_000_000;

impl State {
    pub(in crate::state) fn raise_trap(&mut self, trap: &Trap, fault: Option<Cause>) {
        self.fold_trap(trap, fix(trap, fault), None);
    }

    /// For a trap that the probe found, since no handler told the agent.
    pub(in crate::state) fn raise_unreported_trap(
        &mut self,
        trap: &Trap,
        is_panic: bool,
        words: Option<Clue>,
    ) {
        let fix = if is_panic {
            "for its text, line and backtrace, call `Tracer::panic` in the panic handler; \
             halting the core shows the calls that led to it"
        } else {
            "for its line and backtrace, call `Tracer::panic` in the panic handler and \
             `Tracer::fault` in this one, or in C `IPCSCOPE_FAULT()`"
        };
        self.fold_trap(trap, fix, words);
    }

    /// Traps fold if only their numbers differ, such as an address or an index.
    fn fold_trap(&mut self, trap: &Trap, fix: &str, words: Option<Clue>) {
        let mut sort = DefaultHasher::new();
        let parts = trap.cause.split(' ');
        parts.filter(|it| !it.contains(char::is_numeric)).for_each(|it| it.hash(&mut sort));
        let topic = FindingKind::Trap.on(trap.core).at(trap.source).case(sort.finish() as u32);
        self.raise(topic, |state| Wording {
            fix: fix.into(),
            evidence: [state.last_clue(trap.core), words, Some(trap.clue())]
                .into_iter()
                .flatten()
                .collect(),
            channel: trap.held.last().map(|(_, channel)| *channel),
            ..trap.sentence.clone().into()
        });
    }

    /// What a panic handler may have logged before it faulted. Text logs have no levels.
    pub(in crate::state) fn last_error(&self, core: usize) -> Option<Clue> {
        let logs = self.console.logs_since(0).rev();
        let mut logs =
            logs.take_while(|(time_ns, ..)| time_ns + LAST_WORDS_NS >= self.alive_ns(core));
        let (time_ns, _, line) = logs.find(|(_, by, line)| {
            let shares_log = line.is_shared
                && self.images.of_core(core).any(|it| it.cores.contains(&(*by as u8)));
            (*by == core || shares_log)
                && (line.level == Some(Level::Error) || line.text.contains("panicked"))
        })?;
        Some(Clue::of_core(time_ns as i64, core, format!("logged \"{}\"", line.text)))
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
        Some(Cause::Fetch(_) | Cause::NotThumb | Cause::UnalignedJump | Cause::Undefined) => {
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
        Some(Cause::EnvironmentCall) => "serve the call in the trap handler, or remove it",
        Some(Cause::Unhandled(_)) => "give that cause a handler, or keep it from arising",
        Some(Cause::Unknown) => "break at this core's fault handler, and read its stack there",
        Some(_) => "check what the SAU makes secure, and enter secure code only by its veneers",
    }
}
