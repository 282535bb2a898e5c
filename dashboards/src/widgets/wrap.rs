//! Text that is broken between words.

use ratatui::style::Style;
use ratatui::text::{Line, Span};
use textwrap::{Options, WordSplitter};

/// `text` after `margin` in rows of `width`, each indented to where it starts.
pub fn hanging<'a>(
    margin: impl Into<Line<'a>>,
    text: &str,
    style: Style,
    width: u16,
) -> Vec<Line<'a>> {
    let mut margin = margin.into();
    let indent = margin.width();
    let room = usize::from(width).saturating_sub(indent).max(1);
    let rows = textwrap::wrap(text, Options::new(room).word_splitter(WordSplitter::NoHyphenation));
    let row = |text: std::borrow::Cow<str>| {
        let mut row = std::mem::replace(&mut margin, Line::raw(" ".repeat(indent)));
        row.push_span(Span::styled(text.into_owned(), style));
        row
    };
    rows.into_iter().map(row).collect()
}

pub fn paragraph(text: &str, style: Style, width: u16) -> Vec<Line<'static>> {
    hanging("", text, style, width)
}
