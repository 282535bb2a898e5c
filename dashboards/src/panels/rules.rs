//! Every rule, and how it stands.

use ipcscope_query::Standing;
use ipcscope_verdict::Verdict;
use ratatui::text::Span;

use super::name_column;
use crate::widgets::pane::Pane;
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, theme};

const NO_RULES: &str = "No rules are being checked. Write some in a file, such as `rule \"no traps\": \
    never trap`, and pass it with --rules FILE. `ipcscope check RECORDING --suggest` writes a start.";

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let standings = &*dashboard.moment().standings;
    pane.title("Rules");
    if standings.is_empty() {
        return pane.explain(NO_RULES);
    }
    let columns = [
        Column::text("verdict", 21, verdict).holding(standings.iter().map(verdict)),
        name_column("rule", standings, |it: &Standing| it.outcome.rule.clone()).at_least(22),
        Column::text("found", 24, |it: &Standing| it.outcome.detail.clone()).filling(),
    ];
    Table::new(columns)
        .select(Some(dashboard.selection.rule))
        .sortable(dashboard, "rules")
        .draw(pane, standings);
}

/// One that later events may change is `so far`.
pub(super) fn verdict(standing: &Standing) -> Span<'static> {
    let (text, style) = match (standing.outcome.verdict, standing.is_settled) {
        (Verdict::Pass, true) => ("✔ pass", theme::GOOD.bold()),
        (Verdict::Pass, false) => ("· pass so far", theme::GOOD),
        (Verdict::Fail, true) => ("✖ FAIL", theme::ERROR),
        (Verdict::Fail, false) => ("· fail so far", theme::WARNING),
        (Verdict::Inconclusive, true) => ("? inconclusive", theme::WARNING),
        (Verdict::Inconclusive, false) => ("· unknown so far", theme::MUTED),
    };
    Span::styled(text, style)
}
