//! Ports, with a row for what each end has sent.

use ipcscope_model::{ChannelId, Event};
use ipcscope_trace::{Port, PortEnd, State, Subject};
use ipcscope_values::Value;
use ratatui::text::{Line, Span};

use super::calls::{failures, note_partial, pending, round_trip};
use super::name_column;
use crate::list::{List, Topic};
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, theme, words};

const TELL_WIDTH: usize = 40;

pub struct Row {
    pub port: ChannelId,
    pub is_serving: bool,
    end: PortEnd,
}

pub fn rows(state: &State) -> Vec<Row> {
    let ends = |Port { channel, ends }| {
        let ends = ends.into_iter().zip([true, false]);
        ends.map(move |(end, is_serving)| Row { port: channel, is_serving, end })
    };
    state.ports().into_iter().flat_map(ends).collect()
}

pub fn topic(state: &State, row: usize) -> Option<Topic<'_>> {
    let port = rows(state).get(row)?.port;
    let name = state.name(Subject::Channel(port));
    Some(Topic::new(name, move |event: &Event| event.channel == Some(port)))
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, rows) = (dashboard.state(), rows(dashboard.state()));
    pane.title("Ports");
    if rows.is_empty() {
        return pane
            .explain("None yet. Each appears once the firmware creates it through the agent. To see one, run: ipcscope demo tour");
    }
    note_partial(pane, rows.iter().map(|row| &row.end.asks));
    let selected = dashboard.row_in(List::Ports);
    // A small screen has no room for this column.
    if let Some(row) = selected.map(|row| &rows[row]).filter(|row| row.end.tells != 0) {
        let mut status = Line::raw("newest tell: ");
        status.extend(newest_tell(state, row));
        pane.status(status);
    }
    let end_name = |row: &Row| if row.is_serving { "server" } else { "client" };
    let from = |row: &Row| {
        row.end.core.map_or_else(|| end_name(row).into(), |core| words::core(state, core))
    };
    let overwritten = |row: &Row, count| {
        let is_unsure = state.channels[row.port.index()].depth().is_none();
        words::partial(words::total(count), is_unsure)
    };
    let columns = [
        name_column("port", &rows, |row: &Row| state.name(Subject::Channel(row.port)).into()),
        Column::text("from", 11, from).holding(rows.iter().map(from)),
        Column::text("end", 6, end_name).optional(3),
        Column::figure("asks", 6, |row: &Row| words::total(row.end.asks.count)).up_to(7),
        Column::text("pending", 10, |row: &Row| pending(state, &row.end.asks)),
        Column::figure("timeouts", 7, |row: &Row| failures(&row.end.asks, row.end.asks.abandoned)),
        Column::figure("failed", 6, |row: &Row| failures(&row.end.asks, row.end.asks.failed))
            .optional(4),
        Column::figure("unseen asks", 7, |row: &Row| overwritten(row, row.end.overwritten_asks))
            .optional(5),
        Column::figure("trip p50", 7, |row: &Row| round_trip(&row.end.asks, 50.0)).optional(1),
        Column::figure("trip p99", 7, |row: &Row| round_trip(&row.end.asks, 99.0)).optional(4),
        Column::figure("tells", 6, |row: &Row| words::total(row.end.tells)).up_to(7),
        Column::figure("overwr.", 7, |row: &Row| overwritten(row, row.end.overwritten_tells)),
        Column::text("newest tell", 30, |row: &Row| newest_tell(state, row)).filling().optional(2),
    ];
    List::Ports.table(dashboard, columns).draw(pane, &rows);
}

fn newest_tell(state: &State, Row { port, end, .. }: &Row) -> Line<'static> {
    let Some((since_ns, bytes)) = &end.newest_tell else {
        return if end.tells == 0 { words::nothing() } else { words::unknown() }.into();
    };
    let values = bytes.as_chunks().0.iter().map(|&word| words::value(u32::from_le_bytes(word)));
    let age = Span::styled(format!(", {} ago", words::age(state, *since_ns)), theme::MUTED);
    let typed = state.channel_type(*port).map(|ty| Value::new(ty, bytes).line(TELL_WIDTH));
    Line::from(vec![typed.unwrap_or_else(|| Vec::from_iter(values).join(" ")).into(), age])
}
