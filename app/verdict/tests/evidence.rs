//! Events in words, from a recording whose puts and gets have no lines.

use std::fs::File;

use ipcscope_recording::Reader;
use ipcscope_trace::{Decoder, Trace};
use ipcscope_verdict::Evidence;

/// The words for each event of the tour, given the state at its end.
fn tour() -> Vec<Evidence> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/recordings/v2/tour.mcap");
    let mut reader = Reader::new(File::open(path).unwrap()).unwrap();
    let (mut decoder, mut trace) = (Decoder::new(reader.manifest()), Trace::new(reader.manifest()));
    let mut events = Vec::new();
    while let Some(round) = reader.next_round().unwrap() {
        trace.push(decoder.decode(round), |_, event| events.push(event.clone()));
    }
    (1..).zip(&events).map(|(at, event)| Evidence::of_event(trace.state(), at, event)).collect()
}

#[test]
fn an_event_says_what_it_carried_and_what_is_known_of_its_line() {
    let all = tour();
    for (number, ending) in [
        (
            1145,
            "`power`, value [3480, 2310, 1150, 0, -1140, -2270, -3390, -2250, -1120, 0, 1110, 2210, 3300, 2190, 1090, 0]",
        ),
        (1999, "write by core 0 (app), `peak`, value 3930, demo/src/bin/tour/main.rs:42"),
        (
            2937,
            "injected by the host, 8 bytes, hex:0100000025000000, its channel was made at demo/src/bin/tour/console.rs:18",
        ),
        (
            9219,
            "4 bytes, value Level { block: 32, peak: 3630 }, its channel was made at demo/src/bin/tour/main.rs:59",
        ),
        (
            18581,
            r#"warn "the vibration passed its limit 6 times", demo/src/bin/tour/console.rs:34"#,
        ),
    ] {
        assert!(all[number - 1].to_string().ends_with(ending), "{}", all[number - 1]);
    }
    // The channel's line is not passed off as the put's.
    assert_eq!(all[9219 - 1].source, None);
}
