//! What is wrong, with each consequence under its cause.

use ipcscope_trace::{Finding, Severity};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::time_column;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, theme, words};

const NO_FINDINGS: &str = "Nothing has been found wrong. A leak, a deadlock, a lost wake-up or another \
    bug would appear here, with its line, its evidence and a fix. To see one, run: ipcscope demo leak";

/// A finding, how many causes it is under, and whether it is still ahead of the cursor.
type Row<'a> = (&'a Finding, usize, bool);

/// Says how many findings the project's `file` has kept back, if any.
pub fn tell_silenced(pane: &mut Pane, count: u64, file: Option<&str>) {
    if count != 0 {
        let text = format!("{} silenced by {}", words::grouped(count), file.unwrap_or_default());
        pane.legend(Line::styled(text, theme::MUTED));
    }
}

/// The list, with a selection.
pub fn list(dashboard: &Dashboard, pane: &mut Pane) {
    let state = &dashboard.latest.state;
    pane.title("Findings");
    let silenced = state.silenced().map(|(_, count)| count).sum();
    tell_silenced(pane, silenced, state.config().file.as_deref());
    if state.findings.is_empty() {
        return pane.explain(NO_FINDINGS);
    }
    let (order, found) = (state.findings_by_cause(), dashboard.state().findings.len());
    if let ahead @ 1.. = state.findings.len().saturating_sub(found) {
        pane.status(Line::styled(format!("→ {ahead} ahead of the cursor"), theme::WARNING));
    }
    let rows = Vec::from_iter(
        order.iter().map(|&(place, depth)| (&state.findings[place], depth, place >= found)),
    );
    let columns = [
        Column::text("kind", 24, kind).holding(rows.iter().map(kind)),
        Column::text("severity", 9, |row: &Row| badge(row.0.severity)),
        time_column(|row: &Row| row.0.time_ns).optional(1),
        Column::figure("times", 5, |row: &Row| words::total(row.0.count)).up_to(7),
        Column::text("what", 30, |row: &Row| row.0.message.clone()).filling(),
    ];
    Table::new(columns)
        .select(Some(dashboard.finding_row(&order)))
        .sortable(dashboard, "findings")
        .draw(pane, &rows);
}

/// The newest causes in words, for other views.
pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    pane.title("Findings");
    if state.findings.is_empty() {
        return pane.explain("Nothing has been found wrong.");
    }
    let hint = format!("{} shows all", dashboard.key("show-findings"));
    pane.legend(Line::styled(hint, theme::MUTED).right_aligned());
    let area = pane.inner();
    let causes = state.findings_by_cause().into_iter().rev().filter(|(_, depth)| *depth == 0);
    let lines = causes.take(area.height.into()).map(|(place, _)| line(&state.findings[place]));
    Paragraph::new(Vec::from_iter(lines)).wrap(Wrap { trim: true }).render(area, pane.buffer);
}

fn kind(&(finding, depth, is_ahead): &Row) -> Span<'static> {
    let branch = depth.checked_sub(1).map(|depth| format!("{}└ ", "  ".repeat(depth.min(3))));
    let mark = if is_ahead { "→ " } else { "" };
    Span::raw(branch.unwrap_or_default() + mark + finding.kind.name())
}

pub fn style(severity: Severity) -> Style {
    match severity {
        Severity::Error => theme::ERROR,
        Severity::Warning => theme::WARNING,
        Severity::Note => theme::PLAIN,
    }
}

pub fn badge(severity: Severity) -> Span<'static> {
    let mark = if severity == Severity::Note { "·" } else { "▲" };
    Span::styled(format!("{mark} {}", severity.name()), style(severity))
}

fn line(finding: &Finding) -> Line<'_> {
    Line::from(vec![
        badge(finding.severity),
        Span::styled(format!(" at {} s  ", words::instant(finding.time_ns)), theme::MUTED),
        Span::raw(&finding.message),
    ])
}
