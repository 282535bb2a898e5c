//! The animation: a late message and a leak are each followed to their cause.

use anyhow::Result;
use ratatui::layout::{Rect, Size};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use crate::glyphs::Glyphs;
use crate::picture::Picture;
use crate::stage::Stage;

const SCREEN: Size = Size::new(104, 28);
const REWIND: &str = "Go back in time, and the pool is as it was then.";

/// The keys to press, those to show, what to say, and for how many milliseconds.
type Shot = (&'static str, &'static str, &'static str, u16);

const SPIKE: &[Shot] = &[
    ("T", "T", "Two cores and a queue. Now and then a message is late.", 3000),
    ("L", "L", "Latency lists the worst.", 2500),
    ("Enter", "Enter", "Its story has each step, and where the time went.", 3000),
    ("T", "T", "On the timeline, the interrupt `battery` keeps the reader from it.", 4000),
];

const LEAK: &[Shot] = &[
    ("5", "5", "Another bug: the decoder has stopped, and holds every buffer of `frames`.", 3000),
    ("@ 1200ms Enter", "@", REWIND, 700),
    ("@ 1000ms Enter", "@", REWIND, 450),
    ("@ 800ms Enter", "@", REWIND, 450),
    ("@ 600ms Enter", "@", REWIND, 450),
    ("@ 400ms Enter", "@", REWIND, 450),
    ("@ 200ms Enter", "@", REWIND, 450),
    ("@ 45ms Enter", "@", "The first was lost after 39 ms, long before anything failed.", 3000),
    ("e F", "F", "The finding names the line, and has its evidence.", 3500),
    ("Enter", "Enter", "Go to that very event. The decoder takes a frame…", 2500),
    (".", ".", "…frees the packet…", 1500),
    (".", ".", "…and waits for the next, with the frame neither sent nor freed.", 4000),
];

pub fn frames(glyphs: &mut Glyphs) -> Result<Vec<(Picture, u16)>> {
    let mut frames = Vec::new();
    for (recording, shots) in [("spike", SPIKE), ("leak", LEAK)] {
        let mut stage = Stage::open(recording, false)?;
        for &(keys, shown, words, milliseconds) in shots {
            let mut screen = stage.after(keys.split(' '), SCREEN);
            screen.resize(Rect { height: SCREEN.height + 2, ..screen.area });
            let key = Span::styled(format!(" {shown} "), Style::new().reversed());
            let caption = Line::from(vec![key, format!("  {words}").into()]);
            let caption = caption.style(Style::new().light_yellow().bold());
            screen.set_line(1, SCREEN.height + 1, &caption, SCREEN.width - 1);
            frames.push((Picture::of(&screen, glyphs)?, milliseconds));
        }
    }
    Ok(frames)
}
