//! What is wrong, in words, newest first.

use ipcscope_trace::{Finding, Severity};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};

use crate::widgets::pane::Pane;
use crate::{Dashboard, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let findings = &dashboard.state().findings;
    pane.title("Findings");
    if findings.is_empty() {
        return pane.explain("Nothing has been found wrong.");
    }
    let area = pane.inner();
    let lines: Vec<_> = findings.iter().rev().take(area.height.into()).map(line).collect();
    Paragraph::new(lines).wrap(Wrap { trim: true }).render(area, pane.buffer);
}

fn line(finding: &Finding) -> Line<'_> {
    let style = match finding.severity {
        Severity::Error => theme::ERROR,
        Severity::Warning => theme::WARNING,
        Severity::Note => theme::MUTED,
    };
    Line::from(vec![
        Span::styled(format!("▲ {}", finding.severity.name()), style),
        Span::styled(format!(" at {} s  ", words::instant(finding.time_ns)), theme::MUTED),
        Span::raw(&finding.message),
    ])
}
