//! The event log, and the parts of it that concern the selected row.

use ipcscope_model::{Event, Kind};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{event, source_column, time_column};
use crate::exhibit::Whereabouts;
use crate::kept::is_gap;
use crate::list::Topic;
use crate::log::{LogRow, LogRows, Search};
use crate::moment::Moment;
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
    if let Some(search) = &dashboard.log.search {
        let legend = matches(search, &rows, usize::from(pane.inner().width).saturating_sub(22));
        pane.legend(legend);
    } else if !dashboard.log.shows_sleep {
        pane.legend(Line::styled("idle and wake are hidden", theme::MUTED));
    }
    if dashboard.log.is_held() {
        let newer = dashboard.latest.kept.count - moment.kept.count;
        let status = format!("held, {} newer; G follows", words::grouped(newer));
        pane.status(Line::styled(status, theme::WARNING));
    } else if dashboard.frozen.is_none() && !moment.is_paused {
        pane.status(Line::styled("following", theme::GOOD));
    }
    if rows.rows.is_empty() {
        return pane.explain(match dashboard.log.search {
            _ if moment.kept.log.is_empty() => NO_EVENTS,
            Some(_) => "No event matches. Press f to see the others, or / to search anew.",
            None => "The cores only sleep and wake. Press s to see that.",
        });
    }
    table(moment).select(Some(rows.row)).draw(pane, &rows.rows);
}

/// How many rows match, which of those is selected, and as much of the filter as fits `width`.
fn matches(search: &Search, rows: &LogRows, width: usize) -> Line<'static> {
    let count = |rows: &[LogRow]| rows.iter().filter(|row| row.is_match).count() as u64;
    let all = words::grouped(count(&rows.rows));
    let mut place = match rows.rows.get(rows.row).is_some_and(|row| row.is_match) {
        true => format!("match {} of {all}", words::grouped(count(&rows.rows[..=rows.row]))),
        false => format!("{all} matching"),
    };
    if rows.undecided != 0 {
        place += &format!(", {} unknown", words::grouped(rows.undecided));
    }
    let room = width.saturating_sub(place.len() + 2);
    let filter = words::end_of(&search.filter.borrow().to_string(), room);
    Line::from(vec![Span::styled(place, theme::WARNING), format!(": {filter}").into()])
}

/// In a layout: the log while it has the focus, and else its newest events.
pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    if pane.is_marked { log(dashboard, pane) } else { newest(dashboard, pane) }
}

pub fn newest(dashboard: &Dashboard, pane: &mut Pane) {
    tail(dashboard, pane.title("Events"), dashboard.moment().kept.log.iter(), NO_EVENTS);
}

pub fn of_core(dashboard: &Dashboard, pane: &mut Pane) {
    let index = dashboard.selection.core;
    let Some(core) = dashboard.state().cores.get(index) else { return };
    pane.title(format!("Events of {}", core.name));
    recent(dashboard, pane, |event| dashboard.latest.core_of(event) == Some(index));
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
    let Some((Moment { kept, .. }, number, selected)) = dashboard.logged() else {
        return pane.title("Related events").explain(NONE_RECENT);
    };
    if selected.message.is_some() {
        pane.title(format!("Message {}", words::message(selected.message)));
        let older = kept.older().filter(|_| number + (kept.log.len() as u64) <= kept.count);
        let all = older.chain(kept.numbered());
        let mut events: Vec<_> = all.filter(|(_, it)| it.message == selected.message).collect();
        events.sort_by_key(|(number, _)| *number);
        return tail(dashboard, pane, events.into_iter().map(|(_, event)| event), NONE_RECENT);
    }
    let likeness = |event: &Event| (event.core, event.channel, event.pool, event.context);
    let earlier = kept.log.iter().rev().skip((kept.count - number) as usize).rev();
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
    let trap = dashboard.state().traps.get(dashboard.selection.trap);
    let events =
        dashboard.moment().kept.before_trap(trap.map_or(0, |it| it.number as usize)).iter();
    tail(dashboard, pane.title("What led to it"), events, "Kept only for the newest traps.");
}

