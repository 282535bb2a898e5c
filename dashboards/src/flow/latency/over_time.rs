//! A channel's percentiles from the start of the trace to its end.

use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::course::{Charting, Course};
use super::scale::Scale;
use super::{edition, titled};
use crate::At;
use crate::flow::READING;
use crate::widgets::pane::{Pane, write};
use crate::widgets::ruler::Ruler;
use crate::{Dashboard, round, theme};

/// Each fills a column up to its figure.
const BANDS: [(&str, &str, Style); 3] =
    [("p50", "█", theme::LATENCY), ("p99", "▒", theme::LATENCY), ("max", "░", theme::BACKLOG)];

/// The fewest columns from one time on the axis to the next.
const LABEL_COLUMNS: u64 = 7;

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((channel, _)) = titled(dashboard, pane, "Percentiles") else { return };
    let columns = Layout::horizontal([Constraint::Length(7), Constraint::Fill(1)]);
    let [labels, right] = pane.inner().layout(&columns);
    let [plot, axis] =
        right.layout(&Layout::vertical([Constraint::Fill(1), Constraint::Length(1)]));
    if plot.is_empty() {
        return;
    }
    let question = Charting { channel, columns: plot.width.into(), edition: edition(dashboard) };
    let Some(course) = dashboard.consult(question).answer.filter(|it| it.channel == channel) else {
        return pane.explain(READING);
    };
    let figures = || course.columns.iter().filter_map(|column| column.figures).flatten();
    let Some((least, most)) = figures().min().zip(figures().max()) else {
        return pane.explain("None of its messages is in the part of the trace that is kept.");
    };
    let (scale, height) = (Scale::holding(least, most), usize::from(plot.height));
    for (x, column) in (plot.left()..plot.right()).zip(&course.columns) {
        let bands = column.figures.into_iter().flatten().zip(BANDS).collect::<Vec<_>>();
        for (level, y) in (plot.top()..plot.bottom()).rev().enumerate() {
            if let Some((_, band)) = bands.iter().find(|it| level <= scale.cell(it.0, height)) {
                pane.buffer[(x, y)].set_symbol(band.1).set_style(band.2);
            }
        }
    }
    let mut labelled = Vec::new();
    for ns in scale.ticks() {
        let level = scale.cell(ns, height);
        if !labelled.contains(&level) {
            labelled.push(level);
            let row = Rect { y: plot.bottom() - 1 - level as u16, height: 1, ..labels };
            write(
                pane.buffer,
                row,
                &Line::styled(round::time(ns) + " ", theme::MUTED).right_aligned(),
            );
        }
    }
    draw_axis(dashboard, pane, &course, axis);
    pane.legend(legend(&course));
    pane.on_drag(right, move |dashboard, at| {
        dashboard.go_to(At::Time(course.time_ns(at.x.saturating_sub(right.x).into())));
        None
    });
}

/// The cursor, any gaps, and round times.
fn draw_axis(dashboard: &Dashboard, pane: &mut Pane, course: &Course, axis: Rect) {
    let mut ruler = Ruler::new(axis);
    if !dashboard.is_following() {
        ruler.label(
            pane,
            course.column(dashboard.cursor().time_ns),
            Line::styled("▲", theme::TITLE),
        );
    }
    let column_ns = (course.until_ns - course.since_ns).div_ceil(axis.width.into());
    let step_ns = round::up(column_ns.saturating_mul(LABEL_COLUMNS));
    for ns in (course.since_ns.div_ceil(step_ns)..=course.until_ns / step_ns).map(|it| it * step_ns)
    {
        let text = if ns == 0 { "0".into() } else { round::time(ns) };
        ruler.label(pane, course.column(ns), Line::styled(text, theme::MUTED));
    }
    let top = pane.inner().y;
    for (x, _) in (axis.left()..axis.right()).zip(&course.columns).filter(|it| it.1.has_gap) {
        pane.buffer[(x, top)].set_symbol("*").set_style(theme::WARNING);
    }
}

fn legend(course: &Course) -> Line<'static> {
    let band = |(name, fill, style): (&str, &'static str, Style)| {
        [" ".into(), Span::styled(fill, style), Span::styled(format!(" {name}"), theme::MUTED)]
    };
    let mut legend = Line::from_iter(BANDS.into_iter().flat_map(band).skip(1));
    if course.columns.iter().any(|column| column.has_gap) {
        legend.extend([Span::styled(" *", theme::WARNING), Span::styled(" gap", theme::MUTED)]);
    }
    legend.extend(course.is_coarse.then_some(Span::styled(", from summaries", theme::MUTED)));
    legend
}
