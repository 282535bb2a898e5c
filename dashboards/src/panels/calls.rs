//! Remote calls and active messages, with their round trips.

use ipcscope_model::{Event, Kind};
use ipcscope_trace::{Asks, Call, State};
use ratatui::text::Line;

use super::name_column;
use crate::list::{List, Topic};
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, theme, words};

/// A call's events, and the runs of the handler that has its name.
pub fn topic(state: &State, row: usize) -> Option<Topic<'_>> {
    let name = state.calls().get(row)?.name;
    Some(Topic::new(name, move |event: &Event| {
        matches!(event.kind, Kind::Call(..) | Kind::Enter | Kind::Exit)
            && event.context.is_some_and(|id| state.contexts[id.index()].name == name)
    }))
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, rows) = (dashboard.state(), dashboard.state().calls());
    pane.title("Calls and active messages");
    if rows.is_empty() {
        return pane
            .explain("None yet. Each appears once a core names it to the agent, to call it. To see one, run: ipcscope demo tour");
    }
    note_partial(pane, rows.iter().map(|call| &call.asks));
    let columns = [
        name_column("name", &rows, |call: &Call| call.name.into()),
        Column::text("kind", 8, |call: &Call| call.kind).optional(2),
        Column::fitted("from", 7, |call: &Call, width| words::cores(state, call.callers, width))
            .up_to(18)
            .optional(3),
        Column::fitted("to", 7, |call: &Call, width| words::cores(state, call.callees, width))
            .up_to(18)
            .optional(3),
        Column::figure("calls", 7, |call: &Call| words::total(call.asks.count)),
        Column::text("pending", 11, |call: &Call| pending(state, &call.asks)),
        Column::figure("timeouts", 7, |call: &Call| failures(&call.asks, call.asks.abandoned)),
        Column::figure("failed", 6, |call: &Call| failures(&call.asks, call.asks.failed)),
        Column::figure("trip p50", 7, |call: &Call| round_trip(&call.asks, 50.0)),
        Column::figure("trip p99", 7, |call: &Call| round_trip(&call.asks, 99.0)).optional(1),
        Column::figure("trip max", 7, |call: &Call| round_trip(&call.asks, 100.0)).optional(4),
    ];
    List::Calls.table(dashboard, columns).draw(pane, &rows);
}

pub(super) fn note_partial<'a>(pane: &mut Pane, mut all: impl Iterator<Item = &'a Asks>) {
    if all.any(|asks| asks.partial) {
        pane.legend(Line::styled(super::channels::PARTIAL, theme::MUTED));
    }
}

/// How many are under way, and the age of the oldest.
pub(super) fn pending(state: &State, asks: &Asks) -> Line<'static> {
    let Some(&oldest) = asks.pending.first() else {
        return words::partial(words::nothing(), asks.partial);
    };
    Line::styled(format!("{}, {}", asks.pending.len(), words::age(state, oldest)), theme::BACKLOG)
}

pub(super) fn failures(asks: &Asks, count: u64) -> Line<'static> {
    words::partial(words::failures(count), asks.partial)
}

pub(super) fn round_trip(asks: &Asks, percent: f64) -> Line<'static> {
    words::partial(words::duration(asks.round_trips.percentile(percent)), asks.partial)
}
