//! Which times the columns stand for. The cursor is always among them.

use std::ops::RangeInclusive;

use ipcscope_history::overview::Window;
use ratatui::layout::Margin;

use super::Plan;
use crate::{Dashboard, View, round};

/// In tenths of a power of ten. They are finer than a zoom's, so that a span fills most of the columns.
const SNUG: &[u64] = &[
    10, 11, 12, 13, 14, 15, 16, 18, 20, 22, 25, 28, 30, 32, 35, 40, 45, 50, 55, 60, 65, 70, 75, 80,
    85, 90, 95,
];

/// The times that the cursor can reach.
pub fn extent(dashboard: &Dashboard) -> RangeInclusive<u64> {
    let (first, last) = dashboard.extent();
    first.time_ns..=last.time_ns.max(dashboard.cursor().time_ns).max(first.time_ns)
}

pub fn length(span: &RangeInclusive<u64>) -> u64 {
    span.end() - span.start()
}

/// The narrowest `columns` that hold `span`.
fn fit(span: RangeInclusive<u64>, columns: usize) -> Window {
    let holds = |ns: &u64| span.end() / ns - span.start() / ns < columns as u64;
    let mut steps =
        (0..18).flat_map(|power| SNUG.iter().map(move |it| it * 10_u64.pow(power) / 10));
    let column_ns = steps.find(holds).unwrap_or(u64::MAX);
    Window { first: span.start() / column_ns, column_ns, columns }
}

/// What to draw in `columns`. It stays where it was for as long as that has the cursor.
pub fn window(dashboard: &Dashboard, columns: usize) -> Window {
    let (timeline, extent) = (&dashboard.timeline, extent(dashboard));
    let Some(column_ns) = timeline.column_ns else { return fit(extent, columns) };
    let first = timeline.shown.get().map_or(0, |shown| shown.since_ns() / column_ns);
    let (stays, cursor_ns) = (Window { first, column_ns, columns }, dashboard.cursor().time_ns);
    let first = match stays.column_of(cursor_ns) {
        Some(_) if !dashboard.is_following() => return stays,
        // While time runs, the picture slides under the cursor.
        _ if dashboard.is_following() || dashboard.is_playing() && cursor_ns > stays.since_ns() => {
            (cursor_ns / column_ns).saturating_sub(columns as u64 - 1)
        }
        _ => (cursor_ns / column_ns).saturating_sub(columns as u64 / 2),
    };
    within(Window { first, ..stays }, extent)
}

/// `window`, moved to have as much of `extent` as it can.
fn within(window: Window, extent: RangeInclusive<u64>) -> Window {
    let last = (extent.end() / window.column_ns).saturating_sub(window.columns as u64 - 1);
    Window { first: window.first.min(last).max(extent.start() / window.column_ns), ..window }
}

impl Dashboard {
    /// Zooms in or out by one step. The cursor keeps its column.
    pub(super) fn zoom(&mut self, is_in: bool) {
        let cursor_ns = self.cursor().time_ns;
        let Some(shown) = self.timeline.shown.get() else { return };
        let column_ns = match is_in {
            // A step from a snug fit must be large enough to notice.
            true => round::down(shown.column_ns - shown.column_ns.div_ceil(4))
                .max(self.tick_ns().min(shown.column_ns)),
            false => round::up(shown.column_ns.saturating_add(shown.column_ns.div_ceil(4))),
        };
        let column = shown.column_of(cursor_ns).unwrap_or(shown.columns / 2) as u64;
        let first = (cursor_ns / column_ns).saturating_sub(column);
        self.show_window(Window { first, column_ns, ..shown });
    }

    /// Shows `span`, with a margin on each side.
    pub(super) fn zoom_to(&mut self, span: RangeInclusive<u64>) {
        let Some(Window { columns, .. }) = self.timeline.shown.get() else { return };
        let column_ns = fit(span.clone(), columns - columns / 6).column_ns.max(self.tick_ns());
        let middle = span.start().midpoint(*span.end()) / column_ns;
        let first = middle.saturating_sub(columns as u64 / 2);
        self.show_window(Window { first, column_ns, columns });
    }

    /// Goes to the Timeline view, zoomed to `span`. The caller sees to it that the cursor is in that.
    pub(crate) fn show_on_timeline(&mut self, span: RangeInclusive<u64>) {
        self.show(View::Timeline);
        let columns = Plan::of(self.sizes().1.inner(Margin::new(2, 1))).plot.width.max(2);
        self.timeline.shown.set(Some(fit(extent(self), columns.into())));
        self.zoom_to(span);
    }

    /// The caller sees to it that the cursor is in `window`.
    pub(super) fn show_window(&mut self, window: Window) {
        let whole = fit(extent(self), window.columns);
        let is_part = window.column_ns < whole.column_ns;
        self.timeline.column_ns = is_part.then_some(window.column_ns);
        self.timeline.shown.set(Some(if is_part { within(window, extent(self)) } else { whole }));
    }

    /// The narrowest column: no more than a tick of the fastest clock.
    fn tick_ns(&self) -> u64 {
        let hz = self.latest.state.cores.iter().filter_map(|core| core.clock_hz).max();
        round::down(hz.and_then(|hz| 1_000_000_000_u64.checked_div(hz.into())).unwrap_or(1))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_fills_most_of_its_window() {
        for (start, length) in [(0, 8_020_000_000), (999_999, 1_234), (77, 3_600_000_000_000)] {
            let window = fit(start..=start + length, 160);
            assert_eq!(window.column_of(start), Some(0));
            assert!(window.column_of(start + length) >= Some(125), "{window:?}");
        }
        assert!(fit(0..=u64::MAX, 2).column_of(u64::MAX).is_some());
    }
}
