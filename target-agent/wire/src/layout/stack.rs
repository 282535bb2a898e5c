//! What a core says of its stack: where it is, and what it held at the latest trap.

use bytemuck::{Pod, Zeroable};

use crate::tables::CortexMFault;

/// The stack that a core runs on. All zero if it is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Stack {
    /// Its lowest address.
    pub bottom: u32,
    /// The address above it.
    pub top: u32,
    /// 1 once its unused part holds [`Stack::PAINT`].
    pub painted: u32,
}

impl Stack {
    /// As cortex-m-rt's `paint-stack` has it.
    pub const PAINT: u32 = 0xcccc_cccc;

    /// Whether `address` is in it.
    pub const fn contains(&self, address: u32) -> bool {
        self.bottom <= address && address < self.top
    }
}

/// Some registers of the function that reported a trap, from which the host unwinds. On RISC-V
/// the last two are ra and s0.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs, reason = "named as Arm names them")]
pub struct Origin {
    pub pc: u32,
    pub sp: u32,
    pub lr: u32,
    pub r7: u32,
}

/// The stack at the latest trap.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Snapshot {
    /// Where it was taken.
    pub origin: Origin,
    /// It says which exception was being handled. On RISC-V it is mcause.
    pub ipsr: u32,
    /// It leads from a handler to a task. On RISC-V it is mepc.
    pub psp: u32,
    /// How many of `words` are in use.
    pub copied: u32,
    /// How many words after those went into `digest`.
    pub digested: u32,
    /// Their [`Identity::digest`](super::Identity::digest), which shows whether they have changed.
    pub digest: u32,
    /// The stack from the origin's sp up.
    pub words: [u32; Snapshot::MAX_COPIED],
    /// The core's count of traps with this one. It is 0 while the rest is written.
    pub traps: u32,
}

impl Snapshot {
    /// The most words that are copied.
    pub const MAX_COPIED: usize = 128;
    /// The most that are digested.
    pub const MAX_DIGESTED: usize = 8192;
}

impl CortexMFault {
    /// Whether the frame is on the process stack.
    pub const fn is_on_process_stack(&self) -> bool {
        self.frame_address == self.psp
    }

    /// The limit of the frame's stack, or 0 if there is none or the handler has lifted it.
    pub const fn limit(&self) -> u32 {
        if self.is_on_process_stack() { self.psplim } else { self.msplim }
    }

    /// Whether the core met that limit.
    pub const fn is_overflow(&self) -> bool {
        const STKOF: u32 = 1 << 20;
        // A baseline core has no CFSR.
        let is_at_limit = self.limit() != 0 && self.limit() == self.frame_address;
        self.cfsr & STKOF != 0 || self.cfsr | self.hfsr == 0 && is_at_limit
    }

    /// Whether the core may have failed to stack its frame, which then means nothing. One that would
    /// cross the limit is not written, and the stack pointer is left at the limit.
    pub const fn is_frame_lost(&self) -> bool {
        const MSTKERR_AND_STKERR: u32 = 1 << 4 | 1 << 12;
        self.cfsr & MSTKERR_AND_STKERR != 0
            || self.is_overflow() && (self.limit() == 0 || self.limit() == self.frame_address)
    }
}
