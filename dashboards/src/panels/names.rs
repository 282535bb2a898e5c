//! The cores' name databases, side by side.

use ipcscope_model::{Event, Kind};
use ipcscope_trace::{Name, State};
use ratatui::text::{Line, Span};

use super::name_column;
use crate::list::{List, Topic};
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, theme, words};

/// The entries that have one name. There is at least one.
type Row<'a> = Vec<Name<'a>>;

pub fn rows(state: &State) -> Vec<Row<'_>> {
    state.names().chunk_by(|one, other| one.name == other.name).map(Vec::from).collect()
}

pub fn topic(state: &State, row: usize) -> Option<Topic<'_>> {
    let name = rows(state).get(row)?[0].name;
    Some(Topic::new(name, move |event: &Event| {
        matches!(event.kind, Kind::Create | Kind::Write(..) | Kind::Delete)
            && event.context.is_some_and(|id| state.contexts[id.index()].name == name)
    }))
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, rows) = (dashboard.state(), rows(dashboard.state()));
    pane.title("Name databases");
    if rows.is_empty() {
        return pane.explain(
            "No core has an entry in a name database. To see one, run: ipcscope demo tour",
        );
    }
    let keepers: Vec<_> =
        state.name_keepers().iter().map(|core| (core, words::core(state, core).content)).collect();
    let differs = |row: &Row| {
        let mut values = row.iter().filter_map(|entry| entry.value);
        row.len() != keepers.len()
            || row.iter().any(|entry| entry.owner != row[0].owner)
            || values.next().is_some_and(|first| values.any(|value| value != first))
    };
    match rows.iter().filter(|row| differs(row)).count() {
        0 => {}
        count => _ = pane.status(Line::styled(format!("≠ {count} not in step"), theme::WARNING)),
    }
    let mut columns = vec![
        name_column("name", &rows, |row: &Row| row[0].name.into()),
        Column::text("", 1, |row: &Row| {
            Span::styled(if differs(row) { "≠" } else { "" }, theme::WARNING)
        }),
        Column::text("owner", 8, |row: &Row| words::core_with_id(state, row[0].owner)).optional(1),
    ];
    columns.extend(keepers.iter().map(|(core, title)| {
        Column::figure(title, 10, |row: &Row| match row.iter().find(|entry| entry.core == *core) {
            None => Span::styled("absent", theme::WARNING),
            Some(entry) => entry.value.map_or_else(words::unknown, |it| words::value(it).into()),
        })
    }));
    List::Names.table(dashboard, columns).draw(pane, &rows);
}
