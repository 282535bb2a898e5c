//! Each channel's percentiles, with its histogram in one line.

use ipcscope_trace::Channel;
use ratatui::text::{Line, Span};

use super::scale::Scale;
use super::{NO_LATENCY, histogram, listed};
use crate::panels::channels;
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Role, Table};
use crate::{Dashboard, round, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = &dashboard.latest.state;
    let ids = listed(state, pane);
    let rows = Vec::from_iter(ids.iter().map(|id| &state.channels[id.index()]));
    let selected = dashboard.row_among(&ids);
    dashboard.flow.latency.channels.replace(ids);
    pane.title("Latency, put to get");
    let Some(least_ns) = rows.iter().map(|channel| channel.latencies.min_ns()).min() else {
        return pane.explain(NO_LATENCY);
    };
    pane.status(Line::styled("whole trace", theme::MUTED));
    if rows.iter().any(|channel| channel.partial) {
        pane.legend(Line::styled(channels::PARTIAL, theme::MUTED));
    }
    let scale = Scale::holding(least_ns, rows[0].latencies.max_ns());
    let spread = format!("{} to {}", round::time(scale.low_ns), round::time(scale.high_ns));
    let percentile = |title, percent| {
        Column::figure(title, 8, move |channel: &Channel| channels::latency(channel, percent))
    };
    let mut columns = vec![
        Column::text("channel", 12, |channel: &Channel| channel.name.clone())
            .holding(rows.iter().map(|channel| Span::raw(&channel.name))),
        Column::figure("messages", 8, |channel: &Channel| words::total(channel.latencies.count()))
            .optional(2),
        percentile("p50", 50.0),
        percentile("p90", 90.0).optional(4),
        percentile("p99", 99.0),
        percentile("p99.9", 99.9).optional(5),
        percentile("max", 100.0),
    ];
    if rows.iter().any(|channel| channel.latencies.uncertainty_ns() != 0) {
        columns.push(Column::figure("", 8, channels::uncertainty));
    }
    let spark = |channel: &Channel, width| {
        chart::spark(&histogram::heights(channel, scale, width), 1.0, width, theme::LATENCY)
    };
    columns.push(Column::fitted(&spread, 16, spark).filling().optional(3).role(Role::Picture));
    Table::new(columns).select(Some(selected)).sortable(dashboard, "latencies").draw(pane, &rows);
}
