//! A tree of panels that divides the screen among them.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Direction, Layout, Rect};

use crate::mouse::Gesture;
use crate::panels::Panel;
use crate::widgets::pane::Pane;
use crate::{Action, Dashboard, Step};

/// A panel, or a row or column of tiles.
pub enum Tile {
    Panel(Panel),
    /// One of the open layout's panels.
    Placed(usize),
    Split(Direction, Vec<(Constraint, Tile)>),
}

/// A tile that is not split. It names its panel from one frame to the next.
#[derive(Clone, Copy)]
pub enum Leaf {
    Drawn(Panel),
    Placed(usize),
}

impl PartialEq for Leaf {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Drawn(this), Self::Drawn(that)) => std::ptr::fn_addr_eq(this, that),
            (Self::Placed(this), Self::Placed(that)) => this == that,
            _ => false,
        }
    }
}

impl From<Leaf> for Tile {
    fn from(leaf: Leaf) -> Self {
        match leaf {
            Leaf::Drawn(panel) => Self::Panel(panel),
            Leaf::Placed(place) => Self::Placed(place),
        }
    }
}

impl Tile {
    pub fn draw(&self, dashboard: &Dashboard, area: Rect, buffer: &mut Buffer) {
        self.visit(area, &mut |leaf, area| leaf.draw(dashboard, area, buffer));
    }

    /// Those that get any of `area`.
    pub fn leaves(&self, area: Rect) -> Vec<Leaf> {
        let mut leaves = Vec::new();
        self.visit(area, &mut |leaf, _| leaves.push(leaf));
        leaves
    }

    fn visit(&self, area: Rect, each: &mut impl FnMut(Leaf, Rect)) {
        match self {
            _ if area.is_empty() => {}
            Self::Panel(panel) => each(Leaf::Drawn(*panel), area),
            Self::Placed(place) => each(Leaf::Placed(*place), area),
            Self::Split(direction, tiles) => {
                let areas = Layout::new(*direction, tiles.iter().map(|(size, _)| size)).split(area);
                tiles
                    .iter()
                    .zip(areas.iter())
                    .for_each(|((_, tile), &area)| tile.visit(area, each));
            }
        }
    }
}

impl Leaf {
    fn draw(self, dashboard: &Dashboard, area: Rect, buffer: &mut Buffer) {
        let mut pane = Pane::of(dashboard, area, buffer);
        pane.is_marked = dashboard.marked_leaf() == Some(self);
        pane.on(area, Gesture::Focus, move |dashboard, _, _| {
            dashboard.choose(self);
            None
        });
        pane.on_wheel(area, |dashboard, _, notches| {
            dashboard.update(Action::Move(if notches < 0 { Step::Up } else { Step::Down }))
        });
        match (self, dashboard.layout()) {
            (Self::Drawn(panel), _) => {
                panel(dashboard, &mut pane);
                if dashboard.frame.is_zoomed {
                    pane.or_say_that_nothing_is_selected("Detail");
                }
            }
            (Self::Placed(place), Some(layout)) => layout.panels[place].draw(dashboard, pane),
            (Self::Placed(_), None) => {}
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
