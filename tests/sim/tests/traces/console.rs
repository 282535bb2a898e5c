//! Requests become the console's lines.

use ipcscope_agent::{ChannelKind, Id, Name, Object, Spec, Tracer};
use ipcscope_export::Report;
use ipcscope_model::Manifest;
use ipcscope_sim::Counter;
use ipcscope_wire::io::{Call, console};

use crate::parts::once;
use crate::script::trace;

fn host_channel(tracer: Tracer) -> Id {
    tracer.create(Object::channel(1, Name::Copied("host"), 1, 64).of_kind(ChannelKind::Host))
}

/// Only 16 bytes of `text` are captured.
fn print(tracer: Tracer, channel: Id, sequence: u8, text: &[u8]) {
    let point = tracer.point(Spec::put(channel).lengths(64).capture(8 + 16));
    let bytes = [&[sequence, Call::Write as u8, console::OUTPUT, 0, 0, 0, 0, 0], text].concat();
    point.capture(&bytes);
    point.record(0, bytes.len() as u32);
}

/// The console after these numbered writes.
fn printed(writes: &[(u8, &[u8])]) -> Vec<String> {
    let (_, state) = once(|tracer| {
        let channel = host_channel(tracer);
        writes.iter().for_each(|&(sequence, text)| print(tracer, channel, sequence, text));
    });
    state.console.lines().map(|line| line.text.to_string()).collect()
}

#[test]
fn a_request_that_is_sent_again_prints_once() {
    assert_eq!(printed(&[(0, b"a\n"), (0, b"a\n"), (1, b"a\r\n"), (0, b"b")]), ["a", "a", "b"]);
}

#[test]
fn characters_may_be_split_and_escapes_stay_text() {
    assert_eq!(printed(&[(1, b"\x1b[2J\xc3"), (2, b"\xbc\xff\n")]), ["\\u{1b}[2Jü\u{fffd}"]);
}

#[test]
fn text_beyond_the_capture_is_marked() {
    let lines = printed(&[(1, b"0123456789abcdefLOST\n"), (2, b"next\n")]);
    assert_eq!(lines, ["0123456789abcdef", "[text may be missing here]", "next"]);
}

#[test]
fn the_report_counts_the_lines_that_are_no_longer_kept() {
    let mut channel = None;
    let (_, state) = trace(Counter::shared(1_000_000), 0, 600, |now| match now.ms {
        0 => channel = Some(host_channel(now.boot(0))),
        1..=150 => print(now.core(0, 0), channel.unwrap(), now.ms as u8, &[b'\n'; 16]),
        _ => now.tick(0),
    });
    let text = Report::new(&Manifest::default(), &state, false).to_string();
    assert!(text.contains("last line of 2400"), "{text}");
}
