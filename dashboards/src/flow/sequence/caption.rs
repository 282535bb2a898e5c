//! The words of each line of the diagram.

use ipcscope_model::{Event, Kind, Nanos, Stage, refusal_text, role_text};
use ipcscope_trace::State;
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::fold::Run;
use super::passage::Passage;
use super::row::Message;
use crate::flow::fate::Fate;
use crate::panels::{event, findings};
use crate::{payload, theme, words};

/// More than this of an untyped payload would only hide the arrow.
const MOST_BYTES: usize = 8;

/// What it is, where it goes, and as much of what it says as fits `width`.
pub fn label(state: &State, message: &Message, width: usize) -> Line<'static> {
    let event = &message.event;
    let mut line = Line::raw(" ");
    if event.injected {
        line.push_span(Span::styled("INJECTED ", theme::INJECTED));
    }
    let verb = match event.kind {
        Kind::Call(Stage::Ask, _) if event.channel.is_none() => Some("call"),
        Kind::Call(..) => Some(event.kind.name()),
        _ => event.role.map(role_text),
    };
    line.extend(verb.map(|verb| Span::styled(format!("{verb} "), theme::ACCENT)));
    let room = width.saturating_sub(line.width() + 1);
    line.push_span(Span::styled(
        words::start_of(event::subject(state, event), room),
        theme::STRONG,
    ));
    let room = width.saturating_sub(line.width() + 2);
    let size = || event.len.map(|len| Span::styled(event::size(len), theme::MUTED));
    let says = match event.kind {
        Kind::Refuse(refusal) => Some(Span::styled(refusal_text(refusal), theme::WARNING)),
        _ if state.payload_value(event).is_some() => {
            payload::line(state, event, room).map(Span::raw)
        }
        _ => event.payload.as_deref().filter(|bytes| !bytes.is_empty()).map(hex).or_else(size),
    };
    if let Some(says) = says.filter(|_| room >= 4) {
        line.extend([" ".into(), Span::styled(words::start_of(&says.content, room), says.style)]);
    }
    line.push_span(" ");
    line
}

fn hex(bytes: &[u8]) -> Span<'static> {
    let more = if bytes.len() > MOST_BYTES { " …" } else { "" };
    Span::styled(words::hex(&bytes[..bytes.len().min(MOST_BYTES)]) + more, theme::MUTED)
}

/// Its latency, or why it has none.
pub fn outcome(message: &Message, is_outlier: bool, is_roomy: bool) -> Span<'static> {
    let round_trip = message.exchange.and_then(|it| it.round_trip);
    let (text, style) = match (message.fate, round_trip.or(message.latency)) {
        _ if matches!(message.event.kind, Kind::Refuse(_)) => ("refused", theme::WARNING),
        (Fate::Received, _) if message.exchange.is_some_and(|it| it.is_open) => {
            ("no answer", theme::WARNING)
        }
        (Fate::Received, Some(latency)) => {
            let mark = if round_trip.is_some() { "⇄ " } else { "" };
            let figure = match latency.uncertainty_ns {
                1.. if !is_roomy => format!("~{}", Nanos(latency.ns)),
                _ => words::latency(latency),
            };
            return match is_outlier {
                true => Span::styled(format!("▲ {figure}"), theme::WARNING),
                false => Span::raw(format!("{mark}{figure}")),
            };
        }
        (Fate::Received, None) if message.event.kind == Kind::Get => ("no put", theme::MUTED),
        (Fate::Received, None) => return words::nothing(),
        (Fate::Waiting, _) => (Fate::Waiting.name(), theme::BACKLOG),
        (Fate::Overwritten | Fate::Unseen, _) => (message.fate.name(), theme::MUTED),
        (fate, _) => (fate.name(), theme::WARNING),
    };
    Span::styled(text, style)
}

/// For an event that is no arrow.
pub fn of_event(state: &State, event: &Event, width: usize) -> (String, Style) {
    let (core, subject) =
        (&state.cores[usize::from(event.core)].name, event::subject(state, event));
    let summary = || event::summary(state, event, width);
    match event.kind {
        Kind::Trap(_) => (format!("✖ TRAP on {core}: {}", summary()), theme::ALARM),
        Kind::Gap(_) => (format!("GAP on {core}: {}", summary()), theme::ERROR),
        Kind::Boot => (format!("{core} boots"), theme::MUTED),
        Kind::Halt => (format!("■ {core} is halted"), theme::WARNING),
        Kind::Continue => (format!("{core} runs again"), theme::MUTED),
        Kind::Refuse(why) => {
            (format!("✖ {core} gets no buffer of {subject}: {}", refusal_text(why)), theme::WARNING)
        }
        Kind::Call(Stage::Abandon, _) => {
            (format!("✖ {core} gives up on an answer from {subject}"), theme::WARNING)
        }
        Kind::Call(..) => (format!("✖ {core} fails to call {subject}"), theme::WARNING),
        _ => (format!("▲ {subject} on {core}: {}", summary()), theme::WARNING),
    }
}

pub fn of_finding(state: &State, place: usize) -> Option<(String, Style)> {
    let finding = state.findings.get(place)?;
    let text = format!("▲ {}: {}", finding.kind.name(), finding.message);
    Some((text, findings::style(finding.severity)))
}

/// What a fold stands for. One that reaches an end of the passage may go on beyond that.
pub fn tally(passage: &Passage, run: Run, repeat: usize) -> Line<'static> {
    let rows = &passage.rows[run.rows()];
    let is_cut_above = passage.before.is_some() && run.start < run.period;
    let is_cut_below = passage.after.is_some() && run.rows().end + run.period > passage.rows.len();
    let more = if is_cut_above || is_cut_below { "+" } else { "" };
    let count = format!(" ×{}{more}", words::grouped(run.count as u64));
    let mut rest = format!(" in {}", Nanos(rows[rows.len() - 1].at.time_ns - rows[0].at.time_ns));
    let latencies = rows.iter().filter_map(|row| row.message()?.latency);
    if let Some(slowest) = latencies.max_by_key(|latency| latency.ns) {
        rest += &format!(", slowest {}", words::latency(slowest));
    }
    if !is_cut_above {
        rest += &format!(", showing no. {}", words::grouped(repeat as u64 + 1));
    }
    Line::from(vec![Span::styled(count, theme::TITLE), Span::styled(rest + " ", theme::MUTED)])
}
