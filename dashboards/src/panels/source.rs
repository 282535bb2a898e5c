//! The source around the selected frame's line.

use ipcscope_model::stack::Row;
use ratatui::text::{Line, Span};

use crate::part::Part;
use crate::widgets::pane::Pane;
use crate::widgets::table::window;
use crate::{Dashboard, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(halted) = dashboard.halted() else {
        return pane.title("Source").explain("The lines around a halted core's place appear here.");
    };
    let row = dashboard.row(Part::Backtrace);
    let (Some(Row::Frame(frame)), Some(source)) =
        (halted.backtrace.rows.get(row), halted.sources.get(row))
    else {
        return pane
            .title("Source")
            .explain("Select a function in the backtrace to see its source.");
    };
    if source.lines.is_empty() {
        return pane.title("Source").explain(source.caveat.as_deref().unwrap_or_default());
    }
    let place = format!("{}:{}", frame.file, frame.line);
    pane.title(words::shortened(&place, pane.inner().width.into()));
    let digits = source.lines.last().map_or(0, |(number, _)| number.to_string().len());
    let lines = source.lines.iter().map(|(number, text)| {
        let (mark, margin, style) = match *number == source.line {
            true => ('→', theme::WARNING.reversed(), theme::WARNING),
            false => (' ', theme::MUTED, theme::PLAIN),
        };
        let number = Span::styled(format!("{mark}{number:digits$}"), margin);
        Line::from(vec![number, "  ".into(), Span::styled(text, style)])
    });
    let own = source.lines.partition_point(|(number, _)| *number < source.line);
    let home = window(source.lines.len(), pane.inner().height.into(), own).start;
    dashboard.draw_detail(pane, lines.collect(), home);
    if let Some(caveat) = &source.caveat {
        pane.legend(Line::styled(caveat, theme::WARNING));
    }
}
