//! The line that says where the cursor is in the whole trace, and what moves it.

use ipcscope_history::overview::Sign;
use ipcscope_history::{At, Error, History};
use ipcscope_model::Nanos;
use ipcscope_trace::Severity;
use ratatui::layout::{Constraint, Layout, Position as Cell, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::inquiry::{Errand, Question};
use crate::panels::findings;
use crate::travel::Motion;
use crate::widgets::pane::{Pane, write};
use crate::{Dashboard, theme, words};

/// From this width on, there is room for both the event's number and the trace's end.
const WIDE: u16 = 110;

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (row, (_, last)) = (pane.area, dashboard.extent());
    let (badge, speed) = (badge(dashboard), speed(dashboard));
    // These are as wide as they can come to be, so that the bar stays put.
    let digits = words::instant(last.time_ns).len();
    let time = format!("{:>digits$} s ", words::instant(dashboard.cursor().time_ns));
    let time = Line::styled(time, theme::STRONG);
    let status = status(dashboard, row.width >= WIDE);
    let lines = [badge, speed, time, Line::default(), status];
    let widths = lines.iter().map(|line| match line.width() as u16 {
        0 => Constraint::Fill(1),
        width => Constraint::Length(width),
    });
    let areas: [Rect; 5] = row.layout(&Layout::horizontal(widths));
    lines.iter().zip(areas).for_each(|(line, area)| write(pane.buffer, area, line));
    let [badge, speed, _, bar, _] = areas;
    pane.on_click(badge, |dashboard, _| {
        dashboard.play_or_pause();
        None
    });
    pane.on_wheel(speed, |dashboard, _, notches| {
        dashboard.change_speed(-notches);
        None
    });
    scrubber(dashboard, &mut pane.part(bar));
}

fn badge(dashboard: &Dashboard) -> Line<'static> {
    let (text, style) = match dashboard.travel.motion {
        Motion::Following if dashboard.latest.is_live() => ("● NOW", theme::GOOD.bold()),
        Motion::Following => ("■ END", theme::STRONG),
        Motion::Playing { .. } if dashboard.latest.is_live() => {
            ("▶ PAST", theme::WARNING.reversed())
        }
        Motion::Playing { .. } => ("▶ PLAY", theme::GOOD.bold()),
        Motion::Frozen | Motion::Paused => ("PAUSED", theme::WARNING.reversed()),
    };
    Span::styled(format!(" {text:<6} "), style).into()
}

fn speed(dashboard: &Dashboard) -> Line<'static> {
    let is_playing = matches!(dashboard.travel.motion, Motion::Playing { .. });
    let style = if is_playing { theme::ACCENT } else { theme::MUTED };
    Line::styled(format!(" {} ", dashboard.travel.speed.name()), style)
}

/// What the cursor waits for, how far it is from the anchor, or else its event.
fn status(dashboard: &Dashboard, is_wide: bool) -> Line<'static> {
    let (cursor, (_, last)) = (dashboard.cursor(), dashboard.extent());
    let percent = |share: f64| format!("{:2.0}%", (share * 100.0).min(99.0).floor());
    let indexing = dashboard.latest.indexed().map(|share| format!("indexing {}", percent(share)));
    let looking = dashboard.looking().map(|share| format!("searching {}", percent(share)));
    let span = dashboard.anchor.map(|anchor| {
        let sign = if cursor.time_ns < anchor.time_ns { '-' } else { '+' };
        format!("◆ {sign}{}", Nanos(cursor.time_ns.abs_diff(anchor.time_ns)))
    });
    let news = looking.or(indexing).map(|text| (text, theme::WARNING));
    let news = news.or(span.map(|text| (text, theme::ACCENT)));
    let (number, all) = (words::grouped(cursor.event), words::grouped(last.event));
    let width = ("event ".len() + all.len()).max("searching 99%".len());
    let cell = |(text, style): (String, Style)| Span::styled(format!(" {text:>width$}"), style);
    let event = (format!("event {number}"), theme::PLAIN);
    let mut line =
        Line::from(Span::styled(format!(" {:.2} s", last.time_ns as f64 / 1e9), theme::MUTED));
    match news {
        Some(news) if is_wide => line.extend([cell(news), cell(event)]),
        news => line.push_span(cell(news.unwrap_or(event))),
    }
    line.push_span(" ");
    line
}

