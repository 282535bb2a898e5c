//! The channel registry.

use ipcscope_model::Nanos;
use ipcscope_trace::{Channel, State};
use ratatui::text::{Line, Span};

use super::{queues, series, source_column};
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Role, Table};
use crate::{Dashboard, theme, words};

pub const PARTIAL: &str = "* partial: some events are missing";
pub const NO_CHANNELS: &str = "No channels yet. Each appears once the firmware creates it through the agent, its runtime or an adapter. To see some, run: ipcscope demo";

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let is_overview = dashboard.layout().is_some();
    let percentile = |title, percent| {
        Column::figure(title, 7, move |channel: &Channel| latency(channel, percent))
    };
    let mut columns = vec![
        Column::text("kind", 7, kind).optional(if is_overview { 3 } else { 0 }),
        Column::fitted("writers", 9, |channel: &Channel, width| {
            words::cores(state, channel.writers, width)
        })
        .up_to(14),
        Column::fitted("reader", 9, |channel: &Channel, width| {
            words::cores(state, channel.readers, width)
        })
        .up_to(12),
        Column::figure("rate", 7, |channel: &Channel| words::rate(channel.rate(state.now_ns))),
        Column::figure("sent", 7, |channel: &Channel| words::total(channel.sent)).optional(4),
        Column::figure("depth", 7, queues::depth).optional(if is_overview { 1 } else { 3 }),
        Column::figure("refused", 7, |channel: &Channel| words::failures(channel.refused))
            .optional(5),
        percentile("lat. p50", 50.0),
        percentile("lat. p99", 99.0).optional(2),
        percentile("lat. max", 100.0).optional(3),
    ];
    if state.channels.iter().any(|channel| channel.latencies.uncertainty_ns() != 0) {
        columns.push(Column::figure("", 8, uncertainty));
    }
    columns.extend([
        source_column("created at", state, |channel: &Channel| channel.source).optional(6),
        Column::fitted("rate history", 16, |channel: &Channel, width| {
            chart::spark(&series::traffic(state, channel), 1.0, width, theme::TRAFFIC)
        })
        .role(Role::Picture)
        .filling()
        .optional(4),
    ]);
    list(dashboard, pane.title("Channels"), "channels", columns);
}

/// Lists the channels by name, with `columns` after it.
pub(super) fn list<'a>(
    dashboard: &'a Dashboard,
    pane: &mut Pane,
    table: &'static str,
    columns: impl IntoIterator<Item = Column<'a, Channel>>,
) {
    let state @ State { channels, .. } = dashboard.state();
    if channels.is_empty() {
        return pane.explain(NO_CHANNELS);
    }
    if channels.iter().any(|channel| channel.partial) {
        pane.legend(Line::styled(PARTIAL, theme::MUTED));
    }
    let name = Column::text("name", 12, indented).holding(channels.iter().map(indented));
    let (order, scope) = (state.channel_order(), pane.scope);
    let rows: Vec<_> = order.iter().map(|id| &channels[id.index()]).collect();
    Table::new([name].into_iter().chain(columns))
        .select(order.iter().position(|id| id.index() == dashboard.selection.channel))
        .sortable(dashboard, table)
        .only(|row| scope.has_channel(state, order[row]))
        .emphasise(|channel| channel.deleted.then_some(theme::MUTED))
        .draw(pane, &rows);
}

/// A virtual channel is listed under its queue.
fn indented(channel: &Channel) -> Span<'static> {
    format!("{}{}", if channel.carrier.is_some() { "└ " } else { "" }, channel.name).into()
}

pub(super) fn kind(channel: &Channel) -> &'static str {
    if channel.deleted { "deleted" } else { channel.kind_name() }
}

/// `figure`, marked if events that are missing could have changed it.
pub fn statistic(channel: &Channel, figure: impl ToString) -> Line<'static> {
    words::partial(figure.to_string(), channel.partial)
}

pub fn latency(channel: &Channel, percent: f64) -> Line<'static> {
    let ns = channel.latencies.percentile(percent);
    ns.map_or_else(|| words::nothing().into(), |ns| statistic(channel, Nanos(ns)))
}

pub fn uncertainty(channel: &Channel) -> String {
    match channel.latencies.uncertainty_ns() {
        0 => String::new(),
        ns => format!("±{}", Nanos(ns)),
    }
}
