//! Where each core's time goes.

use std::cmp::Reverse;

use ipcscope_model::{ContextId, Event};
use ipcscope_trace::{Share, State, Subject, Usage};
use ratatui::text::Span;

use super::{core_column, name_column};
use crate::list::{List, Topic};
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::{Dashboard, theme, words};

pub struct Row {
    core: usize,
    share: Share,
    /// Its part of all the core's time, from 0 to 1.
    part: f64,
    /// Beside the core's largest piece of work. Sleep has none, as it would dwarf the rest.
    bar: Option<f64>,
}

impl Row {
    pub fn identity(&self) -> (usize, &'static str, Option<ContextId>) {
        (self.core, self.share.usage.name(), self.share.context)
    }
}

pub fn rows(state: &State) -> Vec<Row> {
    let of_core = |core: usize| {
        let mut shares = state.cores[core].time(state.now_ns);
        shares.sort_by_key(|share| Reverse(share.ns));
        let total = shares.iter().map(|share| share.ns).sum::<u64>().max(1) as f64;
        let is_work = |share: &Share| share.usage <= Usage::Other;
        let most = shares.iter().find(|share| is_work(share)).map_or(1, |share| share.ns.max(1));
        shares.into_iter().map(move |share| Row {
            core,
            share,
            part: share.ns as f64 / total,
            bar: is_work(&share).then(|| share.ns as f64 / most as f64),
        })
    };
    (0..state.cores.len()).flat_map(of_core).collect()
}

pub fn topic(state: &State, row: usize) -> Option<Topic<'_>> {
    let Row { core, share, .. } = *rows(state).get(row)?;
    let name =
        share.context.map_or(&*state.cores[core].name, |id| state.name(Subject::Context(id)));
    Some(Topic::new(name, move |event: &Event| {
        usize::from(event.core) == core && share.context.is_none_or(|id| event.context == Some(id))
    }))
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, rows) = (dashboard.state(), rows(dashboard.state()));
    pane.title("Time");
    if rows.is_empty() {
        return pane.explain(
            "No core has started its agent yet. If none does, check that the firmware starts it.",
        );
    }
    let name = |row: &Row| {
        state.name(row.share.context.map_or(Subject::None, Subject::Context)).to_owned()
    };
    let runs = |row: &Row| row.share.runs.map(|runs| Span::raw(words::total(runs)));
    let columns = [
        core_column("core", state, |row: &Row| row.core),
        Column::text("spent on", 9, |row: &Row| row.share.usage.name()),
        name_column("name", &rows, name),
        Column::figure("share", 5, |row: &Row| words::percent(row.part)),
        Column::fitted("", 6, |row: &Row, width| {
            row.bar.map(|bar| chart::gauge(bar, width, theme::core(row.core))).unwrap_or_default()
        })
        .up_to(60)
        .optional(1),
        Column::figure("self", 7, |row: &Row| words::duration(Some(row.share.ns))),
        Column::figure("runs", 7, |row: &Row| runs(row).unwrap_or_else(words::nothing)),
        Column::figure("longest", 7, |row: &Row| words::duration(row.share.longest_ns)),
    ];
    List::Time
        .table(dashboard, columns)
        .emphasise(|row| (row.share.usage == Usage::Unknown).then_some(theme::MUTED))
        .draw(pane, &rows);
}
