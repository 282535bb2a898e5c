//! A core's latest trap, and the registers of each kind.

use bytemuck::{Pod, Zeroable};

use super::Site;

/// The latest trap. It is kept outside the ring, which may be full.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Trap {
    /// A [`TrapKind`](crate::vocabulary::TrapKind).
    pub kind: u16,
    /// The length of `text`.
    pub text_len: u16,
    /// The boot in which it happened.
    pub boot: u32,
    /// The events before it.
    pub events: u32,
    /// The extended counter.
    pub time: [u32; 2],
    /// The faulting instruction, or the panic's line.
    pub site: Site,
    /// As the kind defines them.
    pub registers: [u32; 20],
    /// The start of a panic's message.
    #[cfg_attr(feature = "serde", serde(with = "serde_bytes"))]
    pub text: [u8; 96],
}

/// The registers of a Cortex-M fault. Those that the core lacks are 0.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs, reason = "named as Arm names them")]
pub struct CortexMFault {
    /// r0 to r3, r12, lr, pc and xPSR, as the core stacked them.
    pub frame: [u32; 8],
    /// Where it stacked them.
    pub frame_address: u32,
    pub msp: u32,
    pub psp: u32,
    pub ipsr: u32,
    pub cfsr: u32,
    pub hfsr: u32,
    pub mmfar: u32,
    pub bfar: u32,
    pub msplim: u32,
    pub psplim: u32,
    pub sfsr: u32,
    pub sfar: u32,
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

/// The registers of a RISC-V trap into machine mode.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[allow(missing_docs, reason = "named as RISC-V names them")]
pub struct RiscvFault {
    /// ra, t0 to t6 and a0 to a7, as the trap's entry saved them.
    pub frame: [u32; 16],
    /// Where it saved them.
    pub frame_address: u32,
    pub mcause: u32,
    pub mtval: u32,
    pub mepc: u32,
}
