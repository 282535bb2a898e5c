//! Eight cores and 500 channels, with names more awkward than an agent can send.

use std::rc::Rc;

use ipcscope_sim::Crowd;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;

use crate::{Action, Dashboard, Mode, Scene, View};

/// Each name is its number, and then `text` as often as that says, up to 60 times.
fn crowd(text: &str) -> Dashboard {
    let (manifest, rounds) = Crowd::record();
    let mut scene = Scene::new(manifest, Mode::Live(None));
    rounds.into_iter().for_each(|round| scene.push(round));
    let mut dashboard = Dashboard::new(&scene);
    dashboard.preferences.is_ascii = true;
    let state = &mut Rc::make_mut(&mut dashboard.latest).state;
    let names = (state.cores.iter_mut().map(|it| &mut it.name))
        .chain(state.channels.iter_mut().map(|it| &mut it.name))
        .chain(state.pools.iter_mut().map(|it| &mut it.name))
        .chain(state.contexts.iter_mut().map(|it| &mut it.name));
    for (index, name) in names.enumerate() {
        *name = format!("{index}{}", text.repeat(index * index % 61));
    }
    dashboard
}

/// Where a name is cut depends on its characters, so names, ellipses and the edges that
/// titles lie on are left blank.
fn all_but_names(dashboard: &Dashboard, area: Rect) -> Vec<String> {
    let mut screen = Buffer::empty(area);
    dashboard.render(area, &mut screen);
    let text = |row: Rect| String::from_iter(row.positions().map(|at| screen[at].symbol()));
    area.rows().map(|row| text(row).replace(['?', '~', 'Z', '-'], " ")).collect()
}

#[test]
fn wide_combining_and_long_names_move_nothing_else_in_any_view() {
    let mut crowds = ["ZZZ", "音Z\u{301}"].map(crowd);
    for action in View::ALL.into_iter().flat_map(|view| [Action::Show(view), Action::Detail]) {
        crowds.iter_mut().for_each(|dashboard| {
            dashboard.update(action);
            dashboard.prompt = None;
        });
        for area in [Rect::new(0, 0, 80, 24), Rect::new(0, 0, 200, 60)] {
            let [plain, wide] = crowds.each_ref().map(|dashboard| all_but_names(dashboard, area));
            for (plain, wide) in plain.iter().zip(&wide) {
                assert!(wide.is_ascii() && plain == wide, "{action:?}:\n{plain}\n{wide}");
            }
        }
    }
}
