//! The puts that every tracer is measured on.
#![allow(unsafe_code)]

use cortex_m_semihosting::hprintln;

use crate::board;
use crate::reader::Reader;

/// The channels that puts go to.
pub const CHANNELS: usize = 16;
/// The least ticks between two puts, for gaps of 500 to 2,500.
pub const SHORT_GAP: u32 = 500;
/// The same, for gaps of about 150,000.
pub const LONG_GAP: u32 = 149_000;

const EVENTS: u32 = 20_000;

/// Prints `name`, the number of puts, and the instructions and bytes that tracing them took.
/// `put` is given a channel, a descriptor and a length.
pub fn measure(name: &str, reader: &mut Reader, gap: u32, put: impl Fn(usize, u32, u32)) {
    // The first events introduce each channel, and fill a ring that nobody drains.
    run(reader, gap, EVENTS / 10, &put);
    let empty = run(reader, gap, EVENTS, &|channel, descriptor, len| {
        // SAFETY: a comment, which only keeps the values from being optimised away.
        unsafe {
            core::arch::asm!(
                "/* {} {} {} */", in(reg) channel, in(reg) descriptor, in(reg) len,
                options(nostack, preserves_flags),
            )
        }
    });
    reader.bytes = 0;
    let traced = run(reader, gap, EVENTS, &put);
    hprintln!("{} {} {} {}", name, EVENTS, traced - empty, reader.bytes);
}

#[inline(never)]
fn run(reader: &mut Reader, gap: u32, events: u32, put: &impl Fn(usize, u32, u32)) -> u32 {
    let mut random = 1_u32;
    let start = board::instructions();
    for _ in 0..core::hint::black_box(events) {
        random = step(reader, gap, random);
        put(random as usize >> 28, random >> 22 & 63, random >> 14 & 255);
    }
    board::instructions().wrapping_sub(start)
}

/// What happens between two puts. Out of line, so that it costs the same in every loop.
#[inline(never)]
fn step(reader: &mut Reader, gap: u32, random: u32) -> u32 {
    let next = |random: u32| random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    let random = next(random);
    reader.poll();
    board::wait(gap + (((random >> 16) * 2001) >> 16));
    next(random)
}
