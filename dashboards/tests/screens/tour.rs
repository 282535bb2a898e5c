//! The views of virtual channels, tasks, calls, the system and the console.

use ipcscope_dashboards::{Effect, Mode, Request, View};
use ipcscope_sim::Tour;

use crate::desk::{Desk, ESC, SMALL};
use crate::{assert_screens, digit};

#[test]
fn every_part_has_its_view() {
    let mut desk = Desk::toured(Tour::default());
    desk.select_channel("samples");
    for view in [View::Queues, View::Tasks, View::Calls, View::System, View::Console] {
        desk.press(&digit(view));
        assert_screens(&format!("tour_{}", view.title().to_lowercase()), &desk);
    }
}

#[test]
fn a_queue_lists_what_waits_in_its_virtual_channels() {
    let mut desk = Desk::toured(Tour::default());
    desk.press("4j");
    desk.assert_shows("▸└ left");
    desk.press("k\n");
    desk.assert_shows("Waiting in bus");
    assert_eq!(desk.panels().iter().filter(|row| row.contains('#')).count(), 2);
}

#[test]
fn the_selection_runs_through_a_views_lists_to_each_rows_events() {
    let mut desk = Desk::toured(Tour::default());
    for (keys, texts) in [
        ("8G\n", ["Events of level", "40000 in filter (atomic)"]),
        ("9Gk\n", ["newest tell: 99 2 0x20000000", "tell  12 B"]),
        ("0G\n", ["Events of mode", "absent"]),
    ] {
        desk.press(keys);
        texts.into_iter().for_each(|text| desk.assert_shows(text));
    }
}

#[test]
fn a_finished_core_shows_its_exit_code_and_who_heard_its_trap() {
    let mut desk = Desk::toured(Tour::new(false, true));
    desk.assert_shows("exited -3");
    desk.press("0");
    desk.assert_shows("core1's trap was heard by core0");
}

#[test]
fn the_console_scrolls_and_takes_lines_only_when_live() {
    let mut desk = Desk::toured(Tour::default());
    desk.press("cg");
    desk.assert_shows("round 1 ");
    desk.assert_shows("held, 42 newer");
    let typed = |line: &str| Effect::Request(Request::Type(line.into()));
    assert_eq!(desk.press("\nquit\n\n"), [typed("quit"), typed("")]);
    desk.assert_shows("! too hot");
    desk.press(ESC);
    assert!(!desk.screen(SMALL).contains(" Type "));
    desk.scene.mode = Mode::Replay("a.mcap".into(), 1.0);
    desk.play(0.0).press("\n");
    desk.assert_shows("Typing needs a live target");
}
