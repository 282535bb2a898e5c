//! A screen in pixels, as a dark terminal would show it.

use anyhow::Result;
use ratatui::buffer::{Buffer, Cell};
use ratatui::style::{Color, Modifier};

use crate::glyphs::{Glyphs, HEIGHT, WIDTH};

pub type Rgb = [u8; 3];

const MARGIN: u32 = 10;
/// How many steps there are from paper to ink. Few make a small file.
const SHADES: u32 = 10;
const PAPER: u32 = 0x14171c;
const INK: u32 = 0xd9dee7;
const SIXTEEN: [u32; 16] = [
    0x14171c, 0xf2707a, 0x8fc777, 0xe5c07b, 0x61a5ef, 0xc886e0, 0x56c2cf, 0xd9dee7, 0x7a8391,
    0xff9d8a, 0xb1e39b, 0xf5dc9f, 0x93c4f7, 0xf0a6e0, 0x8fe0e8, 0xffffff,
];

pub struct Picture {
    pub width: u32,
    pub height: u32,
    /// Row by row.
    pub pixels: Vec<Rgb>,
}

impl Picture {
    pub fn of(screen: &Buffer, glyphs: &mut Glyphs) -> Result<Self> {
        let corner =
            |x: u16, y: u16| (MARGIN + u32::from(x) * WIDTH, MARGIN + u32::from(y) * HEIGHT);
        let (right, bottom) = corner(screen.area.width, screen.area.height);
        let (width, height) = (right + MARGIN, bottom + MARGIN);
        let margin = rgb(screen.content.last().map_or(Color::Reset, |cell| cell.bg), PAPER);
        let mut pixels = vec![margin; (width * height) as usize];
        for row in screen.area.rows() {
            let mut column = 0;
            while column < row.width {
                let (cell, (left, top)) = (&screen[(column, row.y)], corner(column, row.y));
                let glyph = glyphs.get(cell.symbol(), cell.modifier.contains(Modifier::BOLD))?;
                let shades = shades(cell);
                let underline = cell.modifier.contains(Modifier::UNDERLINED).then_some(HEIGHT - 2);
                for (y, inks) in (0..).zip(glyph.ink.chunks(glyph.width as usize)) {
                    let start = ((top + y) * width + left) as usize;
                    for (pixel, &ink) in pixels[start..].iter_mut().zip(inks) {
                        let ink = if underline == Some(y) { 255 } else { u32::from(ink) };
                        *pixel = shades[((ink * SHADES + 127) / 255) as usize];
                    }
                }
                column += (glyph.width / WIDTH) as u16;
            }
        }
        Ok(Self { width, height, pixels })
    }
}

/// From its paper to its ink.
fn shades(cell: &Cell) -> Vec<Rgb> {
    let (mut paper, mut ink) = (rgb(cell.bg, PAPER), rgb(cell.fg, INK));
    if cell.modifier.contains(Modifier::DIM) {
        ink = blend(paper, ink, SHADES * 3 / 5);
    }
    if cell.modifier.contains(Modifier::REVERSED) {
        (paper, ink) = (ink, paper);
    }
    (0..=SHADES).map(|shade| blend(paper, ink, shade)).collect()
}

fn blend(from: Rgb, to: Rgb, shade: u32) -> Rgb {
    let mix = |from: u8, to: u8| u32::from(from) * (SHADES - shade) + u32::from(to) * shade;
    [0, 1, 2].map(|at| (mix(from[at], to[at]) / SHADES) as u8)
}

fn rgb(colour: Color, default: u32) -> Rgb {
    use Color::*;
    let named = [
        Black,
        Red,
        Green,
        Yellow,
        Blue,
        Magenta,
        Cyan,
        Gray,
        DarkGray,
        LightRed,
        LightGreen,
        LightYellow,
        LightBlue,
        LightMagenta,
        LightCyan,
        White,
    ];
    let code = match colour {
        Rgb(red, green, blue) => return [red, green, blue],
        Indexed(index @ 232..) => return [8 + 10 * (index - 232); 3],
        Indexed(index @ 16..) => {
            let level =
                |step: u8| [0, 95, 135, 175, 215, 255][usize::from((index - 16) / step % 6)];
            return [36, 6, 1].map(level);
        }
        Indexed(index) => SIXTEEN[usize::from(index)],
        _ => named.iter().position(|&it| it == colour).map_or(default, |index| SIXTEEN[index]),
    };
    [16, 8, 0].map(|shift| (code >> shift) as u8)
}
