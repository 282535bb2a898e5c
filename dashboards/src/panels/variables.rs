//! Traced variables, and the contexts that touch each.

use ipcscope_model::{ContextId, Event};
use ipcscope_trace::{Context, State};
use ratatui::text::{Line, Span};

use super::{event, name_column};
use crate::list::{List, Topic};
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, theme, words};

const VALUE_WIDTH: usize = 40;

type Row<'a> = (ContextId, &'a Context);

pub fn topic(state: &State, row: usize) -> Option<Topic<'_>> {
    let (id, variable) = state.variables().nth(row)?;
    Some(Topic::new(&variable.name, move |event: &Event| event.context == Some(id)))
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let rows: Vec<Row> = state.variables().collect();
    pane.title("Variables");
    if rows.is_empty() {
        return pane
            .explain("None is traced. Each appears once the firmware names it to the agent.");
    }
    let columns = [
        name_column("name", &rows, |row: &Row| row.1.name.clone()),
        Column::text("sharing", 9, |row: &Row| row.1.sharing_name()).optional(1),
        Column::figure("value", 10, |row: &Row| value(state, row))
            .holding(rows.iter().map(|row| value(state, row)).chain([" ".repeat(10).into()])),
        Column::figure("reads", 7, |row: &Row| words::total(row.1.variable.reads)),
        Column::figure("writes", 7, |row: &Row| words::total(row.1.variable.writes)),
        Column::text("touched by", 28, |row: &Row| accessors(state, row.1)).filling(),
    ];
    List::Variables.table(dashboard, columns).draw(pane, &rows);
}

fn value(state: &State, &(id, context): &Row) -> Span<'static> {
    let Some(word) = context.variable.value else { return words::unknown() };
    let typed = state.variable_value(id, &word).map(|value| value.line(VALUE_WIDTH));
    typed.unwrap_or_else(|| words::value(word)).into()
}

fn accessors(state: &State, context: &Context) -> Line<'static> {
    let all = &context.variable.accessors;
    let spans_cores = all.iter().any(|accessor| accessor.core != all[0].core);
    let names = all.iter().map(|&accessor| {
        let core = spans_cores.then(|| format!("{}:", state.cores[accessor.core].id));
        let name = core.unwrap_or_default() + &event::accessor(state, accessor);
        Span::styled(name, theme::core(accessor.core))
    });
    names.flat_map(|name| [Span::raw(", "), name]).skip(1).collect()
}
