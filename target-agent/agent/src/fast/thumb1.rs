//! The hot path in Thumb-1, for Cortex-M0 and M23. `portable.rs` is the readable form.

use core::mem::offset_of;

use ipcscope_wire::compact::{MAX_EXTRA, Shape};
use ipcscope_wire::rtt::Channel;

use super::detour;
use crate::clock::COUNTS_DOWN;
use crate::slot::Slot;
use crate::state::State;

/// A point's [`Shape`] and tag, in whole words for `ldm`.
#[repr(C)]
pub(crate) struct Armed {
    fields_factor: u32,
    /// The marker bit and the tag.
    head: u32,
    room: u32,
    base: u32,
    delay_shift: u32,
}

impl Armed {
    pub(crate) const NONE: Self =
        Self { fields_factor: 0, head: 0, room: 0, base: 0, delay_shift: 0 };

    #[inline(always)]
    pub(crate) fn new(shape: Shape, tag: u16, tag_bits: u8) -> Self {
        Self {
            fields_factor: 2 << tag_bits,
            head: u32::from(tag) << 1 | 1,
            room: shape.room(),
            base: shape.base(),
            delay_shift: shape.head_bits(),
        }
    }
}

const _: () = {
    assert!(offset_of!(Slot, hot) == 8 * 4 && offset_of!(Slot, entry.count) == 9 * 4);
    assert!(offset_of!(State, ring.medium.spare) == State::HOT + 4);
    assert!(offset_of!(State, ring.tip) == State::HOT + 5 * 4);
    assert!(offset_of!(State, last) == State::HOT + 7 * 4);
    assert!(offset_of!(State, status.events) == State::HOT + 8 * 4);
};

/// # Safety
/// `slot` must be an open slot of the calling core.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn record(slot: *mut Slot, a: u32, b: u32) {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "push   {{r0-r2, r4-r7, lr}}",
        ".cfi_def_cfa_offset 32",
        ".irp register, 4, 5, 6, 7",
        ".cfi_offset \\register, 4 * \\register - 36",
        ".endr",
        ".cfi_offset lr, -4",
        "1:",
        "mrs    r12, PRIMASK",
        "cpsid  i",
        // a_limit, b_limit, fields_factor, head
        "ldm    r0!, {{r3-r6}}",
        "cmp    r1, r3",
        "bhs    6f",
        "cmp    r2, r4",
        "bhs    7f",
        "muls   r2, r3, r2",
        "adds   r1, r1, r2",
        "muls   r1, r5, r1",
        "adds   r1, r1, r6",
        // room, base, delay_shift, counter, hot. That leaves r0 at the count.
        "ldm    r0!, {{r2-r6}}",
        "ldr    r5, [r5]",
        "str    r5, [r6, #{spare} + 4]",
        "ldr    r7, [r6, #{last}]",
        ".if {counts_down}",
        "subs   r5, r7, r5",
        ".else",
        "subs   r5, r5, r7",
        ".endif",
        "ldr    r7, [r6, #{sum}]",
        "muls   r7, r1, r7",
        "adds   r7, r7, r5",
        "str    r7, [r6, #{spare}]",
        "movs   r7, r5",
        "lsrs   r7, r2",
        "beq    3f",
        // The delay needs extra bytes.
        "lsrs   r2, r7, #7 * {max_extra}",
        "bne    7f",
        "2:",
        "lsls   r1, r1, #1",
        "adds   r3, #1",
        "adds   r4, #1",
        "lsrs   r7, r7, #7",
        "bne    2b",
        // r1 is all that is below the delay, r3 the size, r4 the delay's shift and r5 the delay.
        "3:",
        "ldr    r7, [r6, #{cursor}]",
        "ldr    r2, [r6, #{limit}]",
        "adds   r7, r7, r3",
        "cmp    r7, r2",
        "bhs    7f",
        "str    r7, [r6, #{cursor}]",
        "subs   r7, r7, r3",
        "ldr    r2, [r6, #{bytes}]",
        "adds   r7, r7, r2",
        "movs   r2, r5",
        "lsls   r2, r4",
        "orrs   r1, r2",
        "strb   r1, [r7]",
        ".irp byte, 1, 2, 3",
        "lsrs   r1, r1, #8",
        "strb   r1, [r7, #\\byte]",
        ".endr",
        "subs   r3, #4",
        "bls    5f",
        "movs   r2, #32",
        "subs   r2, r2, r4",
        "lsrs   r5, r2",
        "4:",
        "strb   r5, [r7, #4]",
        "lsrs   r5, r5, #8",
        "adds   r7, #1",
        "subs   r3, #1",
        "bne    4b",
        "5:",
        // channel, the next sum, the time, bytes, limit, cursor
        "ldm    r6!, {{r1-r5, r7}}",
        "ldr    r4, [r6, #{events} - {sum}]",
        "adds   r4, #1",
        "stm    r6!, {{r2-r4}}",
        "ldr    r2, [r0]",
        "adds   r2, #1",
        "str    r2, [r0]",
        "dmb",
        "str    r7, [r1, #{write}]",
        "msr    PRIMASK, r12",
        "pop    {{r0-r2, r4-r7, pc}}",
        "6:",
        "cmp    r4, #{muted}",
        "bne    7f",
        "ldr    r1, [r0, #{count} - 4 * 4]",
        "adds   r1, #1",
        "str    r1, [r0, #{count} - 4 * 4]",
        "msr    PRIMASK, r12",
        "pop    {{r0-r2, r4-r7, pc}}",
        "7:",
        "msr    PRIMASK, r12",
        "mov    r4, sp",
        "ldm    r4!, {{r0-r2}}",
        "bl     {detour}",
        "cmp    r0, #0",
        "mov    r4, sp",
        "ldm    r4!, {{r0-r2}}",
        "bne    1b",
        "pop    {{r0-r2, r4-r7, pc}}",
        ".cfi_endproc",
        limit = const offset_of!(State, ring.limit) - State::HOT,
        cursor = const offset_of!(State, ring.tip.cursor) - State::HOT,
        sum = const offset_of!(State, ring.tip.sum) - State::HOT,
        spare = const offset_of!(State, ring.medium.spare) - State::HOT,
        last = const offset_of!(State, last) - State::HOT,
        events = const offset_of!(State, status.events) - State::HOT,
        bytes = const offset_of!(State, ring.medium.bytes) - State::HOT,
        count = const offset_of!(Slot, entry.count),
        write = const offset_of!(Channel, write),
        max_extra = const MAX_EXTRA,
        counts_down = const COUNTS_DOWN as u8,
        muted = const Slot::MUTED,
        detour = sym detour,
    )
}
