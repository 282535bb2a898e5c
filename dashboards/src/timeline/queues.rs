//! The rows of channels and pools: how full they were, and how long the slowest get took.

use ipcscope_history::overview::Track;
use ipcscope_model::{ChannelId, Nanos};
use ipcscope_trace::Subject;

use super::ink::Ink;
use super::sheet::Sheet;
use super::strip::{Cell, Label, Strip, runs};
use crate::{theme, words};

/// A scale reaches this far, so that one message does not look like a backlog.
const LEAST_TOP: u64 = 4;

pub fn capacity(sheet: &Sheet, subject: Subject) -> Option<u64> {
    match subject {
        Subject::Channel(id) => sheet.channel(id)?.capacity(),
        Subject::Pool(id) => {
            Some(sheet.state.pools.get(id.index())?.capacity() as u64).filter(|&it| it != 0)
        }
        _ => None,
    }
}

pub fn depth(sheet: &Sheet, id: Subject, height: u16) -> Strip {
    let capacity = capacity(sheet, id);
    let most = sheet.figures(Track::Depth(id)).max().unwrap_or(0);
    let top = most.max(LEAST_TOP.min(capacity.unwrap_or(LEAST_TOP))) as f64;
    // A channel of one is full whenever it is used.
    let is_full = |depth: u64| capacity.is_some_and(|capacity| capacity > 1 && depth >= capacity);
    let depths: Vec<_> = depths(sheet, id).collect();
    let cell = |&depth: &Option<Option<u64>>| match depth {
        None => Ink::Blank.into(),
        Some(None) => Ink::Unknown.into(),
        Some(Some(0)) => Ink::Nothing.into(),
        Some(Some(depth)) => {
            let style = if is_full(depth) { theme::ERROR.not_bold() } else { theme::BACKLOG };
            let level = if is_full(depth) { 1.0 } else { headroom(height) * depth as f64 / top };
            Cell::bar(Ink::Amount, level, style.dim())
        }
    };
    let cells: Vec<Cell> = depths.iter().map(cell).collect();
    let full = runs(&depths).filter(|(_, it)| it.flatten().is_some_and(is_full));
    let label = |(columns, _): (std::ops::Range<usize>, _)| {
        let on = Cell::new(Ink::Amount, cells[columns.start].style);
        Label { columns, wordings: vec![" full ".into(), String::new()], on }
    };
    let labels = full.map(label).collect();
    let (most, mark) = match (most, sheet.total(Track::Doubt(id))) {
        (_, 0) => (words::total(most), ""),
        (0, _) => ("?".into(), ""),
        _ => (words::total(most), "*"),
    };
    let of = capacity.map(|capacity| format!("/{}", words::total(capacity))).unwrap_or_default();
    Strip { cells, labels, figure: format!("{most}{of}{mark}"), scale: None }
}

/// The most in each column that the trace covers, unless that is mostly unknown.
pub fn depths(sheet: &Sheet, id: Subject) -> impl Iterator<Item = Option<Option<u64>>> {
    let figures = sheet.figures(Track::Depth(id)).zip(sheet.figures(Track::Doubt(id)));
    figures.enumerate().map(|(column, (depth, doubt_ns))| {
        let all_ns = sheet.covered_ns(0, column);
        // Any doubt at all hides whether it was empty.
        let is_known = if depth == 0 { doubt_ns == 0 } else { doubt_ns <= all_ns / 2 };
        (all_ns != 0 || depth != 0).then_some(is_known.then_some(depth))
    })
}

pub fn latency(sheet: &Sheet, id: ChannelId, height: u16) -> Strip {
    let latencies = sheet.figures(Track::Latency(id));
    let most_ns = latencies.clone().max().unwrap_or(0);
    let cell = |ns| match ns {
        0 => Ink::Blank.into(),
        _ => Cell::bar(Ink::Amount, headroom(height) * ns as f64 / most_ns as f64, theme::LATENCY),
    };
    let mark = if sheet.total(Track::Doubt(Subject::Channel(id))) == 0 { "" } else { "*" };
    let figure = if most_ns == 0 { String::new() } else { format!("{}{mark}", Nanos(most_ns)) };
    Strip { cells: latencies.map(cell).collect(), figure, ..Strip::default() }
}

/// How high the tallest bar is, so that it stays clear of the row above.
fn headroom(height: u16) -> f64 {
    1.0 - 0.25 / f64::from(height)
}
