//! The messages that wait in the selected channel.

use ipcscope_trace::Waiting;
use ratatui::text::Line;

use super::{channels, core_column, event};
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let Some((_, channel)) = dashboard.channel() else {
        return pane.title("Waiting").explain(channels::NO_CHANNELS);
    };
    pane.title(format!("Waiting in {}", channel.name));
    let rows = channel.waiting();
    let doubt = match channel.depth().map(|depth| depth.saturating_sub(rows.len() as u64)) {
        None => Some("unknown since a gap".to_owned()),
        Some(0) => None,
        Some(unseen) => {
            Some(format!("{} whose put was not seen", words::counted(unseen, "message")))
        }
    };
    if rows.is_empty() {
        let empty = "Nothing waits: the reader has taken every message.";
        return pane.explain(doubt.as_deref().unwrap_or(empty));
    }
    if let Some(doubt) = doubt {
        pane.legend(Line::styled(doubt, theme::WARNING));
    }
    let columns = [
        Column::figure("message", 8, |row: &&Waiting| words::message(Some(row.message))),
        Column::figure("age", 7, |row: &&Waiting| words::age(state, row.since_ns)),
        core_column("from", state, |row: &&Waiting| row.writer.into()).optional(1),
        Column::text("contents", 12, |row: &&Waiting| {
            let descriptor = row.descriptor.map(|(pool, at)| event::descriptor(state, pool, at));
            let parts = [
                row.injected.then(|| event::INJECTED.to_owned()),
                row.len.map(event::size),
                descriptor,
                row.payload.as_deref().map(words::hex),
            ];
            parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
        })
        .filling(),
    ];
    Table::new(columns).emphasise(|row| row.injected.then_some(theme::INJECTED)).draw(pane, &rows);
}
