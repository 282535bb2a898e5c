//! A dashboard over a recording, driven by keys.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ipcscope_dashboards::{Dashboard, Mode, Scene, Theme};
use ipcscope_inspect::{Inspection, Snapshot};
use ipcscope_model::{Manifest, Round};
use ipcscope_query::Rules;
use ipcscope_recording::Reader;
use ipcscope_sim::Crowd;
use ipcscope_verdict::Source;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::{Rect, Size};

const RULES: &str = include_str!("../../../dashboards/tests/recordings/audio.rules");

pub struct Stage {
    dashboard: Dashboard,
}

impl Stage {
    /// At the end of `recording`: a file, the name of a committed one, or `crowd`.
    pub fn open(recording: &str, has_rules: bool) -> Result<Self> {
        let (name, (manifest, rounds)) = match recording {
            "crowd" => ("crowd.mcap".into(), Crowd::record()),
            _ => {
                let path = find(recording)?;
                (path.display().to_string(), read(&path)?)
            }
        };
        let mut scene = Scene::new(manifest, Mode::Replay(name, 1.0));
        if has_rules {
            scene.judge_by(Rules::parse(&Source::new("audio.rules", RULES))?);
        }
        scene.take_whole(rounds);
        scene.verdicts()?;
        Ok(Self { dashboard: Dashboard::new(&scene) })
    }

    /// On the committed snapshot of a hung board, as `inspect` shows it.
    pub fn inspect() -> Result<Self> {
        let file = File::open(root().join("tests/recordings/snapshot-v1/hung.snap"))?;
        let scene = Scene::of_snapshot(Inspection::of(&Snapshot::open(file)?));
        Ok(Self { dashboard: Dashboard::new(&scene) })
    }

    pub fn dress(&mut self, theme: Theme, is_ascii: bool) {
        let preferences = &mut self.dashboard.preferences;
        (preferences.theme, preferences.is_ascii) = (theme, is_ascii);
    }

    /// The screen once each of `words` has been pressed.
    pub fn after<'a>(&mut self, words: impl IntoIterator<Item = &'a str>, size: Size) -> Buffer {
        self.screen(size);
        words.into_iter().for_each(|word| self.press(word, size));
        self.screen(size)
    }

    /// Presses the key that `word` names, or else types it.
    fn press(&mut self, word: &str, size: Size) {
        let keys = match word {
            "Enter" => vec![KeyCode::Enter],
            "Esc" => vec![KeyCode::Esc],
            "Tab" => vec![KeyCode::Tab],
            "Space" => vec![KeyCode::Char(' ')],
            "Up" => vec![KeyCode::Up],
            "Down" => vec![KeyCode::Down],
            "Left" => vec![KeyCode::Left],
            "Right" => vec![KeyCode::Right],
            "PgUp" => vec![KeyCode::PageUp],
            "PgDn" => vec![KeyCode::PageDown],
            _ => word.chars().map(KeyCode::Char).collect(),
        };
        for key in keys {
            self.dashboard.press(key.into());
            self.dashboard.work();
            // What a key does may depend on what was last drawn.
            self.screen(size);
        }
    }

    fn screen(&self, size: Size) -> Buffer {
        self.dashboard.settle(Rect::from(size))
    }
}

pub fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn find(recording: &str) -> Result<PathBuf> {
    let versions = (1..).map(|version| root().join(format!("tests/recordings/v{version}")));
    let newest = versions.take_while(|folder| folder.is_dir()).last();
    let folders = newest.into_iter().chain([root().join("dashboards/tests/recordings")]);
    let committed = folders.map(|folder| folder.join(format!("{recording}.mcap")));
    let mut paths = [PathBuf::from(recording)].into_iter().chain(committed);
    paths.find(|path| path.is_file()).with_context(|| {
        format!("`{recording}` is no file, and no recording of the tests has that name")
    })
}

fn read(path: &Path) -> Result<(Manifest, Vec<Round>)> {
    let mut reader = Reader::new(File::open(path)?)?;
    let rounds =
        std::iter::from_fn(|| reader.next_round().transpose()).collect::<Result<_, _>>()?;
    ensure!(!reader.is_truncated(), "{} is damaged or cut short", path.display());
    Ok((reader.manifest().clone(), rounds))
}
