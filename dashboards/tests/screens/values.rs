//! Typed payloads, logs, traps and images, as recordings have them.

use insta::assert_snapshot;
use ipcscope_dashboards::Mode;
use ipcscope_model::setting::FaultRule;

use crate::assert_screens;
use crate::desk::{Desk, LARGE, SMALL};

#[test]
fn a_payload_is_a_value_in_its_row_and_a_tree_in_its_detail() {
    let mut desk = Desk::replayed("typed");
    desk.press("/get and channel == meter\n");
    assert_screens("typed_events", &desk);
    desk.press("\n");
    assert_snapshot!("typed_event_80x24", desk.screen(SMALL));
}

#[test]
fn what_is_no_value_says_why() {
    let mut desk = Desk::replayed("typed");
    for (filter, texts) in [
        ("put and channel == echo", ["68 65 6c 6c 6f", "In hex, as no type is known"]),
        ("put and channel == audio", ["samples: ?", "Only 4 of its 388 bytes were captured"]),
        ("put and channel == playback", ["  sum ", "Only its checksum was captured"]),
        ("fault", ["drop, injected by the host", "meter"]),
        ("halt", ["halted by breakpoint 1 at the put of", "demo/src/dsp.rs:60"]),
    ] {
        desk.press(&format!("/{filter}\n"));
        let screen = desk.screen(LARGE);
        assert!(texts.iter().all(|text| screen.contains(text)), "{texts:?}:\n{screen}");
    }
    let mut desk = Desk::replayed("explained");
    desk.press("/put and channel == playback\n\n");
    assert!(desk.screen(LARGE).contains("Record with `--capture playback=all`"));
    desk.scene.mode = Mode::Live(None);
    assert!(desk.play(0.0).screen(LARGE).contains("`:capture playback=all` asks for it"));
}

#[test]
fn a_long_value_scrolls() {
    let mut desk = Desk::replayed("typed");
    desk.press("/put and channel == audio\n");
    let top = desk.screen((80, 10));
    desk.press(&"J".repeat(99));
    assert_ne!(desk.screen((80, 10)), top);
    desk.press(&"K".repeat(9));
    assert_eq!(desk.screen((80, 10)), top);
}

#[test]
fn waiting_messages_and_their_descriptors_have_their_values() {
    let mut desk = Desk::replayed("typed");
    desk.press("4");
    desk.select_channel("meter");
    desk.press("\nG");
    assert_snapshot!("typed_waiting_80x24", desk.screen(SMALL));
    desk.press("5");
    assert!(desk.screen(LARGE).contains("received: 80"), "{}", desk.screen(LARGE));
}

#[test]
fn a_channel_shows_its_type_its_capture_and_its_faults() {
    let mut desk = Desk::live("typed");
    desk.press("3");
    desk.play_until(|state| state.channels.iter().any(|channel| channel.name == "meter"));
    let rule: FaultRule = "meter=drop:3".parse().unwrap();
    desk.scene.armed.add(&rule);
    desk.select_channel("meter");
    desk.play(1.0);
    assert_snapshot!("typed_channels_80x24", desk.screen(SMALL));
    desk.assert_shows("drop ×2 armed, 1 struck");
    desk.scene.armed.add(&FaultRule { times: 0, ..rule });
    desk.play(0.0).assert_shows("faults   1 struck");
}

#[test]
fn calls_variables_and_logs() {
    let mut desk = Desk::replayed("calls");
    for (keys, name) in [("9\n", "calls"), ("c", "console"), ("/log\n", "log")] {
        desk.press(keys);
        assert_snapshot!(format!("calls_{name}_80x24"), desk.screen(SMALL));
    }
}

#[test]
fn a_log_line_of_a_shared_image_names_no_core() {
    let mut desk = Desk::live("calls");
    desk.play(1.0).scene.manifest.images[0].cores = 2;
    desk.play(0.0).press("/log\n");
    let rows = desk.panels();
    let row = rows.iter().find(|row| row.contains('▸')).unwrap();
    assert!(row.contains("INFO") && !row.contains("app"), "{row}");
}

#[test]
fn a_trap_is_told_with_its_backtrace_and_a_core_with_its_stack() {
    let mut desk = Desk::replayed("explained");
    desk.press("6");
    assert_screens("explained_traps", &desk);
    desk.press("2j");
    assert_snapshot!("explained_cores_80x24", desk.screen(SMALL));
}

#[test]
fn each_image_has_its_crates_and_symbols() {
    let mut desk = Desk::replayed("calls");
    desk.press("mj");
    assert_screens("calls_images", &desk);
    desk.press("k[");
    assert_snapshot!("calls_symbols_80x24", desk.screen(SMALL));
    let mut desk = Desk::replayed("pipeline");
    desk.press("m");
    desk.assert_shows("says nothing of its images");
}

#[test]
fn an_armed_count_is_a_bound_after_a_gap_and_ends_with_its_channel() {
    let mut desk = Desk::live("flood");
    desk.play_until(|state| state.cores.iter().all(|core| core.events > 20));
    for rule in ["flood=drop:2", "packets=starve:3"] {
        desk.scene.armed.add(&rule.parse().unwrap());
    }
    desk.play(1.0).press("3");
    desk.select_channel("flood");
    desk.assert_shows("drop up to ×2 armed");
    desk.press("5");
    desk.assert_shows("starve up to ×3 armed");

    let mut desk = Desk::live("calls");
    desk.play_until(|state| state.channel_named("io.reply").is_ok());
    // One that names a core outlasts the other's boot.
    desk.scene.armed.add(&"io.reply=drop:1:core0".parse().unwrap());
    assert_ne!(desk.scene.armed, Default::default());
    desk.play(1.0);
    assert_eq!(desk.scene.armed, Default::default());
}
