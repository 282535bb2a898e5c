//! Moving the cursor through the history.

use std::time::Duration;

use insta::assert_snapshot;
use ipcscope_dashboards::{Dashboard, Effect, Opening, Request, View};
use ipcscope_model::{Event, Kind, grouped};

use crate::desk::{CLEAR, Desk, ESC, LARGE, SMALL};

/// What the transport line says.
fn transport(desk: &Desk) -> String {
    desk.screen(LARGE)
        .lines()
        .find(|line| line.contains('●') && line.contains(" s ") && line.contains("event "))
        .unwrap()
        .into()
}

fn cursor(desk: &Desk) -> usize {
    transport(desk).rsplit(' ').next().unwrap().replace(',', "").parse().unwrap()
}

/// The numbers of the events that are wanted.
fn numbers(desk: &Desk, is_wanted: impl Fn(&Event) -> bool) -> Vec<usize> {
    (1..)
        .zip(&desk.events)
        .filter(|(_, event)| is_wanted(event))
        .map(|(number, _)| number)
        .collect()
}

#[test]
fn every_view_of_state_is_as_it_was_then() {
    let views = |desk: &mut Desk| {
        ["2", "3", "4", "5", "8"].map(|view| {
            desk.press(view);
            // Lists of events may have less of a lead-in, and come last.
            desk.panels().into_iter().take(8).collect::<Vec<_>>()
        })
    };
    let (mut desk, mut seen) = (Desk::live("pipeline"), Vec::new());
    for _ in 0..6 {
        let now_ns = desk.play(0.2).scene.state().now_ns;
        seen.push((now_ns, views(&mut desk)));
    }
    desk.play(1.0);
    for place in [3, 0, 5, 4, 1, 2] {
        desk.press(&format!("@{}ns\n", seen[place].0));
        assert_eq!(views(&mut desk), seen[place].1, "at {}", seen[place].0);
    }
}

#[test]
fn a_moment_is_the_same_whichever_way_the_cursor_came() {
    let mut desk = Desk::replayed("pipeline");
    let stretches = desk.scene.history.as_ref().unwrap().stretches();
    let checkpoint = stretches[1].start.events;
    desk.press("7s4");
    for number in [40, checkpoint, checkpoint + 1] {
        desk.press(&format!("e@{number}\n"));
        let jumped = desk.screen(SMALL);
        desk.press(&format!("e@{}\n...", number - 3));
        assert_eq!(desk.screen(SMALL), jumped);
        desk.press(&format!("e@{}\n,,,", number + 3));
        assert_eq!(desk.screen(SMALL), jumped);
    }
}

#[test]
fn a_selection_may_be_of_something_that_is_not_there_yet() {
    for recording in ["trap", "calls"] {
        let mut desk = Desk::replayed(recording);
        for view in View::ALL {
            desk.press(&format!("e{}G@1\n", view.key()));
            assert_eq!(cursor(&desk), 1, "{view:?}");
            desk.press("\n");
            desk.screen(LARGE);
        }
        desk.scene.opening = Opening::Playing;
        desk.dashboard = Dashboard::new(&desk.scene);
        for view in View::ALL {
            desk.press(&view.key().to_string());
            assert_eq!(cursor(&desk), 0, "{view:?}");
        }
    }
}

#[test]
fn the_log_shows_both_sides_of_the_cursor_and_reaches_both_ends() {
    let mut desk = Desk::replayed("trap");
    desk.press("7@1,000\nB@+20ms\na@50%\n");
    assert_snapshot!("travel_80x24", desk.screen(SMALL));
    desk.press("g");
    assert_eq!(cursor(&desk), 1);
    desk.press("k,sjj");
    assert_eq!(cursor(&desk), 3);
    desk.press("G");
    assert_eq!(cursor(&desk), desk.events.len());
    desk.press("@999,999,999\n");
    desk.assert_shows("The trace ends before that");
    desk.press("@1.5\n");
    desk.assert_shows("with its unit");
}

#[test]
fn a_step_by_message_finds_the_selected_channels_however_far_it_is() {
    let mut desk = Desk::replayed("pipeline");
    let channels = &desk.scene.state().channels;
    let echo = channels.iter().position(|channel| channel.name == "echo");
    let is_message = |event: &Event| matches!(event.kind, Kind::Put | Kind::Get);
    let echoes = numbers(&desk, |it| is_message(it) && it.channel.map(|id| id.index()) == echo);
    desk.press("3");
    desk.select_channel("echo");
    desk.press("<");
    assert_eq!(cursor(&desk), *echoes.last().unwrap());
    desk.press(">");
    desk.assert_shows("no message on `echo` after");
    desk.press("@start\n>");
    assert_eq!(cursor(&desk), echoes[0]);
    desk.press("7@start\n>>><");
    assert_eq!(cursor(&desk), numbers(&desk, is_message)[1]);
}

#[test]
fn playing_goes_at_the_chosen_speed_up_to_the_end() {
    let mut desk = Desk::replayed("trap");
    let mut play = |keys: &str, ms| {
        desk.press(keys);
        desk.dashboard.advance(Duration::from_millis(ms));
        desk.dashboard.work();
        transport(&desk)
    };
    assert!(play("@100ms\n ", 50).contains("▶ PLAY  1× 0.150000 s"));
    assert!(play("{{{{{{{{", 2000).contains("1µs/s 0.150002 s"));
    assert!(play(" ", 2000).contains("PAUSED  1µs/s 0.150002 s"));
    assert!(play(" }}}}}}}}}}}}", 1).contains("■ END   max"));
    assert!(play("{{{{ ", 10).contains("▶ PLAY  1× 0.010000 s"));
}

