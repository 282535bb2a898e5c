//! The calls that led to a halt or a trap.

use ipcscope_model::stack::{Address, Backtrace, End, Row};
use ratatui::text::{Line, Span};

use super::halts;
use crate::part::Part;
use crate::widgets::entries;
use crate::widgets::pane::Pane;
use crate::{Dashboard, theme, words};

pub fn of_halt(dashboard: &Dashboard, pane: &mut Pane) {
    Part::Backtrace.frame(dashboard, pane);
    let Some(halted) = dashboard.halted() else {
        return pane.explain(&halts::why_empty(dashboard));
    };
    let (backtrace, width) = (&halted.backtrace, pane.inner().width.into());
    let selected = Some(dashboard.row(Part::Backtrace));
    entries::draw(pane, backtrace.rows.len().max(1), selected, |index| {
        let row = backtrace.rows.get(index).map(|row| line(row, width));
        row.into_iter()
            .chain(end(backtrace).filter(|_| index + 1 >= backtrace.rows.len()))
            .collect()
    });
}

pub fn of_trap(dashboard: &Dashboard, pane: &mut Pane) {
    pane.title("Backtrace");
    let trap = dashboard.state().traps.get(dashboard.selection.trap);
    let Some(backtrace) = trap.and_then(|trap| trap.backtrace.as_ref()) else {
        return pane.explain("None was recorded for this trap. A live trace unwinds it from the ELF's debug information.");
    };
    let width = pane.inner().width.into();
    let lines = backtrace.rows.iter().map(|row| line(row, width)).chain(end(backtrace));
    dashboard.draw_detail(pane, lines.collect(), 0);
}

/// A function on the left and its line on the right. A library's are dim.
fn line(row: &Row, width: usize) -> Line<'static> {
    let Row::Frame(frame) = row else { return Line::styled(row.to_string(), theme::BACKLOG) };
    let place = match frame.line {
        0 => Address(frame.address).to_string(),
        line => words::shortened(&format!("{}:{line}", frame.file), width / 4).to_owned(),
    };
    let mark = if frame.is_inlined { " (inlined)" } else { "" };
    let room = width.saturating_sub(Span::raw(&place).width() + mark.len() + 2);
    let function = words::end_of(frame.function.as_deref().unwrap_or("no known function"), room);
    let gap = " ".repeat(room.saturating_sub(Span::raw(&function).width()) + 2);
    let line =
        Line::from(vec![function.into(), Span::styled(mark, theme::MUTED), (gap + &place).into()]);
    line.style(if frame.is_library { theme::MUTED } else { theme::PLAIN })
}

fn end(backtrace: &Backtrace) -> Option<Line<'static>> {
    let is_cut = backtrace.end != End::Entry;
    is_cut.then(|| Line::styled(format!("({})", backtrace.end), theme::BACKLOG))
}
