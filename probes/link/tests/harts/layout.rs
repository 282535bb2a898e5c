//! Addresses that the RISC-V test firmware and the tests agree on.

pub const HARTS: usize = 4;
pub const CODE: u32 = 0x8000_0000;

/// Copied to [`ECHO`] as soon as hart 0 starts.
pub const SEED: u32 = 0x8040_0000;
pub const ECHO: u32 = 0x8040_0004;
pub const BOOTS: u32 = 0x8040_0008;
/// Set by the host to have hart 2 make a semihosting call, or execute a plain `ebreak`, once.
pub const SEMIHOST: u32 = 0x8040_000C;
pub const EBREAK: u32 = 0x8040_0010;
/// How many of those have trapped.
pub const TRAPS: u32 = 0x8040_0014;
/// RAM that the firmware leaves alone.
pub const SCRATCH: u32 = 0x8050_0000;

pub const fn ticks(hart: usize) -> u32 {
    0x8040_0020 + 4 * hart as u32
}

pub const fn rings(hart: usize) -> u32 {
    0x8040_0040 + 4 * hart as u32
}