#[test]
fn a_search_covers_the_whole_history_and_knows_depths() {
    let mut desk = Desk::replayed("pipeline");
    let puts = numbers(&desk, |event| event.kind == Kind::Put);
    desk.press("/put\n");
    assert_eq!(cursor(&desk), *puts.last().unwrap());
    desk.press("NN");
    assert_eq!(cursor(&desk), puts[1]);
    desk.assert_shows(&format!("match 2 of {}", grouped(puts.len() as u64)));
    desk.press("fjjk");
    assert_eq!(cursor(&desk), puts[2]);

    let mut desk = Desk::replayed("trap");
    desk.press("@start\n/put and channel == audio and depth == 3\n4");
    assert_eq!(desk.events[cursor(&desk) - 1].kind, Kind::Put);
    desk.select_channel("audio");
    let waiting = desk.screen(LARGE);
    desk.press("\n");
    assert_eq!(desk.panels().iter().filter(|row| row.contains(" #")).count(), 3, "{waiting}");
}

#[test]
fn esc_gives_up_a_search_that_is_under_way() {
    let mut desk = Desk::replayed("pipeline");
    desk.press("/boot");
    desk.dashboard.press(crossterm::event::KeyCode::Enter.into());
    desk.assert_shows("searching  0%");
    desk.press(ESC);
    desk.assert_shows("■ END");
    assert!(!desk.screen(SMALL).contains("searching"));
}

#[test]
fn findings_ahead_of_the_cursor_are_listed_and_can_be_gone_to() {
    let mut desk = Desk::replayed("leak");
    let count = desk.scene.state().findings.len();
    desk.press("F@start\n");
    desk.assert_shows(&format!("→ {count} ahead of the cursor"));
    desk.press(&")".repeat(count));
    assert!(!desk.screen(SMALL).contains("ahead of the cursor"));
    desk.press(")");
    desk.assert_shows("no finding after");
    desk.press(&format!("{},", "(".repeat(count)));
    desk.assert_shows(&format!("→ {count} ahead of the cursor"));
    desk.press("/finding == leak\nF");
    assert!(!desk.screen(SMALL).contains("→ leak"));
    assert!(transport(&desk).contains("PAUSED"));
}

#[test]
fn bookmarks_are_set_named_listed_and_removed() {
    let mut desk = Desk::replayed("trap");
    desk.press("@900\n:bookmark late\n@300\nBe'");
    assert_eq!(cursor(&desk), 300);
    desk.press("'");
    assert_eq!(cursor(&desk), 900);
    desk.press("@b1\nB:bookmarks\n");
    desk.assert_shows("Bookmarks: late at");
    desk.press("@la\t\n");
    assert_eq!(cursor(&desk), 900);
    desk.press(":unbookmark all\n'");
    desk.assert_shows("There are no bookmarks");
    desk.press(":bookmark 12\n");
    desk.assert_shows("cannot name a bookmark");
}

#[test]
fn saving_takes_the_anchor_and_the_cursor_or_a_range() {
    let mut desk = Desk::replayed("trap");
    let save = |from_ms: u64, to_ms: u64, path: &str, force| {
        let (from_ns, to_ns) = (from_ms * 1_000_000, to_ms * 1_000_000);
        [Effect::Request(Request::Save { from_ns, to_ns, path: path.into(), force })]
    };
    assert_eq!(desk.press(":save a.mcap\n"), []);
    desk.assert_shows("Set the anchor");
    desk.press("@90ms\na@-20ms\n");
    desk.assert_shows("◆ -20.0 ms");
    assert_eq!(desk.press(":save \"../my bug.mcap\"\n"), save(70, 90, "../my bug.mcap", false));
    let at_home = std::env::home_dir().unwrap().join("a.mcap");
    assert_eq!(desk.press(":save ~/a.mcap\n"), save(70, 90, at_home.to_str().unwrap(), false));
    assert_eq!(desk.press(":save a.mcap 5ms..anchor --force\n"), save(5, 90, "a.mcap", true));
    let (from_ns, to_ns, path) = (5_000_000, u64::MAX, "a.mcap".into());
    let to_the_end = Effect::Request(Request::Save { from_ns, to_ns, path, force: false });
    assert_eq!(desk.press(":save a.mcap 5ms..\n"), [to_the_end]);
    assert_eq!(desk.press(":halt\n"), []);
    desk.assert_shows("needs a live target");
    assert_eq!(desk.press(&format!("{CLEAR}save\n")), []);
    desk.assert_shows("name the file");
    assert_eq!(desk.press(&format!("{CLEAR}save a.mcap 5ms .. 9ms\n")), []);
    desk.assert_shows("is no range");
}

#[test]
fn a_live_trace_is_scrolled_back_while_the_header_stays_current() {
    let mut desk = Desk::live("trap");
    desk.play(0.3).press("4@500\n");
    let then = desk.panels();
    desk.play(1.0).assert_shows("✖ TRAP on core 1");
    assert_eq!(desk.panels()[..5], then[..5]);
    desk.press(" ");
    desk.assert_shows("▶ PAST");
    desk.dashboard.advance(Duration::from_secs(100));
    desk.assert_shows("● NOW");
}

#[test]
fn a_dropped_start_is_told_of() {
    let mut desk = Desk::live("pipeline");
    desk.spill.cap = 0;
    desk.play(1.0).assert_shows("dropped to");
    desk.press("@1\n");
    desk.assert_shows("has been dropped");
    let start = desk.scene.history.as_ref().unwrap().extent().start;
    assert_eq!(cursor(&desk) as u64, start.events + 1);
}
