//! Each core's start sequence and clock, and who heard of its trap.

use ipcscope_model::{Event, Kind};
use ipcscope_trace::{Core, State};
use ratatui::text::{Line, Span};

use super::{core_column, cores};
use crate::list::{List, Topic};
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, theme, words};

type Row<'a> = (usize, &'a Core);

pub fn topic(state: &State, row: usize) -> Topic<'_> {
    let name = format!("{}'s start and end", state.cores[row].name);
    Topic::new(name, move |event: &Event| match event.kind {
        Kind::Boot | Kind::Main | Kind::Trap(_) => usize::from(event.core) == row,
        Kind::Launch(id) | Kind::Finish(id, _) | Kind::Alarm(id) => id == state.cores[row].id,
        _ => false,
    })
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let rows: Vec<Row> = state.cores.iter().enumerate().collect();
    pane.title("Start and clocks");
    if let Some(alarm) = rows.iter().rev().find_map(|row| alarm(state, row)) {
        pane.legend(alarm);
    }
    let starter = |row: &Row| row.1.start.launched.map(|(by, _)| words::core(state, by));
    let columns = [
        core_column("core", state, |row: &Row| row.0),
        Column::text("started by", 10, |row: &Row| starter(row).unwrap_or_else(words::nothing)),
        Column::figure("at, s", 9, |row: &Row| words::when(row.1.start.launched.map(|(_, ns)| ns)))
            .up_to(12),
        Column::figure("agent, s", 9, |row: &Row| words::when(row.1.start.booted_ns))
            .up_to(12)
            .optional(1),
        Column::figure("main, s", 9, |row: &Row| words::when(row.1.start.main_ns)).up_to(12),
        Column::figure("exit", 4, |row: &Row| match row.1.start.exit_code() {
            None => words::nothing(),
            Some(0) => Span::raw("0"),
            Some(code) => Span::styled(code.to_string(), theme::ERROR),
        })
        .up_to(11),
        Column::text("clock", 15, |row: &Row| clock(row.1)),
        Column::figure("launches", 8, |row: &Row| words::total(row.1.start.launches)).optional(2),
        Column::text("state", 20, |row: &Row| cores::activity(state, row.1)).optional(2),
        Column::text("trap", 30, |row: &Row| alarm(state, row).unwrap_or_default())
            .filling()
            .optional(3),
    ];
    List::Starts.table(dashboard, columns).draw(pane, &rows);
}

fn clock(core: &Core) -> Span<'static> {
    let Some(hz) = core.clock_hz else { return words::unknown() };
    let whose = if core.shares_clock { "shared" } else { "own" };
    format!("{}Hz {whose}", words::rounded(hz.into())).into()
}

fn alarm(state: &State, &(index, core): &Row) -> Option<Line<'static>> {
    let hearers = core.start.alarms.iter().filter(|(by, _)| *by != index);
    let hearers: Vec<_> = hearers.map(|&(by, _)| &*state.cores[by].name).collect();
    let who = if hearers.is_empty() { "no core yet".into() } else { hearers.join(", ") };
    let text = format!("{}'s trap was heard by {who}", core.name);
    (!core.start.alarms.is_empty()).then(|| Line::styled(text, theme::WARNING))
}
