//! Sorting, filtering and copying.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use insta::assert_snapshot;
use ipcscope_dashboards::Effect;

use crate::desk::{Desk, ESC, LARGE, SMALL};

/// The first word of each of `count` rows, from the selected one down.
fn from_selected(desk: &mut Desk, count: usize) -> Vec<String> {
    let screen = desk.screen(LARGE);
    let rows = screen.lines().skip_while(|line| !line.starts_with("│▸"));
    let word =
        |row: &str| row.trim_start_matches(['│', '▸', ' ']).split(' ').next().unwrap().into();
    rows.take(count).map(word).collect()
}

fn sort_by(desk: &mut Desk, title: &str) {
    let is_sorted = |_| {
        desk.press("O");
        ["↓", "↑"].iter().any(|arrow| desk.screen(SMALL).contains(&format!("{title}{arrow}")))
    };
    assert!((0..20).any(is_sorted), "O never comes to `{title}`");
}

fn copied(desk: &mut Desk, keys: &str) -> String {
    match &desk.press(&format!("{keys}y"))[..] {
        [Effect::Copy(text)] => text.clone(),
        other => panic!("{other:?} after `{keys}`:\n{}", desk.screen(SMALL)),
    }
}

#[test]
fn sorting_moves_the_rows_and_leaves_the_selection() {
    let mut desk = Desk::crowded();
    desk.press("4j");
    sort_by(&mut desk, "depth");
    assert_eq!(from_selected(&mut desk, 1), ["video.1"]);
    desk.press("g");
    assert_snapshot!("crowd_by_depth_80x24", desk.screen(SMALL));
    assert_eq!(from_selected(&mut desk, 1), ["ctl.42"]);
    desk.press("R");
    desk.assert_shows("500 of 500");
    sort_by(&mut desk, "name");
    desk.press("gj");
    assert_eq!(from_selected(&mut desk, 2), ["audio.10", "audio.20"]);
}

#[test]
fn one_of_500_channels_is_found_in_a_few_keys() {
    let mut desk = Desk::crowded();
    desk.press("3\\37");
    desk.assert_shows("15 of 500 match 37");
    desk.press("4\t\n");
    assert_eq!(from_selected(&mut desk, 1), ["sensor.374"]);
    desk.assert_shows("1 of 500 match sensor.374");
    desk.press(ESC);
    assert_eq!(from_selected(&mut desk, 2), ["sensor.374", "motor.375"]);
    desk.press("\\nothing\n");
    desk.assert_shows("No name matches");
    desk.press(&format!("jk\\{ESC}"));
    assert_eq!(from_selected(&mut desk, 1), ["sensor.374"]);
}

#[test]
fn the_selection_runs_on_from_a_sorted_list() {
    let mut desk = Desk::replayed("tour");
    desk.press("9R");
    assert!(copied(&mut desk, "").starts_with("name: "));
    assert!(copied(&mut desk, "j").starts_with("port: "));
}

#[test]
fn a_descriptor_stays_selected_as_it_changes_hands() {
    let mut desk = Desk::live("pipeline");
    desk.play(0.3).press("5jk");
    let selected = copied(&mut desk, "");
    desk.play(0.5);
    let later = copied(&mut desk, "");
    assert!(selected != later && selected.lines().next() == later.lines().next(), "{later}");
    assert_ne!(copied(&mut desk, "g").lines().next(), later.lines().next());
}

#[test]
fn what_is_copied_is_whole_however_small_the_screen() {
    let mut texts = Vec::new();
    let cases = [
        ("typed", "3"),
        ("typed", "/put and channel == meter\n"),
        ("leak", "F"),
        ("explained", "6"),
    ];
    for (recording, keys) in cases {
        let mut desk = Desk::replayed(recording);
        desk.screen((40, 20));
        texts.push(copied(&mut desk, keys));
        desk.assert_shows("to the terminal's clipboard");
    }
    assert_snapshot!("copied", texts.join("\n\n"));
}

#[test]
fn a_payload_is_copied_alone_or_said_to_be_missing() {
    let key = KeyEvent::new(KeyCode::Char('y'), KeyModifiers::CONTROL);
    let mut desk = Desk::replayed("typed");
    desk.press("/put and channel == control and injected\n");
    let expected = Effect::Copy("Control::SetGain { db: -6 }".into());
    assert_eq!(desk.dashboard.press(key), Some(expected));
    desk.press("2");
    assert_eq!(desk.dashboard.press(key), None);
    desk.assert_shows("No captured payload is selected");
}
