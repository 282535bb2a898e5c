//! A snapshot's findings, and the selected one in full.

use ipcscope_inspect::Finding;
use ratatui::text::Span;

use super::list;
use crate::panels::finding::figure_row;
use crate::panels::findings::{badge, style, tell_silenced};
use crate::widgets::pane::Pane;
use crate::widgets::table::Column;
use crate::widgets::wrap;
use crate::{Dashboard, View, theme};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(browser) = &dashboard.browser else { return };
    let findings = &browser.inspection.findings;
    pane.title("Findings");
    let silenced = browser.inspection.silenced.iter().map(|(_, count)| count).sum();
    tell_silenced(pane, silenced, browser.inspection.config.as_deref());
    if findings.is_empty() {
        return pane.explain("Nothing has been found wrong.");
    }
    let columns = [
        Column::text("kind", 14, |finding: &Finding| finding.kind.name()),
        Column::text("severity", 9, |finding: &Finding| badge(finding.severity)),
        Column::text("what", 30, |finding: &Finding| finding.message.clone()).filling(),
    ];
    list(dashboard, pane, columns, findings);
}

pub fn selected(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(browser) = &dashboard.browser else { return };
    let Some(finding) = browser.inspection.findings.get(browser.row(View::Findings)) else {
        return;
    };
    let width = pane.inner().width;
    let mut lines = wrap::paragraph(&finding.message, style(finding.severity), width);
    lines.extend(finding.figure.iter().flat_map(|row| figure_row(row, width)));
    if !finding.fix.is_empty() {
        let label = Span::styled("fix      ", theme::MUTED);
        lines.extend(wrap::hanging(label, &finding.fix, theme::GOOD, width));
    }
    pane.title(finding.kind.name()).status(badge(finding.severity));
    dashboard.draw_detail(pane, lines, 0);
}
