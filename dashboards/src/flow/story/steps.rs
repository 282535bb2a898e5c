//! Each step of a message, in order.

use ipcscope_model::{Event, Kind, Nanos};
use ipcscope_trace::{Finding, State};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::tale::Tale;
use super::{consult, missing};
use crate::moment::Moment;
use crate::panels::{core_column, event, source_column, time_column};
use crate::travel::Position;
use crate::widgets::pane::{Pane, write};
use crate::widgets::table::{Column, Table};
use crate::widgets::wrap;
use crate::{Dashboard, View, theme, words};

/// A step, and the time since the one before.
struct Row<'a> {
    at: Position,
    event: &'a Event,
    since_ns: Option<u64>,
}

/// The height that shows all of them, in a pane as wide as `area`.
pub fn height(dashboard: &Dashboard, tale: &Tale, area: Rect) -> u16 {
    let notes = notes(&dashboard.latest, tale, None, area.width.saturating_sub(4));
    (tale.steps.len() + notes.len() + 3) as u16
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((told, progress)) = consult(dashboard, pane, "Story") else { return };
    let (state, tale, area) = (&dashboard.latest.state, &told.tale, pane.inner());
    pane.title(title(state, tale));
    let notes = notes(&dashboard.latest, tale, progress, area.width);
    if let [(first, _), .., (last, end)] = &tale.steps[..] {
        let (from, took) = (tale.steps[0].1.kind.name(), Nanos(last.time_ns - first.time_ns));
        pane.status(format!("{took} from {from} to {}", end.kind.name()));
    }
    if dashboard.view == View::Story {
        let [timeline, sequence] = ["show-timeline", "show-sequence"].map(|it| dashboard.key(it));
        let hint = format!("{timeline} shows it on the timeline, and {sequence} in the sequence");
        pane.legend(Line::styled(hint, theme::MUTED));
    }
    let earlier = [None].into_iter().chain(tale.steps.iter().map(|(at, _)| Some(at.time_ns)));
    let rows = tale.steps.iter().zip(earlier).map(|(&(at, ref event), earlier_ns)| Row {
        at,
        event,
        since_ns: earlier_ns.map(|ns| at.time_ns - ns),
    });
    let rows = Vec::from_iter(rows);
    let selected = Some(dashboard.flow.story.row).filter(|_| dashboard.view == View::Story);
    // The notes come straight after the rows, or else at the foot.
    let below = (notes.len() as u16).min(area.height.saturating_sub(2));
    let above = (rows.len() as u16 + 1).min(area.height - below);
    let frame = Rect { height: above + 2, ..pane.area }.intersection(pane.area);
    table(dashboard, &rows)
        .select(selected.filter(|&row| row < rows.len()))
        .draw(&mut pane.part(frame), &rows);
    for (row, note) in area.rows().skip(above.into()).zip(&notes) {
        write(pane.buffer, row, note);
    }
}

fn title(state: &State, tale: &Tale) -> String {
    let place = tale.step(Kind::Put).or(tale.steps.first().map(|(_, event)| event));
    let place = place.map(|it| {
        format!(" {} {}", if it.channel.is_some() { "on" } else { "in" }, event::subject(state, it))
    });
    format!("Story of #{}{}", tale.message, place.unwrap_or_default())
}

/// What is missing, and the findings that rest on it. `progress` is that of a search for its end.
fn notes(latest: &Moment, tale: &Tale, progress: Option<f64>, width: u16) -> Vec<Line<'static>> {
    let beginning = missing::beginning(tale).map(|text| (text, theme::PLAIN));
    let end = match progress.map(words::percent) {
        Some(share) => Some((format!("Looking for its next step: {share}"), theme::PLAIN)),
        None => missing::end(latest, tale),
    };
    let cites = |it: &&Finding| it.evidence.iter().any(|clue| clue.message == Some(tale.message));
    let findings = latest.state.findings.iter().filter(cites).take(2).map(|finding| {
        (format!("It is evidence for the finding `{}`.", finding.kind.name()), theme::PLAIN)
    });
    let lines = |(text, style): (String, _)| {
        let mark = if style == theme::PLAIN { "· " } else { "▲ " };
        wrap::hanging(Span::styled(mark, style), &text, style, width)
    };
    beginning.into_iter().chain(end).chain(findings).flat_map(lines).collect()
}

fn table<'a>(dashboard: &'a Dashboard, rows: &[Row]) -> Table<'a, Row<'a>> {
    let state = &dashboard.latest.state;
    let subjects = rows.iter().map(|row| Span::raw(event::subject(state, row.event)));
    let sources = rows.iter().map(|row| words::source(state, row.event.source, usize::MAX));
    let delta = |row: &Row| row.since_ns.map(|ns| format!("+{}", Nanos(ns))).unwrap_or_default();
    Table::new([
        time_column(|row: &Row| row.at.time_ns),
        Column::figure("after", 8, delta),
        core_column("core", state, |row: &Row| row.event.core.into()),
        Column::text("step", 5, |row: &Row| event::kind(row.event.kind)).up_to(10),
        Column::text("of", 12, |row: &Row| event::subject(state, row.event).to_owned())
            .holding(subjects)
            .optional(2),
        source_column("source", state, |row: &Row| row.event.source).holding(sources).optional(1),
        Column::fitted("detail", 20, |row: &Row, width| event::summary(state, row.event, width))
            .filling()
            .optional(3),
    ])
    .emphasise(|row| row.event.injected.then_some(theme::INJECTED))
}
