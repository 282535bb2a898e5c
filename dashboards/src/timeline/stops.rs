//! Where the cursor and the zoom stop, in what is on the screen.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use ipcscope_history::overview::Track;
use ipcscope_trace::Subject;

use super::ink::Ink;
use super::rows::Row;
use super::sheet::Sheet;
use super::{caption, message};

/// The slice that the cursor is in, or else the selected message, or else the cursor's column.
pub fn span_here(sheet: &Sheet, row: Row) -> Option<RangeInclusive<u64>> {
    let slice = caption::slice(sheet, row).map(|slice| slice.since_ns..=slice.until_ns);
    let flight = || message::selected(sheet, Some(row)).and_then(|it| Some(it.put.1..=it.got?.1));
    let column = sheet.window.times_of(sheet.cursor());
    slice.or_else(flight).or(Some(column.start..=column.end - 1))
}

/// The moments at which something happens in `row`, the most telling first.
pub fn edges(sheet: &Sheet, row: Row) -> Vec<u64> {
    let picture = sheet.picture;
    let is_of_row = |track: Track| match (row, track) {
        (Row::Lane(core), Track::Does(on, _)) => core == on,
        _ => row.track() == Some(track),
    };
    let mut slices: Vec<_> = picture.slices.iter().filter(|it| is_of_row(it.track)).collect();
    slices.sort_by_key(|slice| Reverse(slice.until_ns - slice.since_ns));
    let mut flights: Vec<_> = picture.flights.iter().collect();
    flights.sort_by_key(|it| Reverse(it.got.map(|(_, ns)| ns - it.put.1)));
    let ends = flights.into_iter().flat_map(|flight| {
        message::ends(flight).filter(move |&end| match row {
            Row::Messages(core) => end.0 == usize::from(core),
            Row::Depth(subject) => subject == Subject::Channel(flight.channel),
            Row::Latency(id) => id == flight.channel && Some(end) == flight.got,
            _ => false,
        })
    });
    let found = picture.landmarks.iter().filter(|it| row == Row::Findings && it.sign.is_finding());
    let starts = slices.iter().map(|slice| slice.since_ns);
    let slice_ends = starts.chain(slices.iter().map(|slice| slice.until_ns));
    slice_ends.chain(ends.map(|(_, ns)| ns)).chain(found.map(|it| it.time_ns)).collect()
}

/// The next column that way where `row` looks different, or for a channel or a pool, has its highest bar.
pub fn change(sheet: &Sheet, row: Row, is_later: bool) -> Option<usize> {
    let cursor = sheet.cursor();
    let mut columns: Vec<_> = match is_later {
        true => (cursor + 1..sheet.window.columns).collect(),
        false => (0..cursor).rev().collect(),
    };
    if let (None, Some(track)) = (row.core(), row.track()) {
        let figures: Vec<_> = sheet.figures(track).collect();
        columns.retain(|&column| figures[column] != 0);
        return columns.into_iter().min_by_key(|&column| Reverse(figures[column]));
    }
    let cells = row.strip(sheet, 1).cells;
    let is_marks = matches!(row, Row::Findings | Row::Messages(_));
    let edges: Vec<_> =
        edges(sheet, row).into_iter().filter_map(|ns| sheet.window.column_of(ns)).collect();
    let inks: Vec<_> = cells.iter().map(|cell| cell.ink).collect();
    columns.into_iter().find(|&column| match inks[column] {
        ink if is_marks => ink != Ink::Blank,
        Ink::Share | Ink::Brief | Ink::WaitsPartly => true,
        _ if !edges.is_empty() => edges.contains(&column),
        _ => column > 0 && inks[column] != inks[column - 1],
    })
}
