//! Backtraces, and the use of stacks.

use ipcscope_model::stack::{StackUse, TrapBacktrace};

use super::State;

/// Backtraces, and the use of stacks.
#[derive(Clone, Debug, Default)]
pub struct Stacks {}

impl State {
    pub(super) fn learn_backtrace(&mut self, _: usize, _: TrapBacktrace) {}

    pub(super) fn learn_stack(&mut self, _: usize, _: StackUse) {}
}
