//! The hot path in Thumb-2, for Cortex-M3 and up. `portable.rs` is the readable form.

use core::mem::offset_of;

use ipcscope_wire::compact::{DELAY_BITS, MAX_EXTRA, MAX_HEAD_BITS, Shape, extra_bytes};
use ipcscope_wire::rtt::Channel;

use super::detour;
use crate::clock::COUNTS_DOWN;
use crate::slot::Slot;
use crate::state::State;

const LEAST_ROOM: usize = DELAY_BITS.0 as usize;
const MOST_ROOM: usize = DELAY_BITS.1 as usize + 7;
const BASES: usize = (MAX_HEAD_BITS as usize + DELAY_BITS.1 as usize).div_ceil(8);
const ROW: usize = 33 + MOST_ROOM - LEAST_ROOM;

/// `[extra, size]` by an event's base size, then by its room plus the delay's leading zeros.
/// A delay that is too long gets a size that no block has room for.
static SIZES: [[[u8; 2]; ROW]; BASES] = {
    let mut sizes = [[[0, u8::MAX]; ROW]; BASES];
    let mut index = 0;
    while index < BASES * ROW {
        let (row, column) = (index / ROW, index % ROW);
        let extra = extra_bytes(32_usize.saturating_sub(column + LEAST_ROOM) as u32);
        if extra <= MAX_EXTRA {
            sizes[row][column] = [extra as u8, row as u8 + 1 + extra as u8];
        }
        index += 1;
    }
    sizes
};

/// A point's [`Shape`] and tag, as factors for multiply-accumulate.
#[repr(C)]
pub(crate) struct Armed {
    fields_factor: u32,
    /// The marker bit and the tag.
    head: u32,
    /// Into [`SIZES`], to be indexed by the delay's leading zeros.
    sizes: *const [u8; 2],
    delay_factor: u32,
}

impl Armed {
    pub(crate) const NONE: Self =
        Self { fields_factor: 0, head: 0, delay_factor: 0, sizes: core::ptr::null() };

    #[inline(always)]
    pub(crate) fn new(shape: Shape, tag: u16, tag_bits: u8) -> Self {
        let index = (shape.base() as usize - 1) * ROW + shape.room() as usize - LEAST_ROOM;
        Self {
            fields_factor: 2 << tag_bits,
            head: u32::from(tag) << 1 | 1,
            delay_factor: 1 << shape.head_bits(),
            sizes: SIZES.as_flattened().as_ptr().wrapping_add(index),
        }
    }
}

/// The end of the words of the state that are loaded in one go.
const LOADED: usize = State::HOT + 5 * 4;

const _: () = {
    assert!(offset_of!(Slot, hot) == 7 * 4 && offset_of!(Slot, entry.count) == 8 * 4);
    assert!(offset_of!(State, ring.tip) == State::HOT + 4);
    assert!(offset_of!(State, ring.medium.spare) == offset_of!(State, ring.medium.channel) + 4);
    assert!(offset_of!(State, last) == State::HOT + 3 * 4);
    assert!(offset_of!(State, status.events) == State::HOT + 4 * 4);
};

/// # Safety
/// `slot` must be an open slot of the calling core.
#[unsafe(naked)]
pub(crate) unsafe extern "C" fn record(slot: *mut Slot, a: u32, b: u32) {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "push   {{r0-r2, r4-r11, lr}}",
        ".cfi_def_cfa_offset 48",
        ".irp register, 4, 5, 6, 7, 8, 9, 10, 11",
        ".cfi_offset \\register, 4 * \\register - 52",
        ".endr",
        ".cfi_offset lr, -4",
        "1:",
        "mrs    lr, PRIMASK",
        "cpsid  i",
        // a_limit, b_limit, fields_factor, head, sizes, delay_factor, counter, hot, count
        "ldm    r0, {{r3-r11}}",
        "cmp    r1, r3",
        "bhs    2f",
        "cmp    r2, r4",
        "bhs    3f",
        "mla    r1, r2, r3, r1",
        "mla    r6, r1, r5, r6",
        // limit, cursor, sum, last, events
        "ldm    r10!, {{r1-r4, r12}}",
        "ldr    r9, [r9]",
        ".if {counts_down}",
        "sub    r4, r4, r9",
        ".else",
        "sub    r4, r9, r4",
        ".endif",
        "clz    r5, r4",
        "ldrh   r5, [r7, r5, lsl #1]",
        "add    r7, r2, r5, lsr #8",
        "cmp    r7, r1",
        "bhs    3f",
        // A shift uses its register's low byte, which is `extra`.
        "lsl    r1, r8, r5",
        "mla    r8, r3, r6, r4",
        "lsls   r6, r5",
        // The channel, and a zero.
        "ldrd   r3, r5, [r10, #{channel}]",
        "umlal  r6, r5, r4, r1",
        "add    r2, r2, r10",
        "str    r6, [r2, #{bytes}]",
        "str    r5, [r2, #{bytes} + 4]",
        "add    r12, r12, #1",
        "stmdb  r10, {{r7-r9, r12}}",
        "add    r11, r11, #1",
        "str    r11, [r0, #{count}]",
        "dmb",
        "str    r7, [r3, #{write}]",
        "msr    PRIMASK, lr",
        "pop    {{r0-r2, r4-r11, pc}}",
        "2:",
        "cmp    r4, #{muted}",
        "bne    3f",
        "add    r11, r11, #1",
        "str    r11, [r0, #{count}]",
        "msr    PRIMASK, lr",
        "pop    {{r0-r2, r4-r11, pc}}",
        "3:",
        "msr    PRIMASK, lr",
        "ldm    sp, {{r0-r2}}",
        "bl     {detour}",
        "cmp    r0, #0",
        "ldm    sp, {{r0-r2}}",
        "bne    1b",
        "pop    {{r0-r2, r4-r11, pc}}",
        ".cfi_endproc",
        bytes = const size_of::<State>() - LOADED,
        channel = const offset_of!(State, ring.medium.channel) as isize - LOADED as isize,
        count = const offset_of!(Slot, entry.count),
        write = const offset_of!(Channel, write),
        counts_down = const COUNTS_DOWN as u8,
        muted = const Slot::MUTED,
        detour = sym detour,
    )
}
