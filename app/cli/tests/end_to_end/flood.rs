//! Far more traffic than the link carries, from two writers on one channel.

use crate::support::{Event, Recording, ipcscope};

/// Each writer's messages: 30,000, as a little-endian number.
const LIMIT: &str = "--inject=flood.limit=hex:30750000";

/// Gives how many of core 1's gaps could be checked, and how many pairs of each writer's.
fn flood(options: &[&str]) -> (usize, [usize; 2]) {
    let mut demo = ipcscope(&["demo", "flood", "--link=slow", LIMIT]);
    let recording = Recording::until(demo.args(options), |report| {
        report.has_received("flood.totals", 10) && report.channel("flood").depth.is_some()
    });
    let (report, events) = (recording.report(), recording.events());

    let totals = events.iter().rfind(|event| event.is("put", "flood.totals")).unwrap().words();
    let flood = report.channel("flood");
    assert_eq!((flood.sent, flood.received), ((totals[0] + totals[1]).into(), totals[2].into()));
    assert_eq!((&flood.writers[..], flood.depth), (&[0, 1][..], Some(0)));
    assert!(flood.partial && report.cores[0].lost > 0);
    assert!(flood.depth_max <= 16, "each of the two lanes holds 8, not {}", flood.depth_max);

    (check_gaps(&events), check_pairs(&events))
}

/// Core 1 makes two events for each message and no others, so its numbers say what is missing.
fn check_gaps(events: &[Event]) -> usize {
    let (mut previous, mut since, mut has_gap, mut gaps_checked) = (None, 0, false, 0);
    for event in events.iter().filter(|event| event.core == 1) {
        since += event.lost.unwrap_or(1);
        has_gap |= event.kind == "gap";
        if let ("put", [1, number]) = (&*event.kind, &event.words()[..]) {
            if let Some(previous) = previous.replace(*number) {
                assert_eq!(since, 2 * u64::from(number - previous), "before {event:?}");
                gaps_checked += usize::from(has_gap);
            }
            (since, has_gap) = (0, false);
        }
    }
    gaps_checked
}

/// A get carries nothing of its own. But the reader frees the buffer next, and that names it.
fn check_pairs(events: &[Event]) -> [usize; 2] {
    let reader: Vec<_> = events.iter().filter(|event| event.core == 0).collect();
    let mut writers_checked = [0; 2];
    for [get, free] in reader.array_windows() {
        if let (true, "free", [writer, _]) = (get.is("get", "flood"), &*free.kind, &get.words()[..])
        {
            assert_eq!(get.descriptor, free.descriptor, "{get:?}");
            writers_checked[*writer as usize] += 1;
        }
    }
    writers_checked
}

#[test]
fn loss_is_counted_exactly_and_totals_stay_exact() {
    let (gaps, pairs) = flood(&[]);
    assert!(gaps > 0 && pairs.iter().all(|&pairs| pairs > 0), "{gaps} {pairs:?}");
}

#[test]
fn the_same_holds_when_the_cores_truly_run_at_once() {
    // The two cores' gaps may now leave no moment at which both are seen. And on a busy machine
    // core 1 sends one lane's worth each time that it is scheduled, and may lose nothing.
    let (_, [own_pairs, _]) = flood(&["--parallel"]);
    assert!(own_pairs > 0);
}
