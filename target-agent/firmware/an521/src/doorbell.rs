//! The interrupts by which one core wakes the other: line 0 for anything, and line 1 for one
//! channel alone, which can interrupt the handler of line 0.

use crate::register::{DOORBELL_CLEAR, DOORBELL_SET, INTERRUPT_PRIORITIES};
use crate::{Hooks, core_id, dock, interrupt, relax};

pub(crate) const IRQ: u32 = 6;
pub(crate) const DIRECT_IRQ: u32 = 7;

/// Wakes `core`, which sees all that the caller has written.
pub fn ring(core: u8) {
    ring_line(core, 0);
}

pub(crate) fn ring_line(core: u8, line: u8) {
    cortex_m::asm::dsb();
    DOORBELL_SET[usize::from(line)][usize::from(core)].write(1);
    if core != core_id() {
        relax();
    }
}

pub(crate) fn enable() {
    const BELOW_THE_OTHERS: u32 = 0x80;
    INTERRUPT_PRIORITIES[IRQ as usize / 4].write(BELOW_THE_OTHERS << (8 * (IRQ % 4)));
    interrupt::enable(IRQ, "doorbell");
    interrupt::enable(DIRECT_IRQ, "direct");
}

pub(crate) fn handle(core: u8, line: u8) {
    DOORBELL_CLEAR[usize::from(line)][usize::from(core)].write(1);
    // A message whose ring this has just cleared must be seen by the next look.
    cortex_m::asm::dsb();
    dock::obey_stop(core);
    if let Some(hooks) = Hooks::installed() {
        (hooks.on_doorbell)(line);
    }
}
