//! What the firmware has printed, logged and read, and its other file requests.

use ipcscope_trace::{State, Voice};
use ratatui::text::{Line, Span};

use crate::transcript::{self, Entry};
use crate::widgets::pane::Pane;
use crate::widgets::wrap;
use crate::{Dashboard, theme, words};

const SILENT: &str = "Nothing has been printed. Text appears here once a core writes to its \
    console, whether another core serves that or ipcscope does, or logs through RTT or defmt.";

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let area = pane.inner();
    let lines = end(dashboard, area.width, area.height.into());
    pane.title("Console");
    if lines.is_empty() {
        return pane.explain(SILENT);
    }
    if let Some((moment, last)) = &dashboard.selection.console {
        let console = &moment.state.console;
        let since = transcript::count(&dashboard.latest.state.console) - transcript::count(console);
        let newer = since + transcript::kept(console).saturating_sub(last + 1) as u64;
        let status =
            format!("held, {} newer; {} follows", words::grouped(newer), dashboard.key("last"));
        pane.status(Line::styled(status, theme::WARNING));
    }
    pane.lines(lines);
}

/// The last `count` rows, up to where the user has scrolled.
pub fn end(dashboard: &Dashboard, width: u16, count: usize) -> Vec<Line<'static>> {
    let held = dashboard.selection.console.as_ref();
    let state = held.map_or(dashboard.state(), |(moment, _)| &moment.state);
    let mut entries = transcript::entries(&state.console);
    entries.truncate(held.map_or(usize::MAX, |(_, last)| last + 1));
    let newest = entries.iter().rev().flat_map(|it| rows(state, it, width).into_iter().rev());
    Vec::from_iter(newest.take(count)).into_iter().rev().collect()
}

pub fn file_requests(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, height) = (dashboard.state(), pane.inner().height.into());
    let newest = state.console.file_requests().iter().rev().take(height).rev();
    pane.title("Files").lines(newest.map(|request| {
        let mut line = margin(state, request.time_ns, Some(request.core));
        line.push_span(&*request.text);
        line
    }));
}

fn margin(state: &State, time_ns: u64, core: Option<usize>) -> Line<'static> {
    let time = Span::styled(format!("{:>10} ", words::instant(time_ns)), theme::MUTED);
    let id = |core: usize| Span::styled(state.cores[core].id.to_string(), theme::core(core));
    Line::from(vec![time, core.map_or_else(words::nothing, id), " ".into()])
}

/// An entry's rows on the screen, each indented to where its text starts.
fn rows(state: &State, entry: &Entry, width: u16) -> Vec<Line<'static>> {
    let (mut margin, text, (mark, style)) = match *entry {
        Entry::Console(ref line) => {
            let look = match line.voice {
                Voice::Input => ("> ", theme::INJECTED),
                Voice::Output => ("  ", theme::PLAIN),
                Voice::Errors => ("! ", theme::ERROR),
                Voice::Remark => ("  ", theme::WARNING),
            };
            (margin(state, line.time_ns, Some(line.core)), line.text.to_string(), look)
        }
        Entry::Log(time_ns, core, line) => {
            let style = if line.is_remark { theme::WARNING } else { theme::level(line.level) };
            let margin = margin(state, time_ns, (!line.is_shared).then_some(core));
            (margin, line.to_string(), ("· ", style))
        }
    };
    margin.push_span(Span::styled(mark, style));
    wrap::hanging(margin, &text, style, width)
}
