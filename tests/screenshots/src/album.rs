//! The pictures in `screenshots/`.

use anyhow::Result;
use ipcscope_dashboards::View;
use ratatui::layout::Size;

use crate::film;
use crate::glyphs::Glyphs;
use crate::picture::Picture;
use crate::stage::{Stage, root};

/// Large enough for the charts, and small enough to read on a web page.
pub const SCREEN: Size = Size::new(132, 40);

/// A view's title, its recording, and the keys to press in it. Any other shows the tour as it is.
const VIEWS: &[(&str, &str, &str)] = &[
    ("Overview", "pipeline", "jjjj"),
    ("Cores", "pipeline", "j"),
    ("Queues", "trap", "jjj"),
    ("Descriptors", "trap", ""),
    ("Traps", "trap", ""),
    ("Events", "pipeline", "kk"),
    ("Tasks", "tour", "jj"),
    ("Calls", "tour", "jj"),
    ("System", "tour", "j"),
    ("Debug", "typed", ""),
    ("Rules", "trap", "jjjj"),
    ("Findings", "leak", ""),
];

pub fn draw(glyphs: &mut Glyphs) -> Result<()> {
    for view in View::ALL {
        let chosen = VIEWS.iter().find(|(title, ..)| *title == view.title());
        let (_, recording, keys) = chosen.unwrap_or(&("", "tour", ""));
        let mut stage = Stage::open(recording, view == View::Rules)?;
        stage.press(&view.key().to_string());
        keys.split(' ').for_each(|word| stage.press(word));
        save(&view.title().to_lowercase(), &[(Picture::of(&stage.screen(SCREEN), glyphs)?, 0)])?;
    }
    Ok(())
}

fn save(name: &str, frames: &[(Picture, u16)]) -> Result<()> {
    let path = format!("screenshots/{name}.png");
    film::save(&root().join(&path), frames)?;
    println!("{path}");
    Ok(())
}
