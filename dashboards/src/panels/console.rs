//! What the firmware has printed and read, and its other file requests.

use ipcscope_trace::{ConsoleLine, State, Voice};
use ratatui::text::{Line, Span};

use crate::widgets::pane::Pane;
use crate::{Dashboard, theme, words};

const SILENT: &str = "Nothing has been printed. Text appears here once a core writes to its \
    console, whether another core serves that or ipcscope does.";

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, area) = (dashboard.state(), pane.inner());
    let mut lines: Vec<_> = state.console.lines().collect();
    pane.title("Console");
    if lines.is_empty() {
        return pane.explain(SILENT);
    }
    if let Some(last) = dashboard.selection.console {
        let newer = state.console.since(last + 1).count();
        lines.truncate((state.console.since(0).count() - newer).max(1));
        let status = format!("held, {} newer; G follows", words::grouped(newer as u64));
        pane.status(Line::styled(status, theme::WARNING));
    }
    let height = usize::from(area.height);
    let newest =
        lines.iter().rev().flat_map(|line| wrap(state, line, area.width).into_iter().rev());
    pane.lines(Vec::from_iter(newest.take(height)).into_iter().rev());
}

pub fn file_requests(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, height) = (dashboard.state(), pane.inner().height.into());
    let newest = state.console.file_requests().iter().rev().take(height).rev();
    pane.title("Files").lines(newest.map(|request| {
        let mut line = margin(state, request);
        line.push_span(&*request.text);
        line
    }));
}

fn margin(state: &State, line: &ConsoleLine) -> Line<'static> {
    let time = Span::styled(format!("{:>10} ", words::instant(line.time_ns)), theme::MUTED);
    let core = Span::styled(format!("{} ", state.cores[line.core].id), theme::core(line.core));
    Line::from(vec![time, core])
}

/// A line's rows on the screen, each indented to where its text starts.
fn wrap(state: &State, line: &ConsoleLine, width: u16) -> Vec<Line<'static>> {
    let (mark, style) = match line.voice {
        Voice::Input => ("> ", theme::INJECTED),
        Voice::Output => ("  ", theme::PLAIN),
        Voice::Errors => ("! ", theme::ERROR),
        Voice::Remark => ("  ", theme::WARNING),
    };
    let mut row = margin(state, line);
    row.push_span(Span::styled(mark, style));
    let (indent, mut rows) = (row.width(), Vec::new());
    let mut used = indent;
    for character in Span::raw(&*line.text).styled_graphemes(style) {
        let character = Span::styled(character.symbol.to_owned(), style);
        if used + character.width() > width.into() && used > indent {
            rows.push(std::mem::replace(&mut row, Line::raw(" ".repeat(indent))));
            used = indent;
        }
        used += character.width();
        row.push_span(character);
    }
    rows.push(row);
    rows
}
