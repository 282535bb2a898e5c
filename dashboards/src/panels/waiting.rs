//! The messages that wait in the selected channel.

use ipcscope_trace::Waiting;
use ratatui::text::Line;

use super::{channels, core_column, event};
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, payload, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let Some((id, channel)) = dashboard.channel() else {
        return pane.title("Waiting").explain(channels::NO_CHANNELS);
    };
    pane.title(format!("Waiting in {}", channel.name));
    let rows = state.waiting_in(channel);
    let doubt = match channel.depth().map(|depth| depth.saturating_sub(rows.len() as u64)) {
        None => Some("Unknown: a gap may hide their gets".to_owned()),
        Some(0) => None,
        Some(unseen) => {
            Some(format!("{} whose put was not seen", words::counted(unseen, "message")))
        }
    };
    if rows.is_empty() {
        let empty =
            "Nothing waits: the reader has taken every message. Step back in time to see one wait.";
        return pane.explain(doubt.as_deref().unwrap_or(empty));
    }
    if let Some(doubt) = doubt {
        pane.legend(Line::styled(doubt, theme::WARNING));
    }
    let columns = [
        Column::figure("message", 8, |row: &&Waiting| words::message(Some(row.message))),
        Column::figure("age", 7, |row: &&Waiting| words::age(state, row.since_ns)),
        core_column("from", state, |row: &&Waiting| row.writer.into()).optional(2),
        Column::figure("size", 6, |row: &&Waiting| row.len.map(event::size).unwrap_or_default())
            .optional(1),
        Column::text("descriptor", 13, |row: &&Waiting| {
            row.descriptor.map(|(pool, at)| event::descriptor(state, pool, at)).unwrap_or_default()
        })
        .up_to(16)
        .optional(3),
        Column::fitted("payload", 16, |row: &&Waiting, width| {
            let mark = if row.injected { "INJECTED  " } else { "" };
            let (put, room) = (payload::put_of(state, id, row), width.saturating_sub(mark.len()));
            mark.to_owned() + &payload::line(state, &put, room).unwrap_or_default()
        })
        .filling(),
    ];
    Table::new(columns)
        .select(dashboard.is_expanded.then(|| dashboard.waiting_row(&rows)))
        .sortable(dashboard, "waiting")
        .emphasise(|row| row.injected.then_some(theme::INJECTED))
        .draw(pane, &rows);
}
