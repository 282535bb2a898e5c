//! Pictures agree with the events, and with each other, however they are made.

use ipcscope_model::{ChannelId, Kind, PoolId};
use ipcscope_trace::{Occupation, Subject, Usage};

use super::*;
use crate::overview::painter::Painter;
use crate::overview::{Artist, Picture, Sign, Summariser, Summary, Track, Window};

const RECORDINGS: [&str; 4] = [
    "tests/recordings/v2/tour.mcap",
    "tests/recordings/v1/flood.mcap",
    "tests/recordings/v2/trap.mcap",
    "dashboards/tests/recordings/deadlock.mcap",
];

fn indexed(path: &str, spacing: u64) -> History {
    let history = open(&fs::read(root().join(path)).unwrap(), options(spacing));
    history.wait(&Cancel::default()).unwrap();
    history
}

fn summaries(history: &History) -> Vec<Summary> {
    history.stretches().iter().map(|it| Summary::clone(&it.summary().unwrap())).collect()
}

fn whole(history: &History, column_ns: u64) -> Window {
    let columns = (history.extent().end.now_ns / column_ns + 1) as usize;
    Window { first: 0, column_ns, columns }
}

/// These recordings are so small that an artist reads their events.
fn scanned(history: &History, window: Window) -> Picture {
    Artist::default().paint(history, window, &Cancel::default()).unwrap()
}

fn total(picture: &Picture, is_wanted: impl Fn(Track) -> bool) -> u64 {
    picture.tracks.iter().filter(|(track, _)| is_wanted(**track)).flat_map(|(_, all)| all).sum()
}

#[test]
fn summaries_give_the_picture_that_the_events_do() {
    for path in RECORDINGS {
        let history = indexed(path, 9000);
        let window = whole(&history, 50_000_000);
        let mut painter = Painter::new(window);
        summaries(&history).iter().for_each(|summary| painter.add(summary));
        let (wide, exact) = (painter.picture(), scanned(&history, window));
        assert!(wide.slices.is_empty() && !exact.slices.is_empty(), "{path}");
        for track in wide.tracks.keys().chain(exact.tracks.keys()) {
            let figures =
                |it: &Picture| it.tracks.get(track).cloned().unwrap_or(vec![0; window.columns]);
            let slack = match track {
                Track::Does(..) | Track::Inside(..) | Track::Awaits(..) => window.column_ns / 50,
                Track::Atomic(_) | Track::Doubt(_) => window.column_ns / 50,
                _ => 0,
            };
            for (column, (wide, exact)) in
                figures(&wide).into_iter().zip(figures(&exact)).enumerate()
            {
                assert!(
                    wide.abs_diff(exact) <= slack,
                    "{path} {track:?} at {column}: {wide}, {exact}"
                );
            }
        }
        let grave = |it: &Picture| {
            Vec::from_iter(it.landmarks.iter().filter(|it| it.sign < Sign::Gap).cloned())
        };
        assert_eq!(grave(&wide), grave(&exact), "{path}");
    }
}

#[test]
fn a_picture_adds_up_to_the_state() {
    for path in RECORDINGS {
        let history = indexed(path, 9000);
        let (picture, state) = (scanned(&history, whole(&history, 7_000_000)), history.latest());
        assert_eq!(total(&picture, |it| matches!(it, Track::Events(_))), state.events(), "{path}");
        let findings = picture.landmarks.iter().filter(|it| it.sign.is_finding());
        assert_eq!(findings.count(), state.findings.len(), "{path}");
        for (core, its) in (0..).zip(&state.cores) {
            assert_eq!(
                total(&picture, |it| matches!(it, Track::Does(on, _) if on == core)),
                state.now_ns
            );
            let lost_ns = total(&picture, |it| it == Track::Does(core, Occupation::Lost));
            assert_eq!(lost_ns != 0, its.lost != 0, "{path}");
            for share in its.time(state.now_ns) {
                let occupation = match share.usage {
                    Usage::Other => Some(Occupation::Awake),
                    _ => share.context.map(Occupation::Runs),
                };
                if let Some(occupation) = occupation {
                    let ns = total(&picture, |it| it == Track::Does(core, occupation));
                    // A counter can say that a core is awake, a moment before any event does.
                    let slack = if occupation == Occupation::Awake { 1_000_000 } else { 0 };
                    assert!(ns.abs_diff(share.ns) <= slack, "{path} {share:?}: {ns}");
                }
            }
        }
        for (id, channel) in ChannelId::all().zip(&state.channels).filter(|(_, it)| !it.partial) {
            let most = |track| picture.tracks.get(&track).and_then(|all| all.iter().max().copied());
            assert_eq!(
                most(Track::Depth(Subject::Channel(id))).unwrap_or(0),
                channel.depth_max,
                "{}",
                channel.name
            );
            assert_eq!(most(Track::Latency(id)), channel.latencies.percentile(100.0));
        }
    }
}

