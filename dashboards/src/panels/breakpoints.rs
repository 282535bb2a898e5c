//! The breakpoints, their hits, and what evaluates each.

use ratatui::text::Span;

use crate::part::Part;
use crate::widgets::pane::Pane;
use crate::widgets::{entries, wrap};
use crate::{Dashboard, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (all, width) = (&dashboard.latest.sight.breakpoints, pane.inner().width);
    Part::Breakpoints.frame(dashboard, pane);
    if all.is_empty() {
        let key = dashboard.key("break");
        return pane.explain(&format!(
            "None is set. Press {key}, and write a function, FILE:LINE, or `when` and a filter."
        ));
    }
    entries::draw(pane, all.len(), dashboard.focused_row(Part::Breakpoints), |index| {
        let breakpoint = &all[index];
        let hits = words::counted(breakpoint.hits, "hit");
        let number = Span::styled(format!("{:<3}", breakpoint.number), theme::ACCENT);
        let style = if breakpoint.hits == 0 { theme::MUTED } else { theme::WARNING };
        let margin = vec![number, Span::styled(format!("{hits:<9} "), style)];
        let mut lines = wrap::hanging(margin, &breakpoint.trigger, theme::PLAIN, width);
        let evaluator =
            Span::styled(format!("   {:<10}", breakpoint.evaluator.name()), theme::MUTED);
        lines.extend(wrap::hanging(evaluator, &breakpoint.detail, theme::MUTED, width));
        lines
    });
}
