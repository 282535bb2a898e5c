//! What the selected message says: its value as a tree, and its bytes.

use ipcscope_model::{Event, Kind};
use ipcscope_trace::State;
use ipcscope_values::Value;
use ratatui::text::{Line, Span};

use super::event;
use crate::moment::Moment;
use crate::widgets::pane::Pane;
use crate::widgets::wrap;
use crate::{Dashboard, View, payload, theme, words};

/// A larger tree is cut short.
const MAX_ROWS: usize = 1000;
/// A line of sixteen bytes needs this many columns.
const WIDE: u16 = 71;

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let is_newest = matches!(dashboard.view, View::Overview | View::Channels);
    let title = if is_newest { "Newest payload" } else { "Payload" };
    of(dashboard, pane, title, dashboard.event().as_ref());
}

pub fn of(dashboard: &Dashboard, pane: &mut Pane, title: &str, event: Option<&Event>) {
    // Types are only ever added, so the latest state has them for events of any moment.
    let (state, width) = (&dashboard.latest.state, pane.inner().width);
    let Some(event) = event else {
        return pane.title(title).explain("There is no message here. Select a row that has one.");
    };
    let value = state.payload_value(event);
    if let Some(text) = story(state, event) {
        let lines = wrap::paragraph(text, theme::PLAIN, width);
        return dashboard.draw_detail(pane.title("Text"), lines, 0);
    }
    if value.is_none() && event.payload.is_none() {
        return pane.title(title).explain(&absence(&dashboard.latest, event));
    }
    let mut lines = value.map(|value| tree(value, width)).unwrap_or_default();
    lines.extend(dump(event.payload.as_deref().unwrap_or_default(), width));
    let notes = [
        payload::shortfall(event).map(|shortfall| format!("Only {shortfall}.")),
        value.is_none().then(|| format!("In hex, as {}.", payload::why_hex(state, event))),
    ];
    lines.extend(notes.iter().flatten().flat_map(|it| wrap::paragraph(it, theme::MUTED, width)));
    let title = value.map_or(title.into(), |value| format!("{title}: {}", value.ty()));
    dashboard.draw_detail(pane.title(title), lines, 0);
}

/// The words of an event that has those in place of a message.
fn story<'a>(state: &'a State, event: &'a Event) -> Option<&'a str> {
    match event.kind {
        Kind::Trap(trap) => state.trap(trap).map(|it| it.sentence.as_str()),
        _ => payload::text(event),
    }
}

fn absence(latest: &Moment, event: &Event) -> String {
    let name = event::subject(&latest.state, event);
    let is_message = matches!(event.kind, Kind::Put | Kind::Get);
    match event.checksum {
        Some(sum) => format!("Only its checksum was captured: {:08x}.", sum.value),
        None if is_message && event.len != Some(0) => match latest.is_live() {
            true => format!("None was captured. `:capture {name}=all` asks for it."),
            false => format!("None was captured. Record with `--capture {name}=all`."),
        },
        None => "It has none. Only a message carries one.".into(),
    }
}

pub fn tree(value: Value, width: u16) -> Vec<Line<'static>> {
    // The rest is for the labels.
    let rows = value.rows(usize::from(width).saturating_sub(14).max(8), MAX_ROWS);
    // The title already names a struct.
    let untitled = usize::from(rows.len() > 1 && rows[0].text.is_empty());
    let line = |row: ipcscope_values::Row| {
        let is_field = row.depth != 0 && !row.label.starts_with('[');
        let colon = if row.label.is_empty() { "" } else { ": " };
        let label = format!("{}{}{colon}", "  ".repeat(row.depth - untitled), row.label);
        let style = if row.is_invalid { theme::ERROR } else { theme::PLAIN };
        let mut line =
            Line::from(vec![Span::styled(label, theme::ACCENT), Span::styled(row.text, style)]);
        let ty = Span::styled(format!("  {}", row.ty), theme::MUTED);
        if is_field && line.width() + ty.width() <= width.into() {
            line.push_span(ty);
        }
        line
    };
    rows.into_iter().skip(untitled).map(line).collect()
}

pub fn dump(bytes: &[u8], width: u16) -> impl Iterator<Item = Line<'static>> {
    let count = if width >= WIDE { 16 } else { 8 };
    bytes.chunks(count).enumerate().map(move |(line, bytes)| {
        Line::from(vec![
            Span::styled(format!("{:03x}  ", line * count), theme::MUTED),
            Span::raw(format!("{:1$}", words::hex(bytes), count * 3 + 1)),
            Span::styled(String::from_iter(bytes.iter().copied().map(words::ascii)), theme::MUTED),
        ])
    })
}
