//! The tasks that wait their turn on each core.

use ipcscope_model::Event;
use ipcscope_trace::{Queued, State, Subject};
use ratatui::text::Line;

use super::{core_column, name_column};
use crate::list::{List, Topic};
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, theme, words};

type Row = (usize, Queued);

pub fn rows(state: &State) -> Vec<Row> {
    let of_core = |core| state.task_queue(core).into_iter().flatten().map(move |task| (core, task));
    (0..state.cores.len()).flat_map(of_core).collect()
}

pub fn topic(state: &State, row: usize) -> Option<Topic<'_>> {
    let task = rows(state).get(row)?.1.task;
    let name = state.name(Subject::Context(task));
    Some(Topic::new(name, move |event: &Event| event.context == Some(task)))
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, rows) = (dashboard.state(), rows(dashboard.state()));
    pane.title("Task queue");
    let unsure = (0..state.cores.len()).find(|&core| state.task_queue(core).is_none());
    let doubt =
        unsure.map(|core| format!("Unknown on {} since a gap or a mute", state.cores[core].name));
    if rows.is_empty() {
        return pane.explain(
            doubt.as_deref().unwrap_or("No task is queued now. Step back in time to see one wait."),
        );
    }
    if let Some(doubt) = doubt {
        pane.legend(Line::styled(doubt, theme::WARNING));
    }
    let columns = [
        core_column("core", state, |row: &Row| row.0),
        name_column("task", &rows, |row: &Row| state.name(Subject::Context(row.1.task)).into()),
        Column::figure("prio", 4, |row: &Row| row.1.priority.to_string()).optional(1),
        Column::figure("queued", 7, |row: &Row| {
            row.1.since_ns.map_or_else(words::unknown, |since| words::age(state, since).into())
        }),
    ];
    List::TaskQueue.table(dashboard, columns).draw(pane, &rows);
}