#[test]
fn a_message_that_waited_before_a_summary_is_not_shown_as_waiting_still() {
    let history = indexed(RECORDINGS[3], u64::MAX);
    let state = history.latest();
    let mut painter = Painter::new(whole(&history, 50_000_000));
    painter.start(&state);
    painter.stop(&state);
    assert!(painter.clone().picture().flights.iter().any(|flight| flight.got.is_none()));
    painter.add(&Summariser::new(&state).summary(&state));
    assert!(painter.picture().flights.is_empty());
}

#[test]
fn a_leak_climbs_until_its_pool_is_used_up() {
    let history = indexed("dashboards/tests/recordings/leak.mcap", u64::MAX);
    let picture = scanned(&history, whole(&history, 100_000_000));
    let state = history.latest();
    let leaking = state.pools.iter().position(|pool| pool.refused != 0).unwrap();
    let in_use = &picture.tracks[&Track::Depth(Subject::Pool(PoolId::at(leaking)))];
    assert!(in_use.is_sorted() && in_use.first() < in_use.last(), "{in_use:?}");
    assert_eq!(in_use.last(), Some(&(state.pools[leaking].capacity() as u64)));
}

#[test]
fn a_spread_has_its_stretchs_percentiles() {
    let history = indexed(RECORDINGS[0], u64::MAX);
    let (state, summary) = (history.latest(), &summaries(&history)[0]);
    assert!(summary.latencies.len() > 10);
    for spread in &summary.latencies {
        let latencies = &state.channels[spread.channel.index()].latencies;
        assert_eq!(spread.count, latencies.count());
        for (ns, percent) in [(spread.p50_ns, 50.0), (spread.p99_ns, 99.0)] {
            let exact = latencies.percentile(percent).unwrap();
            assert!(ns.abs_diff(exact) <= exact / 25, "{spread:?} at {percent}: {exact}");
        }
        let worst =
            history.seek(At::Event(spread.worst), &Cancel::default()).unwrap().unwrap().event;
        assert_eq!((worst.kind, worst.latency.unwrap().ns), (Kind::Get, spread.max_ns));
    }
}

#[test]
fn following_a_live_trace_gives_the_picture_that_starting_afresh_does() {
    let (manifest, rounds) = rounds(&fs::read(root().join(RECORDINGS[2])).unwrap());
    let mut live = Live::new(&manifest, options(1000), Some(Spill { cap: u64::MAX }));
    let (history, mut artist) = (live.scribe.history().unwrap(), Artist::default());
    for some in rounds.chunks(rounds.len() / 20) {
        some.iter().for_each(|round| drop(live.push(round)));
        // It stays for some turns, and then jumps ahead.
        let first = history.extent().end.now_ns / 300_000_000 * 300;
        let window = Window { first, column_ns: 1_000_000, columns: 300 };
        let followed = artist.paint(&history, window, &Cancel::default()).unwrap();
        assert_eq!(followed.tracks, scanned(&history, window).tracks);
    }
    assert!(history.stretches().len() > 3);
}
