//! The event log, and the parts of it that concern the selected row.

use ipcscope_model::{Event, Kind};
use ipcscope_trace::State;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{core_column, event, source_column, time_column};
use crate::kept::is_gap;
use crate::list::Topic;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, theme, words};

const NO_EVENTS: &str = "No events yet. If none come, check that the firmware starts the agent.";
const NONE_RECENT: &str = "None among the newest events.";

/// The whole log, with a selection.
pub fn log(dashboard: &Dashboard, pane: &mut Pane) {
    let rows = dashboard.log_rows();
    let moment = rows.moment;
    pane.title("Events");
    if !dashboard.log.shows_sleep {
        pane.legend(Line::styled("idle and wake are hidden", theme::MUTED));
    }
    if dashboard.log.is_held() {
        let newer = dashboard.latest.state.events().saturating_sub(moment.state.events());
        let status = format!("held, {} newer; G follows", words::grouped(newer));
        pane.status(Line::styled(status, theme::WARNING));
    } else if dashboard.frozen.is_none() {
        pane.status(Line::styled("following", theme::GOOD));
    }
    if rows.indexes.is_empty() {
        let only_sleep = "The cores only sleep and wake. Press s to see that.";
        return pane.explain(if moment.kept.log.is_empty() { NO_EVENTS } else { only_sleep });
    }
    let events: Vec<_> = rows.indexes.iter().map(|&index| &moment.kept.log[index]).collect();
    table(&moment.state).select(Some(rows.row)).draw(pane, &events);
}

pub fn newest(dashboard: &Dashboard, pane: &mut Pane) {
    tail(dashboard, pane.title("Events"), dashboard.moment().kept.log.iter(), NO_EVENTS);
}

pub fn of_core(dashboard: &Dashboard, pane: &mut Pane) {
    let index = dashboard.selection.core;
    let Some(core) = dashboard.state().cores.get(index) else { return };
    pane.title(format!("Events of {}", core.name));
    recent(dashboard, pane, |event| usize::from(event.core) == index);
}

pub fn of_channel(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((id, channel)) = dashboard.channel() else {
        return pane.title("Events").explain(NONE_RECENT);
    };
    pane.title(format!("Events of {}", channel.name));
    tail(dashboard, pane, dashboard.moment().kept.of_channel(id), "It has had no events.");
}

pub fn of_descriptor(dashboard: &Dashboard, pane: &mut Pane) {
    let selected = dashboard.slot().map(|slot| (slot.pool, slot.index));
    let is_it = |event: &Event| event.pool.zip(event.descriptor) == selected || is_gap(event);
    recent(dashboard, pane.title("Events of this descriptor"), |event| {
        selected.is_some() && is_it(event)
    });
}

/// Those of the selected event's message, or if it has none, those like it on its core.
pub fn related(dashboard: &Dashboard, pane: &mut Pane) {
    let rows = dashboard.log_rows();
    let Some((_, selected)) = rows.selected() else {
        return pane.title("Related events").explain(NONE_RECENT);
    };
    let log = rows.moment.kept.log.iter();
    if selected.message.is_some() {
        pane.title(format!("Message {}", words::message(selected.message)));
        let events = log.filter(|event| event.message == selected.message);
        return tail(dashboard, pane, events, NONE_RECENT);
    }
    let likeness = |event: &Event| (event.core, event.channel, event.pool, event.context);
    let earlier = log.take(rows.indexes[rows.row] + 1);
    let events = earlier.filter(|event| likeness(event) == likeness(selected));
    tail(dashboard, pane.title("Same core and subject, up to it"), events, NONE_RECENT);
}

/// Those of the selected row of a view that is made of lists.
pub fn of_row(dashboard: &Dashboard, pane: &mut Pane) {
    let topic = dashboard.focus().and_then(|(list, row)| list.topic(dashboard.state(), row));
    let Some(Topic { name, concerns }) = topic else { return newest(dashboard, pane) };
    let events = dashboard.moment().kept.with_landmarks().filter(|event| concerns(event));
    tail(dashboard, pane.title(format!("Events of {name}")), events, NONE_RECENT);
}

pub fn of_trouble(dashboard: &Dashboard, pane: &mut Pane) {
    recent(dashboard, pane.title("Recent gaps, refusals, halts and boots"), |event| {
        matches!(event.kind, Kind::Gap(_) | Kind::Refuse(_) | Kind::Halt | Kind::Boot)
    });
}

pub fn before_trap(dashboard: &Dashboard, pane: &mut Pane) {
    let events = dashboard.moment().kept.before_trap(dashboard.selection.trap).iter();
    tail(dashboard, pane.title("What led to it"), events, "Kept only for the newest traps.");
}

fn recent(dashboard: &Dashboard, pane: &mut Pane, is_wanted: impl Fn(&Event) -> bool) {
    let events = dashboard.moment().kept.log.iter().filter(|event| is_wanted(event));
    tail(dashboard, pane, events, NONE_RECENT);
}

/// As many of the last of `events` as fit, or `otherwise` if there are none.
fn tail<'a>(
    dashboard: &'a Dashboard,
    pane: &mut Pane,
    events: impl DoubleEndedIterator<Item = &'a Event>,
    otherwise: &str,
) {
    let room = pane.inner().height.saturating_sub(1).into();
    let mut rows: Vec<_> =
        events.rev().filter(|event| dashboard.log.admits(event)).take(room).collect();
    rows.reverse();
    if !rows.is_empty() {
        // Names are only ever added, so the latest state has them for events of any moment.
        table(&dashboard.latest.state).draw(pane, &rows);
    } else if room > 0 {
        pane.explain(otherwise);
    }
}

fn table<'a>(state: &'a State) -> Table<'a, &'a Event> {
    let channels = state.channels.iter().map(|channel| &channel.name);
    let pools = state.pools.iter().map(|pool| &pool.name);
    let names = channels.chain(pools).chain(state.contexts.iter().map(|context| &context.name));
    Table::new([
        time_column(|row: &&Event| row.time_ns),
        core_column("core", state, |row: &&Event| row.core.into()),
        Column::text("event", 7, |row: &&Event| event::kind(row.kind)).up_to(8),
        Column::text("of", 12, |row: &&Event| event::subject(state, row).to_owned())
            .holding(names.map(Span::raw)),
        Column::figure("message", 8, |row: &&Event| words::message(row.message)).optional(1),
        Column::text("detail", 24, |row: &&Event| event::summary(state, row)).up_to(90),
        source_column("source", state, |row: &&Event| row.source).optional(2),
    ])
    .emphasise(|row| emphasis(row))
}

fn emphasis(event: &Event) -> Option<Style> {
    match event.kind {
        Kind::Trap(_) => Some(theme::ALARM),
        Kind::Gap(_) => Some(theme::ERROR),
        _ => event.injected.then_some(theme::INJECTED),
    }
}
