//! How full each channel is, and has been.

use ipcscope_trace::Channel;
use ratatui::text::{Line, Span};

use super::{channels, series};
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Role};
use crate::{Dashboard, theme, words};

/// Keeps a history of one waiting message from looking like a full queue.
const LEAST_SCALE: f64 = 6.0;

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let columns = [
        Column::figure("depth", 7, depth),
        Column::fitted("", 8, |channel: &Channel, width| {
            let gauge = |share| chart::gauge(share, width, theme::fullness(share));
            fullness(channel).map(gauge).unwrap_or_default()
        })
        .up_to(24)
        .optional(1),
        Column::figure("high-water", 5, |channel: &Channel| {
            channels::statistic(channel, channel.depth_max)
        }),
        Column::figure("oldest", 7, |channel: &Channel| {
            let age = state.waiting_in(channel).first().map(|it| words::age(state, it.since_ns));
            channel
                .depth()
                .map_or_else(words::unknown, |_| age.map_or_else(words::nothing, Span::raw))
        })
        .optional(3),
        Column::figure("sent", 7, |channel: &Channel| words::total(channel.sent)).optional(4),
        Column::figure("received", 7, |channel: &Channel| words::total(channel.received))
            .optional(4),
        Column::figure("refused", 7, |channel: &Channel| words::failures(channel.refused))
            .optional(2),
        Column::fitted("depth history", 16, |channel: &Channel, width| {
            chart::spark(&series::depth(state, channel), LEAST_SCALE, width, theme::BACKLOG)
        })
        .role(Role::Picture)
        .filling(),
    ];
    channels::list(dashboard, pane.title("Queues"), "queues", columns);
}

/// How many messages wait, out of how many it holds: `3/8`.
pub fn depth(channel: &Channel) -> Line<'static> {
    let Some(depth) = channel.depth() else { return words::unknown().into() };
    let style = fullness(channel).filter(|_| depth != 0).map_or(theme::PLAIN, theme::fullness);
    let capacity = channel.capacity().map(|capacity| format!("/{capacity}"));
    let capacity = Span::styled(capacity.unwrap_or_default(), theme::MUTED);
    Line::from(vec![Span::styled(depth.to_string(), style), capacity])
}

pub fn fullness(channel: &Channel) -> Option<f64> {
    Some(channel.depth()? as f64 / channel.capacity()? as f64)
}
