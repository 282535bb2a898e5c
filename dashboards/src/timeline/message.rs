//! The selected message, and the line from its put to its get.

use std::cmp::Reverse;

use ipcscope_history::overview::Flight;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::ink::Ink;
use super::rows::Row;
use super::ruler::restyle;
use super::sheet::Sheet;
use crate::theme;

/// Its put, and its get if it has one: the index of the core, and the time.
pub fn ends(flight: &Flight) -> impl Iterator<Item = (usize, u64)> + use<> {
    [Some(flight.put), flight.got].into_iter().flatten()
}

/// That of the event at the cursor, or else of the selected row, the slowest with an end in the
/// cursor's column, or else the slowest that was on its way then.
pub fn selected(sheet: &Sheet, row: Option<Row>) -> Option<Flight> {
    let (cursor_ns, column) = (sheet.cursor_ns(), sheet.window.times_of(sheet.cursor()));
    let event = sheet.dashboard.moment().kept.log.back().filter(|it| it.time_ns == cursor_ns);
    let (core, channel) = (row.and_then(Row::core), row.and_then(Row::channel));
    let claim = |flight: &&Flight| {
        let (since_ns, until_ns) = (flight.put.1, flight.got.map_or(u64::MAX, |(_, ns)| ns));
        let carrier = sheet.channel(flight.channel).and_then(|channel| channel.carrier);
        let is_of_row = core.is_none_or(|core| ends(flight).any(|(on, _)| on == usize::from(core)))
            && channel.is_none_or(|id| id == flight.channel || Some(id) == carrier);
        let class = match event {
            Some(event) if event.message == Some(flight.message) => 0,
            _ if is_of_row && ends(flight).any(|(_, ns)| column.contains(&ns)) => 1,
            _ if is_of_row && (since_ns..until_ns).contains(&cursor_ns) => 2,
            _ => return None,
        };
        Some((class, flight.got.is_none(), Reverse(until_ns - since_ns)))
    };
    let claims = sheet.picture.flights.iter().filter_map(|it| Some((claim(&it)?, it)));
    claims.min_by_key(|(claim, _)| *claim).map(|(_, flight)| *flight)
}

/// Draws along the writer's row for as long as it waited, and then across to the reader's.
pub fn join(sheet: &Sheet, flight: &Flight, buffer: &mut Buffer, plot: Rect, rows: &[(Row, Rect)]) {
    let window = sheet.window;
    let y_of = |core: usize| {
        let find = |row| rows.iter().find(|(it, _)| *it == row).map(|(_, area)| area.bottom() - 1);
        find(Row::Messages(core as u8)).or_else(|| find(Row::Lane(core as u8)))
    };
    let x_of = |time_ns| Some(plot.x + window.column_of(time_ns)? as u16);
    let Some(put_y) = y_of(flight.put.0) else { return };
    let style = theme::INJECTED;
    let until_ns = flight.got.map_or(sheet.dashboard.extent().1.time_ns, |(_, ns)| ns);
    for column in window.columns_of(flight.put.1..until_ns) {
        let at = (plot.x + column as u16, put_y);
        // It passes behind marks, slices and words, and over the cursors.
        if [" ", "·", "─", "│", "┆"].contains(&buffer[at].symbol()) {
            restyle(buffer, at, Some("━"), style);
        }
    }
    let got = flight.got.and_then(|(core, time_ns)| x_of(time_ns).zip(y_of(core)));
    if let Some((x, y)) = got {
        (put_y.min(y)..put_y.max(y)).for_each(|y| restyle(buffer, (x, y), Some("┃"), style));
        restyle(buffer, (x, put_y), Some(if y > put_y { "┓" } else { "┛" }), style);
    }
    for (at, ink) in [(x_of(flight.put.1).map(|x| (x, put_y)), Ink::Put), (got, Ink::Get)] {
        at.into_iter().for_each(|at| restyle(buffer, at, Some(ink.look().0), style.reversed()));
    }
}
