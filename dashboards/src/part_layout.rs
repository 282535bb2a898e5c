//! Where the panels of the Debug and Images views go.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::Rect;

use crate::Dashboard;
use crate::layout::{is_roomy, table_height};
use crate::panels::{events, halts, images, memory, source, watches};
use crate::part::{self, Part};
use crate::tile::{Tile, beside, panel, stack};

pub fn debug(dashboard: &Dashboard, area: Rect) -> Tile {
    let at = |size, part: Part| panel(size, part.panel());
    let cores = at(Length(halts::height(dashboard, area.width).min(area.height / 3)), Part::Cores);
    let (source, in_turn) = (|size| panel(size, source::draw), |size| panel(size, part::in_turn));
    match dashboard.part() {
        // A recording has nothing of the debugger's but why each core stopped.
        _ if !dashboard.latest.is_live() => {
            stack([cores, panel(Fill(1), halts::recorded), panel(Fill(2), events::newest)])
        }
        Some(Part::Cores) if dashboard.is_expanded => stack([cores, source(Fill(1))]),
        Some(_) if dashboard.is_expanded => Tile::Panel(part::in_turn),
        _ if is_roomy(area) => {
            let (wide, lists) = (Length(memory::WIDTH), area.height / 5);
            stack([
                cores,
                (Fill(3), beside([source(wide), at(Fill(1), Part::Backtrace)])),
                (Fill(2), beside([at(wide, Part::Memory), at(Fill(1), Part::Registers)])),
                (Length(lists), beside([at(wide, Part::Breakpoints), at(Fill(1), Part::Watches)])),
            ])
        }
        _ if dashboard.halted().is_some() => stack([cores, source(Fill(1)), in_turn(Fill(1))]),
        // While the cores run, watches are what there is to see.
        Some(part) if part != Part::Watches && Part::Watches.len(dashboard) != 0 => {
            let height = watches::height(dashboard).min(area.height / 3);
            stack([cores, at(Length(height), Part::Watches), in_turn(Fill(1))])
        }
        _ => stack([cores, in_turn(Fill(1))]),
    }
}

pub fn images(dashboard: &Dashboard, area: Rect) -> Tile {
    let at = |size, part: Part| panel(size, part.panel());
    let list = at(table_height(Part::Images.len(dashboard), area.height / 3), Part::Images);
    match dashboard.image() {
        None => Tile::Panel(images::draw),
        Some(_) if dashboard.is_expanded => Tile::Panel(part::in_turn),
        Some(image) if is_roomy(area) => {
            let sections = table_height(image.sections.items.len(), area.height * 2 / 5);
            let left = stack([at(Fill(1), Part::Crates), at(sections, Part::Sections)]);
            let right = stack([at(Fill(1), Part::Shared), at(Fill(1), Part::Symbols)]);
            stack([list, (Fill(1), beside([(Fill(3), left), (Fill(4), right)]))])
        }
        Some(_) => stack([list, panel(Fill(1), part::in_turn)]),
    }
}
