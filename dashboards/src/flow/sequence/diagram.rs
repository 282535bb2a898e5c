//! Draws the lifelines, and the rows that are in sight.

use ipcscope_model::Kind;
use ipcscope_trace::{FindingKind, State};
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use super::caption;
use super::fold::{Content, DEEPEST, Item};
use super::passage::{BLOCK, Passage, Reading};
use super::row::{Message, Row, What};
use crate::flow::READING;
use crate::flow::fate::Fate;
use crate::flow::lanes::{Arrow, Lanes, Tip, inscribe};
use crate::widgets::pane::{Pane, write};
use crate::widgets::table::window;
use crate::{Dashboard, theme, words};

/// The least gap between lifelines that has room for labels. With less, those go on the right.
const LABELLED_GAP: u16 = 36;
/// The eye cannot follow a longer arrow.
const WIDEST_GAP: u16 = 90;
/// From this width on, there are columns for a message's number and line.
const ROOMY: u16 = 150;

const NO_MESSAGES: &str = "No messages yet. Each put through the agent appears here as an arrow.";

/// The columns of the diagram.
struct Grid {
    time: Rect,
    folds: Rect,
    /// The lifelines, and the labels if those are not on the arrows.
    body: Rect,
    lanes: Lanes,
    labels: Option<Rect>,
    outcome: Rect,
    number: Rect,
    source: Rect,
}

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    // Names are only ever added, so the latest state has them for events of any moment.
    let (state, area) = (&dashboard.latest.state, pane.inner());
    let reply = dashboard.consult(reading(dashboard, pane));
    pane.title("Sequence");
    let Some(passage) = reply.answer else {
        return pane.explain(if state.events() == 0 { NO_MESSAGES } else { READING });
    };
    annotate(dashboard, pane, &passage, reply.is_pending.then_some(reply.progress));
    if passage.rows.is_empty() {
        return pane.explain(&emptiness(dashboard, &passage));
    }
    let (grid, height) = (
        Grid::new(area, state.cores.len(), passage.has_sources),
        area.height.saturating_sub(1).into(),
    );
    let selected = dashboard.sequence_row(&passage);
    let items = dashboard.sequence_items(&passage, selected, height);
    let place = items.iter().position(|item| item.content == Content::Row(selected));
    let mut visible = items[window(items.len(), height, place.unwrap_or(0))].iter();
    let mut lines = area.rows();
    lines.next().into_iter().for_each(|line| grid.head(state, pane, line));
    let partner = passage.rows[selected].message().and_then(|it| it.exchange?.partner);
    for line in lines {
        let Some(item) = visible.next() else {
            grid.lifelines(state, pane, line, 0);
            continue;
        };
        grid.brackets(pane, line, item);
        let index = match item.content {
            Content::Row(index) => index,
            Content::Tally(run, repeat) => {
                grid.lifelines(state, pane, line, 0);
                grid.banner(pane, line, caption::tally(&passage, run, repeat));
                continue;
            }
        };
        let (row, margin) = (&passage.rows[index], Rect { x: line.x - 1, width: 1, ..line });
        grid.row(state, pane, line, row, passage.outliers[index]);
        let (mark, style) = match index == selected {
            true => ("▸", theme::SELECTED),
            false if row.is_match => ("•", theme::MATCH),
            false if partner == Some(row.at.event) => ("⇄", theme::TITLE),
            false => ("│", theme::MUTED),
        };
        let time = Line::styled(words::instant(row.at.time_ns), style).right_aligned();
        write(pane.buffer, grid.time.intersection(line), &time);
        if style != theme::MUTED {
            inscribe(pane.buffer, margin, &Line::styled(mark, style.not_reversed()));
        }
        let at = row.at;
        pane.on_click(line, move |dashboard, _| {
            dashboard.go_to_position(at);
            None
        });
    }
}

