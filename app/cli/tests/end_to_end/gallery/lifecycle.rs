//! Starts, resets and traps.

use super::{diagnose, line_of};

#[test]
fn over_subscribed() {
    let finding = diagnose("over-subscribed");
    assert!(finding.message.contains("`video` was refused its interrupt"), "{finding:#?}");
    assert!(line_of(&finding).contains("init_with"), "{finding:#?}");
}
