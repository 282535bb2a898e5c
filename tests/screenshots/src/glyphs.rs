//! The pixels of each character, which are worked out once.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use ratatui::text::Span;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree, fontdb};

use crate::shapes;

const FONT: &str = "DejaVu Sans Mono";
const FONT_SIZE: u32 = 15;
const BASELINE: u32 = 14;
/// Of a cell.
pub const WIDTH: u32 = 9;
pub const HEIGHT: u32 = 18;

/// How much ink each pixel of a character has, row by row. A wide one takes two cells.
pub struct Glyph {
    pub width: u32,
    pub ink: Vec<u8>,
}

pub struct Glyphs {
    fonts: FontdbResolver,
    /// By symbol, and whether it is bold.
    drawn: HashMap<(String, bool), Glyph>,
}

impl Glyphs {
    pub fn new() -> Result<Self> {
        let mut fonts = fontdb::Database::new();
        fonts.load_system_fonts();
        let has_font = fonts.faces().flat_map(|face| &face.families).any(|(name, _)| name == FONT);
        ensure!(has_font, "the font {FONT} is missing; on Debian, install fonts-dejavu-core");
        Ok(Self { fonts: FontdbResolver::new(|| fonts), drawn: HashMap::new() })
    }

    pub fn get(&mut self, symbol: &str, is_bold: bool) -> Result<&Glyph> {
        let key = (symbol.to_owned(), is_bold);
        if !self.drawn.contains_key(&key) {
            self.drawn.insert(key.clone(), self.draw(symbol, is_bold)?);
        }
        Ok(&self.drawn[&key])
    }

    fn draw(&self, symbol: &str, is_bold: bool) -> Result<Glyph> {
        let width = WIDTH * Span::raw(symbol).width().clamp(1, 2) as u32;
        let body = symbol.chars().next().and_then(shapes::of).unwrap_or_else(|| {
            let (x, weight) = (f64::from(width) / 2.0, if is_bold { "bold" } else { "normal" });
            let text = symbol.replace('&', "&amp;").replace('<', "&lt;");
            format!("<text x='{x}' y='{BASELINE}' font-weight='{weight}'>{text}</text>")
        });
        let svg = format!(
            "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{HEIGHT}' \
             font-family='{FONT}' font-size='{FONT_SIZE}' text-anchor='middle'>{body}</svg>"
        );
        let resolvers = Resolvers { font: &self.fonts, ..Resolvers::default() };
        let tree = Tree::from_str(&svg, &Options::default(), &resolvers)?;
        let mut pixels = Pixmap::new(width, HEIGHT).context("a cell has no size")?;
        resvg::render(&tree, Transform::identity(), &mut pixels.as_mut());
        Ok(Glyph { width, ink: pixels.pixels().iter().map(|pixel| pixel.alpha()).collect() })
    }
}
