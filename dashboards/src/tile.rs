//! A tree of panels that divides the screen among them.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Direction, Layout, Rect};

use crate::Dashboard;
use crate::panels::Panel;
use crate::widgets::pane::Pane;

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

pub fn stack(tiles: impl Into<Vec<(Constraint, Tile)>>) -> Tile {
    Tile::Split(Direction::Vertical, tiles.into())
}

pub fn beside(tiles: impl Into<Vec<(Constraint, Tile)>>) -> Tile {
    Tile::Split(Direction::Horizontal, tiles.into())
}

pub fn panel(size: Constraint, panel: Panel) -> (Constraint, Tile) {
    (size, Tile::Panel(panel))
}
