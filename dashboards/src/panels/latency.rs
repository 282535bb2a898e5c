//! The selected channel's latency, by percentile.

use super::channels;
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, theme, words};

type Row = (&'static str, f64);

const PERCENTILES: [Row; 6] =
    [("p10", 10.0), ("p50", 50.0), ("p90", 90.0), ("p99", 99.0), ("p99.9", 99.9), ("max", 100.0)];

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    pane.title("Latency");
    let Some((_, channel)) = dashboard.channel() else { return };
    let latencies = &channel.latencies;
    let Some(longest) = latencies.percentile(100.0) else {
        return pane.explain("No message has been seen from its put to its get yet.");
    };
    let count = words::counted(latencies.count(), "message");
    pane.status(format!("{count} {}", channels::uncertainty(channel)).trim_end());
    let share = |percent| latencies.percentile(percent).unwrap_or(0) as f64 / longest.max(1) as f64;
    let columns = [
        Column::text("", 5, |row: &Row| row.0),
        Column::figure("put to get", 8, |row: &Row| channels::latency(channel, row.1)),
        Column::fitted("", 6, |row: &Row, width| chart::gauge(share(row.1), width, theme::LATENCY))
            .filling(),
    ];
    Table::new(columns).draw(pane, &PERCENTILES);
}
