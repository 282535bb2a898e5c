//! The figures that are kept over time.

use ipcscope_model::{ChannelId, ContextId};
use ipcscope_trace::{Occupation, Subject};
use serde::{Deserialize, Serialize};

/// One figure for each bin of time. Cores are by index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Track {
    /// The time that a core gave to this. Together these make up all its time.
    Does(u8, Occupation),
    /// The time from the start to the end of a task, a handler or an interrupt, with whatever ran
    /// inside it.
    Inside(u8, ContextId),
    /// The time in atomic sections.
    Atomic(u8),
    /// The time for which something on the core waited for this.
    Awaits(u8, Subject),
    /// The number of events.
    Events(u8),
    /// The number of puts.
    Puts(u8),
    /// The number of gets.
    Gets(u8),
    /// The number of puts and allocs that failed.
    Refusals(u8),
    /// The number of gaps that began.
    Gaps(u8),
    /// The most messages that were known to wait in a channel, or descriptors of a pool to be in use.
    Depth(Subject),
    /// The time for which the depth was not known.
    Doubt(Subject),
    /// The longest latency among the gets.
    Latency(ChannelId),
}

/// What a track's figures are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Measure {
    Time,
    Count,
    Peak,
}

impl Track {
    pub(super) fn measure(self) -> Measure {
        match self {
            Self::Does(..) | Self::Inside(..) | Self::Atomic(_) => Measure::Time,
            Self::Awaits(..) | Self::Doubt(_) => Measure::Time,
            Self::Events(_) | Self::Puts(_) | Self::Gets(_) => Measure::Count,
            Self::Refusals(_) | Self::Gaps(_) => Measure::Count,
            Self::Depth(_) | Self::Latency(_) => Measure::Peak,
        }
    }
}

impl Measure {
    /// The figure of two bins together.
    pub fn join(self, one: u64, other: u64) -> u64 {
        if self == Self::Peak { one.max(other) } else { one.saturating_add(other) }
    }
}
