//! Cores side by side, and arrows from one to another.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use crate::widgets::pane::write;

/// A column for each core, evenly spaced.
#[derive(Clone, Copy)]
pub struct Lanes {
    x: u16,
    count: usize,
    pub width: u16,
    /// Between one and the next.
    pub gap: u16,
}

/// Its ends are the indexes of cores, where those are known.
#[derive(Clone, Copy)]
pub struct Arrow {
    pub from: Option<usize>,
    pub to: Option<usize>,
    pub stroke: &'static str,
    pub tip: Tip,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tip {
    Arrived,
    BothWays,
    /// It has not got there.
    Hollow,
    Failed,
}

impl Lanes {
    /// `count` of them across `area`. A lone one still has a gap, for what it sends to itself.
    pub fn new(area: Rect, count: usize, width: u16) -> Self {
        let count = count.max(2);
        let gap =
            area.width.saturating_sub(width.saturating_mul(count as u16)) / (count as u16 - 1);
        Self { x: area.x, count, width, gap }
    }

    /// The part of `area` that a core has.
    pub fn of(self, core: usize, area: Rect) -> Rect {
        Rect { x: self.left(core), width: self.width, ..area }.intersection(area)
    }

    fn left(self, core: usize) -> u16 {
        self.x.saturating_add((self.width + self.gap).saturating_mul(core as u16))
    }

    /// Draws `arrow` along `row`, and gives the stretch of it that a label may cover. One with no
    /// other core at its far end reaches only as far as a label of `label_width` needs.
    pub fn draw(self, buffer: &mut Buffer, row: Rect, arrow: Arrow, label_width: u16) -> Rect {
        let Some(home) = arrow.from.or(arrow.to).filter(|_| self.gap >= 2) else {
            return Rect::default();
        };
        let away = arrow.to.filter(|&to| to != home);
        let is_rightward = away.map_or(home + 1 < self.count, |away| away > home);
        let reach = match away {
            Some(away) => self.left(away).abs_diff(self.left(home)) - self.width,
            None => (self.gap - 1).min(label_width.saturating_add(4)),
        };
        let at = |step: u16| match is_rightward {
            true => self.left(home).saturating_add(self.width - 1).saturating_add(step),
            false => self.left(home).saturating_sub(step),
        };
        let mut put = |step, symbol| {
            if let Some(cell) =
                buffer.cell_mut((at(step), row.y)).filter(|_| at(step) < row.right())
            {
                // Where it leaves its core, it has that one's style.
                let style = if step == 0 { cell.style() } else { arrow.style };
                cell.set_symbol(symbol).set_style(Style::reset().patch(style));
            }
        };
        let way = |right, left| if is_rightward { right } else { left };
        (1..reach).for_each(|step| put(step, arrow.stroke));
        let tip = match (arrow.tip, arrow.from, arrow.to) {
            (Tip::Failed, ..) => "✖",
            (_, None, _) | (_, _, None) => "?",
            _ if away.is_none() => "↺",
            (Tip::Hollow, ..) => way("▷", "◁"),
            _ => way("▶", "◀"),
        };
        put(reach, tip);
        match arrow.from.is_none() || arrow.tip == Tip::BothWays {
            true => put(1, way("◀", "▶")),
            false => put(0, way("├", "┤")),
        }
        let room = reach.min(self.gap).saturating_sub(4);
        let x = if is_rightward { at(3) } else { at(room + 2) };
        Rect { x, width: room, ..row }.intersection(row)
    }
}

/// Writes `label` over an arrow, so that it takes on none of the arrow's style.
pub fn inscribe(buffer: &mut Buffer, area: Rect, label: &Line) {
    let width = area.width.min(label.width() as u16);
    buffer.set_style(Rect { width, ..area }, Style::reset());
    write(buffer, area, label);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drawn(from: Option<usize>, to: Option<usize>, tip: Tip) -> String {
        let mut buffer = Buffer::with_lines(["│        │        │"]);
        let (row, arrow) = (buffer.area, Arrow { from, to, stroke: "─", tip, style: Style::new() });
        let label = Lanes::new(row, 3, 1).draw(&mut buffer, row, arrow, 1);
        inscribe(&mut buffer, label, &Line::raw("a"));
        buffer.content.iter().map(|cell| cell.symbol()).collect()
    }

    #[test]
    fn an_arrow_shows_its_ends_and_how_it_fared() {
        assert_eq!(drawn(Some(0), Some(2), Tip::Arrived), "├──a─────────────▶│");
        assert_eq!(drawn(Some(2), Some(1), Tip::Hollow), "│        │◁─a─────┤");
        assert_eq!(drawn(Some(0), Some(1), Tip::BothWays), "│◀─a────▶│        │");
        assert_eq!(drawn(Some(1), Some(2), Tip::Failed), "│        ├──a────✖│");
        assert_eq!(drawn(Some(2), Some(2), Tip::Arrived), "│        │   ↺─a──┤");
        assert_eq!(drawn(Some(0), None, Tip::Hollow), "├──a─?   │        │");
        assert_eq!(drawn(None, Some(1), Tip::Arrived), "│        │◀─a─?   │");
    }
}
