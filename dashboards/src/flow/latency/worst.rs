//! A channel's slowest messages, and what held each up.

use ipcscope_model::Nanos;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::slowest::{Ranking, Slow};
use super::{edition, titled};
use crate::flow::READING;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table, window};
use crate::{Dashboard, View, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, place) = (&dashboard.latest.state, &dashboard.flow.latency);
    place.worst.take();
    let Some((id, channel)) = titled(dashboard, pane, "Worst messages") else { return };
    let reply = dashboard.consult(Ranking { channel: id, edition: edition(dashboard) });
    // The state knows the first few at once.
    let rows = match reply.answer.filter(|it| it.channel == id && !it.messages.is_empty()) {
        Some(slowest) => slowest.messages.clone(),
        None => state.slowest(id).map(|explanation| Slow::new(state, &explanation)).collect(),
    };
    place.worst.replace(rows.iter().map(|slow| slow.journey.message).collect());
    if rows.is_empty() {
        return pane.explain(READING);
    }
    let hint = format!("{} tells its story", dashboard.key("detail"));
    pane.status(Line::styled(hint, theme::MUTED));
    if channel.partial {
        pane.legend(Line::styled("* partial: slower ones may be missing", theme::MUTED));
    }
    let took = |slow: &Slow| slow.journey.latency.map(words::latency).unwrap_or_default();
    let p50_ns = channel.latencies.percentile(50.0).unwrap_or(0).max(1);
    let columns = [
        Column::text("message", 12, |slow: &Slow| words::message(Some(slow.journey.message)))
            .holding(rows.iter().map(|slow| words::message(Some(slow.journey.message)).into())),
        Column::figure("latency", 17, took).holding(rows.iter().map(|slow| took(slow).into())),
        Column::figure("× p50", 5, |slow: &Slow| {
            words::rounded(slow.journey.total_ns() as f64 / p50_ns as f64)
        })
        .optional(2),
        Column::figure("put at", 7, |slow: &Slow| Nanos(slow.journey.put_ns).to_string())
            .optional(1),
        Column::text("mostly", 44, |slow: &Slow| slow.cause.clone()).filling(),
    ];
    let selected = place.row.min(rows.len() - 1);
    Table::new(columns).select(Some(selected)).draw(pane, &rows);
    // The arrow keys are the channels', so a click must not go by them.
    let lines = Vec::<Rect>::from_iter(pane.inner().rows().skip(1));
    for (row, &line) in window(rows.len(), lines.len(), selected).zip(&lines) {
        pane.on_click(line, move |dashboard, _| {
            if std::mem::replace(&mut dashboard.flow.latency.row, row) == row {
                dashboard.show(View::Story);
            }
            None
        });
    }
}
