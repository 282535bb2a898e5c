//! A part of the trace, cut into the columns of a screen.

use std::ops::Range;

use foldhash::HashMap;
use ipcscope_model::{ChannelId, MessageId};

use super::{Landmark, Track};

/// Columns of equal time, side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// How many such columns there are from the start of the trace to the first of these.
    pub first: u64,
    /// The time in each. It is not 0.
    pub column_ns: u64,
    /// How many there are.
    pub columns: usize,
}

impl Window {
    /// When the first column begins.
    pub fn since_ns(self) -> u64 {
        self.times_of(0).start
    }

    /// When the last one ends.
    pub fn until_ns(self) -> u64 {
        self.times_of(self.columns).start
    }

    /// The times in a column.
    pub fn times_of(self, column: usize) -> Range<u64> {
        let start_ns = self.first.saturating_add(column as u64).saturating_mul(self.column_ns);
        start_ns..start_ns.saturating_add(self.column_ns)
    }

    /// The column that has `time_ns`.
    pub fn column_of(self, time_ns: u64) -> Option<usize> {
        let column = (time_ns / self.column_ns).checked_sub(self.first)?;
        (column < self.columns as u64).then_some(column as usize)
    }

    /// The columns that have some of `span`.
    pub fn columns_of(self, span: Range<u64>) -> Range<usize> {
        if span.is_empty() {
            return 0..0;
        }
        let ends = [span.start / self.column_ns, span.end.div_ceil(self.column_ns)];
        let [start, end] = ends.map(|it| it.saturating_sub(self.first).min(self.columns as u64));
        start as usize..end as usize
    }
}

/// What happened in a window.
#[derive(Clone, Debug)]
pub struct Picture {
    /// Its columns.
    pub window: Window,
    /// A figure for each column, of each track that has one that is not 0.
    pub tracks: HashMap<Track, Vec<u64>>,
    /// In order of time.
    pub landmarks: Vec<Landmark>,
    /// Where the events themselves were read, those that are at least half a column long.
    pub slices: Vec<Slice>,
    /// Likewise, the messages that were on their way, unless they are too many to tell apart.
    pub flights: Vec<Flight>,
    /// The most time that one figure of a channel stands for. Among many channels, that can be more
    /// than a column.
    pub channel_bin_ns: u64,
}

/// One unbroken time in a track.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slice {
    /// What lasted.
    pub track: Track,
    /// When it began.
    pub since_ns: u64,
    /// When it ended.
    pub until_ns: u64,
    /// Whether both ends were seen. If not, it may have been longer.
    pub is_whole: bool,
}

/// A message whose put was seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flight {
    /// Its number in the trace.
    pub message: MessageId,
    /// What carried it.
    pub channel: ChannelId,
    /// The index of the core that put it, and when.
    pub put: (usize, u64),
    /// The same for its get, unless it still waited as the picture ended.
    pub got: Option<(usize, u64)>,
}
