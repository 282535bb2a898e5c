//! How many of a channel's messages took how long. Both axes are logarithmic, so one slow message
//! in a million still shows.

use ipcscope_model::Nanos;
use ipcscope_trace::Channel;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::scale::Scale;
use super::titled;
use crate::panels::channels;
use crate::widgets::chart;
use crate::widgets::pane::{Pane, write};
use crate::widgets::ruler::Ruler;
use crate::{Dashboard, round, theme, words};

const MARKS: [(&str, f64); 3] = [("max", 100.0), ("p50", 50.0), ("p99", 99.0)];

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((_, channel)) = titled(dashboard, pane, "Histogram") else { return };
    let (latencies, area) = (&channel.latencies, pane.inner());
    let mut count = words::partial(words::counted(latencies.count(), "message"), channel.partial);
    count.push_span(format!(" {}", channels::uncertainty(channel)).trim_end().to_owned());
    pane.legend(count.style(theme::MUTED).right_aligned());
    let scale = Scale::holding(latencies.min_ns(), latencies.max_ns());
    let [counts, right] =
        area.layout(&Layout::horizontal([Constraint::Length(6), Constraint::Fill(1)]));
    let [marks, plot, axis] = right.layout(&Layout::vertical([
        Constraint::Length(if area.height >= 12 { 3 } else { 1 }),
        Constraint::Fill(1),
        Constraint::Length(1),
    ]));
    if plot.is_empty() {
        return;
    }
    let width = usize::from(plot.width);
    let heights = heights(channel, scale, width);
    let top = heights.iter().copied().fold(1.0, f64::max);
    chart::plot(pane, plot, &heights, top, theme::LATENCY);
    // The tallest bar, and each power of ten below it.
    let most = 10_f64.powf(top - 1.0).round();
    let decades = (0..top as i32).map(|power| 10_f64.powi(power));
    for count in decades.chain([most]) {
        let rows = ((count.log10() + 1.0) / top * f64::from(plot.height)).ceil() as u16;
        let row = Rect { y: plot.bottom() - rows.clamp(1, plot.height), height: 1, ..counts };
        let figure = if count < 1e3 { count.to_string() } else { words::rounded(count) };
        write(pane.buffer, row, &Line::styled(format!("{figure:>5} "), theme::MUTED));
    }
    let mut ruler = Ruler::new(axis);
    for ns in scale.ticks() {
        ruler.label(pane, scale.cell(ns, width), Line::styled(round::time(ns), theme::MUTED));
    }
    draw_marks(pane, channel, scale, marks, plot);
}

/// Each has a row of its own if there are enough. Else those that would collide give way.
fn draw_marks(pane: &mut Pane, channel: &Channel, scale: Scale, area: Rect, plot: Rect) {
    let mut rulers = Vec::from_iter(area.rows().map(Ruler::new));
    let has_rows = rulers.len() >= MARKS.len();
    for (name, percent) in MARKS {
        let ns = channel.latencies.percentile(percent).unwrap_or(0);
        let cell = scale.cell(ns, plot.width.into());
        let mut text = Line::styled(name, theme::STRONG);
        if has_rows {
            text.push_span(" ");
            text.extend(channels::statistic(channel, Nanos(ns)));
        }
        let mut rulers = rulers.iter_mut().zip(area.top()..);
        let y = rulers.find_map(|(ruler, y)| ruler.point(pane, cell, text.clone()).then_some(y));
        for y in y.map_or(area.bottom(), |y| y + 1)..plot.bottom() {
            let cell = &mut pane.buffer[(plot.x + cell as u16, y)];
            if cell.symbol() == " " {
                cell.set_symbol("╎").set_style(Style::reset().patch(theme::MUTED));
            }
        }
    }
}

/// For each of `cells`, 0 if it has no message, and else 1 more than the logarithm of their count.
pub(super) fn heights(channel: &Channel, scale: Scale, cells: usize) -> Vec<f64> {
    let mut counts = vec![0; cells];
    for (ns, count) in channel.latencies.counts().filter(|_| cells != 0) {
        counts[scale.cell(ns, cells)] += count;
    }
    counts
        .into_iter()
        .map(|count| if count == 0 { 0.0 } else { (count as f64).log10() + 1.0 })
        .collect()
}
