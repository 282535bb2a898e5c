//! Whole screens, drawn from real recordings.

mod appearance;
mod debug;
mod desk;
mod docs;
mod findings;
mod flow;
mod keys;
mod layouts;
mod mouse;
mod prompt;
mod rebinding;
mod rules;
mod tables;
mod timeline;
mod tour;
mod travel;
mod values;

use desk::{Desk, LARGE, SMALL};
use insta::assert_snapshot;
use ipcscope_dashboards::{Mode, View};
use ipcscope_model::Image;

const RECORDINGS: [&str; 3] = ["pipeline", "flood", "trap"];

fn digit(view: View) -> String {
    view.key().to_string()
}

fn assert_screens(name: &str, desk: &Desk) {
    for size in [SMALL, LARGE] {
        assert_snapshot!(format!("{name}_{}x{}", size.0, size.1), desk.screen(size));
    }
}

#[test]
fn every_view_of_a_healthy_system() {
    let mut desk = Desk::replayed("pipeline");
    for view in View::ALL {
        desk.press(&digit(view));
        assert_screens(&format!("pipeline_{}", view.title().to_lowercase()), &desk);
    }
}

#[test]
fn a_flood_and_a_trap() {
    for (recording, view) in [
        ("flood", View::Overview),
        ("flood", View::Queues),
        ("trap", View::Descriptors),
        ("trap", View::Traps),
    ] {
        let mut desk = Desk::replayed(recording);
        desk.press(&digit(view));
        assert_screens(&format!("{recording}_{}", view.title().to_lowercase()), &desk);
    }
}

#[test]
fn four_harts_all_show_with_their_whole_names() {
    let mut desk = Desk::replayed("workers");
    for view in [View::Calls, View::Traps] {
        desk.press(&digit(view));
        let screen = desk.screen((120, 36));
        let is_row = |line: &str| line.contains("3 worker3 ");
        let mut table = screen.lines().take_while(|line| !line.contains("Events"));
        assert!(table.any(is_row), "{screen}");
    }
}

#[test]
fn before_the_first_event() {
    assert_snapshot!("empty_80x24", Desk::live("pipeline").screen(SMALL));
}

#[test]
fn the_help_scrolls_on_a_small_screen() {
    let mut desk = Desk::live("pipeline");
    desk.press("?");
    assert_snapshot!("help_80x24", desk.screen(SMALL));
    desk.press("G");
    desk.assert_shows("? unknown");
}

#[test]
fn a_trap_shows_in_every_view_even_if_frozen_before_it() {
    let mut desk = Desk::live("trap");
    desk.press(" ");
    desk.play(1.0);
    for view in View::ALL {
        desk.press(&digit(view));
        desk.assert_shows("✖ TRAP on core 1");
    }
}

#[test]
fn lost_events_stand_out() {
    let desk = Desk::replayed("flood");
    assert_ne!(desk.scene.trace().state().lost(), 0);
    desk.assert_shows(" LOST ");
    desk.assert_shows("* partial");
    Desk::replayed("pipeline").assert_shows("lost 0");
}

#[test]
fn a_loss_of_unknown_size_stands_out() {
    let mut desk = Desk::after_brown_out("pipeline");
    desk.assert_shows(" LOST ?");
    desk.press(&digit(View::Cores));
    let screen = desk.screen(LARGE);
    let words = Vec::from_iter(screen.split_whitespace());
    assert!(words.windows(2).any(|pair| pair == ["lost", "?"]), "{screen}");
}

#[test]
fn no_size_is_too_small() {
    let lengths = [1, 2, 3, 4, 5, 7, 12, 24, 36];
    let sizes = lengths.iter().chain(&[80, 120, 150]).flat_map(|&x| lengths.map(|y| (x, y)));
    let views = "1 \n 2 \n 3 \n 4 \n 5 \n 6 \n 7k \n 8G \n 9G \n 0G \n c k ? i音声=hex:zz\n";
    let mut desks = Vec::from(RECORDINGS.map(|name| (Desk::replayed(name), views)));
    desks.extend([
        (Desk::live("trap"), views),
        (Desk::toured(Default::default()), views),
        (Desk::replayed("explained"), "6 \n d u"),
        (Desk::replayed("leak"), "F ] \n"),
        (rules::judged(), "u \n v"),
        (debug::halted(), "d ] ] ] ] \n m ] ] ] ] /put\n \n r \x1b:"),
    ]);
    for (mut desk, keys) in desks {
        for keys in keys.split(' ') {
            desk.press(keys);
            for size in sizes.clone() {
                assert_eq!(desk.screen(size).lines().count(), usize::from(size.1));
            }
        }
    }
}

#[test]
fn no_size_is_too_small_for_any_view_or_layout_or_what_lies_over_it() {
    let sizes = [(1, 1), (1, 30), (2, 6), (4, 8), (7, 9), (20, 12), (80, 1), (80, 7), (150, 4)];
    let preferences = ipcscope_dashboards::Preferences::default();
    let layouts = preferences.layouts().iter().map(|layout| format!("D{}\n", layout.name()));
    let places = Vec::from_iter(View::ALL.map(digit).into_iter().chain(layouts));
    for mut desk in [Desk::live("trap"), Desk::replayed("trap")] {
        for keys in places.iter().flat_map(|place| [place, "z]", "?", "V", "\x1b"]) {
            desk.press(keys);
            for size in sizes {
                assert_eq!(desk.screen(size).lines().count(), usize::from(size.1));
            }
        }
    }
}

#[test]
fn names_from_a_file_stay_text() {
    let mut desk = Desk::live("pipeline");
    desk.scene.mode = Mode::Live(Some("a\x1b[2J".into()));
    desk.scene.manifest.chip = "b\x07".into();
    desk.scene.manifest.images = vec![Image { name: "c\n".into(), cores: 2, build: None }];
    desk.play(0.0).assert_shows(r"REC a\u{1b}[2J  c\n on b\u{7}");
}
