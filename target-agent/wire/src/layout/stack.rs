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

/// Some registers of the function that reported a trap, from which the host unwinds.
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
    /// It says which exception was being handled.
    pub ipsr: u32,
    /// It leads from a handler to a task.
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
    /// Whether the core met its stack limit.
    pub const fn is_overflow(&self) -> bool {
        const STKOF: u32 = 1 << 20;
        // A baseline core has no CFSR.
        self.cfsr & STKOF != 0 || self.cfsr | self.hfsr == 0 && self.is_at_limit()
    }

    /// Whether the core could not stack its frame, which then means nothing.
    pub const fn is_frame_lost(&self) -> bool {
        const MSTKERR_AND_STKERR: u32 = 1 << 4 | 1 << 12;
        let limits_are_unknown = self.msplim | self.psplim == 0;
        self.cfsr & MSTKERR_AND_STKERR != 0
            || self.is_overflow() && (self.is_at_limit() || limits_are_unknown)
    }

    /// A core whose frame would cross the limit leaves its stack pointer there.
    const fn is_at_limit(&self) -> bool {
        let address = self.frame_address;
        address != 0 && (address == self.msplim || address == self.psplim)
    }
}
