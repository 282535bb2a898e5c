//! A screen as SVG, in the colours of a dark terminal.

use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

pub const FONT: &str = "DejaVu Sans Mono";
const FONT_SIZE: u32 = 15;
const CELL_WIDTH: u32 = 9;
const CELL_HEIGHT: u32 = 18;
const BASELINE: u32 = 14;
const MARGIN: u32 = 10;
const BACKGROUND: &str = "#14171c";

pub fn of(screen: &Buffer) -> String {
    let (right, bottom) = corner(screen.area.width, screen.area.height);
    let (width, height) = (right + MARGIN, bottom + MARGIN);
    let cells = screen.area.positions().map(|at| cell(&screen[at], corner(at.x, at.y)));
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' \
         font-family='{FONT}' font-size='{FONT_SIZE}'>\
         <rect width='100%' height='100%' rx='8' fill='{BACKGROUND}'/>{}</svg>",
        cells.collect::<String>()
    )
}

fn corner(column: u16, row: u16) -> (u32, u32) {
    (MARGIN + u32::from(column) * CELL_WIDTH, MARGIN + u32::from(row) * CELL_HEIGHT)
}

fn cell(cell: &Cell, (x, y): (u32, u32)) -> String {
    let block = |height: u32, fill: &str| {
        let top = y + CELL_HEIGHT - height;
        format!("<rect x='{x}' y='{top}' width='{CELL_WIDTH}' height='{height}' fill='{fill}'/>")
    };
    let (paper, ink) = if cell.modifier.contains(Modifier::REVERSED) {
        (block(CELL_HEIGHT, colour(cell)), BACKGROUND)
    } else {
        (String::new(), colour(cell))
    };
    let weight = if cell.modifier.contains(Modifier::BOLD) { "bold" } else { "normal" };
    let glyph = match cell.symbol().chars().next() {
        None | Some(' ') => String::new(),
        // Terminals draw these themselves too, because a font's leave seams.
        Some(bar @ '▁'..='█') => {
            block((CELL_HEIGHT * (bar as u32 - '▁' as u32 + 1)).div_ceil(8), ink)
        }
        Some(_) => {
            let (text, y) =
                (cell.symbol().replace('&', "&amp;").replace('<', "&lt;"), y + BASELINE);
            format!("<text x='{x}' y='{y}' fill='{ink}' font-weight='{weight}'>{text}</text>")
        }
    };
    paper + &glyph
}

fn colour(cell: &Cell) -> &'static str {
    let (bright, dim) = match cell.fg {
        Color::Red => ("#f2707a", "#a6515a"),
        Color::Green => ("#8fc777", "#5f8654"),
        Color::Yellow => ("#e5c07b", "#9a8359"),
        Color::Blue => ("#61a5ef", "#4470a3"),
        Color::Magenta => ("#c886e0", "#875e99"),
        Color::Cyan => ("#56c2cf", "#3e848e"),
        _ => ("#d9dee7", "#7a8391"),
    };
    if cell.modifier.contains(Modifier::DIM) { dim } else { bright }
}
