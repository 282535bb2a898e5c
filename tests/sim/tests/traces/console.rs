//! Requests become the console's lines.

use ipcscope_agent::{ChannelKind, Name, Object, Spec};
use ipcscope_wire::io::{Call, console};

use crate::parts::once;

/// The console after these numbered writes, of which 16 bytes each are captured.
fn printed(writes: &[(u8, &[u8])]) -> Vec<String> {
    let (_, state) = once(|tracer| {
        let channel = Object::channel(1, Name::Copied("host"), 1, 64).of_kind(ChannelKind::Host);
        let point = tracer.point(Spec::put(tracer.create(channel)).lengths(64).capture(8 + 16));
        for &(sequence, text) in writes {
            let bytes =
                [&[sequence, Call::Write as u8, console::OUTPUT, 0, 0, 0, 0, 0], text].concat();
            point.capture(&bytes);
            point.record(0, bytes.len() as u32);
        }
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
