//! A system larger than any recording: a real one's cores and channels, multiplied.

use std::rc::Rc;

use ipcscope_recording::Reader;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;

use crate::{Action, Dashboard, Mode, Scene, Step, View};

const RECORDING: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/recordings/v1/trap.mcap");

fn crowd() -> Dashboard {
    let mut reader = Reader::new(std::fs::File::open(RECORDING).unwrap()).unwrap();
    let mut scene = Scene::new(reader.manifest().clone(), Mode::Live(None));
    std::iter::from_fn(|| reader.next_round().unwrap()).for_each(|round| scene.push(round));
    let mut dashboard = Dashboard::new(&scene);
    let state = &mut Rc::get_mut(&mut dashboard.latest).unwrap().state;
    state.cores.resize(8, state.cores[0].clone());
    state.channels.resize(500, state.channels[0].clone());
    for (id, core) in (0..).zip(&mut state.cores) {
        core.id = id;
    }
    for (index, channel) in state.channels.iter_mut().enumerate() {
        channel.name = format!("{index} {}", "音声".repeat(index % 40));
    }
    dashboard
}

#[test]
fn eight_cores_and_500_channels_with_wide_names_scroll_in_their_columns() {
    let mut dashboard = crowd();
    for (view, last, column) in
        [(View::Cores, "▸7 app", "idle"), (View::Channels, "▸499 音", "queue")]
    {
        dashboard.update(Action::Show(view));
        dashboard.update(Action::Move(Step::Last));
        let mut buffer = Buffer::empty(Rect::new(0, 0, 80, 18));
        dashboard.render(buffer.area, &mut buffer);
        // One character a cell, so that a place in a row is a column of the screen.
        let cells = |row: Rect| row.positions().map(|at| buffer[at].symbol()).collect::<String>();
        let rows: Vec<_> = buffer.area.rows().map(cells).collect();
        assert!(rows.iter().any(|row| row.contains(last)), "{rows:#?}");
        let place = |row: &String| Some(row[..row.find(column)?].chars().count());
        let places: Vec<_> = rows[6..10].iter().map(place).collect();
        assert!(places[0].is_some() && places.iter().all(|at| *at == places[0]), "{rows:#?}");
    }
}
