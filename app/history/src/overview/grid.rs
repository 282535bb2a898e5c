//! Tracks as rows of figures, in bins of equal time.

use std::ops::Range;

use foldhash::HashMap;

use super::Window;
use super::track::{Measure, Track};

/// The narrowest bins that a summary starts with.
const FINEST_NS: u64 = 1000;
const MOST_BINS: usize = 1000;

/// A track's place in a grid.
#[derive(Clone, Copy)]
pub(super) struct Row(usize);

#[derive(Clone)]
pub(super) struct Grid {
    window: Window,
    /// For bins that widen to hold all: the most figures, and the fewest bins that are worth having.
    budget: Option<(usize, usize)>,
    /// A row may stop short of the last bins, which are then 0.
    pub rows: Vec<(Track, Vec<u64>)>,
    places: HashMap<Track, Row>,
    /// The bin of the latest time, unless that is outside the window, and the times that share it.
    present: (Option<usize>, Range<u64>),
}

impl Grid {
    /// One that leaves out whatever is outside `window`.
    pub fn fixed(window: Window) -> Self {
        let (rows, places) = Default::default();
        Self { window, budget: None, rows, places, present: (None, 0..0) }
    }

    /// One that holds all from `since_ns` on. Its bins are 1 or 5 times a power of ten, so they
    /// divide the columns of any wider zoom of 1, 2 or 5 times one.
    pub fn widening(since_ns: u64, most_figures: usize, fewest_bins: usize) -> Self {
        let window = Window { first: since_ns / FINEST_NS, column_ns: FINEST_NS, columns: 0 };
        Self { budget: Some((most_figures, fewest_bins)), ..Self::fixed(window) }
    }

    pub fn window(&self) -> Window {
        self.window
    }

    #[inline]
    pub fn bin_ns(&self) -> u64 {
        self.window.column_ns
    }

    #[inline]
    pub fn row(&mut self, track: Track) -> Row {
        *self.places.entry(track).or_insert_with(|| {
            self.rows.push((track, Vec::new()));
            Row(self.rows.len() - 1)
        })
    }

    /// Call it before anything is added at or up to `now_ns`.
    #[inline]
    pub fn advance(&mut self, now_ns: u64) {
        if !self.present.1.contains(&now_ns) {
            self.enter_bin(now_ns);
        }
    }

    #[cold]
    fn enter_bin(&mut self, now_ns: u64) {
        if let Some((most_figures, fewest_bins)) = self.budget {
            let most = (most_figures / self.rows.len().max(1)).clamp(fewest_bins, MOST_BINS);
            while (now_ns / self.bin_ns()).saturating_sub(self.window.first) >= most as u64 {
                self.widen();
            }
            self.window.columns = most;
        }
        let start_ns = now_ns - now_ns % self.bin_ns();
        self.present = match self.window.column_of(now_ns) {
            None if now_ns < self.window.since_ns() => (None, 0..self.window.since_ns()),
            None => (None, now_ns..u64::MAX),
            bin => (bin, start_ns..start_ns.saturating_add(self.bin_ns())),
        };
    }

    fn widen(&mut self) {
        let Window { first, column_ns, .. } = self.window;
        let factor = if column_ns == 10_u64.pow(column_ns.ilog10()) { 5 } else { 2 };
        for (track, figures) in &mut self.rows {
            let mut wider = Vec::new();
            for (bin, &figure) in ((first % factor)..).zip(&*figures) {
                let joined = slot(&mut wider, (bin / factor) as usize);
                *joined = track.measure().join(*joined, figure);
            }
            *figures = wider;
        }
        (self.window.first, self.window.column_ns) = (first / factor, column_ns * factor);
    }

    /// Counts one at the latest time.
    #[inline]
    pub fn count(&mut self, row: Row) {
        if let Some(bin) = self.present.0 {
            *slot(&mut self.rows[row.0].1, bin) += 1;
        }
    }

    /// Adds the time of `span`, which is not after the latest.
    #[inline]
    pub fn spend(&mut self, row: Row, span: Range<u64>) {
        let ns = span.end - span.start;
        match self.present {
            (Some(bin), ref times) if span.start >= times.start => {
                *slot(&mut self.rows[row.0].1, bin) += ns
            }
            _ => self.spread(row, span, ns),
        }
    }

    /// Notes that a figure was `peak` from `since_ns` up to and at the latest time, `now_ns`.
    #[inline]
    pub fn hold(&mut self, row: Row, since_ns: u64, now_ns: u64, peak: u64) {
        match self.present {
            (Some(bin), ref times) if since_ns >= times.start => {
                let figure = slot(&mut self.rows[row.0].1, bin);
                *figure = peak.max(*figure);
            }
            _ => self.spread(row, since_ns..now_ns.saturating_add(1), peak),
        }
    }

    /// Shares `figure` among the bins of `span` by how much of it they have. A peak goes to each.
    pub fn spread(&mut self, row: Row, span: Range<u64>, figure: u64) {
        let (window, (track, figures)) = (self.window, &mut self.rows[row.0]);
        let (measure, length) = (track.measure(), span.end.saturating_sub(span.start));
        let before = |time_ns: u64| match time_ns.clamp(span.start, span.end) - span.start {
            0 => 0,
            ns if ns == length => figure,
            ns => (u128::from(figure) * u128::from(ns) / u128::from(length)) as u64,
        };
        for bin in window.columns_of(span.clone()) {
            let times = window.times_of(bin);
            let part = match measure {
                Measure::Peak => figure,
                _ => before(times.end) - before(times.start),
            };
            let joined = slot(figures, bin);
            *joined = measure.join(*joined, part);
        }
    }
}

#[inline]
fn slot(figures: &mut Vec<u64>, bin: usize) -> &mut u64 {
    if bin >= figures.len() {
        figures.resize(bin + 1, 0);
    }
    &mut figures[bin]
}
