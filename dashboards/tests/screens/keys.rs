//! What keys do.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ipcscope_dashboards::{Effect, Mode, Notice, Request};
use ipcscope_model::Message;

use crate::desk::{Desk, ESC, LARGE, SMALL};

fn half_played() -> Desk {
    let mut desk = Desk::live("pipeline");
    desk.play(0.5);
    desk
}

#[test]
fn the_prompt_starts_from_the_selected_channel_and_sends_only_a_whole_message() {
    let mut desk = half_played();
    let channel = desk.scene.trace().state().channels[1].name.clone();
    desk.press("ji");
    desk.assert_shows(&format!("Inject  {channel}=hex:"));
    assert_eq!(desk.press("c0f\n"), []);
    desk.assert_shows("Not sent: hex needs two digits");
    let message: Message = format!("{channel}=hex:c0ff").parse().unwrap();
    assert_eq!(desk.press("f\n"), [Effect::Request(Request::Inject(message))]);
    desk.assert_shows("Sending to");

    desk.scene.notice = Some(Notice { text: "It went.".into(), is_error: false });
    desk.play(0.0).assert_shows("It went.");
    desk.press(ESC);
    assert!(!desk.play(0.0).screen(SMALL).contains("It went."));
}

#[test]
fn a_mistyped_channel_stays_in_the_prompt() {
    let mut desk = half_played();
    let channel = desk.scene.trace().state().channels[0].name.clone();
    desk.press("i");
    desk.dashboard.press(KeyEvent::new(KeyCode::Home, KeyModifiers::NONE));
    assert_eq!(desk.press("x\n"), []);
    desk.assert_shows(&format!("Inject  x{channel}=hex:"));
    desk.assert_shows(&format!("the nearest is `{channel}`"));
}

#[test]
fn the_prompt_takes_q_as_text_and_scrolls_to_its_cursor() {
    let mut desk = half_played();
    assert_eq!(desk.press(&format!("i{}end", "q".repeat(2000))), []);
    desk.assert_shows("qqend");
    let interrupt = KeyEvent::new(KeyCode::Char('c'), KeyModifiers::CONTROL);
    assert_eq!(desk.dashboard.press(interrupt), Some(Effect::Quit));
}

#[test]
fn a_replay_can_be_skipped_but_takes_no_injection() {
    let mut desk = half_played();
    desk.scene.mode = Mode::Replay("a.mcap".into(), 1.0);
    assert_eq!(desk.play(0.0).press(",ei"), []);
    desk.assert_shows("Injection needs a live target");
    desk.assert_shows("■ END");
}

#[test]
fn esc_goes_back_to_the_overview_and_never_quits() {
    let mut desk = half_played();
    let overview = desk.screen(SMALL);
    desk.press(" 7k\n?");
    assert_eq!(desk.press(&ESC.repeat(9)), []);
    assert_eq!(desk.screen(SMALL), overview);
    assert_eq!(desk.press("q"), [Effect::Quit]);
}

#[test]
fn tab_goes_round() {
    let mut desk = half_played();
    let overview = desk.screen(SMALL);
    desk.press("h");
    desk.assert_shows("╭ Findings");
    desk.press("\t");
    assert_eq!(desk.screen(SMALL), overview);
}

#[test]
fn freezing_and_scrolling_hold_the_view_while_capture_goes_on() {
    for (hold, release) in [(" ", " "), ("7kkkkkkkkkkkk", "G")] {
        let mut desk = half_played();
        desk.press(hold);
        let held = desk.panels();
        assert_eq!(desk.play(1.0).panels(), held);
        desk.press(release);
        assert_ne!(desk.panels(), held);
    }
}

#[test]
fn sleep_is_hidden_until_asked_for() {
    let mut desk = half_played();
    let shows_sleep = |desk: &Desk| desk.screen((80, 200)).contains("  wake  ");
    desk.press("7");
    assert!(!shows_sleep(&desk));
    desk.press("s");
    assert!(shows_sleep(&desk));
}

#[test]
fn a_quiet_channel_keeps_its_events_after_the_log_has_moved_on() {
    let mut desk = Desk::replayed("pipeline");
    assert!(!desk.scene.log().iter().any(|event| event.injected));
    desk.press("3");
    desk.select_channel("echo");
    assert!(desk.screen(LARGE).contains("INJECTED"));
}

#[test]
fn enter_reaches_every_waiting_message() {
    let mut desk = Desk::replayed("trap");
    desk.press("4");
    let last = desk.select_channel("audio").waiting().last().unwrap().message;
    desk.press("\nG");
    let screen = desk.screen((80, 13));
    assert!(screen.lines().any(|row| row.contains('▸') && row.contains(&format!("#{last} "))));
}

#[test]
fn a_list_scrolls_to_keep_its_selection_in_sight() {
    let mut desk = half_played();
    let count: usize = desk.scene.trace().state().pools.iter().map(|pool| pool.capacity()).sum();
    desk.press("5G");
    desk.assert_shows(&format!(" {count} of {count} "));
    desk.assert_shows("│▸");
}
