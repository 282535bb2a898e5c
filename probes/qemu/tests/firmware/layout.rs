//! Addresses that the test firmware and the tests agree on.

pub const FIRST_IMAGE: u32 = 0x1000_0000;
pub const SECOND_IMAGE: u32 = 0x1010_0000;

/// Copied to [`ECHO`] as soon as core 0 starts.
pub const SEED: u32 = 0x8000_0000;
pub const ECHO: u32 = 0x8000_0004;
pub const BOOTS: u32 = 0x8000_0008;
/// Set by the host to make the cores lock up.
pub const LOCK_UP: u32 = 0x8000_000C;
pub const TICKS: [u32; 2] = [0x8000_0010, 0x8000_0014];
pub const RINGS: u32 = 0x8000_0018;
/// Set by the host to make core 0 execute a `bkpt 0xAB`.
pub const SEMIHOST: u32 = 0x8000_001C;
/// RAM that the firmware leaves alone.
pub const SCRATCH: u32 = 0x8010_0000;
