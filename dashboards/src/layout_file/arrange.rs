//! Shares the room among a layout's panels, and leaves out those that it is too small for.

use ratatui::layout::Direction::{self, Horizontal, Vertical};
use ratatui::layout::{self, Constraint, Rect};

use super::size::Size;
use super::{Content, Layout, Node};
use crate::Dashboard;
use crate::tile::Tile;

/// A panel with less than this shows nothing of use.
const LEAST_WIDTH: u16 = 30;
const LEAST_HEIGHT: u16 = 4;
/// The lines above and below what a panel shows.
const FRAME: usize = 2;

struct Arranger<'a> {
    layout: &'a Layout,
    dashboard: &'a Dashboard,
    screen: layout::Size,
    focus: usize,
}

impl Layout {
    /// Its tiles in `body`, on a terminal the size of `screen`. The panel `focus` is the last to go.
    pub(crate) fn tiles(
        &self,
        dashboard: &Dashboard,
        screen: layout::Size,
        body: Rect,
        focus: usize,
    ) -> Tile {
        let arranger = Arranger { layout: self, dashboard, screen, focus };
        match arranger.is_shown(&self.root) {
            true => arranger.tile(&self.root, body.as_size()),
            false => Tile::Placed(focus),
        }
    }
}

impl Arranger<'_> {
    fn tile(&self, node: &Node, room: layout::Size) -> Tile {
        let (direction, nodes) = match &node.content {
            Content::Panel(place) => return Tile::Placed(*place),
            Content::Split(direction, nodes) => (*direction, nodes),
        };
        let tile = |(node, length): (&Node, u16)| {
            let room = match direction {
                Vertical => layout::Size { height: length, ..room },
                Horizontal => layout::Size { width: length, ..room },
            };
            (Constraint::Length(length), self.tile(node, room))
        };
        Tile::Split(direction, self.divide(direction, nodes, room).into_iter().map(tile).collect())
    }

    /// Those of `nodes` that there is room for, and the length of each.
    fn divide<'n>(
        &self,
        direction: Direction,
        nodes: &'n [Node],
        room: layout::Size,
    ) -> Vec<(&'n Node, u16)> {
        let (whole, least) = match direction {
            Vertical => (room.height, LEAST_HEIGHT),
            Horizontal => (room.width, LEAST_WIDTH),
        };
        let most = |node: &Node| node.max.map_or(whole, |max| max.of(whole).max(least));
        let wanted = |node: &Node| match node.size {
            Size::Fixed(extent) => extent.of(whole).clamp(1, most(node).max(1)),
            Size::Fit => self.height(node, room.width).min(most(node)).max(least),
            Size::Share(_) => least,
        };
        let shown = nodes.iter().filter(|node| self.is_shown(node));
        let mut parts: Vec<_> = shown.map(|node| (node, wanted(node))).collect();
        let sum = |parts: &[(&Node, u16)], cap: u16| -> usize {
            parts.iter().map(|part| usize::from(part.1.min(cap))).sum()
        };
        while parts.len() > 1 && sum(&parts, least) > whole.into() {
            parts.remove(parts.iter().rposition(|part| !self.has_focus(part.0)).unwrap_or(0));
        }
        // The longest give way first.
        let cap = (0..=whole).rfind(|&cap| sum(&parts, cap) <= whole.into()).unwrap_or(0);
        let spare = usize::from(whole) - sum(&parts, cap);
        let mut short = spare;
        for part in &mut parts {
            let keeps_one = part.1 > cap && short != 0;
            short -= usize::from(keeps_one);
            part.1 = part.1.min(cap) + u16::from(keeps_one);
        }
        for _ in 0..short {
            let share = |part: &(&Node, u16)| match part.0.size {
                Size::Share(share) if part.1 < most(part.0) => {
                    Some(u32::from(part.1) * 1000 / u32::from(share))
                }
                _ => None,
            };
            // With none to share it, the last takes what is left, so that no hole shows.
            let poorest =
                parts.iter().enumerate().filter_map(|(at, it)| Some((share(it)?, at))).min();
            let place = poorest.map_or(parts.len().saturating_sub(1), |(_, place)| place);
            parts.get_mut(place).into_iter().for_each(|part| part.1 += 1);
        }
        parts
    }

    fn is_shown(&self, node: &Node) -> bool {
        let suits = node.from.is_none_or(|from| from.fits_in(self.screen))
            && node.below.is_none_or(|below| !below.fits_in(self.screen));
        match &node.content {
            Content::Panel(place) if self.layout.panels[*place].hides_if_empty => {
                suits && self.lines(*place, self.screen.width) != 0
            }
            Content::Panel(_) => suits,
            Content::Split(_, nodes) => suits && nodes.iter().any(|node| self.is_shown(node)),
        }
    }

    fn has_focus(&self, node: &Node) -> bool {
        match &node.content {
            Content::Panel(place) => *place == self.focus,
            Content::Split(_, nodes) => nodes.iter().any(|node| self.has_focus(node)),
        }
    }

    /// The height at which it shows all that it has.
    fn height(&self, node: &Node, width: u16) -> u16 {
        match &node.content {
            Content::Panel(place) => (self.lines(*place, width) + FRAME)
                .clamp(LEAST_HEIGHT.into(), u16::MAX.into())
                as u16,
            Content::Split(Horizontal, nodes) => {
                let columns = self.divide(Horizontal, nodes, layout::Size::new(width, 0));
                columns.iter().map(|(node, width)| self.height(node, *width)).max().unwrap_or(0)
            }
            Content::Split(Vertical, nodes) => {
                let shown = nodes.iter().filter(|node| self.is_shown(node));
                shown.map(|node| self.height(node, width)).fold(0, u16::saturating_add)
            }
        }
    }

    fn lines(&self, place: usize, width: u16) -> usize {
        let placed = &self.layout.panels[place];
        placed.named.lines.map_or(0, |lines| lines(self.dashboard, &placed.scope, width))
    }
}
