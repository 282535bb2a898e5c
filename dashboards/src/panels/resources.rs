//! The resource table: each request, and how much of its resource is taken.

use ipcscope_model::Event;
use ipcscope_trace::{Grant, State};
use ratatui::text::{Line, Span};

use super::name_column;
use crate::list::{List, Topic};
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, theme, words};

/// A request, and how much of its resource all requests have taken.
type Row<'a> = (Grant<'a>, u64);

pub fn topic(state: &State, row: usize) -> Option<Topic<'_>> {
    let Grant { name, context, .. } = *state.grants().get(row)?;
    Some(Topic::new(name, move |event: &Event| event.context == Some(context)))
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let grants = dashboard.state().grants();
    pane.title("Resources");
    if grants.is_empty() {
        return pane
            .explain("Nothing has been granted. To see a resource table, run: ipcscope demo tour");
    }
    let by_resource = grants.chunk_by(|one, other| one.resource == other.resource);
    let rows = Vec::<Row>::from_iter(by_resource.flat_map(|grants| {
        let used = grants.last().map_or(0, Grant::used);
        grants.iter().map(move |&grant| (grant, used))
    }));
    if let Some(refused) = grants.iter().find(|grant| !grant.is_granted()) {
        pane.status(Line::styled(format!("{} was refused", refused.name), theme::ERROR));
    }
    let used = |(grant, used): &Row| format!("{used} of {}", grant.limit);
    let columns = [
        Column::text("resource", 11, |row: &Row| row.0.resource),
        name_column("used", &rows, used),
        Column::fitted("", 6, |(grant, used): &Row, width| {
            let share = *used as f64 / grant.limit.max(1) as f64;
            chart::gauge(share, width, theme::fullness(share))
        })
        .up_to(16)
        .optional(1),
        name_column("for", &rows, |row: &Row| row.0.name.into()),
        Column::figure("amount", 7, |row: &Row| words::total(row.0.amount)),
        Column::text("range", 12, |row: &Row| range(&row.0)).up_to(22),
    ];
    List::Resources.table(dashboard, columns).draw(pane, &rows);
}

fn range(grant: &Grant) -> Span<'static> {
    match grant.amount {
        _ if !grant.is_granted() => Span::styled("✖ REFUSED", theme::ERROR),
        0 => words::nothing(),
        1 => grant.start.to_string().into(),
        _ => format!("{}-{}", grant.start, grant.used() - 1).into(),
    }
}
