//! Draws the pictures in `screenshots/` from the committed recordings, or any one screen.

mod album;
mod film;
mod glyphs;
mod hunt;
mod picture;
mod shapes;
mod stage;

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Parser;
use ipcscope_dashboards::Theme;
use ratatui::buffer::Buffer;
use ratatui::layout::{Rect, Size};

use glyphs::Glyphs;
use picture::Picture;
use stage::Stage;

/// With no arguments, draws every picture in screenshots/.
#[derive(Parser)]
struct Args {
    /// Draw one screen of this: a file, a recording of the tests such as `leak`, or `crowd`
    recording: Option<String>,
    /// Press these first: Enter, Esc, Tab, Space, Up, Down, Left, Right, PgUp, PgDn, or text
    keys: Vec<String>,
    /// Columns and rows, such as 80x24
    #[arg(short, long, value_parser = size)]
    size: Option<Size>,
    /// Write a PNG here, in place of printing the text
    #[arg(short, long, requires = "recording")]
    output: Option<PathBuf>,
    /// Check the rules in the tests' audio.rules
    #[arg(long)]
    rules: bool,
    /// ansi, dark, light or mono
    #[arg(long, default_value = "ansi")]
    theme: Theme,
    /// Draw with nothing but ASCII
    #[arg(long)]
    ascii: bool,
}

fn size(text: &str) -> Result<Size> {
    let (width, height) = text.split_once('x').context("write it as 80x24")?;
    Ok(Size::new(width.parse()?, height.parse()?))
}

fn main() -> Result<()> {
    let args = Args::parse();
    let Some(recording) = &args.recording else { return album::draw(&mut Glyphs::new()?) };
    let mut stage = Stage::open(recording, args.rules)?;
    stage.dress(args.theme, args.ascii);
    let size = args.size.unwrap_or(album::SCREEN);
    let screen = stage.after(args.keys.iter().map(String::as_str), size);
    match &args.output {
        Some(path) => film::save(path, &[(Picture::of(&screen, &mut Glyphs::new()?)?, 0)])?,
        None => screen.area.rows().for_each(|row| println!("{}", text(&screen, row))),
    }
    Ok(())
}

fn text(screen: &Buffer, row: Rect) -> String {
    let (mut text, mut column) = (String::new(), 0);
    while column < row.width {
        let symbol = screen[(column, row.y)].symbol();
        text += symbol;
        column += ratatui::text::Span::raw(symbol).width().max(1) as u16;
    }
    text.trim_end().into()
}
