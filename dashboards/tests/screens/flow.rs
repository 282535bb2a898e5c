//! The Topology, Sequence, Latency and Story views.

use insta::assert_snapshot;

use crate::assert_screens;
use crate::desk::{Desk, ESC, SMALL};

/// These views act on what they show, so each key waits for a frame.
fn press(desk: &mut Desk, keys: &str) {
    for key in keys.chars() {
        desk.press(&key.to_string());
        desk.screen(SMALL);
    }
}

fn after(recording: &str, keys: &str) -> Desk {
    let mut desk = Desk::replayed(recording);
    press(&mut desk, keys);
    desk
}

/// The line that has the selection.
fn selected(desk: &Desk) -> String {
    desk.panels().into_iter().find(|line| line.starts_with("│▸")).unwrap()
}

#[test]
fn whole_screens() {
    for (name, recording, keys) in [
        ("topology_trap", "trap", "M"),
        ("sequence_calls", "calls", "Skkkkkkkkkkkkkkkkkkkkkk"),
        ("latency_spike", "spike", "L"),
        ("story_spike", "spike", "L\n"),
    ] {
        assert_screens(name, &after(recording, keys));
    }
    for (name, recording, keys) in [
        ("topology_deadlock", "deadlock", "M"),
        ("sequence_flood", "flood", "S"),
        ("sequence_spike", "spike", "S"),
        ("latency_flood", "flood", "L"),
        ("story_leak", "leak", "5Y"),
    ] {
        assert_snapshot!(format!("{name}_80x24"), after(recording, keys).screen(SMALL));
    }
}

#[test]
fn a_crowd_is_bundled_worst_first_and_a_bundle_opens_to_its_channels() {
    let mut desk = Desk::crowded();
    press(&mut desk, "M");
    assert_screens("topology_crowd", &desk);
    press(&mut desk, "\n");
    assert!(selected(&desk).contains("ctl.42"));
    press(&mut desk, ESC);
    desk.assert_shows("1 of 56 arrows in trouble");
    press(&mut desk, "\n\n");
    desk.assert_shows("Channels");
    assert!(selected(&desk).contains("ctl.42"));
    press(&mut desk, "S");
    assert_snapshot!("sequence_crowd_80x24", desk.screen(SMALL));
}

#[test]
fn repeats_unfold_and_fold_again() {
    let mut desk = after("spike", "Sk");
    desk.assert_shows("×166");
    press(&mut desk, "Gl");
    assert!(!desk.panels().concat().contains('×'));
    let last = selected(&desk);
    press(&mut desk, "k");
    assert_ne!(selected(&desk), last);
    press(&mut desk, "h");
    desk.assert_shows("×166");
    desk.assert_shows("showing no. 165");
}

#[test]
fn selecting_an_arrow_moves_the_cursor_of_every_view() {
    let mut desk = after("spike", "Skk");
    assert!(selected(&desk).contains("2.006323"));
    press(&mut desk, "7");
    let event = selected(&desk);
    assert!(event.contains("2.006323") && event.contains("put"), "{event}");
    press(&mut desk, "4");
    desk.assert_shows("1/");
}

#[test]
fn a_search_selects_the_message_of_a_matching_get_and_can_hide_the_rest() {
    let mut desk = after("spike", "S/get and latency > 1ms\n");
    assert!(selected(&desk).contains("1.63 ms"));
    press(&mut desk, "f");
    assert_eq!(desk.panels().iter().filter(|line| line.contains("set_points")).count(), 2);
}

#[test]
fn each_worst_message_is_one_key_from_its_story() {
    let mut desk = after("spike", "Ll\n");
    desk.assert_shows("Story of #767");
    desk.assert_shows("reader busy in interrupt `battery`");
    press(&mut desk, ESC);
    desk.assert_shows("Worst messages");
}

#[test]
fn a_story_has_the_steps_after_the_cursor() {
    let mut desk = after("spike", "7/alloc and time < 4ms\n");
    press(&mut desk, "Y");
    desk.assert_shows("from alloc to free");
}

#[test]
fn causes_and_effects_can_be_followed_and_retraced() {
    let mut desk = after("pipeline", "7/get and channel == \"playback\"\n\n");
    desk.assert_shows("on playback");
    desk.assert_shows("reader asleep");
    desk.assert_shows("its buffer was passed on from");
    let first = desk.panels();
    press(&mut desk, "h");
    desk.assert_shows("on audio");
    press(&mut desk, "l");
    assert_eq!(desk.panels(), first);
    press(&mut desk, ESC);
    desk.assert_shows("on audio");
    press(&mut desk, &ESC.repeat(2));
    assert!(selected(&desk).contains("get"));
}

#[test]
fn a_story_says_why_a_step_is_missing() {
    after("leak", "5Y").assert_shows("Never put or freed");
    after("calls", "7/put and channel == \"status\" and time < 540ms\n\n")
        .assert_shows("a newer message replaced it");
    after("flood", "SY").assert_shows("may be in a gap");
    let mut desk = after("deadlock", "4");
    desk.select_channel("blocks");
    press(&mut desk, "Y");
    desk.assert_shows("Never received: it still waits");
}

#[test]
fn empty_views_say_what_to_do() {
    let mut desk = Desk::live("pipeline");
    for (key, text) in [
        ("M", "No channels yet"),
        ("S", "No messages yet"),
        ("L", "ipcscope demo latency-spike"),
        ("Y", "Select one in Sequence"),
    ] {
        press(&mut desk, key);
        desk.assert_shows(text);
        press(&mut desk, "jkhl\n");
    }
}

#[test]
fn no_size_is_too_small_for_them() {
    let lengths = [1, 2, 3, 4, 5, 7, 9, 12, 17, 24, 37];
    for mut desk in [Desk::replayed("calls"), Desk::crowded()] {
        for keys in ["M", "\n", "Sk", "Y", "L"] {
            press(&mut desk, keys);
            let widths = lengths.iter().chain(&[55, 120]);
            for size in widths.flat_map(|&x| [1, 5, 6, 7, 8, 10, 13, 36].map(|y| (x, y))) {
                assert_eq!(desk.screen(size).lines().count(), usize::from(size.1));
            }
        }
    }
}

#[test]
fn a_story_leads_to_its_message_on_the_timeline_and_in_the_sequence() {
    let mut desk = after("spike", "L\nT");
    desk.assert_shows("battery 1.60 ms");
    desk.assert_shows("#1509 on set_points");
    press(&mut desk, "Y");
    desk.assert_shows("Story of #1509");
    assert!(selected(&after("spike", "L\nS")).contains("1.63 ms"));
}

#[test]
fn the_timeline_goes_from_match_to_match() {
    let mut desk = after("spike", "T/get and latency > 1ms\n");
    desk.assert_shows("╭ Timeline");
    desk.assert_shows("match 2 of 2");
    press(&mut desk, "n");
    desk.assert_shows("match 1 of 2");
    press(&mut desk, ESC);
    desk.assert_shows("▪ briefly");
}

#[test]
fn what_a_key_said_goes_with_the_next() {
    let mut desk = after("leak", "F\n");
    desk.assert_shows("goes back to the finding");
    press(&mut desk, "T");
    assert!(!desk.screen(SMALL).contains("goes back"));
}
