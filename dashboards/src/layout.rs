//! Which panels each view has, and where, for the room that there is.

use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{self, Fill, Length};
use ratatui::layout::{Direction, Layout, Rect};

use crate::panels::{
    Panel, channel, channels, charts, core, cores, descriptor, descriptors, event, events,
    findings, latency, pools, queues, trap, traps, waiting,
};
use crate::widgets::pane::Pane;
use crate::{Dashboard, View};

/// A body at least this large has room for charts beside the tables.
const ROOMY: (u16, u16) = (120, 30);

/// A panel, or a row or column of tiles.
pub enum Tile {
    Panel(Panel),
    Split(Direction, Vec<(Constraint, Tile)>),
}

impl Tile {
    pub fn draw(&self, dashboard: &Dashboard, area: Rect, buffer: &mut Buffer) {
        match self {
            _ if area.is_empty() => {}
            Self::Panel(panel) => panel(dashboard, &mut Pane { area, buffer }),
            Self::Split(direction, tiles) => {
                let areas = Layout::new(*direction, tiles.iter().map(|(size, _)| size)).split(area);
                for ((_, tile), &area) in tiles.iter().zip(areas.iter()) {
                    tile.draw(dashboard, area, buffer);
                }
            }
        }
    }
}

fn stack(tiles: impl Into<Vec<(Constraint, Tile)>>) -> Tile {
    Tile::Split(Direction::Vertical, tiles.into())
}

fn beside(tiles: impl Into<Vec<(Constraint, Tile)>>) -> Tile {
    Tile::Split(Direction::Horizontal, tiles.into())
}

fn panel(size: Constraint, panel: Panel) -> (Constraint, Tile) {
    (size, Tile::Panel(panel))
}

/// The height of a table of `rows`, with its frame and heading, but no more than `most`.
fn table_height(rows: usize, most: u16) -> Constraint {
    Length((rows.max(1) + 3).min(most.max(4).into()) as u16)
}

/// The current view's tiles, for a body the size of `area`.
pub fn of(dashboard: &Dashboard, area: Rect) -> Tile {
    let state = dashboard.state();
    let is_roomy = area.width >= ROOMY.0 && area.height >= ROOMY.1;
    let list = |rows, list| panel(table_height(rows, area.height * 11 / 20), list);
    match dashboard.view {
        view if dashboard.is_expanded => detail(view, is_roomy),
        View::Overview if is_roomy => roomy_overview(dashboard, area),
        View::Overview => small_overview(dashboard, area),
        View::Cores => above_detail(list(state.cores.len(), cores::draw), View::Cores, is_roomy),
        View::Channels => {
            above_detail(list(state.channels.len(), channels::draw), View::Channels, is_roomy)
        }
        View::Queues => {
            above_detail(list(state.channels.len(), queues::draw), View::Queues, is_roomy)
        }
        View::Traps if state.traps.is_empty() => stack([
            panel(Length(6), traps::draw),
            panel(table_height(state.findings.len(), area.height / 3), findings::draw),
            panel(Fill(1), events::of_trouble),
        ]),
        View::Traps => {
            let traps = panel(table_height(state.traps.len(), area.height / 4), traps::draw);
            above_detail(traps, View::Traps, is_roomy)
        }
        View::Descriptors => {
            let map = |width| Length(pools::height(state, width).min(area.height / 2));
            if is_roomy {
                let left = stack([
                    panel(map(area.width / 2), pools::draw),
                    panel(Fill(1), descriptors::draw),
                ]);
                beside([(Fill(1), left), (Fill(1), detail(View::Descriptors, false))])
            } else {
                stack([panel(map(area.width), pools::draw), panel(Fill(1), descriptors::draw)])
            }
        }
        View::Events if is_roomy => {
            stack([panel(Fill(1), events::log), (Length(12), detail(View::Events, true))])
        }
        View::Events => stack([panel(Fill(1), events::log), panel(Length(6), event::draw)]),
    }
}

