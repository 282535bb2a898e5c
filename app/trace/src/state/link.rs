//! How hard the probe is working.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::History;
use crate::Decoded;

/// The link's use, by the host's time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Link {
    /// The host's time in the latest round.
    pub host_time: Duration,
    /// All the bytes of the rings so far.
    pub bytes: u64,
    /// Bytes, and microseconds spent copying them.
    history: History<(u64, u64)>,
}

impl Link {
    pub(crate) fn count(&mut self, round: &Decoded) {
        let bytes = round.bytes as u64;
        self.host_time = self.host_time.max(round.host_time);
        self.bytes += bytes;
        let sample = self.history.at(self.now_ns(), (0, 0));
        *sample = (sample.0 + bytes, sample.1 + u64::from(round.busy.as_micros() as u32));
    }

    fn now_ns(&self) -> u64 {
        self.host_time.as_nanos().min(u64::MAX.into()) as u64
    }

    /// Bytes a second, lately.
    pub fn rate(&self) -> f64 {
        self.history.rate(self.now_ns(), (0, 0), |sample| sample.0)
    }

    /// The share of its time that the link has lately spent on events, from 0 to 1.
    pub fn busy(&self) -> f64 {
        (self.history.rate(self.now_ns(), (0, 0), |sample| sample.1) / 1e6).min(1.0)
    }
}
