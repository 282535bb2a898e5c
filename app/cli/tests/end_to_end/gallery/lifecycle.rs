//! Starts, resets and traps.

use super::{diagnose, line_of};

#[test]
fn over_subscribed() {
    let finding = diagnose("over-subscribed");
    assert!(finding.message.contains("`video` was refused its interrupt"), "{finding:#?}");
    assert!(line_of(&finding).contains("init_with"), "{finding:#?}");
}

#[test]
fn peer_reset() {
    let finding = diagnose("peer-reset");
    let orphans = "orphaned 1 buffer of `frames`";
    assert!(finding.core == 1 && finding.message.contains(orphans), "{finding:#?}");
    assert_eq!(finding.channel.as_deref(), Some("video"));
    assert!(line_of(&finding).contains("runtime.create"), "{finding:#?}");
}

#[test]
fn unexpected_reset() {
    let finding = diagnose("unexpected-reset");
    assert_eq!(finding.severity, "error");
    assert!(finding.message.contains("for `jobs`; it does so after"), "{finding:#?}");
}

#[test]
fn core_never_started() {
    let finding = diagnose("core-never-started");
    assert!(finding.core == 1 && finding.severity == "error", "{finding:#?}");
    assert!(line_of(&finding).contains("an521::spawn"), "{finding:#?}");
}
