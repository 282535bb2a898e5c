//! Recordings with checkpoints in them, which may be forged, stale or damaged.

use std::ops::Range;
use std::sync::Arc;

use ipcscope_trace::Config;

use super::*;

pub const CHUNK: u8 = 6;
const ATTACHMENT: u8 = 9;

/// Where the MCAP records with this opcode are.
pub fn records(bytes: &[u8], opcode: u8) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 8);
    while let Some(len) = bytes.get(at + 1..).and_then(<[u8]>::first_chunk) {
        let end = at + 9 + u64::from_le_bytes(*len) as usize;
        found.extend((bytes[at] == opcode && end <= bytes.len()).then_some(at..end));
        at = end;
    }
    found
}

/// Checks seeks, and counts the recording's own checkpoints that are in use at the end.
fn trusted(bytes: &[u8], options: Options) -> (usize, u64) {
    // The survey then makes none.
    let history = open(bytes, Options { spacing: Spacing::events(u64::MAX), ..options });
    let extent = history.wait(&Cancel::default()).unwrap();
    Played::new(bytes, 1, 5).check(&history, .., "sealed");
    (history.stretches().len() - 1, extent.revision)
}

#[test]
fn the_users_own_checkpoints_are_used_even_if_the_recorder_was_killed() {
    let bytes = busy_sealed();
    let stored = records(&bytes, ATTACHMENT);
    assert!(stored.len() > 3);
    assert_eq!(trusted(&bytes, options(0)), (stored.len(), 0));
    assert_eq!(trusted(&bytes[..stored[2].end], options(0)), (3, 0));
    assert_eq!(trusted(&bytes[..stored[2].end - 100], options(0)).0, 2);
    assert_same(&Played::new(&bytes, 0, 0).end, &Played::new(&busy(), 0, 0).end, "read straight");
}

#[test]
fn a_short_recording_has_none_and_nor_has_one_made_with_no_key() {
    let short = Options { spacing: Spacing::default(), ..options(0) };
    for options in [short, Options { key: Key::None, ..options(3000) }] {
        assert_eq!(records(&record(&busy(), options), ATTACHMENT), []);
    }
}

#[test]
fn those_under_another_key_or_configuration_are_ignored() {
    for key in [Key::None, Key::Given([8; 16])] {
        assert_eq!(trusted(&busy_sealed(), Options { key, ..options(0) }), (0, 0));
    }
    // Having no key is not the same as having one of zeros.
    let zeros = record(&busy(), Options { key: Key::Given([0; 16]), ..options(3000) });
    assert_eq!(trusted(&zeros, Options { key: Key::None, ..options(0) }), (0, 0));

    let config = Arc::new(Config { file: Some("ipcscope.toml".into()), ..Config::default() });
    let configured = record(&busy(), Options { config, ..options(3000) });
    assert_eq!(trusted(&configured, options(0)), (0, 0));
}

#[test]
fn one_with_any_byte_changed_is_ignored_with_those_after_it() {
    let whole = busy_sealed();
    let third = records(&whole, ATTACHMENT)[2].clone();
    // In its head, its summary and its state.
    for at in [third.start + 90, third.start + 185, third.end - 20] {
        let mut bytes = whole.clone();
        bytes[at] ^= 1;
        assert_eq!(trusted(&bytes, options(0)).0, 2, "{}", at - third.start);
    }
}

#[test]
fn those_after_a_damaged_or_missing_batch_are_given_up() {
    let whole = busy_sealed();
    let second = records(&whole, ATTACHMENT)[1].clone();
    let batch = records(&whole, CHUNK).into_iter().find(|it| it.start == second.end).unwrap();
    let (mut damaged, mut missing) = (whole.clone(), whole);
    damaged[batch.end - 9] ^= 1;
    missing.drain(batch);
    assert_eq!([damaged, missing].map(|bytes| trusted(&bytes, options(0))), [(2, 1); 2]);
}
