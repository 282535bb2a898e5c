//! The selected channel.

use ratatui::text::Line;

use super::{channels, queues};
use crate::widgets::facts::Facts;
use crate::widgets::pane::Pane;
use crate::{Dashboard, words};

/// The room that a list of cores or a source line may take.
const VALUE_WIDTH: usize = 26;

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let Some((_, channel)) = dashboard.channel() else {
        return pane.title("Channel").explain(channels::NO_CHANNELS);
    };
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
    Facts::default()
        .add("kind", kind)
        .add("writers", words::cores(state, channel.writers, VALUE_WIDTH))
        .add("reader", words::cores(state, channel.readers, VALUE_WIDTH))
        .add("created by", channel.creator.map(|core| words::core(state, core)).unwrap_or_default())
        .add("created at", words::source(state, channel.source, VALUE_WIDTH))
        .add("depth", depth)
        .add("sent", words::grouped(channel.sent))
        .add("received", words::grouped(channel.received))
        .add("refused", words::failures(channel.refused))
        .add("latency p50", latency(50.0))
        .add("latency p99", latency(99.0))
        .add("latency max", latency(100.0))
        .draw(pane.title(&channel.name));
}
