//! A core's registers.

use ratatui::text::{Line, Span};

use super::halts;
use crate::part::Part;
use crate::widgets::pane::Pane;
use crate::{Dashboard, theme};

/// A value, and the space before and after it.
const VALUE_WIDTH: usize = 13;

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    Part::Registers.frame(dashboard, pane);
    let Some(halted) = dashboard.halted() else {
        return pane.explain(&halts::why_empty(dashboard));
    };
    let lines = grid(&halted.registers, pane.inner().width);
    dashboard.selection.registers.draw(pane, lines, 0, &dashboard.arrows());
}

/// As many to a line as fit.
pub fn grid(registers: &[(impl AsRef<str>, u32)], width: u16) -> Vec<Line<'static>> {
    let name_width = |column: usize, columns| {
        let names = registers.iter().skip(column).step_by(columns);
        names.map(|(name, _)| name.as_ref().len()).max().unwrap_or(0)
    };
    let widths = |columns| Vec::from_iter((0..columns).map(|column| name_width(column, columns)));
    let needed =
        |widths: &Vec<usize>| widths.iter().map(|name| name + VALUE_WIDTH).sum::<usize>() - 2;
    let widths =
        (2..=8).rev().map(widths).find(|it| needed(it) <= width.into()).unwrap_or(widths(1));
    let line = |row: &[(_, u32)]| {
        let cells = row.iter().zip(&widths).flat_map(|((name, value), width)| {
            let name = Span::styled(format!("{:width$}", AsRef::<str>::as_ref(name)), theme::MUTED);
            [Span::raw("  "), name, format!(" {value:#010x}").into()]
        });
        cells.skip(1).collect()
    };
    registers.chunks(widths.len()).map(line).collect()
}
