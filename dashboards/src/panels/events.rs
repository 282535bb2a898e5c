//! The event log, and the parts of it that concern the selected row.

use ipcscope_model::{Event, Kind};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::{event, source_column, time_column};
use crate::kept::is_gap;
use crate::list::Topic;
use crate::log::LogRow;
use crate::moment::Moment;
use crate::search::Search;
use crate::travel::{Goal, Seek, Way};
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table, window};
use crate::{Dashboard, theme, words};

pub const NO_EVENTS: &str =
    "No events yet. If none come, check that the firmware starts the agent.";
const NONE_RECENT: &str = "None shortly before the cursor.";

/// The events on both sides of the cursor, which selects one.
pub fn log(dashboard: &Dashboard, pane: &mut Pane) {
    let (cursor, room) = (dashboard.cursor().event, usize::from(pane.inner().height.max(2) - 1));
    let mut rows = Vec::from_iter(dashboard.log_rows(cursor + 1, Way::Back).take(room));
    rows.reverse();
    let selected = rows.len().checked_sub(1);
    rows.extend(dashboard.log_rows(cursor, Way::On).take(room));
    let visible = window(rows.len(), room, selected.unwrap_or(0));
    let (selected, rows) = (selected.map(|row| row - visible.start), &rows[visible]);
    dashboard.log.drawn.replace(rows.iter().map(|row| row.number).collect());

    pane.title("Events");
    if let Some(search) = &dashboard.log.search {
        tell_of_matches(dashboard, pane, search, selected.map(|row| rows[row]));
    } else if !dashboard.log.shows_sleep {
        pane.legend(Line::styled("idle and wake are hidden", theme::MUTED));
    }
    if dashboard.latest.is_live() && dashboard.is_following() {
        pane.status(Line::styled("following", theme::GOOD));
    } else if dashboard.latest.is_live() {
        let newer = words::grouped(dashboard.latest.kept.count.saturating_sub(cursor));
        pane.status(Line::styled(
            format!("{newer} newer; {} follows", dashboard.key("last")),
            theme::WARNING,
        ));
    }
    if rows.is_empty() {
        let only_sleep =
            format!("The cores only sleep and wake. Press {} to see that.", dashboard.key("sleep"));
        let no_match = dashboard.no_match("event");
        return pane.explain(match &dashboard.log.search {
            _ if dashboard.is_seeking() || dashboard.latest.is_indexing() => "Reading the trace…",
            _ if dashboard.latest.kept.count == 0 => NO_EVENTS,
            Some(search) if search.is_sifting() => "Searching…",
            Some(_) => &no_match,
            None if !pane.scope.is_everything() => {
                "None near the cursor is among those that this panel shows."
            }
            None => &only_sleep,
        });
    }
    table(&dashboard.latest).select(selected).draw(pane, rows);
}

/// Says how many events match, which of those is selected, and as much of the filter as fits.
pub fn tell_of_matches(
    dashboard: &Dashboard,
    pane: &mut Pane,
    search: &Search,
    selected: Option<LogRow>,
) {
    let (all, share) = (words::grouped(search.rank(u64::MAX)), search.progress(dashboard.extent()));
    let mut place = match selected.filter(|row| row.is_match) {
        // A live trace is always a little ahead of its search.
        _ if share < 0.99 => format!("{all} matching in {:.0}% so far", (share * 100.0).floor()),
        Some(row) => format!("match {} of {all}", words::grouped(search.rank(row.number))),
        None => format!("{all} matching"),
    };
    if let undecided @ 1.. = search.undecided() {
        place += &format!(", {} unknown", words::grouped(undecided));
    }
    let room = usize::from(pane.inner().width).saturating_sub(place.len() + 6);
    let filter = words::end_of(&search.filter.borrow().to_string(), room);
    pane.legend(vec![Span::styled(place, theme::WARNING), format!(": {filter}").into()]);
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
    let kept = &dashboard.moment().kept;
    let otherwise = if kept.is_whole() { "It has had no events." } else { NONE_RECENT };
    tail(dashboard, pane, kept.of_channel(id), otherwise);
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
        let later = dashboard.known_from(kept.count, Way::On).map(|(_, event)| event);
        let all = kept.log.iter().chain(later).filter(|it| it.message == selected.message);
        return tail(dashboard, pane, Vec::from_iter(all).into_iter(), NONE_RECENT);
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
    pane.title("What led to it");
    let Some(trap) = dashboard.state().traps.get(dashboard.selection.trap) else { return };
    let is_it =
        |event: &Event| matches!(event.kind, Kind::Trap(_)) && usize::from(event.core) == trap.core;
    lead_up(dashboard, pane, Goal::Time(trap.time_ns), is_it);
}

/// Those up to the one that the selected rule blames, or else the newest.
pub fn before_blamed(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(number) = dashboard.blamed() else { return newest(dashboard, pane) };
    pane.title(format!("Up to event {}", words::grouped(number)));
    lead_up(dashboard, pane, Goal::Event(number), |_| true);
}

/// Those up to the selected piece of a finding's evidence.
pub fn before_clue(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((_, clue)) = dashboard.clue() else { return };
    pane.title("Events up to the selected evidence");
    match clue.time_ns {
        ..0 => pane.explain("That was before the trace's first event."),
        _ => lead_up(dashboard, pane, Goal::Clue(clue), |_| true),
    }
}

/// The events up to `goal`, as far as the last that `is_end`.
fn lead_up(dashboard: &Dashboard, pane: &mut Pane, goal: Goal, is_end: impl Fn(&Event) -> bool) {
    let reply = dashboard.consult(Seek::new(goal, dashboard.latest.judge.clone()));
    match reply.answer.filter(|past| past.kept.count <= dashboard.latest.kept.count) {
        Some(past) => {
            let len = past.kept.log.iter().rposition(is_end).map_or(0, |place| place + 1);
            tail(dashboard, pane, past.kept.log.range(..len), "The cores only slept and woke.");
        }
        None if reply.is_pending => {}
        None => pane.explain("They have been dropped. A larger --history keeps more."),
    }
}

fn recent(dashboard: &Dashboard, pane: &mut Pane, is_wanted: impl Fn(&Event) -> bool) {
    let events = dashboard.moment().kept.log.iter().filter(|event| is_wanted(event));
    tail(dashboard, pane, events, NONE_RECENT);
}

/// As many of the last of `events` as fit, or `otherwise` if there are none.
pub fn tail<'a>(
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
