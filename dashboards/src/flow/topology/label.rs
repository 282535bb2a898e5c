//! What is written on an arrow, or beside it, in columns that all arrows share.

use ipcscope_model::Nanos;
use ipcscope_trace::State;
use ratatui::text::{Line, Span};

use super::link::Link;
use crate::panels::{channels, queues, series};
use crate::widgets::chart;
use crate::{theme, words};

/// The width of a column, and what it says of an arrow.
type Figure = (usize, fn(&State, &Link) -> Line<'static>);

const RATE: usize = 7;
const GAUGE: usize = 8;
const HISTORY: usize = 24;
/// Those after the rate, as far as there is room.
const FIGURES: [Figure; 4] = [(7, depth), (13, latency), (GAUGE, gauge), (HISTORY, history)];

pub struct Columns {
    /// Whether the labels are beside the graph, and so need to say which cores they are about.
    is_apart: bool,
    name: usize,
    /// What is left after the rate.
    rest: usize,
}

impl Columns {
    pub fn new(state: &State, links: &[Link], width: u16, is_apart: bool) -> Self {
        let names = links.iter().map(|link| Span::raw(name(state, link)).width());
        let trouble = links.iter().map(trouble_width).max().unwrap_or(0);
        let room = usize::from(width).saturating_sub(RATE + if is_apart { 7 } else { 6 });
        let spare = room.saturating_sub(trouble);
        let name = names.max().unwrap_or(0).min(spare.clamp(6, 16).max(spare / 3));
        Self { is_apart, name, rest: room.saturating_sub(name) }
    }

    /// `stroke` stands wherever there is nothing to say, so that the arrow shows through.
    pub fn label(
        &self,
        state: &State,
        link: &Link,
        stroke: Span<'static>,
        is_selected: bool,
    ) -> Line<'static> {
        let mut label = Line::default();
        if self.is_apart {
            let id =
                |core: Option<usize>| core.map_or("?".into(), |it| state.cores[it].id.to_string());
            let ends = format!("{}→{}", id(link.ends.from), id(link.ends.to));
            label.push_span(Span::styled(format!("{ends:>4} "), theme::MUTED));
        }
        let mut cell = |text: Line<'static>, width: usize, is_figure: bool| {
            let spare = width.saturating_sub(text.width());
            let (before, after) = if is_figure { (spare, 0) } else { (0, spare) };
            let line = |count| Span::styled(stroke.content.repeat(count), stroke.style);
            let (before, after) = match self.is_apart {
                true => (vec![" ".repeat(before).into()], vec![" ".repeat(after + 1).into()]),
                false if text.width() == 0 => (vec![line(width + 3)], vec![]),
                false => (vec![line(before), " ".into()], vec![" ".into(), line(after + 1)]),
            };
            label.extend(before.into_iter().chain(text.spans).chain(after));
        };
        let style = if is_selected { theme::SELECTED } else { theme::STRONG };
        let name = match link.channels.len() {
            count @ 2.. if name(state, link).len() > self.name => format!("{count} ch."),
            _ => name(state, link),
        };
        cell(Span::styled(words::start_of(&name, self.name), style).into(), self.name, false);
        cell(rate(state, link).into(), RATE, true);
        let mut rest = self.rest.saturating_sub(trouble_width(link));
        for (width, figure) in FIGURES {
            let Some(left) = rest.checked_sub(width + if self.is_apart { 1 } else { 3 }) else {
                break;
            };
            cell(figure(state, link), width, true);
            rest = left;
        }
        if let Some(trouble) = &link.trouble {
            let space = Span::raw(if self.is_apart { "" } else { " " });
            label.extend([space.clone(), trouble.span(), space]);
        }
        label
    }
}

fn trouble_width(link: &Link) -> usize {
    link.trouble.as_ref().map_or(0, |trouble| trouble.span().width() + 1)
}

pub fn name(state: &State, link: &Link) -> String {
    match link.channels[..] {
        [id] => state.channels[id.index()].name.clone(),
        ref all => words::counted(all.len() as u64, "channel"),
    }
}

fn rate(state: &State, link: &Link) -> Span<'static> {
    let rate = link.rate(state);
    let bound = if rate > 0.0 && link.is_shared(state) { "≤" } else { "" };
    let style = if rate > 0.0 { theme::TRAFFIC } else { theme::MUTED };
    Span::styled(format!("{bound}{}", words::rate(rate)), style)
}

fn depth(state: &State, link: &Link) -> Line<'static> {
    if let [id] = link.channels[..] {
        return queues::depth(&state.channels[id.index()]);
    }
    match link.summands(state).map(|channel| channel.depth()).sum() {
        Some(0) => Line::default(),
        Some(depth) => format!("{} wait", words::total(depth)).into(),
        None => words::unknown().into(),
    }
}

/// That of its fullest channel.
fn gauge(state: &State, link: &Link) -> Line<'static> {
    let fullest = link.summands(state).filter_map(queues::fullness).reduce(f64::max);
    fullest.map(|share| chart::gauge(share, GAUGE, theme::fullness(share))).unwrap_or_default()
}

fn history(state: &State, link: &Link) -> Line<'static> {
    let rates = series::sum(link.summands(state).map(|channel| series::traffic(state, channel)));
    chart::spark(&rates, 1.0, HISTORY, theme::TRAFFIC)
}

/// Percentiles do not add up, so a bundle has its longest.
fn latency(state: &State, link: &Link) -> Line<'static> {
    let timed = link.summands(state).filter(|channel| channel.latencies.count() != 0);
    let Some(slowest) = timed.max_by_key(|channel| channel.latencies.max_ns()) else {
        return Line::default();
    };
    let about = if slowest.latencies.uncertainty_ns() == 0 { "" } else { "~" };
    let (title, figure) = match link.channels.len() {
        1 => ("p99", channels::latency(slowest, 99.0)),
        _ => ("max", channels::statistic(slowest, Nanos(slowest.latencies.max_ns()))),
    };
    [Span::styled(format!("{title} {about}"), theme::MUTED)].into_iter().chain(figure).collect()
}
