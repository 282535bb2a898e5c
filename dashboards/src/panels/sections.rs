//! Atomic sections, by line.

use ipcscope_model::Event;
use ipcscope_trace::{State, Work};

use super::{core_column, source_column};
use crate::list::{List, Topic};
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, words};

type Row<'a> = (usize, &'a Work);

pub fn rows(state: &State) -> Vec<Row<'_>> {
    let cores = state.cores.iter().enumerate();
    cores.flat_map(|(index, core)| core.sections().map(move |work| (index, work))).collect()
}

pub fn topic(state: &State, row: usize) -> Option<Topic<'_>> {
    let (core, work) = *rows(state).get(row)?;
    Some(Topic::new("this atomic section", move |event: &Event| {
        (event.core.into(), event.context, event.source) == (core, Some(work.context), work.source)
    }))
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, rows) = (dashboard.state(), rows(dashboard.state()));
    pane.title("Atomic sections");
    if rows.is_empty() {
        return pane.explain("None yet. Mark one to the agent, and it appears here.");
    }
    let columns = [
        source_column("line", state, |row: &Row| row.1.source),
        core_column("core", state, |row: &Row| row.0).optional(1),
        Column::figure("count", 7, |row: &Row| words::total(row.1.runs())),
        Column::figure("longest", 7, |row: &Row| words::duration(row.1.longest_ns)),
    ];
    List::Sections.table(dashboard, columns).draw(pane, &rows);
}
