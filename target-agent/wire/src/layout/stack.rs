//! What a core says of its stack: where it is, and what it held at the latest trap.

use bytemuck::{Pod, Zeroable};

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
