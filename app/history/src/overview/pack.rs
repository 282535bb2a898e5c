//! A grid at about a byte a figure.

use std::iter;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::grid::Grid;
use super::track::{Measure, Track};

/// The code of a time that fills its bin.
const WHOLE: u64 = 127;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Packed {
    pub bin_ns: u64,
    /// Each track, its first bin that is not 0, counted from the start of the trace, and its codes
    /// from there on, as postcard writes integers.
    rows: Vec<(Track, u64, Vec<u8>)>,
}

impl Packed {
    pub fn of(grid: &Grid) -> Self {
        let bin_ns = grid.bin_ns();
        let pack = |(track, figures): &(Track, Vec<u64>)| {
            let skipped = figures.iter().position(|&figure| figure != 0)?;
            let is_time = track.measure() == Measure::Time;
            let mut bytes = Vec::with_capacity(figures.len() - skipped);
            for &figure in &figures[skipped..] {
                let code = if is_time { code_of(figure, bin_ns) } else { figure };
                bytes = postcard::to_extend(&code, bytes).ok()?;
            }
            Some((*track, grid.window().first + skipped as u64, bytes))
        };
        Self { bin_ns, rows: grid.rows.iter().filter_map(pack).collect() }
    }

    /// Adds the figures to `grid`. All are from within `span`.
    pub fn add_to(&self, grid: &mut Grid, span: Range<u64>) {
        let start_of = |bin: u64| bin.saturating_mul(self.bin_ns).max(span.start).min(span.end);
        for (track, first, bytes) in &self.rows {
            let (row, is_time) = (grid.row(*track), track.measure() == Measure::Time);
            for (bin, code) in (*first..u64::MAX).zip(codes(bytes)).filter(|(_, code)| *code != 0) {
                let figure = if is_time { time_of(code, self.bin_ns) } else { code };
                grid.spread(row, start_of(bin)..start_of(bin + 1), figure);
            }
        }
    }
}

fn codes(mut bytes: &[u8]) -> impl Iterator<Item = u64> {
    iter::from_fn(move || {
        let (code, rest) = postcard::take_from_bytes(bytes).ok()?;
        bytes = rest;
        Some(code)
    })
}

/// The root of the share, so that small ones keep their detail. Nothing and all stay exact.
fn code_of(ns: u64, bin_ns: u64) -> u64 {
    match ns {
        0 => 0,
        _ if ns >= bin_ns => WHOLE,
        _ => (((ns as f64 / bin_ns as f64).sqrt() * WHOLE as f64 + 0.5) as u64).clamp(1, WHOLE - 1),
    }
}

fn time_of(code: u64, bin_ns: u64) -> u64 {
    bin_ns.saturating_mul(code.min(WHOLE).pow(2)).div_ceil(WHOLE.pow(2))
}
