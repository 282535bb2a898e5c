//! A snapshot's queues, what waits in the selected one, and the selected message.

use ipcscope_inspect::{Custody, Message, Queue};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::list;
use crate::panels::{contents, name_column};
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::widgets::{chart, wrap};
use crate::{Dashboard, theme, words};

type Row<'a> = (&'a Message, Custody);

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(browser) = &dashboard.browser else { return };
    let queues = &browser.inspection.queues;
    pane.title("Queues");
    if queues.is_empty() {
        return pane.explain(&browser.inspection.advice());
    }
    let count = |count: Option<u32>| count.map_or_else(words::unknown, |it| it.to_string().into());
    let columns = [
        name_column("name", queues, |queue: &Queue| queue.name.clone()).at_least(28),
        Column::text("kind", 8, |queue: &Queue| queue.kind)
            .holding(queues.iter().map(|it| it.kind.into()))
            .at_least(20)
            .optional(3),
        Column::figure("depth", 7, Queue::depth).up_to(12),
        Column::fitted("", 8, |queue: &Queue, width| {
            let gauge = |share| chart::gauge(share, width, theme::fullness(share));
            fullness(queue).map(gauge).unwrap_or_default()
        })
        .up_to(24)
        .optional(1),
        Column::figure("unread", 9, move |queue: &Queue| count(queue.unread)),
        Column::figure("held", 9, move |queue: &Queue| count(queue.held())).optional(2),
        Column::text("address", 10, |queue: &Queue| format!("{:#010x}", queue.address)).optional(4),
        Column::text("indexes", 24, |queue: &Queue| {
            let indexes = queue.indexes.iter().map(|(name, index)| format!("{name} {index}"));
            Vec::from_iter(indexes).join(", ")
        })
        .filling()
        .optional(5),
    ];
    list(dashboard, pane, columns, queues);
}

fn fullness(queue: &Queue) -> Option<f64> {
    let (used, capacity) = queue.bytes.or(queue.outstanding.zip(queue.capacity))?;
    (capacity != 0).then(|| f64::from(used) / f64::from(capacity))
}

pub fn waiting(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(browser) = &dashboard.browser else { return };
    let Some(queue) = browser.queue() else { return };
    let title = format!("Waiting in {}", queue.name);
    let rows = Vec::from_iter(queue.waiting());
    let notes = queue.notes.join(" ");
    if rows.is_empty() {
        return pane.title(title).explain(match queue.outstanding {
            _ if !notes.is_empty() => &notes,
            Some(0) => "Nothing waits: the reader has taken every message.",
            _ => "Its messages cannot be told. The findings say why.",
        });
    }
    let mut area = pane.area;
    if !notes.is_empty() {
        let lines = wrap::paragraph(&notes, theme::WARNING, pane.inner().width);
        let height = (lines.len() + 2).min((area.height / 2).into()) as u16;
        area.height -= height;
        pane.part(Rect { y: area.bottom(), height, ..area }).title("Note").lines(lines);
    }
    let columns = [
        Column::text("address", 10, |row: &Row| format!("{:#010x}", row.0.address)),
        Column::text("state", 11, |row: &Row| standing(row.1)),
        Column::text("from → to", 11, |row: &Row| route(row.0)).unless(queue.buffers.is_empty()),
        Column::figure("size", 6, |row: &Row| format!("{} B", row.0.payload.len())).optional(1),
        Column::fitted("payload", 16, |row: &Row, width| queue.summary(row.0, width)).filling(),
    ];
    Table::new(columns)
        .select(dashboard.is_expanded.then_some(browser.message))
        .sortable(dashboard, "waiting")
        .draw(pane.part(area).title(title), &rows);
}

pub fn standing(custody: Custody) -> Span<'static> {
    let style = match custody {
        Custody::Unknown => return words::unknown(),
        Custody::Free => theme::MUTED,
        Custody::Outstanding | Custody::Unread => theme::BACKLOG,
        Custody::Held => theme::PLAIN,
    };
    Span::styled(custody.name(), style)
}

pub fn route(message: &Message) -> String {
    message.route.map(|(from, to)| format!("{from} → {to}")).unwrap_or_default()
}

pub fn payload(dashboard: &Dashboard, pane: &mut Pane) {
    let selected = dashboard.browser.as_ref().and_then(|browser| browser.message(dashboard.view));
    let Some((queue, message)) = selected else {
        return pane.title("Payload").explain("There is no message here.");
    };
    let (value, width) = (queue.value(message), pane.inner().width);
    let mut lines = value.map(|value| contents::tree(value, width)).unwrap_or_default();
    lines.extend(message.announcement().map(|_| Line::raw(queue.summary(message, width.into()))));
    lines.extend(contents::dump(&message.payload, width));
    pane.title(value.map_or("Payload".into(), |value| format!("Payload: {}", value.ty())));
    if lines.is_empty() {
        return pane.explain("The message is empty.");
    }
    dashboard.draw_detail(pane, lines, 0);
}