fn reading(dashboard: &Dashboard, pane: &Pane) -> Reading {
    let (first, last) = dashboard.extent();
    let findings = dashboard.latest.state.findings.iter().enumerate();
    // A trap has a row of its own.
    let findings = findings.filter(|(_, finding)| finding.kind != FindingKind::Trap);
    let search = dashboard.log.search.as_ref();
    let reading = Reading {
        block: dashboard.cursor().event / BLOCK,
        events: (first.event.max(1), last.event),
        findings: findings.map(|(place, finding)| (finding.time_ns, place)).collect(),
        search: search.map(|it| (it.filter.borrow().clone(), it.shows_only_matches)),
        scope: pane.scope.clone(),
    };
    // A passage that ends before the trace does has no need to be read again as that grows.
    let closed = dashboard.answered::<Reading>().filter(|passage| passage.after.is_some());
    let same = closed.map(|it| (Reading { events: it.reading.events, ..reading.clone() }, it));
    same.filter(|(same, passage)| *same == passage.reading).map_or(reading, |(same, _)| same)
}

fn annotate(dashboard: &Dashboard, pane: &mut Pane, passage: &Passage, progress: Option<f64>) {
    match progress.filter(|&share| share > 0.0 && !dashboard.is_playing()) {
        Some(share) => {
            pane.status(Line::styled(format!("reading, {}", words::percent(share)), theme::WARNING))
        }
        None if dashboard.is_following() && dashboard.latest.is_live() => {
            pane.status(Line::styled("following", theme::GOOD))
        }
        None => pane,
    };
    if let Some((filter, only_matches)) = &passage.reading.search {
        let title = if *only_matches { "only matches" } else { "• matches" };
        pane.legend(vec![Span::styled(title, theme::WARNING), format!(": {filter}").into()]);
    }
}

fn emptiness(dashboard: &Dashboard, passage: &Passage) -> String {
    match passage.reading.search {
        Some((_, true)) => dashboard.no_match("message"),
        _ => NO_MESSAGES.into(),
    }
}

impl Grid {
    fn new(area: Rect, cores: usize, has_sources: bool) -> Self {
        let widest = WIDEST_GAP.saturating_mul(cores.max(2) as u16 - 1).saturating_add(72);
        let area = Rect { width: area.width.min(widest), ..area };
        let from = |least, width| Constraint::Length(if area.width >= least { width } else { 0 });
        let [time, folds, body, outcome, number, source] = area.layout(&Layout::horizontal([
            from(50, 10),
            Constraint::Length(DEEPEST as u16 + 1),
            Constraint::Fill(1),
            if area.width >= ROOMY { from(0, 18) } else { from(44, 10) },
            from(110, 11),
            from(ROOMY, if has_sources { 30 } else { 0 }),
        ]));
        let mut grid = Self {
            lanes: Lanes::new(body, cores, 1),
            labels: None,
            time,
            folds,
            body,
            outcome,
            number,
            source: Rect { x: source.x + 2, ..source }.intersection(source),
        };
        if cores > 2 && grid.lanes.gap < LABELLED_GAP {
            let gap = (body.width / 2 / cores as u16).clamp(2, 12);
            let lanes = Rect { width: (gap + 1) * (cores as u16 - 1) + 1, ..body };
            grid.labels = Some(Rect { x: lanes.right() + 1, ..body }.intersection(body));
            grid.lanes = Lanes::new(lanes, cores, 1);
        }
        grid
    }

    fn head(&self, state: &State, pane: &mut Pane, line: Rect) {
        let titles = [(self.time, "time, s"), (self.outcome, "latency"), (self.number, "message")];
        for (column, title) in titles {
            let title = Line::styled(title, theme::MUTED).right_aligned();
            write(pane.buffer, column.intersection(line), &title);
        }
        write(pane.buffer, self.source.intersection(line), &Line::styled("sent at", theme::MUTED));
        for index in 0..state.cores.len() {
            let mut name = words::core(state, index).patch_style(theme::STRONG);
            let (lane, is_last) = (self.lanes.of(index, line), index + 1 == state.cores.len());
            let room = if self.labels.is_some() { self.lanes.gap } else { self.lanes.gap / 2 };
            if room < 5 {
                name.content = state.cores[index].id.to_string().into();
            }
            let width = room.min(name.width() as u16);
            let ends_at_lane = is_last && index > 0 && self.labels.is_none();
            let x = if ends_at_lane { lane.right().saturating_sub(width) } else { lane.x };
            write(pane.buffer, Rect { x, width, ..line }.intersection(line), &name.into());
        }
    }

