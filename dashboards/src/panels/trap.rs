//! The selected trap: what happened, and the registers that show it.

use ipcscope_trace::{State, Trap};
use ratatui::text::{Line, Span};

use super::{registers, traps};
use crate::widgets::pane::Pane;
use crate::widgets::wrap;
use crate::{Dashboard, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let Some(trap) = state.traps.get(dashboard.selection.trap) else {
        return pane.title("Trap").explain(traps::NO_TRAPS);
    };
    let lines = lines(state, trap, pane.inner().width);
    pane.title(format!("{} at {} s", state.core_label(trap.core), words::instant(trap.time_ns)));
    pane.lines(lines);
}

/// The height that shows all of it.
pub fn height(dashboard: &Dashboard, width: u16) -> u16 {
    let state = dashboard.state();
    let trap = state.traps.get(dashboard.selection.trap);
    trap.map_or(0, |trap| lines(state, trap, width.saturating_sub(4)).len() as u16) + 2
}

pub fn lines(state: &State, trap: &Trap, width: u16) -> Vec<Line<'static>> {
    let mut lines = wrap::paragraph(&trap.sentence, theme::ERROR, width);
    // The sentence has only the end of its name, and a backtrace has it whole.
    let function = traps::function(state, trap).content;
    if trap.backtrace.is_none() && trap.source.is_some() && !trap.sentence.contains(&*function) {
        let label = Span::styled("in ", theme::MUTED);
        lines.extend(wrap::hanging(label, &function, theme::PLAIN, width));
    }
    lines.extend(registers::grid(&trap.registers, width));
    lines
}
