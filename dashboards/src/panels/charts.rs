//! Charts of the selected core or channel.

use ipcscope_model::Nanos;
use ipcscope_trace::{Channel, Core, SAMPLE_NS, State};
use ratatui::style::Style;
use ratatui::text::Line;

use super::{channels, series};
use crate::widgets::chart;
use crate::widgets::pane::Pane;
use crate::{Dashboard, theme, words};

/// Keeps a lone message's bar from stretching across the whole chart.
const LEAST_BARS: usize = 16;

pub fn load(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((state, index, core)) = core(dashboard, pane) else { return };
    pane.title(format!("Load of {}", core.name));
    if core.load(state.now_ns).is_none() {
        return pane.explain("Unknown: trace this core's idling to see its load.");
    }
    history(pane, &series::load(state, core), theme::core(index), |top| format!("{top}%"));
}

pub fn core_events(dashboard: &Dashboard, pane: &mut Pane) {
    let Some((state, index, core)) = core(dashboard, pane) else { return };
    pane.title(format!("Event rate of {}", core.name));
    history(pane, &series::events(state, core), theme::core(index), words::rate);
}

pub fn traffic(dashboard: &Dashboard, pane: &mut Pane) {
    if let Some((state, channel)) = titled(dashboard, pane, "Rate") {
        history(pane, &series::traffic(state, channel), theme::TRAFFIC, words::rate);
    }
}

pub fn all_traffic(dashboard: &Dashboard, pane: &mut Pane) {
    let state = dashboard.state();
    let ids = state.channel_order().into_iter().filter(|&id| pane.scope.has_channel(state, id));
    let all = ids.map(|id| series::traffic(state, &state.channels[id.index()]));
    history(pane.title("Rate of all channels"), &series::sum(all), theme::TRAFFIC, words::rate);
}

pub fn depth(dashboard: &Dashboard, pane: &mut Pane) {
    if let Some((state, channel)) = titled(dashboard, pane, "Depth") {
        history(pane, &series::depth(state, channel), theme::BACKLOG, |top| top.to_string());
    }
}

/// One bar for each of the channel's newest messages.
pub fn latency(dashboard: &Dashboard, pane: &mut Pane) {
    titled(dashboard, pane, "Latency");
    let Some((id, _)) = dashboard.channel_in(pane.scope) else { return };
    let events = dashboard.moment().kept.of_channel(id).rev();
    let latencies = events.filter_map(|event| Some(event.latency?.ns as f64));
    let mut values: Vec<_> = latencies.take(chart::room(pane)).collect();
    if values.is_empty() {
        return pane.explain(
            "No recent message was seen from its put to its get. Select another channel.",
        );
    }
    let count = words::counted(values.len() as u64, "message");
    values.resize(values.len().max(LEAST_BARS), 0.0);
    values.reverse();
    chart::bars(pane, &values, theme::LATENCY, |top| Nanos(top as u64).to_string());
    span(pane, count);
}

/// The core to chart, or else it says that there is none.
fn core<'a>(dashboard: &'a Dashboard, pane: &mut Pane) -> Option<(&'a State, usize, &'a Core)> {
    let Some(index) = dashboard.core_in(pane.scope) else {
        pane.title("Cores").explain("No core has that name or id.");
        return None;
    };
    Some((dashboard.state(), index, &dashboard.state().cores[index]))
}

/// Names the pane after the selected channel, or says that there is none.
fn titled<'a>(
    dashboard: &'a Dashboard,
    pane: &mut Pane,
    figure: &str,
) -> Option<(&'a State, &'a Channel)> {
    let Some((_, channel)) = dashboard.channel_in(pane.scope) else {
        pane.title(figure).explain(channels::NO_CHANNELS);
        return None;
    };
    pane.title(format!("{figure} of {}", channel.name));
    Some((dashboard.state(), channel))
}

pub fn history(pane: &mut Pane, samples: &[f64], style: Style, label: impl Fn(f64) -> String) {
    chart::bars(pane, samples, style, label);
    span(pane, format!("{:.1} s", samples.len() as f64 * SAMPLE_NS as f64 / 1e9));
}

/// Says what the chart's width stands for.
fn span(pane: &mut Pane, span: String) {
    pane.legend(Line::styled(format!("last {span}"), theme::MUTED).right_aligned());
}
