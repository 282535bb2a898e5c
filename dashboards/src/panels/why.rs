//! Where a message's time went.

use ipcscope_model::Nanos;
use ipcscope_trace::{Explanation, Part, State};
use ratatui::text::Line;

use crate::widgets::pane::Pane;
use crate::widgets::{chart, wrap};
use crate::{Dashboard, theme, words};

pub fn draw(state: &State, pane: &mut Pane, explanation: &Explanation) {
    pane.title(format!("Why it took {}", Nanos(explanation.journey.total_ns())));
    parts(state, pane, explanation);
}

/// That of the selected channel's slowest message.
pub fn of_channel(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let Some(slowest) = dashboard.channel().and_then(|(id, _)| state.slowest(id).next()) else {
        return pane.title("Slowest message").explain("No message has a latency yet.");
    };
    let (message, took) = (slowest.journey.message, Nanos(slowest.journey.total_ns()));
    let at = words::instant(slowest.journey.got_ns);
    parts(state, pane.title(format!("Slowest: #{message} took {took}, at {at} s")), &slowest);
}

fn parts(state: &State, pane: &mut Pane, explanation: &Explanation) {
    let (journey, area) = (&explanation.journey, pane.inner());
    let gauge_width = usize::from(area.width.saturating_sub(36) / 4);
    let part = |part: &Part| {
        let style = if part.reason.is_unexplained() { theme::MUTED } else { theme::PLAIN };
        let share = part.ns as f64 / journey.total_ns() as f64;
        let mut margin = Line::raw(format!("{:>7} ", Nanos(part.ns)));
        if gauge_width >= 4 {
            margin.extend(chart::gauge(share, gauge_width, theme::LATENCY));
            margin.push_span(format!(" {:>4} ", words::percent(share)));
        }
        wrap::hanging(margin, &part.reason.words(state, journey), style, area.width)
    };
    let remarks = explanation.remarks().map(|it| wrap::paragraph(&it, theme::MUTED, area.width));
    let lines = Vec::from_iter(explanation.parts.iter().map(part).chain(remarks).flatten());
    if lines.len() > area.height.into() {
        let text = format!("more: ipcscope report FILE --message {}", journey.message);
        pane.legend(Line::styled(text, theme::MUTED));
    }
    pane.lines(lines);
}
