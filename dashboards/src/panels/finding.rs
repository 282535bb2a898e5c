//! The selected finding: what is wrong, where, what to try, and what proves it.

use ipcscope_trace::Finding;
use ratatui::text::{Line, Span};

use super::findings::{badge, style};
use crate::clue::clues;
use crate::widgets::pane::Pane;
use crate::widgets::wrap;
use crate::{Dashboard, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some(finding) = dashboard.finding() else { return };
    let (lines, clue_end) = lines(dashboard, finding, pane.inner().width);
    pane.title(finding.kind.name()).status(badge(finding.severity));
    // The sentence stays in sight until the user goes through the evidence.
    let home =
        dashboard.selection.clue.map(|_| clue_end.saturating_sub(pane.inner().height.into()));
    dashboard.draw_detail(pane, lines, home.unwrap_or(0));
}

/// The height that shows all of it.
pub fn height(dashboard: &Dashboard, width: u16) -> u16 {
    let lines = dashboard.finding().map(|it| lines(dashboard, it, width.saturating_sub(4)).0.len());
    u16::try_from(lines.unwrap_or(0) + 2).unwrap_or(u16::MAX)
}

pub fn whole(dashboard: &Dashboard, finding: &Finding, width: u16) -> Vec<Line<'static>> {
    let (kind, time) = (finding.kind.name(), words::instant(finding.time_ns));
    let title = Line::raw(format!("{}: {kind} at {time} s", finding.severity.name()));
    [title].into_iter().chain(lines(dashboard, finding, width).0).collect()
}

/// Also how many of them there are up to the end of the selected clue.
fn lines(dashboard: &Dashboard, finding: &Finding, width: u16) -> (Vec<Line<'static>>, usize) {
    let state = &dashboard.latest.state;
    let label = |label: &str| Span::styled(format!("{label:<9}"), theme::MUTED);
    let entry = |name: &str, text: &str, style| wrap::hanging(label(name), text, style, width);
    let mut lines = wrap::paragraph(&finding.message, style(finding.severity), width);
    lines.extend(finding.figure.iter().flat_map(|row| figure_row(row, width)));
    if let Some(cause) = finding.cause.map(|place| &state.findings[place]) {
        lines.extend(entry(
            "cause",
            &format!("{}: {}", cause.kind.name(), cause.message),
            theme::PLAIN,
        ));
    }
    if let Some(place) = finding.source.map(|id| &state.sources[id.index()]) {
        lines.extend(entry("source", &place.to_string(), theme::ACCENT));
    }
    if finding.count > 1 {
        let (times, last) =
            (words::counted(finding.count, "time"), words::instant(finding.last_ns));
        lines.extend(entry("seen", &format!("{times}, the last at {last} s"), theme::PLAIN));
    }
    if !finding.fix.is_empty() {
        lines.extend(entry("fix", &finding.fix, theme::GOOD));
    }
    let (selected, mut clue_end) = (dashboard.clue().map(|(row, _)| row), 0);
    for (row, clue) in clues(finding).iter().enumerate() {
        let is_selected = selected == Some(row);
        let (mark, style) = if is_selected { ("▸", theme::STRONG) } else { (" ", theme::PLAIN) };
        let name = Span::styled(if row == 0 { "events " } else { "       " }, theme::MUTED);
        let margin = vec![name, Span::styled(format!("{mark} "), theme::TITLE)];
        lines.extend(wrap::hanging(margin, &clue.words(state), style, width));
        clue_end = if is_selected { lines.len() } else { clue_end };
    }
    for (row, text) in finding.backtrace(state).into_iter().enumerate() {
        lines.push(Line::from(vec![label(if row == 0 { "calls" } else { "" }), text.into()]));
    }
    (lines, clue_end)
}

/// Its words wrap beside its lines, which go on down.
pub fn figure_row(row: &str, width: u16) -> Vec<Line<'static>> {
    let (art, text) = row.split_at(row.find(|it: char| it.is_ascii_graphic()).unwrap_or(row.len()));
    let mut lines = wrap::hanging(format!("  {art}"), text, theme::PLAIN, width);
    let below = art.chars().map(|it| if "│┌├".contains(it) { '│' } else { ' ' });
    let below = format!("  {}", String::from_iter(below));
    lines.iter_mut().skip(1).for_each(|line| line.spans[0] = below.clone().into());
    lines
}
