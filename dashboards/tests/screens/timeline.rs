//! The Timeline view.

use std::time::Instant;

use crossterm::event::MouseEventKind::{self, Down, Drag, ScrollDown, ScrollUp};
use crossterm::event::{KeyCode, KeyModifiers, MouseButton, MouseEvent};

use crate::desk::{Desk, LARGE, SMALL};
use crate::layouts::{selected, showing};

/// Draws before each key, as a terminal does, since keys act on what is shown.
fn drive(desk: &mut Desk, size: (u16, u16), keys: &str) -> String {
    for key in keys.chars() {
        desk.screen(size);
        desk.press(&key.to_string());
    }
    desk.screen(size)
}

/// The timeline of a recording, after `keys` on the small screen.
fn timeline(name: &str, keys: &str) -> Desk {
    let mut desk = Desk::replayed(name);
    drive(&mut desk, SMALL, &format!("T{keys}"));
    desk
}

fn select(desk: &mut Desk, key: &str, row: &str) {
    for _ in 0..99 {
        if selected(desk).contains(row) {
            return;
        }
        desk.press(key);
    }
    panic!("no row `{row}` in:\n{}", desk.screen(SMALL));
}

/// The cursor's time in seconds, as the line under the rows has it.
fn cursor(desk: &Desk) -> f64 {
    let screen = desk.screen(SMALL);
    let (_, after) = screen.split_once("│ ▼ ").unwrap();
    after.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn whole_traces() {
    for name in ["calls", "flood", "leak", "deadlock", "trap"] {
        crate::assert_screens(&format!("timeline_{name}"), &timeline(name, ""));
    }
    let mut crowd = Desk::crowded();
    crowd.press("T");
    crate::assert_screens("timeline_crowd", &crowd);
}

#[test]
fn closer_and_closer() {
    for size in [SMALL, LARGE] {
        let mut desk = Desk::replayed("calls");
        for (name, keys) in [("ms", "TjKKK++++"), ("us", "++++"), ("tick", "++++++++++++")] {
            let name = format!("timeline_{name}_{}x{}", size.0, size.1);
            insta::assert_snapshot!(name, drive(&mut desk, size, keys));
        }
        desk.assert_shows("50 ns a column");
        assert!(drive(&mut desk, size, &"-".repeat(20)).contains(" all "));
    }
}

#[test]
fn three_keys_lead_from_a_latency_spike_to_its_cause() {
    let mut desk = timeline("spike", "");
    select(&mut desk, "j", "latency");
    drive(&mut desk, SMALL, "KZ-");
    desk.assert_shows("#1509 on set_points, from 0 app to 1 motor in 1.63 ms");
    desk.assert_shows("▏battery 1.6");
    crate::assert_screens("timeline_spike", &desk);
}

#[test]
fn two_cursors_measure_a_slice_exactly() {
    let mut desk = timeline("spike", "");
    select(&mut desk, "j", "latency");
    drive(&mut desk, SMALL, "KZ-");
    select(&mut desk, "k", "battery");
    drive(&mut desk, SMALL, "hhhhhKaJZ");
    desk.assert_shows("1.60175 ms and 7 events after the anchor");
    crate::assert_screens("timeline_measure", &desk);
}

#[test]
fn the_cursor_is_that_of_every_view() {
    let mut desk = timeline("trap", "g");
    assert_eq!(cursor(&desk), 0.0);
    drive(&mut desk, SMALL, "ll");
    assert!((0.1..0.2).contains(&cursor(&desk)));
    desk.press("6");
    assert!(!desk.screen(SMALL).contains("bus fault"));
    desk.press("TG6");
    desk.assert_shows("bus fault");
}

#[test]
fn it_follows_a_live_trace_until_the_cursor_is_moved() {
    let mut desk = Desk::live("pipeline");
    desk.play(0.3);
    drive(&mut desk, SMALL, "T+++");
    let before = cursor(&desk);
    assert!(cursor(desk.play(0.3)) > before + 1.0);
    desk.assert_shows("▼ │");
    drive(&mut desk, SMALL, "hhhhh");
    let held = desk.panels();
    assert_eq!(desk.play(1.0).panels(), held);
    let before = cursor(&desk);
    desk.key(KeyCode::PageDown);
    assert!(cursor(&desk) > before + 0.05);
}

#[test]
fn the_mouse_points_zooms_and_pans() {
    let mut desk = timeline("pipeline", "");
    let mut point = |kind: MouseEventKind, column, row| {
        let event = MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE };
        desk.dashboard.point(event, Instant::now());
        (cursor(&desk), desk.panels().swap_remove(0))
    };
    let (left, whole) = point(Down(MouseButton::Left), 30, 9);
    let (right, _) = point(Drag(MouseButton::Left), 50, 9);
    assert!((2.5..3.5).contains(&(right - left)), "{left} to {right}");
    let (time, closer) = point(ScrollUp, 50, 9);
    assert!(time == right && closer != whole);
    point(Down(MouseButton::Left), 40, 4);
    let (time, panned) = point(Drag(MouseButton::Left), 45, 4);
    assert!(time == right && panned != closer);
    point(ScrollDown, 50, 9);
    assert_eq!(point(ScrollDown, 50, 9).1, whole);
}

#[test]
fn a_layout_narrows_it_to_some_cores_and_channels() {
    let text = "rows = [{ panel = \"timeline\", cores = [\"dsp\"], channels = [\"audio\"] }]";
    let rows = showing(text).panels().concat();
    assert!(rows.contains("1 dsp") && rows.contains("│ audio"), "{rows}");
    assert!(!rows.contains("│ 0 app") && !rows.contains("│ meter"), "{rows}");
}

#[test]
fn no_size_or_zoom_is_too_small() {
    let sizes = [(1, 1), (12, 9), (15, 11), (16, 12), (19, 30), (38, 14), (80, 10), (301, 90)];
    for name in ["explained", "deadlock"] {
        let mut desk = Desk::replayed(name);
        for (turn, key) in "Tga+jJZ+++++++++++++++++jKlZGjjjhaJ--jjZK---jjjAgZ".chars().enumerate()
        {
            desk.press(&key.to_string());
            for size in sizes.into_iter().cycle().skip(turn).take(3) {
                assert_eq!(desk.screen(size).lines().count(), usize::from(size.1));
            }
        }
    }
}