fn above_detail(list: (Constraint, Tile), view: View, is_roomy: bool) -> Tile {
    let below = match view {
        View::Cores if !is_roomy => {
            stack([panel(Length(6), core::draw), panel(Fill(1), events::of_core)])
        }
        View::Channels if !is_roomy => Tile::Panel(channel::draw),
        View::Queues if !is_roomy => {
            beside([panel(Fill(3), waiting::draw), panel(Fill(2), charts::depth)])
        }
        _ => detail(view, is_roomy),
    };
    stack([list, (Fill(1), below)])
}

/// All about the selected row.
fn detail(view: View, is_roomy: bool) -> Tile {
    let columns = |left, right| beside([(Fill(2), left), panel(Fill(3), right)]);
    match (view, is_roomy) {
        (View::Cores, true) => {
            let charts = [panel(Fill(1), charts::load), panel(Fill(1), charts::core_events)];
            let left = stack([panel(Length(11), core::draw), (Fill(1), stack(charts))]);
            columns(left, events::of_core)
        }
        (View::Cores, false) => stack([
            panel(Length(6), core::draw),
            panel(Fill(1), charts::load),
            panel(Fill(1), charts::core_events),
        ]),
        (View::Overview | View::Channels, true) => {
            let figures = [panel(Fill(1), channel::draw), panel(Fill(1), latency::draw)];
            let charts = [panel(Fill(1), charts::traffic), panel(Fill(1), charts::latency)];
            stack([
                (Length(9), beside(figures)),
                (Fill(1), columns(stack(charts), events::of_channel)),
            ])
        }
        (View::Overview | View::Channels, false) => stack([
            panel(Length(8), channel::draw),
            (Fill(1), beside([panel(Fill(1), latency::draw), panel(Fill(1), charts::traffic)])),
        ]),
        (View::Queues, true) => {
            let charts = [panel(Fill(1), charts::depth), panel(Fill(1), charts::latency)];
            let lists = [panel(Fill(2), waiting::draw), panel(Fill(3), events::of_channel)];
            beside([(Fill(2), stack(charts)), (Fill(3), stack(lists))])
        }
        (View::Queues, false) => Tile::Panel(waiting::draw),
        (View::Descriptors, _) => {
            stack([panel(Length(8), descriptor::draw), panel(Fill(1), events::of_descriptor)])
        }
        (View::Traps, true) => {
            let left = stack([
                panel(Length(12), trap::draw),
                panel(Fill(1), findings::draw),
                panel(Fill(1), charts::all_traffic),
            ]);
            columns(left, events::before_trap)
        }
        (View::Traps, false) => {
            stack([panel(Length(8), trap::draw), panel(Fill(1), events::before_trap)])
        }
        (View::Events, true) => columns(Tile::Panel(event::draw), events::of_message),
        (View::Events, false) => {
            stack([panel(Fill(1), event::draw), panel(Fill(1), events::of_message)])
        }
    }
}

fn small_overview(dashboard: &Dashboard, area: Rect) -> Tile {
    let state = dashboard.state();
    stack([
        panel(table_height(state.cores.len(), area.height / 3), cores::draw),
        panel(table_height(state.channels.len(), area.height / 2), channels::draw),
        panel(Fill(1), events::newest),
    ])
}

fn roomy_overview(dashboard: &Dashboard, area: Rect) -> Tile {
    let state = dashboard.state();
    let has_findings = !state.findings.is_empty();
    let side = stack([
        panel(Length(pools::height(state, area.width * 2 / 5).min(area.height / 5)), pools::draw),
        panel(Length(if has_findings { 6 } else { 0 }), findings::draw),
        panel(Fill(1), charts::traffic),
        panel(Fill(1), charts::latency),
        panel(if area.height >= 48 { Fill(1) } else { Length(0) }, charts::depth),
    ]);
    stack([
        panel(table_height(state.cores.len(), area.height / 5), cores::draw),
        panel(table_height(state.channels.len(), area.height / 3), channels::draw),
        (Fill(1), beside([(Fill(2), side), panel(Fill(3), events::newest)])),
    ])
}
