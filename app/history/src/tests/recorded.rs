//! Recordings that have no checkpoints of their own.

use std::io::Write;
use std::ops::ControlFlow;
use std::time::Duration;

use super::*;
use crate::{Error, Passenger, Step};

fn recordings(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() {
            recordings(&path, found);
        } else if path.extension().is_some_and(|it| it == "mcap") {
            found.push(path);
        }
    }
}

#[test]
fn a_seek_gives_the_state_from_playing_to_there_in_every_committed_recording() {
    let mut paths = Vec::new();
    for folder in ["tests/recordings", "dashboards/tests/recordings", "app/cli/assets"] {
        recordings(&root().join(folder), &mut paths);
    }
    paths.sort();
    let mut checkpoints = 0;
    for (seed, path) in paths.iter().enumerate() {
        let (bytes, name) = (fs::read(path).unwrap(), path.display().to_string());
        let played = Played::new(&bytes, 2, seed as u64);
        let history = open(&bytes, options(played.events.len() as u64 / 6 + 200));
        played.check(&history, .., &name);
        let extent = history.wait(&Cancel::default()).unwrap();
        assert_eq!((extent.end.events, extent.trouble), (played.events.len() as u64, None));
        assert_same(&history.latest(), &played.end, &name);
        let stretches = history.stretches();
        for stretch in &stretches[1..] {
            // A seek would get by without it, by starting earlier.
            stretch.state.as_ref().unwrap().load::<(Decoder, Trace)>().expect(&name);
            assert_eq!(stretch.summary().unwrap().since_ns, stretch.start.now_ns);
        }
        checkpoints += stretches.len() - 1;
    }
    assert!(checkpoints > 2 * paths.len(), "{checkpoints}");
}

#[test]
fn a_seek_sees_the_same_gaps_and_the_same_end_in_a_damaged_recording() {
    let (whole, mut random) = (record(&busy(), options(2000)), fastrand::Rng::with_seed(1));
    let mut gaps = 0;
    for seed in 0..6 {
        let mut bytes = whole[..whole.len() - seed % 2 * random.usize(..whole.len() / 4)].to_vec();
        let batches = sealed::records(&bytes, sealed::CHUNK);
        bytes[batches[random.usize(1..batches.len() - 1)].end - 9] ^= 1;
        let played = Played::new(&bytes, 3, seed as u64);
        let history = open(&bytes, Options { key: Key::None, ..options(300) });
        played.check(&history, .., "damaged");
        assert_eq!(history.wait(&Cancel::default()).unwrap().is_truncated, seed % 2 == 1);
        gaps += usize::from(played.end.lost() > 0);
    }
    assert!(gaps > 0);
}

#[test]
fn a_scan_starts_with_its_lead_in_and_stops_when_told() {
    let (played, history) = (Played::new(&busy(), 0, 0), open(&busy(), options(300)));
    let middle = played.events.len() / 2;
    let first_then = played.events.partition_point(|&(_, ns)| ns < played.events[middle].1);
    let cases = [
        (At::Event(middle as u64 + 1), 700, middle - 700),
        (At::Time(played.events[middle].1), 700, first_then - 700),
        (At::Event(5), 700, 0),
        (At::Time(u64::MAX), 3, played.events.len() - 3),
    ];
    for (from, lead_in, first) in cases {
        let mut seen = Vec::new();
        let sink = |_: &State, event: &Event| {
            seen.push(event.clone());
            if seen.len() == 1000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        history.scan(from, lead_in, &Cancel::default(), sink).unwrap();
        let wanted = played.events[first..].iter().take(1000).map(|(event, _)| event);
        assert!(seen.iter().eq(wanted), "{from:?}");
    }
    let beyond = At::Event(played.events.len() as u64 + 1);
    assert!(history.seek(beyond, &Cancel::default()).unwrap().is_none());
}

#[test]
fn a_scan_can_be_cancelled() {
    let (history, cancel) = (open(&busy(), options(300)), Cancel::default());
    let sink = |_: &State, _: &Event| {
        cancel.set();
        ControlFlow::Continue(())
    };
    assert!(matches!(history.scan(At::Event(1), 0, &cancel, sink), Err(Error::Cancelled)));
}

#[test]
fn a_limit_ends_the_trace() {
    let whole = open(&busy(), options(300)).wait(&Cancel::default()).unwrap().end;
    let limit = Some(Duration::from_nanos(whole.now_ns / 2));
    let history = open(&busy(), Options { limit, ..options(300) });
    let extent = history.wait(&Cancel::default()).unwrap();
    assert!((whole.now_ns / 2..whole.now_ns).contains(&extent.end.now_ns) && !extent.is_truncated);
    let mut player = history.player(At::Event(u64::MAX), 0, &Cancel::default()).unwrap();
    while player.step(|_, _| {}).unwrap() != Step::Ended {}
    assert_eq!(player.mark(), extent.end);
}

#[derive(Clone, Debug, PartialEq)]
struct Counter {
    events: u64,
    rounds: u64,
}

impl Passenger for Counter {
    fn observe(&mut self, _: &State, _: &Event) {
        self.events += 1;
    }

    fn end_round(&mut self, _: &State) {
        self.rounds += 1;
    }

    fn fork(&self) -> Box<dyn Passenger> {
        Box::new(self.clone())
    }
}

#[test]
fn a_passenger_is_as_it_was_at_the_checkpoint_even_if_the_recording_has_its_own() {
    let passenger = Some(Box::new(Counter { events: 0, rounds: 0 }) as _);
    let history = open(&record(&busy(), options(2000)), Options { passenger, ..options(300) });
    let player = history.player(At::Event(u64::MAX), 0, &Cancel::default()).unwrap();
    let mark = player.mark();
    assert_ne!(mark.events, 0);
    assert_eq!(player.passenger(), Some(Counter { events: mark.events, rounds: mark.rounds }));
}

#[test]
fn what_has_come_through_a_pipe_can_be_sought_while_more_is_awaited() {
    let (bytes, (from, mut to)) = (record(&busy(), options(2000)), std::io::pipe().unwrap());
    #[cfg(unix)]
    let from = std::os::fd::OwnedFd::from(from);
    #[cfg(windows)]
    let from = std::os::windows::io::OwnedHandle::from(from);
    let played = Played::new(&bytes, 6, 3);
    let (early, late) = bytes.split_at(bytes.len() * 3 / 4);
    std::thread::scope(|scope| {
        let (go_on, wait) = std::sync::mpsc::channel::<()>();
        scope.spawn(move || {
            to.write_all(early).unwrap();
            _ = wait.recv();
            to.write_all(late).unwrap();
        });
        let history = History::open(Source::file(from.into()).unwrap(), options(300)).unwrap();
        let number = played.events.len() / 4;
        let moment = history.seek(At::Event(number as u64), &Cancel::default()).unwrap();
        assert_eq!(moment.unwrap().event, played.events[number - 1].0);
        assert!(!history.extent().is_complete);
        drop(go_on);
        played.check(&history, .., "pipe");
        assert!(!history.wait(&Cancel::default()).unwrap().is_truncated);
    });
}
