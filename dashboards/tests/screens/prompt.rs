//! Injecting, resending, searching and giving commands.

use crossterm::event::KeyCode;
use insta::assert_snapshot;
use ipcscope_dashboards::{Effect, Notice, Request};
use ratatui::style::Modifier;

use crate::desk::{CLEAR, Desk, ESC, SMALL};

fn live(name: &str) -> Desk {
    let mut desk = Desk::live(name);
    desk.play(0.9);
    desk
}

fn injection(text: &str) -> [Effect; 1] {
    [Effect::Request(Request::Inject(text.parse().unwrap()))]
}

/// What is underlined below the tabs.
fn underlined(desk: &Desk) -> String {
    let cells = desk.buffer(SMALL).content.into_iter().skip(3 * usize::from(SMALL.0));
    let marked = cells.filter(|cell| cell.modifier.contains(Modifier::UNDERLINED));
    marked.map(|cell| cell.symbol().to_owned()).collect()
}

#[test]
fn tab_goes_through_the_variants_of_the_selected_channel() {
    let mut desk = live("typed");
    desk.select_channel("control");
    desk.press("i\t\t");
    assert_snapshot!("prompt_variants_80x24", desk.screen(SMALL));
    desk.key(KeyCode::BackTab);
    assert_eq!(desk.press("\n"), injection("control=Control::SetGain { db: 0 }"));
    let sent = desk.press(&format!("i{CLEAR}met\t\n"));
    assert_eq!(sent, injection("meter=Meter { received: 0, peak: 0, band: 0 }"));
    let sent = desk.press("iti\t3 ev\t5ms setr\t\n");
    assert_eq!(sent, injection("control=times:3 every:5ms Control::SetReverb { percent: 0 }"));
    desk.assert_shows("`:stop` ends it");
}

#[test]
fn a_mistake_is_underlined_where_it_is() {
    let mut desk = live("typed");
    for (keys, wrong, message) in [
        (&*format!("i{CLEAR}control=times:2  SetGain {{ db: 600 }}"), "600", "out of range"),
        (&format!("i{CLEAR}contrl=Set"), "contrl", "the nearest is `control`"),
        ("/put and channel == audoi\n", "audoi", "did you mean `audio`"),
        (":break  when latency > 5 \n", "5", "has no unit"),
        (":break when channel == audoi\n", "audoi", "did you mean `audio`"),
        (": hlat 1", "hlat", "did you mean `halt`"),
    ] {
        assert_eq!(desk.press(keys), []);
        desk.assert_shows(message);
        assert!(underlined(&desk).starts_with(wrong), "{}", underlined(&desk));
        desk.press(ESC);
    }
}

#[test]
fn a_call_and_a_port_begin_ready_to_send() {
    let mut desk = live("calls");
    for keys in ["9gi\n", "Gi\n"] {
        let sent = desk.press(keys);
        assert!(
            matches!(sent[..], [Effect::Request(Request::Inject(_))]),
            "{}",
            desk.screen(SMALL)
        );
    }
    desk.press("i");
    desk.assert_shows("Inject  status=ask:");
}

#[test]
fn a_message_is_resent_as_its_text() {
    let mut desk = live("typed");
    let sent = desk.press("/put and injected and channel == control\nr\n");
    assert_eq!(sent, injection("control=Control::SetGain { db: -6 }"));
    assert_eq!(desk.press("/free and channel == echo\nr21\n"), injection("echo=text:hello!"));
    assert_eq!(desk.press("/put and channel == audio\nr\n"), []);
    desk.assert_shows("Only 4 of its 388 bytes were captured");
    assert!(underlined(&desk).starts_with('?'));
    desk.press(&format!("{ESC}/put and channel == playback\nr"));
    desk.assert_shows("None of that message was captured");
    desk.press("/notify\nr");
    desk.assert_shows("That is no message to resend");
}

#[test]
fn a_search_goes_round_its_matches_and_can_hide_the_rest() {
    let mut desk = Desk::replayed("typed");
    desk.press("/put and channel == meter and payload.received >= 72\n");
    for (key, place) in [("", 3), ("n", 2), ("n", 1), ("n", 3), ("N", 1), ("N", 2)] {
        desk.press(key);
        desk.assert_shows(&format!("match {place} of 3: "));
    }
    desk.press("f");
    assert_snapshot!("search_only_matches_80x24", desk.screen(SMALL));
    desk.press("/trap\n");
    desk.assert_shows("No event matches. Press f");
    desk.press("/\nn");
    desk.assert_shows("Nothing is searched for yet");
}

