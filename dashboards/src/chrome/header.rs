//! The target, the health of the trace, the tabs, and the banners of a trap and a halt.

use ipcscope_model::control::{Cause, Stop};
use ipcscope_model::{Nanos, Outage, printable};
use ipcscope_trace::{Severity, State};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::links::Links;
use super::tabs;
use crate::moment::Moment;
use crate::panels::findings;
use crate::snapshot::Browser;
use crate::{Dashboard, Mode, is_violated, theme, words};

/// From this width on, the target and the figures share a line.
const ONE_LINE_WIDTH: u16 = 150;

pub fn lines(dashboard: &Dashboard, width: u16) -> Vec<Links> {
    if let Some([target, findings]) = dashboard.browser.as_ref().map(Browser::title) {
        return vec![spread(target, findings, width).into(), tabs::bar(dashboard, width)];
    }
    let present = dashboard.present();
    let (target, figures) = (target(present), figures(present, width));
    let mut lines = match width >= ONE_LINE_WIDTH {
        true => vec![spread(target, figures, width).into()],
        false => vec![spread(target, Line::default(), width).into(), figures.into()],
    };
    lines.push(tabs::bar(dashboard, width));
    lines.extend(trap_banner(dashboard).into_iter().chain(halt_banner(present)).map(Links::from));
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
        Mode::Replay(file, _) => {
            line.push_span(Span::styled(" REPLAY ", theme::LATENCY.bold().reversed()));
            Some(file)
        }
    };
    if let Some((outage, since_ns)) = moment.state.outages.present {
        let what = if outage == Outage::Probe { "PROBE AWAY" } else { "OTHER FIRMWARE" };
        line.push_span(Span::styled(format!(" {what} since {} ", Nanos(since_ns)), theme::ALARM));
    }
    let name = |path: &str| printable(path.rsplit(['/', '\\']).next().unwrap_or(path));
    line.extend(file.map(|file| Span::raw(format!(" {}", name(file)))));
    let images: Vec<_> = moment.manifest.images.iter().map(|image| name(&image.name)).collect();
    line.extend([
        Span::styled(format!("  {}", images.join(" + ")), theme::STRONG),
        Span::styled(" on ", theme::MUTED),
        Span::styled(printable(&moment.manifest.chip), theme::STRONG),
    ]);
    if let count @ 1.. = moment.state.pauses.count {
        let text = format!("  {} to read", words::counted(count, "halt"));
        line.push_span(Span::styled(text, theme::WARNING));
    }
    line
}

fn seconds(state: &State) -> String {
    format!("{:.2} s", state.now_ns as f64 / 1e9)
}

pub fn violations(moment: &Moment) -> u64 {
    moment.standings.iter().filter(|standing| is_violated(standing)).count() as u64
}

/// That of the gravest finding, unless all are notes.
pub fn findings_style(state: &State) -> Option<Style> {
    let gravest = state.findings.iter().map(|finding| finding.severity).min();
    gravest.filter(|&severity| severity != Severity::Note).map(findings::style)
}

fn figures(moment: &Moment, width: u16) -> Line<'static> {
    let state = &moment.state;
    let rate: f64 = state.cores.iter().map(|core| core.rate(state.now_ns)).sum();
    let (busy, lost) = (state.link.busy(), words::loss(state.lost(), state.has_unknown_loss()));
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
        None => vec![label("lost "), Span::styled("0 ", theme::GOOD.bold())],
        Some(lost) => vec![Span::styled(format!(" LOST {lost} "), theme::ALARM)],
    });
    if let Some(style) = findings_style(state) {
        let grave = state.findings.iter().filter(|finding| finding.severity != Severity::Note);
        let count = words::counted(grave.count() as u64, "finding");
        alerts.push_span(Span::styled(format!(" ▲ {count} "), style));
    }
    if let count @ 1.. = violations(moment) {
        let text = format!(" ✖ {} failed ", words::counted(count, "rule"));
        alerts.push_span(Span::styled(text, theme::ALARM));
    }
    let width = width.min((rates.width() + alerts.width()) as u16);
    spread(rates, alerts, width)
}

/// Names the halted cores, and gives the reason that says most.
fn halt_banner(moment: &Moment) -> Option<Line<'static>> {
    let state = &moment.state;
    let stopped = (0..state.cores.len()).filter_map(|core| Some((core, moment.stop(core)?)));
    let stopped: Vec<_> = stopped.collect();
    let is_plain = |stop: &Stop| matches!(stop.cause, Cause::Asked | Cause::Other);
    let (core, stop) = stopped.iter().min_by_key(|(_, stop)| is_plain(stop))?;
    let which = match stopped.len() {
        1 => String::new(),
        count => format!(" {count} of {} cores", state.cores.len()),
    };
    let text = format!(" ■ HALTED{which}: {} {stop}", state.core_label(*core));
    Some(Line::styled(text, theme::WARNING.reversed()))
}

fn trap_banner(dashboard: &Dashboard) -> Option<Line<'static>> {
    let state = &dashboard.present().state;
    let trap = state.traps.last()?;
    let which = match state.trap_count() {
        1 => String::new(),
        count => format!(" {count}"),
    };
    let place = trap.source.map(|source| format!("  {}", state.sources[source.index()]));
    let (core, place) = (state.core_label(trap.core), place.unwrap_or_default());
    Some(Line::styled(format!(" ✖ TRAP{which} on {core}: {}{place}", trap.cause), theme::ALARM))
}
