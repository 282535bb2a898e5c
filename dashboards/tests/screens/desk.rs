//! A dashboard over a real recording, driven by keys.

use std::fs::File;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ipcscope_dashboards::{Dashboard, Effect, Mode, Preferences, Scene};
use ipcscope_history::{Options, Scribe, Spacing, Spill};
use ipcscope_model::{Drained, Event, Manifest, Round};
use ipcscope_recording::Reader;
use ipcscope_sim::{Crowd, Tour};
use ipcscope_trace::{Channel, State};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

pub const SMALL: (u16, u16) = (80, 24);
pub const LARGE: (u16, u16) = (200, 60);
pub const ESC: &str = "\x1b";

/// Ctrl-U.
pub const CLEAR: &str = "\x15";

pub struct Desk {
    pub scene: Scene,
    pub dashboard: Dashboard,
    /// How much of its past is kept. It counts until the first round.
    pub spill: Spill,
    /// All that have been played.
    pub events: Vec<Event>,
    scribe: Option<Scribe>,
    unplayed: std::vec::IntoIter<Round>,
}

impl Desk {
    /// Before the first round of the recording `name`, as if it were live.
    pub fn live(name: &str) -> Self {
        let root = env!("CARGO_MANIFEST_DIR");
        let open = |folder| File::open(format!("{root}/{folder}/{name}.mcap"));
        let folders = ["tests/recordings", "../tests/recordings/v1", "../app/cli/assets"];
        let file = folders.into_iter().find_map(|folder| open(folder).ok());
        let mut reader = Reader::new(file.unwrap()).unwrap();
        let rounds: Vec<_> = std::iter::from_fn(|| reader.next_round().unwrap()).collect();
        assert!(!reader.is_truncated(), "{name}.mcap is damaged or cut short");
        Self::before(reader.manifest().clone(), rounds)
    }

    /// Live, at the end of the simulated tour.
    pub fn toured(tour: Tour) -> Self {
        let (manifest, rounds) = tour.record(0);
        let mut desk = Self::before(manifest, rounds);
        desk.play(1.0);
        desk
    }

    /// Live, with eight cores and 500 channels.
    pub fn crowded() -> Self {
        let (manifest, rounds) = Crowd::record();
        let mut desk = Self::before(manifest, rounds);
        desk.play(1.0);
        desk
    }

    /// Live, once every core has lost its RAM at the end of the recording `name`.
    pub fn after_brown_out(name: &str) -> Self {
        let mut desk = Self::live(name);
        let mut rounds = Vec::from_iter(desk.unplayed);
        let last = rounds.last().unwrap();
        let afresh = Drained { position: Drained::afresh_after(0), ..Drained::default() };
        let (host_time, cores) = (last.host_time, vec![afresh; last.cores.len()]);
        rounds.push(Round { host_time, polls: 1, cores, ..Round::default() });
        desk.unplayed = rounds.into_iter();
        desk.play(1.0);
        desk
    }

    fn before(manifest: Manifest, rounds: Vec<Round>) -> Self {
        let scene = Scene::new(manifest, Mode::Live(None));
        Self {
            dashboard: Dashboard::new(&scene),
            scene,
            spill: Spill::default(),
            events: Vec::new(),
            scribe: None,
            unplayed: rounds.into_iter(),
        }
    }

    /// At the end of a replay of the recording `name`.
    pub fn replayed(name: &str) -> Self {
        let mut desk = Self::live(name);
        desk.scene.mode = Mode::Replay(format!("{name}.mcap"), 1.0);
        desk.play(1.0);
        desk
    }

    /// As it would have opened with `preferences`.
    pub fn preferring(mut self, preferences: Preferences) -> Self {
        self.dashboard = Dashboard::with(&self.scene, preferences);
        self.play(0.0);
        self
    }

    /// Plays this share of the rounds that are left.
    pub fn play(&mut self, share: f64) -> &mut Self {
        let count = (self.unplayed.len() as f64 * share) as usize;
        (0..count).for_each(|_| self.play_round());
        self.dashboard.observe(&self.scene);
        self.dashboard.work();
        self
    }

    /// Checkpoints are close, so that small recordings have several.
    fn play_round(&mut self) {
        let (round, scene) = (self.unplayed.next().unwrap(), &mut self.scene);
        let scribe = self.scribe.get_or_insert_with(|| {
            let options = Options { spacing: Spacing::events(20_000), ..Options::default() };
            Scribe::new(&scene.manifest, options, Some(self.spill))
        });
        scene.history = scribe.history();
        scribe.push(&round);
        scene.push_watched(round, |state, event| {
            scribe.observe(state, event);
            self.events.push(event.clone());
        });
        scribe.end_round(scene.decoder(), scene.trace(), || scene.passenger());
    }

    pub fn play_until(&mut self, is_met: impl Fn(&State) -> bool) {
        while !is_met(self.scene.trace().state()) {
            self.play_round();
        }
        self.dashboard.observe(&self.scene);
        self.dashboard.work();
    }

    pub fn press(&mut self, keys: &str) -> Vec<Effect> {
        let event = |key| match key {
            '\n' => KeyCode::Enter.into(),
            '\t' => KeyCode::Tab.into(),
            '\x1b' => KeyCode::Esc.into(),
            '\x15' => KeyEvent::new(KeyCode::Char('u'), KeyModifiers::CONTROL),
            _ => KeyCode::Char(key).into(),
        };
        let press = |key| {
            let effect = self.dashboard.press(event(key));
            self.dashboard.work();
            effect
        };
        keys.chars().filter_map(press).collect()
    }

    pub fn key(&mut self, code: KeyCode) {
        assert_eq!(self.dashboard.press(code.into()), None);
        self.dashboard.work();
    }

    pub fn select_channel(&mut self, name: &str) -> &Channel {
        let state = self.scene.trace().state();
        let order = state.channel_order();
        let row = order.iter().position(|id| state.channels[id.index()].name == name).unwrap();
        self.press(&format!("g{}", "j".repeat(row)));
        &self.scene.trace().state().channels[order[row].index()]
    }

    pub fn buffer(&self, (width, height): (u16, u16)) -> Buffer {
        self.dashboard.settle(Rect::new(0, 0, width, height))
    }

    pub fn screen(&self, size: (u16, u16)) -> String {
        let buffer = self.buffer(size);
        let text = |row: Rect| row.positions().map(|at| buffer[at].symbol()).collect::<String>();
        buffer.area.rows().map(|row| text(row).trim_end().to_owned() + "\n").collect()
    }

    /// The small screen's panels, without the header and the footer.
    pub fn panels(&self) -> Vec<String> {
        let screen = self.screen(SMALL);
        screen.lines().filter(|line| line.starts_with('│')).map(String::from).collect()
    }

    #[track_caller]
    pub fn assert_shows(&self, text: &str) {
        let screen = self.screen(SMALL);
        assert!(screen.contains(text), "no `{text}` in:\n{screen}");
    }
}
