//! Accumulators: how near each is to waking its reader, and what has woken it.

use ipcscope_model::Nanos;
use ipcscope_trace::{Accumulator, Channel, State};
use ratatui::text::Line;

use super::name_column;
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, theme, words};

type Row<'a> = (&'a Channel, Accumulator);

/// Those of `all` channels, or else of the selected one or its carrier.
pub fn shown(dashboard: &Dashboard, all: bool) -> Vec<Row<'_>> {
    let carrier = dashboard.channel().and_then(|(_, channel)| channel.carrier);
    let is_selected = |index| {
        index == dashboard.selection.channel || carrier.is_some_and(|id| id.index() == index)
    };
    let channels = dashboard.state().channels.iter().enumerate();
    let channels =
        channels.filter(|&(index, channel)| !channel.deleted && (all || is_selected(index)));
    channels.filter_map(|(_, channel)| Some((channel, channel.accumulator?))).collect()
}

pub fn all(dashboard: &Dashboard, pane: &mut Pane) {
    draw(dashboard.state(), pane, &shown(dashboard, true));
}

pub fn selected(dashboard: &Dashboard, pane: &mut Pane) {
    draw(dashboard.state(), pane, &shown(dashboard, false));
}

fn draw(state: &State, pane: &mut Pane, rows: &[Row]) {
    let columns = [
        name_column("name", rows, |row: &Row| row.0.name.clone()),
        Column::fitted("fill", 11, |row: &Row, width| fill(row, width)).up_to(40),
        Column::fitted("timer", 23, |row: &Row, width| timer(state, row, width)).up_to(52),
        Column::figure("by watermark", 7, |row: &Row| words::total(row.0.notified)),
        Column::figure("by timer", 7, |row: &Row| words::total(row.0.expired)),
    ];
    Table::new(columns).draw(pane.title("Accumulators"), rows);
}

/// A gauge of `share`, in what `width` leaves beside a `label` of up to `longest`.
fn gauged(share: f64, label: String, longest: usize, width: usize) -> Line<'static> {
    let mut line = chart::gauge(share.min(1.0), width.saturating_sub(longest + 1), theme::BACKLOG);
    line.push_span(format!(" {label}"));
    line
}

fn fill((channel, accumulator): &Row, width: usize) -> Line<'static> {
    let Some(depth) = channel.depth() else { return words::unknown().into() };
    let share = depth as f64 / f64::from(accumulator.watermark.max(1));
    gauged(share, format!("{depth}/{}", accumulator.watermark), 7, width)
}

/// The age of the oldest waiting message, against the timeout.
fn timer(state: &State, (channel, accumulator): &Row, width: usize) -> Line<'static> {
    let Some(timeout_ns) = accumulator.timeout_ns else {
        return Line::styled("none", theme::MUTED);
    };
    let waiting = state.waiting_in(channel);
    if channel.depth() != Some(waiting.len() as u64) {
        return words::unknown().into();
    }
    let age_ns = waiting.first().map(|oldest| state.now_ns - oldest.since_ns);
    let share = age_ns.unwrap_or(0) as f64 / timeout_ns as f64;
    gauged(share, format!("{} of {}", words::duration(age_ns), Nanos(timeout_ns)), 18, width)
}
