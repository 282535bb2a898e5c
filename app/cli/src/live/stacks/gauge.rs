//! Finds the lowest word of a stack that no longer holds the agent's paint.

use std::time::{Duration, Instant};

use ipcscope_model::Memory;
use ipcscope_model::stack::StackUse;
use ipcscope_symbols::unwind::CoreMemory;
use ipcscope_wire::layout::Stack;

/// About 2 ms on a slow probe, in which no ring fills.
const BLOCK_BYTES: u32 = 256;

/// A mark seldom moves, and a quiet trace should leave the link and the host idle.
const BETWEEN_SWEEPS: Duration = Duration::from_secs(2);

/// Sweeps down from the mark, again and again: a stack grows there first, but may skip any words.
pub struct Gauge {
    pub agent: CoreMemory,
    pub boot: u32,
    stack: Stack,
    /// The lowest address that is known to have been used.
    mark: u32,
    /// The sweep goes on below this.
    cursor: u32,
    swept_at: Option<Instant>,
    noted: Option<StackUse>,
}

impl Gauge {
    pub fn new(agent: CoreMemory, boot: u32) -> Self {
        Self {
            agent,
            boot,
            stack: Stack::default(),
            mark: 0,
            cursor: 0,
            swept_at: None,
            noted: None,
        }
    }

    /// Makes at most one short transfer, or two if the mark has moved.
    pub fn read_some(&mut self, memory: &mut impl Memory) {
        if self.cursor <= self.stack.bottom {
            if self.swept_at.is_none_or(|at| at.elapsed() >= BETWEEN_SWEEPS) {
                self.begin_sweep(memory);
            }
            return;
        }
        self.swept_at = Some(Instant::now());
        let start = self.cursor.saturating_sub(BLOCK_BYTES).max(self.stack.bottom);
        let mut words = vec![0; (self.cursor - start) as usize / 4];
        let is_read = memory.read(self.agent.core, start, &mut words).is_ok();
        self.cursor = if is_read { start } else { self.stack.bottom };
        if let Some(used) = words.iter().position(|&word| is_read && word != Stack::PAINT)
            // The core may have started again, and be painting.
            && self.agent.stack(memory) == Some(self.stack)
        {
            self.mark = start + 4 * used as u32;
        }
    }

    /// Makes a whole sweep, unless the time comes to `end` first.
    pub fn read_all(&mut self, memory: &mut impl Memory, end: Instant) {
        self.begin_sweep(memory);
        while self.cursor > self.stack.bottom && Instant::now() < end {
            self.read_some(memory);
        }
    }

    /// The mark, if it has changed since this last gave it.
    pub fn news(&mut self) -> Option<StackUse> {
        let Stack { bottom, top, .. } = self.stack;
        let usage = StackUse { used: top - self.mark, size: top - bottom };
        (usage.used > 0 && self.noted.replace(usage) != Some(usage)).then_some(usage)
    }

    fn begin_sweep(&mut self, memory: &mut impl Memory) {
        let is_painted = |stack: &Stack| {
            stack.painted == 1 && stack.bottom < stack.top && (stack.bottom | stack.top) & 3 == 0
        };
        let stack = self.agent.stack(memory).filter(is_painted).unwrap_or_default();
        if stack != self.stack {
            (self.stack, self.mark) = (stack, stack.top);
        }
        self.cursor = self.mark;
    }
}
