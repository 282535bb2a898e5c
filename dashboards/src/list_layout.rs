//! Shares the screen among a view's lists, and gives the rest to the selected row's events.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;

use crate::Dashboard;
use crate::layout::{is_roomy, table_height};
use crate::list::List;
use crate::panels::events;
use crate::tile::{Tile, beside, panel, stack};

/// A table's frame and heading.
const TRIM: usize = 3;
/// The least height that events are worth showing in.
const EVENTS: usize = 5;

pub fn of(dashboard: &Dashboard, area: Rect) -> Tile {
    let (state, is_roomy) = (dashboard.state(), is_roomy(area));
    if let Some((list, _)) = dashboard.focus().filter(|_| dashboard.is_expanded) {
        let height = table_height(list.len(state), area.height * 3 / 5);
        return stack([panel(height, list.panel()), panel(Fill(1), events::of_row)]);
    }
    // These two have too many columns for half of a small screen.
    let split = |band: &&'static [List]| {
        band.chunks(if is_roomy || !band.contains(&List::Resources) { band.len() } else { 1 })
    };
    let bands: Vec<_> = dashboard.view.bands().iter().flat_map(split).collect();
    let rows = |band: &&[List]| band.iter().map(|list| list.len(state)).fold(1, usize::max);
    let room = usize::from(if is_roomy { area.height * 4 / 5 } else { area.height });
    let mut heights = share(&Vec::from_iter(bands.iter().map(|band| rows(band) + TRIM)), room);
    let spare = usize::from(area.height) - heights.iter().sum::<usize>();
    if spare < EVENTS {
        heights[0] += spare;
    }
    let tiles = bands.iter().zip(heights).map(|(band, height)| {
        let lists: Vec<_> = band.iter().map(|list| panel(Fill(1), list.panel())).collect();
        (Length(height as u16), beside(lists))
    });
    stack(Vec::from_iter(tiles.chain([panel(Fill(1), events::of_row)])))
}

/// Gives each what it wants, or failing that an even share of `room`.
fn share(wanted: &[usize], room: usize) -> Vec<usize> {
    let mut heights = vec![0; wanted.len()];
    for _ in 0..room {
        let short = heights.iter_mut().zip(wanted).filter(|(height, wanted)| **height < **wanted);
        let Some((lowest, _)) = short.min_by_key(|(height, _)| **height) else { break };
        *lowest += 1;
    }
    heights
}
