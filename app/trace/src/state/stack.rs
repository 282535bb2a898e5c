//! What the host has noted of traps, and the use of stacks.

use std::collections::{BTreeMap, VecDeque};

use ipcscope_model::stack::{Explanation, StackUse, TrapBacktrace, TrapId};
use serde::{Deserialize, Serialize};

use super::diagnosis::Wording;
use super::{FindingKind, State};

/// More can wait for their traps only in a damaged recording.
const MAX_WAITING: usize = 256;

/// The use of stacks, and the notes that wait for their trap's turn among the events.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stacks {
    /// By core.
    usage: BTreeMap<usize, StackUse>,
    waiting: VecDeque<(usize, Explanation)>,
    /// By core.
    pub(super) lock_ups: BTreeMap<usize, [u32; 4]>,
}

impl Stacks {
    /// The high-water mark of the core at this index, if its firmware says where its stack is.
    pub fn usage(&self, core: usize) -> Option<StackUse> {
        self.usage.get(&core).copied()
    }

    pub(super) fn take_explanation(&mut self, core: usize, trap: TrapId) -> Option<Explanation> {
        let index = self.waiting.iter().position(|(of, it)| (*of, it.trap) == (core, trap))?;
        self.waiting.remove(index).map(|(_, explanation)| explanation)
    }
}

impl State {
    pub(super) fn learn_backtrace(&mut self, core: usize, note: TrapBacktrace) {
        let stacks = &mut self.stacks;
        match note {
            TrapBacktrace::Trap(it) => {
                stacks.waiting.drain(..stacks.waiting.len().saturating_sub(MAX_WAITING));
                let backtrace = it.backtrace.printable();
                stacks.waiting.push_back((core, Explanation { backtrace, ..it }));
            }
            TrapBacktrace::LockUp { status } => _ = stacks.lock_ups.insert(core, status),
        }
    }

    /// A mark is noted only when it moves, so a full stack is noted once for each boot.
    pub(super) fn learn_stack(&mut self, core: usize, usage: StackUse) {
        self.stacks.usage.insert(core, StackUse { used: usage.used.min(usage.size), ..usage });
        if (1..=usage.used).contains(&usage.size) {
            let message = format!(
                "{} has used all {} B of its stack, and may have written over what lies below",
                self.core_label(core),
                usage.size
            );
            let fix = "give it a larger stack".into();
            self.raise(FindingKind::StackFull.on(core), |_| Wording { fix, ..message.into() });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_mark_at_the_end_of_its_stack_is_a_finding() {
        let mut state = State::new(2, true);
        for (core, used) in [(0, 1020), (1, 512), (1, 1024)] {
            state.learn_stack(core, StackUse { used, size: 1024 });
        }
        let findings = Vec::from_iter(state.findings.iter().map(|it| (it.kind, it.core)));
        assert_eq!(findings, [(FindingKind::StackFull, 1)]);
    }
}
