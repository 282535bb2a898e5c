//! The selected event, and the words for any event.

use ipcscope_model::setting::fault_text;
use ipcscope_model::{Event, Kind, Nanos, PoolId, Stage, refusal_text, role_text};
use ipcscope_trace::{Accessor, State, Subject};
use ratatui::text::Span;

use crate::widgets::facts::Facts;
use crate::widgets::pane::Pane;
use crate::{Dashboard, payload, theme, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((moment, number, event)) = dashboard.logged() else {
        return pane
            .title("Event")
            .explain("No event is selected. Select one in the log once it has some.");
    };
    let state = &moment.state;
    let what = [kind(event.kind), format!(" {}", subject(state, event)).into()];
    let origin = if event.injected { ", injected" } else { "" };
    let place = [event.len.map(size), buffer(state, event)];
    let width = usize::from(pane.inner().width).saturating_sub(10).min(28);
    // The panel beside this one has all of a trap's story.
    let is_told = matches!(event.kind, Kind::Trap(_));
    let mut facts = Facts::default();
    facts
        .add("event", what.to_vec())
        .add("", remark(state, event, width).filter(|_| !is_told).unwrap_or_default())
        .add("core", moment.core_of(event).map(|it| words::core(state, it)).unwrap_or_default())
        .add("source", words::source(state, event.source, width))
        .add("message", words::message(event.message) + origin)
        .add("latency", event.latency.map(words::latency).unwrap_or_default())
        .add("buffer", Vec::from_iter(place.into_iter().flatten()).join(" in "))
        .add("checksum", event.checksum.map(|it| format!("{:08x}", it.value)).unwrap_or_default());
    let time = words::instant(event.time_ns);
    facts.draw(pane.title(format!("Event {} at {time} s", words::grouped(number))));
}

pub fn kind(kind: Kind) -> Span<'static> {
    let style = match kind {
        Kind::Put => theme::TRAFFIC,
        Kind::Get => theme::LATENCY,
        Kind::Trap(_) | Kind::Gap(_) => {
            return Span::styled(kind.name().to_uppercase(), theme::ERROR);
        }
        Kind::Call(Stage::Ask | Stage::Send, _) => theme::TRAFFIC,
        Kind::Call(Stage::Answer | Stage::Done, _) => theme::LATENCY,
        Kind::Call(Stage::Abandon | Stage::Fail, _) | Kind::Alarm(_) => theme::WARNING,
        Kind::Log(level) => theme::level(level),
        Kind::Launch(_) | Kind::Main | Kind::Finish(..) => theme::STRONG,
        Kind::Copy(..) | Kind::Chain(..) | Kind::Split => theme::PLAIN,
        Kind::Post | Kind::Read(..) | Kind::Write(..) => theme::PLAIN,
        Kind::Clean | Kind::Invalidate | Kind::Expire => theme::MUTED,
        Kind::Refuse(_) | Kind::Retract | Kind::Halt | Kind::Fault(_) => theme::WARNING,
        Kind::Boot | Kind::Create | Kind::Delete | Kind::Continue => theme::STRONG,
        Kind::Alloc | Kind::Free | Kind::Mark(_) | Kind::Unknown => theme::PLAIN,
        Kind::Notify | Kind::Wait | Kind::Resume | Kind::Enter | Kind::Exit => theme::MUTED,
        Kind::Idle | Kind::Wake | Kind::Pause(_) => theme::MUTED,
    };
    Span::styled(kind.name(), style)
}

/// The name of what it is about.
pub fn subject<'a>(state: &'a State, event: &Event) -> &'a str {
    let (channel, pool) = (event.channel.map(Subject::Channel), event.pool.map(Subject::Pool));
    let first = if event.kind == Kind::Free { pool } else { channel.or(pool) };
    state.name(first.or(event.context.map(Subject::Context)).unwrap_or(Subject::None))
}

/// The words of a log line or a halt, which is about nothing else.
pub fn prose(event: &Event) -> Option<String> {
    let text = payload::text(event)?;
    Some(match event.kind {
        Kind::Log(Some(level)) => format!("{} {text}", level.name().to_uppercase()),
        _ => text.into(),
    })
}