#[test]
fn a_search_reaches_the_events_that_outlast_the_log() {
    let mut desk = Desk::replayed("pipeline");
    assert!(!desk.scene.log().iter().any(|event| event.injected));
    desk.press("/injected and put\n");
    desk.assert_shows("68 65 6c 6c 6f");
}

#[test]
fn settings_are_completed_and_earlier_lines_come_back() {
    let mut desk = live("typed");
    let set = |text: &str| [Effect::Request(Request::Set(text.parse().unwrap()))];
    assert_eq!(desk.press(":cap\taud\tch\t\n"), set("capture audio=checksum"));
    assert_eq!(desk.press(":fa\tfra\tst\t\n"), set("fault frames=starve"));
    assert_eq!(desk.press(":stop\n"), [Effect::Request(Request::StopInjecting)]);
    desk.press("/put\n:mu");
    [KeyCode::Up; 9].into_iter().for_each(|key| desk.key(key));
    desk.assert_shows("Command  capture audio=checksum");
    [KeyCode::Down; 9].into_iter().for_each(|key| desk.key(key));
    assert_eq!(desk.press("\tmet\t\n"), set("mute meter"));
}

#[test]
fn a_paste_sends_nothing_but_at_the_console() {
    let mut desk = live("typed");
    assert_eq!(desk.dashboard.paste("q\n"), []);
    desk.press(":");
    assert_eq!(desk.dashboard.paste("halt\r\n  dsp\x1b\n"), []);
    desk.assert_shows("Command  halt dsp");
    desk.press(&format!("{ESC}c\n"));
    let typed = |line: &str| Effect::Request(Request::Type(line.into()));
    assert_eq!(desk.dashboard.paste("a\r\nb\nc"), [typed("a"), typed("b")]);
}

#[test]
fn a_long_notice_keeps_its_start_and_its_advice() {
    let mut desk = live("typed");
    let text = format!("The cause; {}so do this.", "and more, ".repeat(200));
    desk.scene.notice = Some(Notice { text, is_error: true });
    desk.play(0.0).assert_shows("✖ The cause;");
    desk.assert_shows("this.");
    desk.assert_shows("╭ Channels");
}

#[test]
fn a_port_message_is_resent_the_way_that_it_went() {
    let mut desk = live("calls");
    for (filter, start) in [
        ("put and core == 1 and role == tell", "status=to:0 tell:["),
        ("get and core == 0 and role == tell", "status=to:0 tell:["),
        ("put and core == 0 and role == ask", "status=ask:["),
        ("get and core == 1 and role == ask", "status=ask:["),
    ] {
        desk.press(&format!("/{filter}\nr"));
        desk.assert_shows(&format!("Inject  {start}"));
        assert_eq!(desk.press("\n").len(), 1, "{}", desk.screen(SMALL));
    }
}

#[test]
fn a_search_says_how_many_events_it_cannot_decide() {
    let mut desk = Desk::replayed("typed");
    desk.press("/channel == playback and payload.number == 5\n");
    desk.assert_shows("is known to match");
    desk.assert_shows(" unknown: ");
}

#[test]
fn an_earlier_error_is_not_shown_over_the_console_line() {
    let mut desk = live("calls");
    desk.press("nc\n");
    assert!(!desk.screen(SMALL).contains('✖'));
}

/// Each piece goes in at every place of each line, and is then completed, drawn and entered.
#[test]
fn no_text_upsets_the_prompt() {
    let mut desk = crate::debug::halted();
    for line in [
        "icontrol=times:2 SetGain { db: 1 }",
        "/put and channel == \"audio\" and payload.db<1",
        ": break when  payload.db < 0 ",
        ":break mix on dsp",
        ":fault audio=corrupt:4^0x80",
        ":memory GAIN_DB 1",
    ] {
        for (back, piece) in (0..line.len()).flat_map(|at| PIECES.map(|piece| (at, piece))) {
            let (key, text) = line.split_at(1);
            desk.press(&format!("{ESC}{key}{CLEAR}"));
            desk.dashboard.paste(text);
            (0..back).for_each(|_| desk.key(KeyCode::Left));
            for keys in [piece, "\t", "\t\n"] {
                desk.press(keys);
                desk.screen((12, 9));
            }
        }
    }
}

const PIECES: [&str; 5] = ["音", "İ", "e\u{301}", "\u{3000}", "“"];
