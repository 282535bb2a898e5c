//! Traces that are still growing.

use super::*;
use crate::{Error, Step};

fn begin(spill: Spill) -> (Live, History, Vec<Round>) {
    let (manifest, rounds) = rounds(&busy());
    let live = Live::new(&manifest, options(1500), Some(spill));
    let history = live.scribe.history().unwrap();
    (live, history, rounds)
}

#[test]
fn the_newest_round_can_be_sought_and_followed_while_the_trace_grows() {
    let ((mut live, history, rounds), played) =
        (begin(Spill::default()), Played::new(&busy(), 8, 1));
    let mut follower = history.player(At::Event(1), 0, &Cancel::default()).unwrap();
    let (mut followed, mut random) = (Vec::new(), fastrand::Rng::with_seed(1));
    let mut follow = |until| {
        while follower.step(|_, event| followed.push(event.clone())).unwrap() != until {}
        follower.mark()
    };
    for round in &rounds {
        let before = history.extent().end.events;
        live.push(round);
        let end = history.extent().end;
        assert_eq!(end.events, live.trace.state().events());
        played.check(&history, before + 1..end.events + 1, "growing");
        if random.u8(..8) == 0 {
            assert_eq!(follow(Step::Waiting), end);
        }
    }
    live.finish();
    assert_eq!(follow(Step::Ended), history.extent().end);
    assert!(followed.iter().eq(played.events.iter().map(|(event, _)| event)));
    played.check(&history, .., "finished");
    assert!(history.stretches().len() > 4);
}

/// Checks all that is kept of a finished trace, and that the rest is refused.
fn check_what_is_left(history: &History) {
    let start = history.extent().start.events;
    assert_ne!(start, 0);
    Played::new(&busy(), 4, 2).check(history, start + 1.., "partly dropped");
    let seek = |number| history.seek(At::Event(number), &Cancel::default());
    assert!(matches!(seek(start), Err(Error::Dropped)));
    assert_eq!(seek(start + 1).unwrap().unwrap().number, start + 1);
}

#[test]
fn past_the_cap_the_history_begins_at_a_checkpoint() {
    const CAP: u64 = 120_000;
    let (mut live, history, rounds) = begin(Spill { cap: CAP });
    let mut left_behind = history.player(At::Event(1), 0, &Cancel::default()).unwrap();
    let sizes = Vec::from_iter(rounds.iter().filter_map(|round| Some(live.push(round)?.len())));
    live.finish();
    check_what_is_left(&history);
    let spilled = history.stretches().len() - 1;
    assert!(spilled > 0 && sizes.iter().rev().take(spilled).sum::<usize>() as u64 <= CAP);
    assert!(matches!(left_behind.step(|_, _| {}), Err(Error::Dropped)));
}

#[test]
fn a_failing_disk_costs_the_past_but_not_the_trace() {
    let (mut live, history, rounds) = begin(Spill::default());
    let (failing, sound) = rounds.split_at(rounds.len() / 2);
    live.scribe.shelf().create = || fs::File::open(root().join("Cargo.toml"));
    failing.iter().for_each(|round| drop(live.push(round)));
    assert!(history.extent().trouble.unwrap().contains("its past cannot be kept"));
    let mut player = history.player(At::Event(1), 0, &Cancel::default()).unwrap();
    while player.step(|_, _| {}).unwrap() == Step::Played {}
    assert_same(player.state(), live.trace.state(), "the newest stretch");

    live.scribe.shelf().create = tempfile::tempfile;
    sound.iter().for_each(|round| drop(live.push(round)));
    live.finish();
    assert!(history.extent().trouble.is_none() && history.stretches().len() > 1);
    check_what_is_left(&history);
}