fn scrubber(dashboard: &Dashboard, pane: &mut Pane) {
    let ((first, last), mut bar) = (dashboard.extent(), pane.area);
    if dashboard.latest.start.events != 0 {
        let label = format!("dropped to {:.1} s┆", first.time_ns as f64 / 1e9);
        let label = Line::styled(label, theme::WARNING);
        write(pane.buffer, bar, &label);
        let width = bar.width.min(label.width() as u16);
        (bar.x, bar.width) = (bar.x + width, bar.width - width);
    }
    let Some(steps) = bar.width.checked_sub(1) else { return };
    let span_ns = (last.time_ns - first.time_ns).max(1);
    let column = |ns: u64| {
        let since = u128::from(ns.checked_sub(first.time_ns)?.min(span_ns));
        Some(((since * u128::from(steps) + u128::from(span_ns / 2)) / u128::from(span_ns)) as usize)
    };
    let here = match dashboard.is_following() {
        true => steps.into(),
        false => column(dashboard.cursor().time_ns).unwrap_or(0),
    };
    let rail = |x| if x < here { ("━", theme::ACCENT) } else { ("─", theme::MUTED) };
    let mut cells = Vec::from_iter((0..bar.width.into()).map(rail));
    for (ns, glyph, style) in marks(dashboard) {
        column(ns).into_iter().for_each(|x| cells[x] = (glyph, style));
    }
    cells[here] = ("●", theme::TITLE);
    write(
        pane.buffer,
        bar,
        &cells.into_iter().map(|(glyph, style)| Span::styled(glyph, style)).collect(),
    );
    pane.on_drag(bar, move |dashboard, at: Cell| {
        match at.x.saturating_sub(bar.x) {
            x if x >= steps => dashboard.follow(),
            x => {
                dashboard.go_to(At::Time(first.time_ns + span_ns / u64::from(steps) * u64::from(x)))
            }
        }
        None
    });
}

/// Each one's time, glyph and style. Of those that share a cell, the last shows.
fn marks(dashboard: &Dashboard) -> Vec<(u64, &'static str, Style)> {
    let state = &dashboard.latest.state;
    let gaps = (state.lost() != 0).then(|| dashboard.consult(Gaps::of(dashboard)).answer).flatten();
    let mut marks =
        Vec::from_iter(gaps.iter().flat_map(|it| it.iter().map(|&ns| (ns, "╱", theme::ERROR))));
    for severity in [Severity::Warning, Severity::Error] {
        let found = state.findings.iter().filter(|finding| finding.severity == severity);
        marks.extend(found.map(|finding| (finding.time_ns, "▲", findings::style(severity))));
    }
    marks.extend(state.traps.iter().map(|trap| (trap.time_ns, "✖", theme::ERROR)));
    marks.extend(dashboard.bookmarks.iter().map(|it| (it.position.time_ns, "⚑", theme::GOOD)));
    marks.extend(dashboard.anchor.map(|anchor| (anchor.time_ns, "◆", theme::TITLE)));
    marks
}

/// When events were lost. It is asked again as a trace grows.
#[derive(Clone, PartialEq)]
struct Gaps {
    second: u64,
    is_growing: bool,
}

impl Gaps {
    fn of(dashboard: &Dashboard) -> Self {
        let latest = &dashboard.latest;
        Self { second: latest.state.now_ns / 1_000_000_000, is_growing: latest.is_growing() }
    }
}

impl Question for Gaps {
    type Answer = Vec<u64>;

    fn answer(&self, history: &History, errand: &Errand) -> Result<Vec<u64>, Error> {
        let mut times = Vec::new();
        for stretch in history.stretches() {
            errand.cancel().check()?;
            let summary = stretch.summary()?;
            let gaps = summary.landmarks.iter().filter(|landmark| landmark.sign == Sign::Gap);
            times.extend(gaps.map(|landmark| landmark.time_ns));
        }
        Ok(times)
    }
}
