//! The selected rule: how it is written, what was measured, and the events to blame.

use ipcscope_query::Standing;
use ipcscope_verdict::Outcome;
use ratatui::text::{Line, Span};

use super::rules;
use crate::widgets::pane::Pane;
use crate::widgets::wrap;
use crate::{Dashboard, theme};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(standing) = dashboard.standing() else { return };
    let lines = lines(&standing.outcome, pane.inner().width);
    pane.title(&standing.outcome.rule).status(rules::verdict(standing));
    dashboard.draw_detail(pane, lines, 0);
}

/// The height that shows all of it.
pub fn height(dashboard: &Dashboard, width: u16) -> u16 {
    let lines = dashboard.standing().map(|it| lines(&it.outcome, width.saturating_sub(4)).len());
    u16::try_from(lines.unwrap_or(0) + 2).unwrap_or(u16::MAX)
}

pub fn whole(standing: &Standing, width: u16) -> Vec<Line<'static>> {
    let verdict = rules::verdict(standing).content;
    let title = format!(
        "{}: {}",
        standing.outcome.rule,
        verdict.trim_start_matches(|it: char| !it.is_alphabetic())
    );
    [title.into()].into_iter().chain(lines(&standing.outcome, width)).collect()
}

fn lines(outcome: &Outcome, width: u16) -> Vec<Line<'static>> {
    let entry = |label, text: &str, style| {
        wrap::hanging(Span::styled(format!("{label:<7}"), theme::MUTED), text, style, width)
    };
    let mut lines = Vec::new();
    if let Some(quote) = &outcome.quote {
        lines.extend(entry("rule", &quote.words(), theme::ACCENT));
        lines.extend(entry("in", &quote.to_string(), theme::PLAIN));
    }
    lines.extend(entry("found", &outcome.detail, theme::STRONG));
    lines
        .extend(outcome.evidence.iter().flat_map(|it| entry("see", &it.to_string(), theme::PLAIN)));
    lines
}
