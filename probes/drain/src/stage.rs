//! How far a core's agent has got, as a header or the status states it.

use ipcscope_wire::block::Header;
use ipcscope_wire::tables::{Status, join};

#[derive(Clone, Copy)]
pub(crate) struct Stage {
    /// This carries on over a warm reset.
    pub events: u32,
    pub boot: u8,
    /// In ticks since that boot.
    pub time: u64,
}

impl Stage {
    pub fn of(status: &Status) -> Self {
        Self { events: status.events, boot: status.boot as u8, time: join(status.time) }
    }

    pub fn events_since(self, earlier: Self) -> i32 {
        self.events.wrapping_sub(earlier.events) as i32
    }

    /// Whether the agent has started afresh between an `earlier` statement and this.
    pub fn starts_over_from(self, earlier: Self) -> bool {
        self.precedes(earlier) || self.boot == earlier.boot && self.time < earlier.time
    }

    /// Whether its boot is that of `first` or `last`, or one between.
    pub fn is_booted_between(self, first: Self, last: Self) -> bool {
        self.boot.wrapping_sub(first.boot) <= last.boot.wrapping_sub(first.boot)
    }

    pub fn precedes(self, other: Self) -> bool {
        let boots = other.boot.wrapping_sub(self.boot) as i8;
        (0, 0, self.time) < (other.events_since(self), boots, other.time)
    }
}

impl From<Header> for Stage {
    fn from(header: Header) -> Self {
        Self { events: header.events, boot: header.boot(), time: header.time() }
    }
}
