//! The Latency view: how long each channel's messages take, over the whole trace.

mod course;
mod histogram;
mod over_time;
mod scale;
mod slowest;
mod table;
mod worst;

use std::cell::RefCell;

use ipcscope_model::{ChannelId, Event, Kind, MessageId};
use ipcscope_trace::{Channel, State};
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;

pub use self::histogram::draw as histogram;
pub use self::over_time::draw as over_time;
pub use self::table::draw as table;
pub use self::worst::draw as worst;
use crate::keymap::{Binding, key};
use crate::layout::{is_roomy, table_height};
use crate::tile::{Tile, beside, panel, stack};
use crate::view::Page;
use crate::widgets::pane::Pane;
use crate::{Action, Dashboard, Effect, Step, View};

pub const PAGE: Page = Page::new(tiles).keys(KEYS).update(update);

const KEYS: &[Binding] = &[Binding::new(
    "Select a slower or a faster one of the worst messages",
    &[
        key("slower-message", "Left h", Action::Run(|it| select_worst(it, Step::Up))),
        key("faster-message", "Right l", Action::Run(|it| select_worst(it, Step::Down))),
    ],
)
.hint(|now| (now.flow.latency.worst.borrow().len() > 1).then_some("message"))];

const NO_LATENCY: &str = "No message has been seen from its put to its get yet. Each channel \
    appears here with its first. To see a slow one, run: ipcscope demo latency-spike";

/// While a trace is live, its history is read again this often.
const REFRESH_NS: u64 = 500_000_000;

#[derive(Default)]
pub(super) struct Place {
    /// Until then the view shows the slowest channel, unless another view has selected one.
    has_chosen: bool,
    /// Among the worst messages.
    row: usize,
    /// The channels and the messages as they were last drawn.
    channels: RefCell<Vec<ChannelId>>,
    worst: RefCell<Vec<MessageId>>,
}

impl Dashboard {
    fn row_among(&self, channels: &[ChannelId]) -> usize {
        let is_fresh = self.tab() == Some(View::Latency) && !self.flow.latency.has_chosen;
        let selected = Some(self.selection.channel).filter(|&index| index != 0 || !is_fresh);
        channels.iter().position(|id| Some(id.index()) == selected).unwrap_or(0)
    }

    pub(super) fn message_in_latency(&self) -> Option<MessageId> {
        let place = &self.flow.latency;
        place.worst.borrow().iter().take(place.row + 1).next_back().copied()
    }
}

/// The channels of a panel that have a latency, the one with the longest first.
fn listed(state: &State, pane: &Pane) -> Vec<ChannelId> {
    let latencies = |id: &ChannelId| &state.channels[id.index()].latencies;
    let mut ids = state.channel_order();
    ids.retain(|id| latencies(id).count() != 0 && pane.scope.has_channel(state, *id));
    ids.sort_by_key(|id| std::cmp::Reverse(latencies(id).max_ns()));
    ids
}

/// Names a panel after its channel: the selected one, or else its first. It says so if it has none.
fn titled<'a>(
    dashboard: &'a Dashboard,
    pane: &mut Pane,
    title: &str,
) -> Option<(ChannelId, &'a Channel)> {
    let state = &dashboard.latest.state;
    let ids = listed(state, pane);
    dashboard.flow.latency.channels.borrow_mut().clone_from(&ids);
    let Some(&id) = ids.get(dashboard.row_among(&ids)) else {
        pane.title(title).explain(NO_LATENCY);
        return None;
    };
    let channel = &state.channels[id.index()];
    pane.title(format!("{title} of {}", channel.name));
    Some((id, channel))
}

/// Changes whenever the history is worth reading again.
fn edition(dashboard: &Dashboard) -> u64 {
    let latest = &dashboard.latest;
    if latest.is_live() { latest.state.now_ns / REFRESH_NS } else { dashboard.extent().1.event }
}

/// Whether `event` counts among the latencies of `channel`, as those of its riders do.
fn is_timed_in(state: &State, event: &Event, channel: ChannelId) -> bool {
    let is_its =
        |id: ChannelId| id == channel || state.channels[id.index()].carrier == Some(channel);
    event.kind == Kind::Get && event.latency.is_some() && event.channel.is_some_and(is_its)
}

fn tiles(dashboard: &Dashboard, area: Rect) -> Tile {
    let channels = dashboard.latest.state.channels.iter();
    let count = channels.filter(|channel| channel.latencies.count() != 0).count();
    if count == 0 {
        return Tile::Panel(table);
    }
    let charts = beside([panel(Fill(1), histogram), panel(Fill(1), over_time)]);
    let (list, messages) = if is_roomy(area) { (area.height / 3, 13) } else { (6, 5) };
    stack([
        panel(table_height(count, list), table),
        (Fill(1), charts),
        panel(Length(messages.min(area.height / 3)), worst),
    ])
}

fn select_worst(dashboard: &mut Dashboard, step: Step) -> Option<Effect> {
    let place = &mut dashboard.flow.latency;
    place.row = step.from(place.row, place.worst.get_mut().len());
    None
}

fn update(dashboard: &mut Dashboard, action: Action) -> bool {
    match action {
        Action::Move(step) => {
            let ids = dashboard.flow.latency.channels.borrow().clone();
            if let Some(id) = ids.get(step.from(dashboard.row_among(&ids), ids.len())) {
                dashboard.selection.channel = id.index();
            }
            (dashboard.flow.latency.has_chosen, dashboard.flow.latency.row) = (true, 0);
        }
        Action::Detail if dashboard.message_in_latency().is_some() => dashboard.show(View::Story),
        Action::Detail => {}
        _ => return false,
    }
    true
}
