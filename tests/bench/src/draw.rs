//! Drawing each view of eight cores and 500 channels on a large screen.

use std::time::Instant;

use ipcscope_cost::{Goal, Measurement};
use ipcscope_dashboards::{Dashboard, Mode, Scene, Theme, View};
use ipcscope_sim::Crowd;
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;

const SCREEN: Rect = Rect::new(0, 0, 200, 60);
const GOAL_MS: f64 = 5.0;
/// The best of so many frames is taken, as the others were interrupted.
const FRAMES: usize = 31;

/// What is drawn besides each view as it opens, and the keys that lead there from the line before.
const MORE: [(&str, &str); 1] = [("Channels, sorted by a percentile", "3OOOOOOOOOO")];

pub fn measure(quick: bool) -> Vec<Measurement> {
    let (manifest, rounds) = Crowd::record();
    let mut scene = Scene::new(manifest, Mode::Replay("crowd".into(), 1.0));
    scene.take_whole(rounds);
    let mut dashboard = Dashboard::new(&scene);
    // The default theme has less to do.
    dashboard.preferences.theme = Theme::Dark;
    let views = View::ALL.map(|view| (view.title(), view.key().to_string()));
    let cases = views.into_iter().chain(MORE.map(|(name, keys)| (name, keys.into())));
    let measure = |(name, keys): (&str, String)| {
        keys.chars().for_each(|key| _ = dashboard.press(KeyCode::Char(key).into()));
        // What a view asks of the history is answered on other threads, and holds up no frame.
        dashboard.settle(SCREEN);
        let times = (0..if quick { 1 } else { FRAMES }).map(|_| draw(&dashboard));
        Measurement {
            name: format!("draw {name} (ms)"),
            value: times.fold(f64::INFINITY, f64::min),
            peer: None,
            goal: Some(Goal::AtMost(GOAL_MS)),
        }
    };
    cases.map(measure).collect()
}

/// The milliseconds to make a frame, and to work out what a blank terminal must be sent for it.
fn draw(dashboard: &Dashboard) -> f64 {
    let (blank, mut screen) = (Buffer::empty(SCREEN), Buffer::empty(SCREEN));
    let began = Instant::now();
    dashboard.render(SCREEN, &mut screen);
    std::hint::black_box(blank.diff(&screen));
    began.elapsed().as_secs_f64() * 1e3
}
