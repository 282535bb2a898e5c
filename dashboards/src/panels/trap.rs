//! The selected trap.

use ratatui::text::{Line, Span};
use ratatui::widgets::{Paragraph, Widget, Wrap};

use super::traps;
use crate::widgets::pane::Pane;
use crate::{Dashboard, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let Some(trap) = state.traps.get(dashboard.selection.trap) else {
        return pane.title("Trap").explain(traps::NO_TRAPS);
    };
    pane.title(format!("{} at {} s", state.core_label(trap.core), words::instant(trap.time_ns)));
    let label = |text: &str| Span::styled(format!("{text:<4} "), theme::MUTED);
    let source =
        trap.source.map_or_else(words::unknown, |_| words::source(state, trap.source, usize::MAX));
    let mut lines = vec![
        Line::styled(trap.cause.as_str(), theme::ERROR),
        Line::from(vec![label("in"), traps::function(state, trap)]),
        Line::from(vec![label("at"), source.style(theme::STRONG)]),
    ];
    let register = |&(name, value): &(&str, u32)| [label(name), format!("{value:#010x}   ").into()];
    let per_row =
        (usize::from(pane.inner().width) / Line::from_iter(register(&("", 0))).width()).max(1);
    lines.extend(trap.registers.chunks(per_row).map(|row| row.iter().flat_map(register).collect()));
    Paragraph::new(lines).wrap(Wrap { trim: false }).render(pane.inner(), pane.buffer);
}