    /// That of a core which awaits an answer is heavy.
    fn lifelines(&self, state: &State, pane: &mut Pane, line: Rect, askers: u32) {
        for index in 0..state.cores.len() {
            let stroke = if askers >> index & 1 == 0 { "│" } else { "┃" };
            write(
                pane.buffer,
                self.lanes.of(index, line),
                &Line::styled(stroke, theme::core(index)),
            );
        }
    }

    fn brackets(&self, pane: &mut Pane, line: Rect, item: &Item) {
        let depth = item.folds.iter().flatten().count();
        let bracket = |(level, is_first): (usize, &bool)| match item.content {
            Content::Tally(..) if level + 1 == depth => ["└", "─"][..DEEPEST - level].concat(),
            _ => if *is_first { "┌" } else { "│" }.into(),
        };
        let brackets = String::from_iter(item.folds.iter().flatten().enumerate().map(bracket));
        let area = self.folds.intersection(line);
        write(pane.buffer, area, &Line::styled(format!(" {brackets}"), theme::ACCENT));
    }

    /// Writes across the lifelines, from the first.
    fn banner(&self, pane: &mut Pane, line: Rect, text: Line) {
        let area = Rect { x: self.body.x + 1, ..line }.intersection(line);
        inscribe(pane.buffer, area, &text);
    }

    fn row(&self, state: &State, pane: &mut Pane, line: Rect, row: &Row, is_outlier: bool) {
        self.lifelines(state, pane, line, row.askers);
        let note = match &row.what {
            What::Message(message) => return self.arrow(state, pane, line, message, is_outlier),
            What::Event(event) => Some(caption::of_event(state, event, line.width.into())),
            What::Finding(place) => caption::of_finding(state, *place),
        };
        if let Some((text, style)) = note {
            self.banner(pane, line, Line::styled(format!(" {text} "), style));
        }
    }

    fn arrow(
        &self,
        state: &State,
        pane: &mut Pane,
        line: Rect,
        message: &Message,
        is_outlier: bool,
    ) {
        let Message { from, to, fate, ref event, .. } = *message;
        let (stroke, tip, style) = match fate {
            Fate::Retracted | Fate::Dropped => ("─", Tip::Failed, theme::WARNING),
            Fate::Received if event.kind == Kind::Get => ("·", Tip::Arrived, theme::MUTED),
            Fate::Received if message.is_answer() => ("╌", Tip::Arrived, theme::PLAIN),
            Fate::Received if event.injected => ("═", Tip::Arrived, theme::INJECTED),
            Fate::Received if is_outlier => ("─", Tip::Arrived, theme::WARNING),
            Fate::Received => ("─", Tip::Arrived, theme::PLAIN),
            Fate::Waiting => ("·", Tip::Hollow, theme::BACKLOG),
            _ => ("·", Tip::Hollow, theme::MUTED),
        };
        let room = self.labels.map_or(self.lanes.gap.saturating_sub(5), |labels| labels.width);
        let label = caption::label(state, message, room.into());
        let arrow = Arrow { from, to, stroke, tip, style };
        let on_arrow = self.lanes.draw(pane.buffer, line, arrow, label.width() as u16);
        inscribe(pane.buffer, self.labels.map_or(on_arrow, |it| it.intersection(line)), &label);
        let outcome = caption::outcome(message, is_outlier, line.width >= ROOMY);
        let number = Span::styled(words::message(event.message), theme::MUTED);
        for (column, text) in [(self.outcome, outcome), (self.number, number)] {
            write(pane.buffer, column.intersection(line), &Line::from(text).right_aligned());
        }
        let source = words::source(state, event.source, self.source.width.into());
        write(pane.buffer, self.source.intersection(line), &source.style(theme::MUTED).into());
    }
}
