//! Each core's state, load and last event.

use ipcscope_model::Kind;
use ipcscope_model::stack::StackUse;
use ipcscope_trace::{Activity, Core, State, Subject};
use ratatui::text::{Line, Span};

use super::{core_column, event, series};
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Role, Table};
use crate::{Dashboard, View, theme, words};

/// Keeps the history of a core that mostly sleeps from looking like a busy one's.
const LEAST_LOAD: f64 = 20.0;

type Row<'a> = (usize, &'a Core);

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, scope) = (dashboard.state(), pane.scope);
    let rows: Vec<Row> = state.cores.iter().enumerate().collect();
    let (history_title, least, history): (_, _, fn(&State, &Core) -> Vec<f64>) =
        if state.cores.iter().all(|core| core.load(state.now_ns).is_some()) {
            ("load history", LEAST_LOAD, series::load)
        } else {
            ("event history", 1.0, series::events)
        };
    let has_stacks = rows.iter().any(|row| state.stacks.usage(row.0).is_some());
    let lacks_one = rows.iter().any(|row| state.stacks.usage(row.0).is_none());
    let stack_width = if has_stacks && lacks_one { words::unknown().width() } else { 5 };
    let mut columns = vec![
        core_column("core", state, |row: &Row| row.0),
        Column::text("state", 20, |row: &Row| activity(state, row.1)).up_to(24),
        Column::figure("load", 7, |row: &Row| load(state, row.1)),
        Column::fitted("", 10, |&(index, core): &Row, width| {
            let gauge = |load| chart::gauge(load, width, theme::core(index));
            core.load(state.now_ns).map(gauge).unwrap_or_default()
        })
        .optional(2),
        Column::figure("events", 7, |row: &Row| words::rate(row.1.rate(state.now_ns))).optional(1),
        Column::figure("total", 7, |row: &Row| words::total(row.1.events)).optional(4),
        Column::figure("lost", 7, |row: &Row| words::lost(row.1)).optional(2),
        Column::text("last event", if has_stacks { 28 - stack_width } else { 28 }, |row: &Row| {
            last_event(dashboard, row.0)
        })
        .up_to(34),
        Column::fitted(history_title, 16, |&(index, core): &Row, width| {
            chart::spark(&history(state, core), least, width, theme::core(index))
        })
        .role(Role::Picture)
        .filling()
        .optional(3),
    ];
    if has_stacks {
        let share = |row: &Row| stack(state, row.0, |_, share| words::percent(share));
        columns.insert(4, Column::figure("stack", stack_width, share).optional(1));
    }
    let selected = (dashboard.view == View::Cores).then_some(dashboard.selection.core);
    Table::new(columns)
        .select(selected)
        .sortable(dashboard, "cores")
        .only(|core| scope.has_core(state, core))
        .draw(pane.title("Cores"), &rows);
}

pub fn activity(state: &State, core: &Core) -> Span<'static> {
    let name = |context| state.name(Subject::Context(context));
    match core.activity() {
        Activity::NotStarted => Span::styled("· not started", theme::MUTED),
        Activity::Exited(0) => Span::raw("□ exited 0"),
        Activity::Exited(code) => Span::styled(format!("□ exited {code}"), theme::WARNING),
        Activity::Halted => Span::styled("■ halted", theme::WARNING),
        Activity::Trapped(_) => Span::styled("✖ TRAPPED", theme::ERROR),
        Activity::LockedUp => Span::styled("✖ LOCKED UP", theme::ERROR),
        Activity::Interrupted(handler) => {
            Span::styled(format!("↯ interrupt {}", name(handler)), theme::GOOD)
        }
        Activity::Waiting(Subject::None, _) => Span::raw("◌ waiting"),
        Activity::Waiting(subject, _) => Span::raw(format!("◌ waiting on {}", state.name(subject))),
        Activity::Idle => Span::raw("○ idle"),
        Activity::Running(_) if matches!(core.last_event, Some((_, Kind::Gap(_), _))) => {
            Span::styled("? unknown: in a gap", theme::MUTED)
        }
        Activity::Running(task) => {
            Span::styled(format!("● running {}", task.map_or("", name)), theme::GOOD)
        }
    }
}

pub(super) fn load(state: &State, core: &Core) -> Span<'static> {
    core.load(state.now_ns).map_or_else(words::unknown, |load| words::percent(load).into())
}

/// Its stack's high-water mark, as `text` puts that and the share of the stack that it is.
pub(super) fn stack(
    state: &State,
    index: usize,
    text: fn(StackUse, f64) -> String,
) -> Span<'static> {
    let Some(usage) = state.stacks.usage(index) else { return words::unknown() };
    let share = f64::from(usage.used) / f64::from(usage.size.max(1));
    Span::styled(text(usage, share), theme::fullness(share))
}

/// What the core last did, and how long ago. Its state already says whether it went to sleep.
pub(super) fn last_event(dashboard: &Dashboard, index: usize) -> Line<'static> {
    let state = dashboard.state();
    let mut log = dashboard.moment().kept.log.iter().rev();
    let logged = log.find(|event| {
        dashboard.latest.core_of(event) == Some(index)
            && dashboard.log.admits(event)
            && !matches!(event.kind, Kind::Pause(_))
    });
    let logged = logged.map(|event| (event.time_ns, event.kind, event::subject(state, event)));
    let latest = state.cores[index].last_event.map(|(at, kind, of)| (at, kind, state.name(of)));
    let Some((time_ns, kind, name)) = logged.or(latest) else { return words::nothing().into() };
    let age = Span::styled(format!(", {} ago", words::age(state, time_ns)), theme::MUTED);
    Line::from(vec![event::kind(kind), format!(" {name}").trim_end().to_owned().into(), age])
}
