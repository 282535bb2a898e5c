//! The selected event, and the words for any event.

use ipcscope_model::setting::fault_text;
use ipcscope_model::{Event, Kind, PoolId, Stage, refusal_text, role_text};
use ipcscope_trace::{Accessor, State, Subject};
use ratatui::text::Span;

use crate::widgets::facts::Facts;
use crate::widgets::pane::Pane;
use crate::{Dashboard, theme, words};

/// The bytes on each line of a payload.
const BYTES_A_LINE: usize = 8;

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let rows = dashboard.log_rows();
    let Some((number, event)) = rows.selected() else {
        return pane.title("Event").explain("No event is selected.");
    };
    let state = &rows.moment.state;
    let what = [kind(event.kind), format!(" {}", subject(state, event)).into()];
    let origin = if event.injected { ", injected by the host" } else { "" };
    let mut facts = Facts::default();
    facts
        .add("event", what.to_vec())
        .add("", remark(state, event).unwrap_or_default())
        .add("core", words::core(state, event.core.into()))
        .add("source", words::source(state, event.source, usize::from(pane.inner().width / 3)))
        .add("message", words::message(event.message) + origin)
        .add("latency", event.latency.map(words::latency).unwrap_or_default())
        .add(
            "buffer",
            [event.len.map(size), buffer(state, event)]
                .into_iter()
                .flatten()
                .collect::<Vec<_>>()
                .join(" in "),
        );
    for (line, bytes) in event.payload.iter().flat_map(|all| all.chunks(BYTES_A_LINE)).enumerate() {
        let shown = |&byte: &u8| if byte.is_ascii_graphic() { char::from(byte) } else { '.' };
        let text = Span::styled(bytes.iter().map(shown).collect::<String>(), theme::MUTED);
        let hex = format!("{:1$}", words::hex(bytes), BYTES_A_LINE * 3 + 1);
        facts.add(if line == 0 { "payload" } else { "" }, vec![hex.into(), text]);
    }
    let time = words::instant(event.time_ns);
    facts.draw(pane.title(format!("Event {} at {time} s", words::grouped(number))));
}

pub(super) fn kind(kind: Kind) -> Span<'static> {
    let style = match kind {
        Kind::Put => theme::TRAFFIC,
        Kind::Get => theme::LATENCY,
        Kind::Trap(_) | Kind::Gap(_) => {
            return Span::styled(kind.name().to_uppercase(), theme::ERROR);
        }
        Kind::Call(Stage::Ask | Stage::Send, _) => theme::TRAFFIC,
        Kind::Call(Stage::Answer | Stage::Done, _) => theme::LATENCY,
        Kind::Call(Stage::Abandon | Stage::Fail, _) | Kind::Alarm(_) => theme::WARNING,
        Kind::Log(_) => theme::MUTED,
        Kind::Launch(_) | Kind::Main | Kind::Finish(..) => theme::STRONG,
        Kind::Copy(..) | Kind::Chain(..) | Kind::Split => theme::PLAIN,
        Kind::Post | Kind::Read(..) | Kind::Write(..) => theme::PLAIN,
        Kind::Clean | Kind::Invalidate | Kind::Expire => theme::MUTED,
        Kind::Refuse(_) | Kind::Retract | Kind::Halt | Kind::Fault(_) => theme::WARNING,
        Kind::Boot | Kind::Create | Kind::Delete | Kind::Continue => theme::STRONG,
        Kind::Alloc | Kind::Free | Kind::Mark(_) | Kind::Unknown => theme::PLAIN,
        Kind::Notify | Kind::Wait | Kind::Resume | Kind::Enter | Kind::Exit => theme::MUTED,
        Kind::Idle | Kind::Wake => theme::MUTED,
    };
    Span::styled(kind.name(), style)
}

/// The name of what it is about.
pub(super) fn subject<'a>(state: &'a State, event: &Event) -> &'a str {
    let (channel, pool) = (event.channel.map(Subject::Channel), event.pool.map(Subject::Pool));
    let first = if event.kind == Kind::Free { pool } else { channel.or(pool) };
    state.name(first.or(event.context.map(Subject::Context)).unwrap_or(Subject::None))
}

/// Everything else about it, in one line.
pub(super) fn summary(state: &State, event: &Event) -> String {
    if let Kind::Copy(..) | Kind::Chain(..) = event.kind {
        return [buffer(state, event), remark(state, event)]
            .map(Option::unwrap_or_default)
            .join(" ");
    }
    let parts = [
        event.injected.then(|| "INJECTED".to_owned()),
        remark(state, event),
        event.latency.map(|latency| format!("after {}", words::latency(latency))),
        event.len.map(size),
        buffer(state, event),
        event.payload.as_deref().map(words::hex),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

/// What its kind carries.
fn remark(state: &State, event: &Event) -> Option<String> {
    let core = |id: u8| format!("core {id}");
    match event.kind {
        Kind::Gap(lost) => Some(format!("{} lost", words::counted(lost.into(), "event"))),
        Kind::Trap(trap) => Some(state.traps[trap as usize].cause.clone()),
        Kind::Refuse(refusal) => Some(refusal_text(refusal).to_owned()),
        Kind::Fault(strike) => {
            Some(format!("{}, injected by the host", fault_text(strike.fault())))
        }
        Kind::Mark(value) => Some(format!("{value} ({value:#x})")),
        Kind::Put | Kind::Get => event.role.map(|role| role_text(role).into()),
        Kind::Copy(pool, index) => Some(format!("from {}", descriptor(state, pool, index))),
        Kind::Chain(pool, index) => Some(format!("after {}", descriptor(state, pool, index))),
        Kind::Call(Stage::Answer | Stage::Done, peer) => Some(format!("by {}", core(peer?))),
        Kind::Call(_, peer) => Some(format!("to {}", core(peer?))),
        Kind::Read(value, _) | Kind::Write(value, _) => {
            let from = state.accessor(event).map(|from| format!(" in {}", accessor(state, from)));
            Some(words::value(value) + &from.unwrap_or_default())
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

pub(super) fn descriptor(state: &State, pool: PoolId, index: u16) -> String {
    format!("{}[{index}]", state.name(Subject::Pool(pool)))
}

pub(super) fn size(len: u32) -> String {
    format!("{len} B")
}
