//! All that is kept of a run.
//!
//! Its time is cut into slices, each a little longer than the last, at the same times in every run.
//! So a long run can be cut to the length of a short one, and an hour takes under 80 slices.

mod flow;
mod habit;
mod lateness;
mod profiler;
mod sequence;
mod spread;
mod totals;

use std::collections::BTreeMap;
use std::ops::Range;

use ipcscope_model::Manifest;
use ipcscope_trace::{Channel, State};
use ipcscope_verdict::Evidence;

pub use flow::{Flow, Key, Sort};
pub use habit::{Habit, Moment};
pub use profiler::Profiler;
pub use sequence::{Counter, Sequence};
pub use spread::{Bound, Spread};

/// Fewer messages say too little of a rate or a median.
pub const FEWEST: u64 = 20;

/// Slices, by their places.
pub type Slices = Range<usize>;

/// How a run behaved.
#[derive(Debug)]
pub struct Profile {
    pub(crate) manifest: Manifest,
    /// At the end of the trace.
    pub(crate) state: State,
    pub(crate) is_truncated: bool,
    /// The debugger's first halt, at which the measuring ended.
    pub(crate) halt: Option<Moment>,
    /// When the host first sent a message, or `u64::MAX`.
    pub(crate) first_injection_ns: u64,
    pub(crate) flows: BTreeMap<Key, Flow>,
    /// Where the measuring began, and where each slice ended. There is at least one slice.
    pub(crate) bounds: Vec<Instant>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Instant {
    pub time_ns: u64,
    /// How much of the time before may be the doing of an emulator's host, or of halts for reading.
    pub late_ns: u64,
}

impl Profile {
    pub(crate) fn all(&self) -> Slices {
        0..self.bounds.len() - 1
    }

    pub(crate) fn start_ns(&self) -> u64 {
        self.bounds[0].time_ns
    }

    pub(crate) fn end(&self) -> Instant {
        self.bounds[self.all().end]
    }

    /// How long it was measured for.
    pub(crate) fn length_ns(&self) -> u64 {
        self.time_ns(self.all())
    }

    pub(crate) fn time_ns(&self, slices: Slices) -> u64 {
        self.bounds[slices.end].time_ns - self.bounds[slices.start].time_ns
    }

    pub(crate) fn late_ns(&self, slices: Slices) -> u64 {
        self.bounds[slices.end].late_ns - self.bounds[slices.start].late_ns
    }

    /// How much of its length an emulator's host may be to blame for, from 0 to 1.
    pub(crate) fn late_share(&self) -> f64 {
        self.late_ns(self.all()) as f64 / self.length_ns().max(1) as f64
    }

    /// How far its firmware has surely come, had every timer been on time.
    pub(crate) fn reach_ns(&self) -> u64 {
        self.length_ns().saturating_sub(self.late_ns(self.all()))
    }

    /// The fewest slices from the start that last `length_ns`, or else all.
    pub(crate) fn first(&self, length_ns: u64) -> Slices {
        let enough = (1..self.all().end).find(|&end| self.time_ns(0..end) >= length_ns);
        0..enough.unwrap_or(self.all().end)
    }

    /// What is held against `other`: the same time from the start, as nearly as slices allow.
    pub(crate) fn shared_with(&self, other: &Self) -> Slices {
        self.first(self.length_ns().min(other.length_ns()))
    }

    pub(crate) fn channel(&self, flow: &Flow) -> Option<&Channel> {
        Some(&self.state.channels[flow.channel?.index()])
    }

    /// Whether its events are all those of the virtual channels in it.
    pub(crate) fn is_carrier(&self, flow: &Flow) -> bool {
        flow.channel.is_some() && self.state.channels.iter().any(|it| it.carrier == flow.channel)
    }

    /// Whether it is a channel whose messages wait their turn, as a port's do not.
    pub(crate) fn is_queue(&self, key: &Key, flow: &Flow) -> bool {
        let is_port = self.channel(flow).is_some_and(|it| it.kind_name() == "port");
        key.sort == Sort::Channel && !is_port && !self.is_carrier(flow)
    }

    /// Whether all that is known of it is its address.
    pub(crate) fn is_nameless(&self, flow: &Flow) -> bool {
        self.channel(flow).is_some_and(|channel| channel.creator.is_none())
    }

    pub(crate) fn evidence(&self, moment: &Moment) -> Evidence {
        Evidence::of_event(&self.state, moment.number, &moment.event)
    }
}
