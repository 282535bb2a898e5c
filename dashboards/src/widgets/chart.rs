//! Bars: a chart of a series, the same in one line, and a gauge.
//!
//! A value that is not known is NaN, and is drawn as a question mark.

use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::pane::{Pane, write};
use crate::theme;

pub const EIGHTHS: [&str; 9] = [" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"];
/// The room for a label on the vertical axis.
const AXIS_WIDTH: u16 = 8;

/// How many values a chart in `pane` can show with a bar for each.
pub fn room(pane: &Pane) -> usize {
    pane.inner().width.saturating_sub(AXIS_WIDTH).into()
}

/// Draws `values` from left to right, with `label` for the figures on the vertical axis.
pub fn bars(pane: &mut Pane, values: &[f64], style: Style, label: impl Fn(f64) -> String) {
    let area = pane.inner();
    let plot = Rect { x: area.x + AXIS_WIDTH, ..area }.intersection(area);
    if plot.is_empty() {
        return;
    }
    let top = round_up(peak(values));
    let scale = Line::styled(label(top) + " ", theme::MUTED).right_aligned();
    write(pane.buffer, Rect { width: AXIS_WIDTH, ..area }, &scale);
    if plot.height > 1 {
        let foot = Rect { y: area.bottom() - 1, width: AXIS_WIDTH, ..area };
        write(pane.buffer, foot, &Line::styled("0 ", theme::MUTED).right_aligned());
    }
    self::plot(pane, plot, values, top, style);
}

/// Only the bars, on a scale that reaches `top`.
pub fn plot(pane: &mut Pane, plot: Rect, values: &[f64], top: f64, style: Style) {
    for (x, value) in (plot.left()..).zip(resample(values, plot.width.into())) {
        for (row, y) in (plot.top()..plot.bottom()).rev().enumerate() {
            let (symbol, style) = bar(value / top * f64::from(plot.height), row, style);
            pane.buffer[(x, y)].set_symbol(symbol).set_style(style);
        }
    }
}

/// `values` in one line, on a scale that reaches at least `top`.
pub fn spark(values: &[f64], top: f64, width: usize, style: Style) -> Line<'static> {
    // The headroom keeps the lines of neighbouring rows apart.
    let top = peak(values).max(top) * 8.0 / 6.0;
    let cell = |value: f64| bar(value / top, 0, style);
    resample(values, width).map(cell).map(|(symbol, style)| Span::styled(symbol, style)).collect()
}

/// A horizontal bar, filled to `share`. It is only empty or full if the share is.
pub fn gauge(share: f64, width: usize, style: Style) -> Line<'static> {
    let most = width.saturating_sub(usize::from(share < 1.0));
    let filled = ((share * width as f64).ceil() as usize).min(most);
    Line::from(vec![
        Span::styled("■".repeat(filled), style),
        Span::styled("·".repeat(width - filled), theme::MUTED),
    ])
}

/// The cell, `row` above the floor, of a bar that is `rows` high.
fn bar(rows: f64, row: usize, style: Style) -> (&'static str, Style) {
    // Rounded up, so that nothing above zero looks like zero.
    match ((rows * 8.0).ceil() as usize, row) {
        (0, 0) => (if rows.is_nan() { "?" } else { "_" }, theme::MUTED),
        (eighths, _) => (EIGHTHS[eighths.saturating_sub(row * 8).min(8)], style.dim()),
    }
}

fn peak(values: &[f64]) -> f64 {
    values.iter().copied().reduce(f64::max).unwrap_or(0.0)
}

/// Stretches or squeezes `values` to `width`. Squeezing keeps the peaks.
fn resample(values: &[f64], width: usize) -> impl Iterator<Item = f64> {
    (0..width).map(move |column| {
        let start = column * values.len() / width;
        let end = ((column + 1) * values.len() / width).max(start + 1);
        peak(values.get(start..end).unwrap_or_default())
    })
}

/// The least round figure that is at least `value`, and at least 1.
fn round_up(value: f64) -> f64 {
    let decade = 10_f64.powf(value.max(1.0).log10().floor());
    let figures = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 8.0].map(|figure| figure * decade);
    figures.into_iter().find(|&figure| figure >= value).unwrap_or(10.0 * decade)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_brief_peak_survives_squeezing() {
        let mut values = [0.0; 256];
        values[100] = 5.0;
        values[200..].fill(f64::NAN);
        assert_eq!(spark(&values, 1.0, 5, theme::PLAIN).to_string(), "_▆__?");
    }

    #[test]
    fn a_gauge_is_only_full_or_empty_when_it_is() {
        let shown = [0.0, 0.01, 0.99, 1.0].map(|share| gauge(share, 4, theme::PLAIN).to_string());
        assert_eq!(shown, ["····", "■···", "■■■·", "■■■■"]);
    }
}
