//! Every fault and panic.

use ipcscope_trace::{State, Trap};
use ratatui::text::Span;

use super::{core_column, source_column, time_column};
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, theme, words};

pub(super) const NO_TRAPS: &str = "No core has faulted or panicked. If one does, its cause, \
    function and source line appear here. To see one, run: ipcscope demo trap";

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    pane.title("Traps");
    if state.traps.is_empty() {
        return pane.explain(NO_TRAPS);
    }
    let columns = [
        core_column("core", state, |trap: &Trap| trap.core),
        time_column(|trap: &Trap| trap.time_ns).optional(1),
        Column::text("cause", 32, |trap: &Trap| Span::styled(trap.cause.clone(), theme::ERROR))
            .holding(state.traps.iter().map(|trap| Span::raw(&trap.cause))),
        Column::fitted("function", 16, |trap: &Trap, width| {
            let name = function(state, trap);
            Span::styled(words::end_of(&name.content, width), name.style)
        })
        .holding(state.traps.iter().map(|trap| function(state, trap))),
        source_column("source", state, |trap: &Trap| trap.source),
    ];
    Table::new(columns)
        .select(Some(dashboard.selection.trap))
        .sortable(dashboard, "traps")
        .draw(pane, &state.traps);
}

pub(super) fn function(state: &State, trap: &Trap) -> Span<'static> {
    let function = trap.source.and_then(|source| state.sources[source.index()].function.clone());
    function.map_or_else(words::unknown, Span::raw)
}
