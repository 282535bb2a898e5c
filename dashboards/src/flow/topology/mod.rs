//! The Topology view: cores as boxes, and channels as the arrows between them.

mod detail;
mod graph;
mod label;
mod link;
mod trouble;

use std::cell::RefCell;

use ipcscope_model::ChannelId;
use ipcscope_trace::Severity;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;

pub use self::graph::draw;
use self::link::{Ends, Link};
use crate::layout::is_roomy;
use crate::tile::{Tile, beside, panel, stack};
use crate::view::Page;
use crate::{Action, Dashboard, View};

pub const PAGE: Page = Page::new(tiles).update(update);

#[derive(Default)]
pub(super) struct Place {
    /// An arrow and one of its channels, as arrows change places. `None` is the first.
    selected: Option<(Ends, ChannelId)>,
    /// The bundle whose channels have an arrow each.
    opened: Option<Ends>,
    /// Only drawing knows the room and the filter, and so which arrows there are.
    shown: RefCell<Vec<Link>>,
}

impl Place {
    fn row(&self, links: &[Link]) -> usize {
        let Some((ends, channel)) = self.selected else { return 0 };
        let is_it = |link: &Link| link.ends == ends && link.channels.contains(&channel);
        let row = links.iter().position(is_it);
        row.or_else(|| links.iter().position(|link| link.ends == ends)).unwrap_or(0)
    }

    fn link(&self) -> Option<Link> {
        let links = self.shown.borrow();
        links.get(self.row(&links)).cloned()
    }
}

fn tiles(dashboard: &Dashboard, area: Rect) -> Tile {
    let state = dashboard.state();
    if state.channels.is_empty() {
        return Tile::Panel(draw);
    }
    if !is_roomy(area) {
        let is_troubled = state.findings.iter().any(|it| it.severity != Severity::Note);
        let height = if is_troubled && area.height >= 16 { 4 } else { 0 };
        return stack([panel(Fill(1), draw), panel(Length(height), detail::findings)]);
    }
    let charts = stack([panel(Fill(1), detail::rate), panel(Fill(1), detail::depth)]);
    let facts = stack([panel(Length(10), detail::channels), panel(Fill(1), detail::findings)]);
    let below = beside([(Fill(3), facts), (Fill(2), charts)]);
    // The channel's facts and a finding fit below.
    let most = (area.height * 7 / 10).min(area.height - 15);
    let height = (3 * state.channels.len() + 7).min(most.into());
    stack([panel(Length(height as u16), draw), (Fill(1), below)])
}

fn update(dashboard: &mut Dashboard, action: Action) -> bool {
    let place = &mut dashboard.flow.topology;
    match (action, place.link()) {
        (Action::Move(step), _) => {
            let links = place.shown.borrow();
            let Some(link) = links.get(step.from(place.row(&links), links.len())) else {
                return true;
            };
            place.selected = Some((link.ends, link.channels[0]));
            dashboard.selection.channel = link.channels[0].index();
        }
        (Action::Detail, Some(link)) if link.channels.len() > 1 => {
            (place.opened, place.selected) = (Some(link.ends), Some((link.ends, link.channels[0])));
        }
        (Action::Detail, Some(link)) => {
            dashboard.selection.channel = link.channels[0].index();
            dashboard.show(View::Channels);
        }
        (Action::Detail, None) => {}
        (Action::Back, _) => return place.opened.take().is_some(),
        _ => return false,
    }
    true
}
