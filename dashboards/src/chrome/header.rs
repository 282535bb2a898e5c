//! The target, the health of the trace, the tabs, and the banner of a trap.

use ipcscope_model::printable;
use ipcscope_trace::{Severity, State};
use ratatui::text::{Line, Span};

use crate::moment::Moment;
use crate::widgets::chart;
use crate::{Dashboard, Mode, View, theme, words};

/// From this width on, the target and the figures share a line.
const ONE_LINE_WIDTH: u16 = 150;

pub fn lines(dashboard: &Dashboard, width: u16) -> Vec<Line<'static>> {
    let latest = &dashboard.latest;
    let (target, figures) = (target(latest), figures(&latest.state, width));
    let frozen = dashboard.frozen.as_ref().map(|moment| {
        let badge = format!(" FROZEN at {} ", seconds(&moment.state));
        Span::styled(badge, theme::WARNING.reversed())
    });
    let frozen = Line::from_iter(frozen);
    let mut lines = if width >= ONE_LINE_WIDTH {
        vec![spread(target, figures, width), spread(tabs(dashboard, width), frozen, width)]
    } else {
        vec![spread(target, frozen, width), figures, tabs(dashboard, width)]
    };
    lines.extend(trap_banner(dashboard));
    lines
}

/// `left` and `right` at the two ends of a line. If both do not fit, `left` gives way.
fn spread(left: Line<'static>, right: Line<'static>, width: u16) -> Line<'static> {
    let mut room = usize::from(width).saturating_sub(right.width());
    let mut line = Line::default();
    for mut span in left {
        if span.width() > room {
            let mut text = span.content.into_owned();
            while Span::raw(&text).width() + 2 > room && text.pop().is_some() {}
            span.content = if text.is_empty() { text.into() } else { (text + "… ").into() };
        }
        room -= span.width();
        line.push_span(span);
    }
    line.push_span(" ".repeat(room));
    line.extend(right);
    line
}

fn target(moment: &Moment) -> Line<'static> {
    let mut line = Line::default();
    let file = match &moment.mode {
        Mode::Live(file) => {
            line.push_span(Span::styled(" ● LIVE ", theme::GOOD.bold().reversed()));
            line.extend(file.iter().map(|_| Span::styled(" REC", theme::ERROR)));
            file.as_ref()
        }
        Mode::Replay(file, played) => {
            line.push_span(Span::styled(" ▶ REPLAY ", theme::LATENCY.bold().reversed()));
            line.push_span(" ");
            line.extend(chart::gauge(*played, 8, theme::LATENCY));
            let progress = format!(" {:2.0}%", (played * 100.0).floor());
            line.push_span(if moment.is_playing() { progress } else { " end".into() });
            Some(file)
        }
    };
    let name = |path: &str| printable(path.rsplit(['/', '\\']).next().unwrap_or(path));
    line.extend(file.map(|file| Span::raw(format!(" {}", name(file)))));
    let images: Vec<_> = moment.manifest.images.iter().map(|image| name(&image.name)).collect();
    line.extend([
        Span::styled(format!("  {}", images.join(" + ")), theme::STRONG),
        Span::styled(" on ", theme::MUTED),
        Span::styled(printable(&moment.manifest.chip), theme::STRONG),
    ]);
    line
}

fn seconds(state: &State) -> String {
    format!("{:.2} s", state.now_ns as f64 / 1e9)
}

fn figures(state: &State, width: u16) -> Line<'static> {
    let rate: f64 = state.cores.iter().map(|core| core.rate(state.now_ns)).sum();
    let (busy, lost) = (state.link.busy(), state.lost());
    let label = |text| Span::styled(text, theme::MUTED);
    let rates = Line::from(vec![
        Span::styled(format!(" {}", seconds(state)), theme::STRONG),
        Span::styled(format!("  {:>5}", words::rounded(rate)), theme::STRONG),
        label(" events/s  link "),
        Span::styled(format!("{:>4}", words::percent(busy)), theme::fullness(busy).bold()),
        Span::raw(format!(" {:>5}", words::rounded(state.link.rate()))),
        label("B/s  "),
    ]);
    let mut alerts = Line::from(match lost {
        0 => vec![label("lost "), Span::styled("0 ", theme::GOOD.bold())],
        _ => vec![Span::styled(format!(" LOST {} ", words::total(lost)), theme::ALARM)],
    });
    if !state.findings.is_empty() {
        let is_grave = state.findings.iter().any(|finding| finding.severity == Severity::Error);
        let style = if is_grave { theme::ERROR } else { theme::WARNING };
        let count = words::counted(state.findings.len() as u64, "finding");
        alerts.push_span(Span::styled(format!(" ▲ {count} "), style));
    }
    let width = width.min((rates.width() + alerts.width()) as u16);
    spread(rates, alerts, width)
}

fn tabs(dashboard: &Dashboard, width: u16) -> Line<'static> {
    let needed: usize = View::ALL.iter().map(|view| view.title().len() + 4).sum();
    let is_tight = usize::from(width) < needed;
    let tab = |view: View| {
        let has_traps = view == View::Traps && !dashboard.latest.state.traps.is_empty();
        let (digit, title) = match (view == dashboard.view, has_traps) {
            (true, _) => (theme::SELECTED, theme::SELECTED),
            (false, true) => (theme::ERROR, theme::ERROR),
            (false, false) => (theme::ACCENT, theme::PLAIN),
        };
        let (name, space) = if is_tight { (view.short_title(), "") } else { (view.title(), " ") };
        [
            Span::raw(if is_tight { " " } else { "" }),
            Span::styled(format!("{space}{} ", view.key()), digit),
            Span::styled(format!("{name}{space}"), title),
        ]
    };
    View::ALL.into_iter().flat_map(tab).collect()
}

fn trap_banner(dashboard: &Dashboard) -> Option<Line<'static>> {
    let state = &dashboard.latest.state;
    let trap = state.traps.last()?;
    let which = match state.traps.len() {
        1 => String::new(),
        count => format!(" {count}"),
    };
    let place = trap.source.map(|source| format!("  {}", state.sources[source.index()]));
    let (core, place) = (state.core_label(trap.core), place.unwrap_or_default());
    Some(Line::styled(format!(" ✖ TRAP{which} on {core}: {}{place}", trap.cause), theme::ALARM))
}
