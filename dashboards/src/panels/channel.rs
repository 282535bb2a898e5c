//! The selected channel.

use ipcscope_model::ChannelId;
use ipcscope_model::setting::Capture;
use ipcscope_trace::{State, Subject};
use ratatui::text::{Line, Span};

use super::{channels, queues};
use crate::widgets::facts::Facts;
use crate::widgets::pane::Pane;
use crate::{Dashboard, theme, words};

/// The room that a list of cores or a source line may take.
const VALUE_WIDTH: usize = 26;

/// The height that shows all of it, in two columns.
pub const HEIGHT: u16 = 9;

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    match dashboard.channel() {
        Some((id, _)) => facts(dashboard, pane, id),
        None => pane.title("Channel").explain(channels::NO_CHANNELS),
    }
}

pub fn facts(dashboard: &Dashboard, pane: &mut Pane, id: ChannelId) {
    let state = dashboard.state();
    let channel = &state.channels[id.index()];
    let mut kind = Line::raw(channels::kind(channel));
    if let Some(carrier) = channel.carrier {
        kind.push_span(format!(" on {}", state.channels[carrier.index()].name));
    }
    if channel.item_size != 0 {
        kind.push_span(format!(", up to {}", words::counted(channel.item_size.into(), "byte")));
    }
    let mut depth = queues::depth(channel);
    depth.push_span(", high-water ");
    depth.extend(channels::statistic(channel, channel.depth_max));
    let latency = |percent| {
        let mut latency = channels::latency(channel, percent);
        latency.push_span(format!(" {}", channels::uncertainty(channel)));
        latency
    };
    let mut created = Line::from(words::source(state, channel.source, VALUE_WIDTH / 2));
    if let Some(core) = channel.creator {
        created.extend([
            if channel.source.is_some() { " by " } else { "by " }.into(),
            words::core(state, core),
        ]);
    }
    let mut received = Line::from(words::grouped(channel.received));
    if let Some(overwritten) = channel.overwritten() {
        received.push_span(format!(", {} overwritten", words::grouped(overwritten)));
    }
    Facts::default()
        .add("kind", kind)
        .add("type", message_type(state, id))
        .add("capture", capture(state, id))
        .add("faults", faults(dashboard, id))
        .add("writers", words::cores(state, channel.writers, VALUE_WIDTH))
        .add("reader", words::cores(state, channel.readers, VALUE_WIDTH))
        .add("created", created)
        .add("depth", depth)
        .add("sent", words::grouped(channel.sent))
        .add("received", received)
        .add("refused", words::failures(channel.refused))
        .add("latency p50", latency(50.0))
        .add("latency p99", latency(99.0))
        .add("latency max", latency(100.0))
        .draw(pane.title(&channel.name));
    if let Some(why) = state.why_untyped(id) {
        pane.legend(Line::styled(why, theme::MUTED));
    }
}

fn message_type(state: &State, id: ChannelId) -> Span<'static> {
    state.channel_type(id).map_or_else(words::unknown, |ty| ty.to_string().into())
}

fn capture(state: &State, id: ChannelId) -> Span<'static> {
    match state.capture(Subject::Channel(id)) {
        _ if state.is_muted(Subject::Channel(id)) => {
            Span::styled("MUTED: only counted", theme::WARNING)
        }
        None => "as the firmware asks".into(),
        Some(Capture::First(bytes)) => {
            format!("first {}", words::counted(bytes.into(), "byte")).into()
        }
        Some(capture) => capture.to_string().into(),
    }
}

/// Those that wait to strike it, and how many have.
fn faults(dashboard: &Dashboard, id: ChannelId) -> Span<'static> {
    let channel = &dashboard.state().channels[id.index()];
    let armed = dashboard.moment().armed.of(&channel.name);
    let struck =
        (channel.faults != 0).then(|| format!("{} struck", words::grouped(channel.faults)));
    match Vec::from_iter(armed.chain(struck)).join(", ") {
        none if none.is_empty() => Span::styled("none", theme::MUTED),
        some => Span::styled(some, theme::WARNING),
    }
}
