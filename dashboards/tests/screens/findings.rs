//! The Findings view, and the way from it to the evidence.

use insta::assert_snapshot;

use crate::assert_screens;
use crate::desk::{Desk, SMALL};

#[test]
fn a_consequence_is_under_its_cause_and_a_cycle_is_drawn() {
    let mut desk = Desk::replayed("leak");
    desk.press("F");
    assert_screens("leak_findings", &desk);
    desk.assert_shows("└ pool-exhausted");
    desk.press("j");
    desk.assert_shows("cause    leak: ");

    let mut desk = Desk::replayed("deadlock");
    desk.press("F");
    assert_snapshot!("deadlock_findings_80x24", desk.screen(SMALL));

    let mut desk = Desk::replayed("pipeline");
    desk.press("F]j\n");
    desk.assert_shows("Nothing has been found wrong");
}

#[test]
fn enter_goes_to_the_event_of_the_selected_evidence() {
    let mut desk = Desk::replayed("leak");
    let evidence = desk.scene.trace().state().findings[0].evidence.clone();
    assert!(evidence.len() > 1);
    for clue in evidence {
        desk.press("F]\n");
        let row = desk.panels().into_iter().find(|row| row.contains('▸')).unwrap();
        let time = format!("{:.5}", (clue.time_ns / 10_000) as f64 / 1e5);
        assert!(row.contains(&time) && row.contains("decoder"), "{row} is not {clue:?}");
        desk.assert_shows("F goes back");
    }
}