/// Everything else about it, for a line of `width`.
pub fn summary(state: &State, event: &Event, width: usize) -> String {
    let remark = remark(state, event, width);
    match event.kind {
        Kind::Copy(..) | Kind::Chain(..) => {
            return [buffer(state, event), remark].map(Option::unwrap_or_default).join(" ");
        }
        Kind::Log(_) | Kind::Halt | Kind::Read(..) | Kind::Write(..) => {
            return remark.unwrap_or_default();
        }
        _ => {}
    }
    let mut parts: Vec<_> = event.injected.then(|| "INJECTED".to_owned()).into_iter().collect();
    parts.extend(remark);
    let latency = event.latency.map(|latency| format!("after {}", words::latency(latency)));
    // On a wide line a value leaves room for the latency.
    let kept = latency.as_ref().filter(|_| width >= 40).map_or(0, |it| words::width(it) + 4);
    let checksum = event.checksum.map(|it| format!("sum {:08x}", it.value));
    let rest = [latency, checksum, event.len.map(size), buffer(state, event)].into_iter().flatten();
    if state.payload_value(event).is_none() {
        parts.extend(rest.chain(payload::line(state, event, width)));
        return parts.join("  ");
    }
    // A value says more than the rest, which has only the room that is left.
    let used = |parts: &[String]| parts.iter().map(|it| words::width(it) + 2).sum::<usize>();
    parts.extend(payload::line(state, event, width.saturating_sub(used(&parts) + kept)));
    for part in rest {
        parts.extend((used(&parts) + words::width(&part) <= width).then_some(part));
    }
    parts.join("  ")
}

/// What its kind carries.
fn remark(state: &State, event: &Event, width: usize) -> Option<String> {
    let core = |id: u8| format!("core {id}");
    match event.kind {
        Kind::Gap(lost) => Some(format!("{} lost", words::counted(lost.into(), "event"))),
        Kind::Trap(trap) => state.trap(trap).map(|it| it.cause.clone()),
        Kind::Refuse(refusal) => Some(refusal_text(refusal).to_owned()),
        Kind::Fault(strike) => {
            Some(format!("{}, injected by the host", fault_text(strike.fault())))
        }
        Kind::Pause(us) => {
            Some(format!("halted to be read, for up to {}", Nanos(u64::from(us) * 1000)))
        }
        Kind::Mark(value) => Some(format!("{value} ({value:#x})")),
        Kind::Put | Kind::Get => event.role.map(|role| role_text(role).into()),
        Kind::Copy(pool, index) => Some(format!("from {}", descriptor(state, pool, index))),
        Kind::Chain(pool, index) => Some(format!("after {}", descriptor(state, pool, index))),
        Kind::Call(Stage::Answer | Stage::Done, peer) => Some(format!("by {}", core(peer?))),
        Kind::Call(_, peer) => Some(format!("to {}", core(peer?))),
        Kind::Read(value, _) | Kind::Write(value, _) => {
            let from = state.accessor(event).map(|from| format!(" in {}", accessor(state, from)));
            let typed = state.payload_value(event).map(|value| value.line(width));
            Some(typed.unwrap_or_else(|| words::value(value)) + &from.unwrap_or_default())
        }
        Kind::Launch(peer) => Some(core(peer)),
        Kind::Finish(peer, code) => Some(format!("{} exited {code}", core(peer))),
        Kind::Alarm(peer) if peer == state.cores[usize::from(event.core)].id => {
            Some("broadcasts its trap".into())
        }
        Kind::Alarm(peer) => Some(format!("hears of the trap on {}", core(peer))),
        _ => None,
    }
}

/// The context of a read or a write: `sample (atomic)`.
pub(super) fn accessor(state: &State, accessor: Accessor) -> String {
    let context = accessor.context.map_or("main", |id| state.name(Subject::Context(id)));
    format!("{context}{}", if accessor.atomic { " (atomic)" } else { "" })
}

fn buffer(state: &State, event: &Event) -> Option<String> {
    Some(descriptor(state, event.pool?, event.descriptor?))
}

pub fn descriptor(state: &State, pool: PoolId, index: u16) -> String {
    format!("{}[{index}]", state.name(Subject::Pool(pool)))
}

pub fn size(len: u32) -> String {
    format!("{len} B")
}
