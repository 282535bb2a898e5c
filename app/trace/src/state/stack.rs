//! What the host has noted of traps, and the use of stacks.

use std::collections::{BTreeMap, VecDeque};

use ipcscope_model::stack::{Explanation, StackUse, TrapBacktrace, TrapId};

use super::State;

/// More can wait for their traps only in a damaged recording.
const MAX_WAITING: usize = 256;

/// The use of stacks, and the notes that wait for their trap's turn among the events.
#[derive(Clone, Debug, Default)]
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

    pub(super) fn learn_stack(&mut self, core: usize, usage: StackUse) {
        self.stacks.usage.insert(core, StackUse { used: usage.used.min(usage.size), ..usage });
    }
}
