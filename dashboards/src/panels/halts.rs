//! The cores, and why each is halted.

use ipcscope_model::Kind;
use ratatui::text::{Line, Span};

use super::{cores, events};
use crate::moment::Moment;
use crate::part::Part;
use crate::widgets::pane::Pane;
use crate::widgets::{entries, wrap};
use crate::{Dashboard, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (latest, width) = (dashboard.present(), pane.inner().width);
    Part::Cores.frame(dashboard, pane);
    let selected = Some(dashboard.row(Part::Cores));
    entries::draw(pane, latest.state.cores.len(), selected, |core| entry(latest, core, width));
}

/// The height that shows them all.
pub fn height(dashboard: &Dashboard, width: u16) -> u16 {
    let (latest, width) = (dashboard.present(), width.saturating_sub(4));
    (0..latest.state.cores.len())
        .map(|core| entry(latest, core, width).len() as u16)
        .fold(2, u16::saturating_add)
}

/// What stands in for the debugger in a replay.
pub fn recorded(dashboard: &Dashboard, pane: &mut Pane) {
    let otherwise = "No core halted among the newest events. To halt one, step it, set \
        breakpoints and watch statics, the debugger needs a live target: use run or attach.";
    let log = dashboard.present().kept.with_landmarks();
    let halts = log.filter(|event| matches!(event.kind, Kind::Halt | Kind::Continue));
    events::tail(dashboard, pane.title("Recorded halts"), halts, otherwise);
    let hint = format!("{}halt shows each whole, among the other events", dashboard.key("search"));
    pane.legend(Line::styled(hint, theme::MUTED));
}

/// Why a panel about the halted core is empty, and what to do.
pub(super) fn why_empty(dashboard: &Dashboard) -> String {
    if dashboard.latest.sight.halted.is_empty() {
        let [halt, stop, watch] = ["halt", "break", "watch"].map(|name| dashboard.key(name));
        format!(
            "No core is halted. {halt} halts them all, {stop} sets a breakpoint, and {watch} watches a static."
        )
    } else {
        "This core runs. `:halt` stops it too, or select another under Cores.".into()
    }
}

fn entry(moment: &Moment, index: usize, width: u16) -> Vec<Line<'static>> {
    let state = &moment.state;
    let widest = (0..state.cores.len()).map(|core| words::core(state, core).width()).max();
    let name = words::core(state, index);
    let name = Span::styled(words::padded(&name.content, widest.unwrap_or(0) + 2), name.style);
    match moment.stop(index) {
        Some(stop) => {
            let margin = vec![name, Span::styled("■ ", theme::WARNING)];
            wrap::hanging(margin, &stop.to_string(), theme::PLAIN, width)
        }
        None => vec![Line::from(vec![name, cores::activity(state, &state.cores[index])])],
    }
}
