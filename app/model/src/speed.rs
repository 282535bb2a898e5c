//! What a transfer costs on common probes, for the emulated probe and the benchmarks.

use std::time::Duration;

/// A modelled debug probe.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkSpeed {
    /// A full-speed USB probe, such as an RP2040: about 140 kB/s.
    Slow,
    /// A high-speed USB probe.
    Fast,
}

impl LinkSpeed {
    /// How long one transfer of `bytes` takes.
    pub fn cost(self, bytes: usize) -> Duration {
        let bytes = bytes.max(1) as u64;
        Duration::from_micros(match self {
            Self::Slow => 400 * bytes.div_ceil(64),
            Self::Fast => 125 * bytes.div_ceil(512) + bytes,
        })
    }
}