/// Those up to the one that the selected rule blames, or else the newest.
pub fn before_blamed(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(number) = dashboard.blamed() else { return newest(dashboard, pane) };
    let kept = dashboard.witness(number).into_iter().flat_map(|moment| moment.kept.numbered());
    let events = kept.filter(|(at, _)| *at <= number).map(|(_, event)| event);
    pane.title(format!("Up to event {}", words::grouped(number)));
    tail(dashboard, pane, events, "They are no longer kept.");
}

/// Those up to the selected piece of a finding's evidence.
pub fn before_clue(dashboard: &Dashboard, pane: &mut Pane) {
    let (moment, Some((_, clue))) = (dashboard.moment(), dashboard.clue()) else { return };
    pane.title("Events up to the selected evidence");
    match moment.exhibits.find(&moment.kept, &clue) {
        Whereabouts::At(kept, number) | Whereabouts::After(kept, number) => {
            let events = kept.numbered().filter(|(at, _)| *at <= number).map(|(_, event)| event);
            tail(dashboard, pane, events, "The cores only slept and woke.");
        }
        Whereabouts::BeforeTheTrace => pane.explain("That was before the trace's first event."),
        Whereabouts::NoLongerKept => pane.explain("They are no longer kept."),
    }
}

fn recent(dashboard: &Dashboard, pane: &mut Pane, is_wanted: impl Fn(&Event) -> bool) {
    let events = dashboard.moment().kept.log.iter().filter(|event| is_wanted(event));
    tail(dashboard, pane, events, NONE_RECENT);
}

/// As many of the last of `events` as fit, or `otherwise` if there are none.
pub(super) fn tail<'a>(
    dashboard: &'a Dashboard,
    pane: &mut Pane,
    events: impl DoubleEndedIterator<Item = &'a Event>,
    otherwise: &str,
) {
    let room = pane.inner().height.saturating_sub(1).into();
    let is_shown =
        |it: &&Event| dashboard.log.admits(it) && pane.scope.has_event(&dashboard.latest.state, it);
    let shown = events.rev().filter(is_shown).take(room);
    let mut rows: Vec<_> =
        shown.map(|event| LogRow { number: 0, event, is_match: false }).collect();
    rows.reverse();
    if !rows.is_empty() {
        // Names are only ever added, so the latest state has them for events of any moment.
        table(&dashboard.latest).draw(pane, &rows);
    } else if room > 0 {
        pane.explain(otherwise);
    }
}

fn table<'a>(moment: &'a Moment) -> Table<'a, LogRow<'a>> {
    let state = &moment.state;
    let cores = (0..state.cores.len()).map(|index| words::core(state, index));
    let channels = state.channels.iter().map(|channel| &channel.name);
    let pools = state.pools.iter().map(|pool| &pool.name);
    let names = channels.chain(pools).chain(state.contexts.iter().map(|context| &context.name));
    Table::new([
        time_column(|row: &LogRow| row.event.time_ns),
        Column::text("core", 11, |row: &LogRow| {
            moment.core_of(row.event).map_or_else(words::nothing, |core| words::core(state, core))
        })
        .holding(cores),
        Column::text("event", 7, |row: &LogRow| event::kind(row.event.kind)).up_to(8),
        Column::text("of", 12, |row: &LogRow| event::subject(state, row.event).to_owned())
            .holding(names.map(Span::raw)),
        Column::figure("message", 8, |row: &LogRow| words::message(row.event.message)).optional(1),
        Column::fitted("detail", 24, |row: &LogRow, width| event::summary(state, row.event, width))
            .up_to(90),
        source_column("source", state, |row: &LogRow| row.event.source).optional(2),
    ])
    .emphasise(|row| emphasis(row.event))
    .across(["of", "detail"], |row| event::prose(row.event))
    .mark(|row| row.is_match)
}

fn emphasis(event: &Event) -> Option<Style> {
    match event.kind {
        Kind::Trap(_) => Some(theme::ALARM),
        Kind::Gap(_) => Some(theme::ERROR),
        Kind::Halt | Kind::Fault(_) => Some(theme::WARNING),
        Kind::Log(level) => Some(theme::level(level)),
        _ => event.injected.then_some(theme::INJECTED),
    }
}
