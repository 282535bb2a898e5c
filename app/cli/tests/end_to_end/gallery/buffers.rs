//! Who has each buffer, and what is in it.

use super::{TO_DEADLINE, diagnose, line_of, record};
use crate::support::{CHIP, Recording, elf, ipcscope};

/// `place` is the finding's core, its channel, and a part of its line.
fn check(bug: &str, place: (u8, Option<&str>, &str), words: &[&str]) {
    let finding = diagnose(bug);
    assert_eq!((finding.core, finding.channel.as_deref()), (place.0, place.1), "{finding:#?}");
    assert!(line_of(&finding).contains(place.2), "{finding:#?}");
    assert!(words.iter().all(|words| finding.message.contains(words)), "{finding:#?}");
}

#[test]
fn leak() {
    let words = ["pool `frames` is leaking", "on core 1 (decoder) were never freed"];
    check("leak", (1, None, "frames.alloc"), &words);
}

#[test]
fn double_free() {
    check("double-free", (0, None, "packet.free"), &["of `packets`", "was freed twice"]);
}

#[test]
fn use_after_free() {
    check("use-after-free", (0, Some("uplink"), "uplink.put"), &["of `reports`"]);
}

#[test]
fn pool_exhausted() {
    check("pool-exhausted", (0, Some("log"), ".send("), &["`shared`", "8 were waiting in `log`"]);
}

#[test]
fn early_reuse() {
    check("early-reuse", (0, None, "display.flush"), &["`flush` was changed"]);
}

#[test]
fn stale_data() {
    check("stale-data", (1, Some("samples"), "samples.get"), &["reader does not invalidate"]);
}

#[test]
fn what_the_host_corrupts_is_not_stale() {
    let options = ["--fault", "samples=corrupt:0^1:3", TO_DEADLINE];
    let recording = record("stale-data", true, &options);
    let events = recording.events();
    assert_eq!(events.iter().filter(|it| it.kind == "fault").count(), 3);
    assert!(recording.report().findings.is_empty(), "{:#?}", recording.report());
}

#[test]
fn through_the_adapters_only_values_with_no_spare_bytes_are_stale_and_a_reset_loses_no_tell() {
    let mut run = ipcscope(&["run", CHIP, &elf("overwritten"), "--capture=*=checksum"]);
    let report = Recording::until(&mut run, |it| it.has_received("unset", 100)).report();
    let [stale] = &report.findings[..] else { panic!("{:#?}", report.findings) };
    assert_eq!((&*stale.kind, stale.channel.as_deref()), ("stale-data", Some("dense")));
    assert_eq!(line_of(stale), "queue.dequeue();");
    assert!(report.channel("stale").sent > 10, "{report:#?}");
}
