//! The pictures in `screenshots/`.

use anyhow::Result;
use ipcscope_dashboards::{Preferences, Theme, View};
use ratatui::layout::Size;

use crate::glyphs::Glyphs;
use crate::picture::Picture;
use crate::stage::{Stage, root};
use crate::{film, hunt};

/// Large enough for the charts, and small enough to read on a web page.
pub const SCREEN: Size = Size::new(132, 40);

/// A view's title, its recording, and the keys to press in it. Any other shows the tour as it is.
const VIEWS: &[(&str, &str, &str)] = &[
    ("Overview", "pipeline", "jjjj"),
    (
        "Timeline",
        "calls",
        "@506950us Enter a @507650us Enter Z a @507440us Enter a @507314us Enter",
    ),
    ("Sequence", "calls", "kkkkkkkkkkkkkkkkkkkkkk"),
    ("Topology", "trap", ""),
    ("Latency", "pipeline", "j"),
    ("Story", "pipeline", "L Enter"),
    ("Cores", "pipeline", "j"),
    ("Queues", "trap", "j"),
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

/// A shipped layout's name, and its recording. Any other shows the pipeline.
const LAYOUTS: &[(&str, &str)] = &[("memory", "leak"), ("faults", "trap")];

pub fn draw(glyphs: &mut Glyphs) -> Result<()> {
    let mut shoot = |name: &str, stage: &mut Stage, keys: &str| {
        save(name, &[(Picture::of(&stage.after(keys.split(' '), SCREEN), glyphs)?, 0)])
    };
    for view in View::ALL {
        let chosen = VIEWS.iter().find(|(title, ..)| *title == view.title());
        let (_, recording, keys) = chosen.unwrap_or(&("", "tour", ""));
        let mut stage = Stage::open(recording, view == View::Rules)?;
        shoot(&view.title().to_lowercase(), &mut stage, &format!("{} {keys}", view.key()))?;
    }
    // The first is the overview, which is a view too.
    for layout in Preferences::default().layouts().iter().skip(1) {
        let chosen = LAYOUTS.iter().find(|(name, _)| *name == layout.name());
        let mut stage = Stage::open(chosen.map_or("pipeline", |it| it.1), false)?;
        let keys = format!("D {} Enter", layout.name());
        shoot(&format!("layout-{}", layout.name()), &mut stage, &keys)?;
    }
    for (view, keys) in [(View::Queues, "jjjjj"), (View::Descriptors, ""), (View::Findings, "")] {
        let name = format!("inspect-{}", view.title().to_lowercase());
        shoot(&name, &mut Stage::inspect()?, &format!("{} {keys}", view.key()))?;
    }
    let mut crowd = Stage::open("crowd", false)?;
    for theme in Theme::ALL {
        crowd.dress(theme, false);
        shoot(&format!("theme-{}", theme.name()), &mut crowd, "")?;
    }
    crowd.dress(Theme::Mono, true);
    shoot("ascii", &mut crowd, "")?;
    save("time-travel", &hunt::frames(glyphs)?)
}

fn save(name: &str, frames: &[(Picture, u16)]) -> Result<()> {
    let path = format!("screenshots/{name}.png");
    film::save(&root().join(&path), frames)?;
    println!("{path}");
    Ok(())
}
