//! What led to a message, and what it led to.

use ipcscope_model::Nanos;
use ipcscope_trace::{Hop, Relation, Subject};
use ratatui::text::{Line, Span};

use super::tale::Tale;
use super::{consult, go_on_to};
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table, window};
use crate::{Dashboard, View, theme, words};

const ALONE: &str =
    "None is known. A put's cause is the latest get in its task, interrupt or main loop.";

type Row = (Relation, Hop);

/// There are none if it stands alone.
pub fn rows(tale: &Tale) -> &[Row] {
    if tale.hops.len() > 1 { &tale.hops } else { &[] }
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((told, _)) = consult(dashboard, pane, "Causes and effects") else { return };
    let (state, rows, present) = (&dashboard.latest.state, rows(&told.tale), told.tale.message);
    pane.title("Causes and effects");
    let Some(own) = rows.iter().position(|row| row.0 == Relation::Itself) else {
        return pane.explain(ALONE);
    };
    let offset = |ns: u64| {
        let origin_ns = rows[own].1.put.1;
        format!("{}{}", if ns < origin_ns { '-' } else { '+' }, Nanos(ns.abs_diff(origin_ns)))
    };
    let channel = |row: &Row| Span::raw(state.name(Subject::Channel(row.1.channel)).to_owned());
    let route = |row: &Row| {
        let reader = row.1.get.map_or("?".into(), |(core, _)| words::core(state, core));
        Line::from(vec![words::core(state, row.1.put.0), " → ".into(), reader])
    };
    let columns = [
        Column::text("", 13, relation).holding(rows.iter().map(relation)),
        Column::figure("message", 12, |row: &Row| words::message(Some(row.1.message)))
            .holding(rows.iter().map(|row| words::message(Some(row.1.message)).into())),
        Column::text("channel", 12, channel).holding(rows.iter().map(channel)),
        Column::text("cores", 22, route)
            .holding(rows.iter().map(|row| route(row).to_string().into()))
            .optional(1),
        Column::figure("put", 8, |row: &Row| offset(row.1.put.1)),
        Column::figure("got", 8, |row: &Row| {
            row.1.get.map_or("not seen".into(), |get| offset(get.1))
        })
        .optional(2),
    ];
    let selected = dashboard.flow.story.row.checked_sub(told.tale.steps.len());
    let selected = selected.filter(|_| dashboard.view == View::Story);
    let lines = Vec::from_iter(pane.inner().rows().skip(1));
    let visible = window(rows.len(), lines.len(), selected.unwrap_or(own));
    let table =
        Table::new(columns).emphasise(|row| (row.0 == Relation::Itself).then_some(theme::STRONG));
    table
        .select(selected.map(|row| row.saturating_sub(visible.start)))
        .draw(pane, &rows[visible.clone()]);
    if visible.len() < rows.len() {
        let more = format!("{} more", rows.len() - visible.len());
        pane.legend(Line::styled(more, theme::MUTED).right_aligned());
    }
    for (&(_, hop), line) in rows[visible].iter().zip(lines) {
        pane.on_click(line, move |dashboard, _| {
            go_on_to(dashboard, present, hop.message);
            None
        });
    }
}

fn relation(row: &Row) -> Span<'static> {
    match row.0 {
        Relation::Cause => "cause".into(),
        Relation::Itself => "this".into(),
        Relation::Effect(step) => format!("{}└ effect", " ".repeat(step - 1)).into(),
    }
}
