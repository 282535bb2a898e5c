//! Renders every view from the committed recordings to `screenshots/`.

mod svg;

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ipcscope_dashboards::{Action, Dashboard, Mode, Scene, Step, View};
use ipcscope_query::Rules;
use ipcscope_recording::Reader;
use ipcscope_verdict::Source;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{FontdbResolver, Options, Resolvers, Tree, fontdb};

/// Large enough for the charts, and small enough to read on a web page.
const SCREEN: Rect = Rect::new(0, 0, 132, 40);

const RULES: &str = include_str!("../../../dashboards/tests/recordings/audio.rules");

/// Each view's recording, and how many rows its selection is moved from where it starts.
const PICTURES: [(View, &str, Step, usize); 15] = [
    (View::Overview, "pipeline", Step::Down, 4),
    (View::Cores, "pipeline", Step::Down, 1),
    (View::Channels, "tour", Step::Down, 0),
    (View::Queues, "trap", Step::Down, 3),
    (View::Descriptors, "trap", Step::Down, 0),
    (View::Traps, "trap", Step::Down, 0),
    (View::Events, "pipeline", Step::Up, 2),
    (View::Tasks, "tour", Step::Down, 2),
    (View::Calls, "tour", Step::Down, 2),
    (View::System, "tour", Step::Down, 1),
    (View::Console, "tour", Step::Down, 0),
    (View::Debug, "typed", Step::Down, 0),
    (View::Images, "tour", Step::Down, 0),
    (View::Rules, "trap", Step::Down, 4),
    (View::Findings, "leak", Step::Down, 0),
];

fn main() -> Result<()> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let fonts = fonts()?;
    // Only the screen tests have recordings of a halt and of a leak.
    let folders = [newest_recordings(&root)?, root.join("dashboards/tests/recordings")];
    for (view, recording, step, rows) in PICTURES {
        let name = format!("{recording}.mcap");
        let folder = folders.iter().find(|folder| folder.join(&name).exists());
        let rules = (view == View::Rules).then(|| Rules::parse(&Source::new("audio.rules", RULES)));
        let scene = play(folder.unwrap_or(&folders[0]), &name, rules.transpose()?)?;
        let mut dashboard = Dashboard::new(&scene);
        dashboard.update(Action::Show(view));
        for _ in 0..rows {
            dashboard.update(Action::Move(step));
        }
        let path = format!("screenshots/{}.png", view.title().to_lowercase());
        picture(&dashboard, &fonts)?.save_png(root.join(&path))?;
        println!("{path}");
    }
    Ok(())
}

fn newest_recordings(root: &Path) -> Result<PathBuf> {
    let versions = (1..).map(|version| root.join(format!("tests/recordings/v{version}")));
    versions.take_while(|folder| folder.is_dir()).last().context("tests/recordings/v1 is missing")
}

fn fonts() -> Result<FontdbResolver> {
    let mut fonts = fontdb::Database::new();
    fonts.load_system_fonts();
    let has_font = fonts.faces().flat_map(|face| &face.families).any(|(name, _)| name == svg::FONT);
    ensure!(has_font, "the font {} is missing; on Debian, install fonts-dejavu-core", svg::FONT);
    Ok(FontdbResolver::new(|| fonts))
}

fn play(folder: &Path, name: &str, rules: Option<Rules>) -> Result<Scene> {
    let file = File::open(folder.join(name)).with_context(|| format!("cannot open {name}"))?;
    let mut reader = Reader::new(file)?;
    let mut scene = Scene::new(reader.manifest().clone(), Mode::Replay(name.into(), 1.0));
    rules.into_iter().for_each(|rules| scene.judge_by(rules));
    while let Some(round) = reader.next_round()? {
        scene.push(round);
    }
    ensure!(!reader.is_truncated(), "{name} is damaged or cut short");
    scene.finish();
    scene.verdicts()?;
    Ok(scene)
}

fn picture(dashboard: &Dashboard, font: &FontdbResolver) -> Result<Pixmap> {
    let mut screen = Buffer::empty(SCREEN);
    dashboard.render(SCREEN, &mut screen);
    let resolvers = Resolvers { font, ..Resolvers::default() };
    let tree = Tree::from_str(&svg::of(&screen), &Options::default(), &resolvers)?;
    let size = tree.size().to_int_size();
    let mut pixels = Pixmap::new(size.width(), size.height()).context("the picture is empty")?;
    resvg::render(&tree, Transform::identity(), &mut pixels.as_mut());
    Ok(pixels)
}
