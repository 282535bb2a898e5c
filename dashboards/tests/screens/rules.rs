//! The Rules view, and a replay that is paused.

use insta::assert_snapshot;
use ipcscope_dashboards::{At, Dashboard, Mode, Opening, View};
use ipcscope_query::Rules;
use ipcscope_verdict::Source;

use crate::assert_screens;
use crate::desk::{Desk, SMALL};

const AUDIO: &str = include_str!("../recordings/audio.rules");

fn judging(recording: &str, rules: &str) -> Desk {
    let mut desk = Desk::live(recording);
    desk.scene.judge_by(Rules::parse(&Source::new("audio.rules", rules)).unwrap());
    desk
}

/// Live, after a trap.
pub fn judged() -> Desk {
    let mut desk = judging("trap", AUDIO);
    desk.play(1.0);
    desk
}

#[test]
fn the_view_with_and_without_rules() {
    let mut desk = judged();
    desk.press("u");
    assert_screens("trap_rules", &desk);

    let mut desk = Desk::live("trap");
    desk.press("u");
    assert_snapshot!("no_rules_80x24", desk.screen(SMALL));
    desk.press("v");
    desk.assert_shows("Select a rule");
}

#[test]
fn only_a_failure_for_good_shows_in_every_view() {
    let mut desk = judging("trap", "rule \"a\": never trap\nrule \"b\": count(put) > 100_000");
    desk.play_until(|state| state.link.host_time.as_millis() >= 250);
    desk.press("u ");
    desk.assert_shows("fail so far");
    assert!(!desk.screen(SMALL).contains(" failed"));
    desk.play(1.0);
    for view in View::ALL {
        desk.press(&view.key().to_string());
        desk.assert_shows("✖ 1 rule failed");
    }
}

#[test]
fn the_end_of_a_replay_settles_every_rule() {
    let mut desk = judged();
    desk.scene.finish();
    desk.scene.verdicts().unwrap();
    desk.play(0.0).press("u");
    desk.assert_shows("✔ pass");
    assert!(!desk.screen(SMALL).contains("so far"));
}

#[test]
fn a_blamed_event_outlasts_the_log() {
    const EARLY: &str = "rule \"awake\": never idle";
    let mut desk = judging("pipeline", EARLY);
    desk.play(1.0).press("uv");
    let number = desk.scene.standings()[0].outcome.evidence[0].event.unwrap();
    assert!(number + (desk.scene.log().len() as u64) < desk.scene.state().events());
    desk.assert_shows(&format!("╭ Event {number} at"));
    desk.assert_shows("event  idle");
}

#[test]
fn a_pause_shows_the_state_at_its_event() {
    let mut desk = judging("trap", AUDIO);
    desk.scene.mode = Mode::Replay("trap.mcap".into(), 1.0);
    desk.scene.opening = Opening::Paused(At::Event(1000));
    desk.play(1.0);
    desk.dashboard = Dashboard::new(&desk.scene);
    desk.dashboard.work();
    assert_snapshot!("paused_80x24", desk.screen(SMALL));
    desk.press("u");
    assert!(!desk.screen(SMALL).contains("✖ TRAP"));
    desk.press("e");
    desk.assert_shows("✖ TRAP");
}
