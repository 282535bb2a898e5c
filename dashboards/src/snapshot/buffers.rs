//! Every descriptor of a snapshot's vrings.

use std::cmp::Reverse;

use ipcscope_inspect::{Buffer, Inspection, Queue};
use ratatui::text::{Line, Span};

use super::{list, queues};
use crate::panels::name_column;
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, theme};

type Row<'a> = (&'a Queue, &'a Buffer);

/// The outstanding ones come first.
pub fn rows(inspection: &Inspection) -> Vec<Row<'_>> {
    let queues = inspection.queues.iter();
    let mut rows =
        Vec::from_iter(queues.flat_map(|queue| queue.buffers.iter().map(move |it| (queue, it))));
    rows.sort_by_key(|(_, buffer)| Reverse(buffer.custody.is_outstanding()));
    rows
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(browser) = &dashboard.browser else { return };
    let rows = rows(&browser.inspection);
    pane.title("Descriptors");
    if rows.is_empty() {
        return pane.explain("No queue here has descriptors. Those of an rpmsg link do.");
    }
    let name = |(queue, buffer): &Row| {
        format!("{}[{}]", queue.name, buffer.index.map_or("?".into(), |it| it.to_string()))
    };
    let columns = [
        name_column("descriptor", &rows, name).at_least(24),
        Column::text("state", 11, |row: &Row| queues::standing(row.1.custody)),
        Column::text("buffer", 10, |row: &Row| format!("{:#010x}", row.1.address)).optional(2),
        Column::figure("size", 6, |row: &Row| format!("{} B", row.1.size)).optional(3),
        Column::text("from → to", 11, |row: &Row| {
            row.1.message.as_ref().map(queues::route).unwrap_or_default()
        })
        .optional(1),
        Column::fitted("payload", 16, |(queue, buffer): &Row, width| match &buffer.message {
            Some(message) if buffer.custody.is_outstanding() => {
                queue.summary(message, width).into()
            }
            Some(old) => {
                let text = queue.summary(old, width.saturating_sub(6));
                Span::styled(format!("last: {text}"), theme::MUTED)
            }
            None => Span::default(),
        })
        .filling(),
    ];
    pane.status(Line::styled("in use first", theme::MUTED));
    list(dashboard, pane, columns, &rows);
}
