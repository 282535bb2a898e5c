//! Recordings that have no checkpoints of their own.

use std::io::Write;
use std::ops::ControlFlow;
use std::time::Duration;

use super::*;
use crate::{Error, Passenger, Step};

/// Seeks in one, and gives how many checkpoints it took.
fn check_seeks(name: &str, bytes: &[u8], seed: usize) -> usize {
    let played = Played::new(bytes, 1, seed as u64);
    let history = open(bytes, options(played.end.events() / 3 + 1000));
    played.check(&history, .., name);
    let extent = history.wait(&Cancel::default()).unwrap();
    assert_eq!((extent.end.events, extent.trouble), (played.events.len() as u64, None));
    assert_same(&history.latest(), &played.end, name);
    let stretches = history.stretches();
    for stretch in &stretches[1..] {
        // A seek would get by without it, by starting earlier.
        stretch.state.as_ref().unwrap().load::<(Decoder, Trace)>().expect(name);
        assert_eq!(stretch.summary().unwrap().since_ns, stretch.start.now_ns);
    }
    stretches.len() - 1
}

#[test]
fn a_seek_gives_the_state_from_playing_to_there() {
    let folders = ["tests/recordings/v2", "dashboards/tests/recordings"];
    let entries = folders.iter().flat_map(|folder| fs::read_dir(root().join(folder)).unwrap());
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.extension().is_some_and(|it| it == "mcap"));
    paths.sort();
    let others = ["tests/recordings/v1/trap", "app/cli/assets/embassy", "app/cli/assets/freertos"];
    paths.extend(others.map(|name| root().join(name).with_extension("mcap")));
    for (seed, path) in paths.iter().enumerate() {
        let name = path.display().to_string();
        assert_ne!(check_seeks(&name, &fs::read(path).unwrap(), seed), 0, "{name}");
    }
}

#[test]
fn every_lint_goes_on_from_a_checkpoint_as_if_there_were_none() {
    let gallery = fs::File::open(root().join("app/cli/assets/gallery.tar.zst")).unwrap();
    let (mut archive, mut checkpoints) =
        (tar::Archive::new(zstd::Decoder::new(gallery).unwrap()), 0);
    for (seed, mut entry) in archive.entries().unwrap().map(Result::unwrap).enumerate() {
        let (name, mut bytes) = (entry.path().unwrap().display().to_string(), Vec::new());
        if name.ends_with(".mcap") && !name.contains("-fixed") {
            entry.read_to_end(&mut bytes).unwrap();
            checkpoints += check_seeks(&name, &bytes, seed);
        }
    }
    assert!(checkpoints > 20, "{checkpoints}");
}

#[test]
fn a_checkpoint_keeps_the_backlog_of_a_late_attach() {
    let (manifest, mut rounds) = rounds(&busy());
    rounds.truncate(60);
    let bytes =
        record_rounds((Manifest { from_reset: false, ..manifest }, rounds), options(u64::MAX));
    // One after every round, so that some come while nothing has been given out yet.
    let history = open(&bytes, options(1));
    let played = Played::new(&bytes, 3, 0);
    played.check(&history, .., "attached late");
    assert!(history.stretches().iter().filter(|it| it.start.events == 0).count() > 2);
    let first = history.seek(At::Event(1), &Cancel::default()).unwrap().unwrap();
    assert_eq!(first.event, played.events[0].0);
}

#[test]
fn a_seek_sees_the_same_gaps_and_the_same_end_in_a_damaged_recording() {
    let (whole, mut random) = (record(&busy(), options(2000)), fastrand::Rng::with_seed(1));
    let mut gaps = 0;
    for seed in 0..4 {
        let mut bytes = whole[..whole.len() - seed % 2 * random.usize(..whole.len() / 4)].to_vec();
        let batches = sealed::records(&bytes, sealed::CHUNK);
        bytes[batches[random.usize(1..batches.len() - 1)].end - 9] ^= 1;
        let played = Played::new(&bytes, 2, seed as u64);
        let history = open(&bytes, Options { key: Key::None, ..options(1500) });
        played.check(&history, .., "damaged");
        assert_eq!(history.wait(&Cancel::default()).unwrap().is_truncated, seed % 2 == 1);
        gaps += usize::from(played.end.lost() > 0);
    }
    assert!(gaps > 0);
}

#[test]
fn a_scan_starts_with_its_lead_in_and_stops_when_told() {
    let (played, history) = (Played::new(&busy(), 0, 0), open(&busy(), options(1500)));
    let middle = played.events.len() / 2;
    let first_then = played.events.partition_point(|&(_, ns)| ns < played.events[middle].1);
    let cases = [
        (At::Event(middle as u64 + 1), 2000, middle - 2000),
        (At::Time(played.events[middle].1), 2000, first_then - 2000),
        (At::Event(5), 2000, 0),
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
    let (history, cancel) = (open(&busy(), options(1500)), Cancel::default());
    let sink = |_: &State, _: &Event| {
        cancel.set();
        ControlFlow::Continue(())
    };
    assert!(matches!(history.scan(At::Event(1), 0, &cancel, sink), Err(Error::Cancelled)));
}

#[test]
fn a_limit_ends_the_trace() {
    let whole = open(&busy(), options(1500)).wait(&Cancel::default()).unwrap().end;
    let limit = Some(Duration::from_nanos(whole.now_ns / 2));
    let history = open(&busy(), Options { limit, ..options(1500) });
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
    let history = open(&busy_sealed(), Options { passenger, ..options(1500) });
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
        let history = History::open(Source::file(from.into()).unwrap(), options(1500)).unwrap();
        let number = played.events.len() / 4;
        let moment = history.seek(At::Event(number as u64), &Cancel::default()).unwrap();
        assert_eq!(moment.unwrap().event, played.events[number - 1].0);
        assert!(!history.extent().is_complete);
        drop(go_on);
        played.check(&history, .., "pipe");
        assert!(!history.wait(&Cancel::default()).unwrap().is_truncated);
    });
}
