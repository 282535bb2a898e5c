//! Names, layouts and indices that cores must agree on.

use super::{diagnose, line_of};

#[test]
fn unbound_send() {
    let finding = diagnose("unbound-send");
    let words = "`motor-cmd`, which nobody has made; the nearest name is `motor_cmd`";
    assert!(finding.severity == "error" && finding.message.ends_with(words), "{finding:#?}");
    assert!(line_of(&finding).contains("runtime.find(name)"), "{finding:#?}");
}

#[test]
fn name_clash() {
    let finding = diagnose("name-clash");
    let words = "core 1 (radio) could not make `events`, since core 0 (app) had made it at";
    assert!(finding.message.starts_with(words), "{finding:#?}");
    assert_eq!(finding.channel.as_deref(), Some("events"));
    assert!(line_of(&finding).contains("ChannelConfig::new(name"), "{finding:#?}");
}

#[test]
fn layout_mismatch() {
    let finding = diagnose("layout-mismatch");
    let words = "`millivolts: u32` at byte 0, and core 1 (sensor) has `millivolts: u32` at byte 4";
    assert!(finding.message.ends_with(words), "{finding:#?}");
    assert_eq!(finding.channel.as_deref(), Some("readings"));
    assert!(line_of(&finding).contains("connect_typed"), "{finding:#?}");
}

#[test]
fn ring_corrupt() {
    let finding = diagnose("ring-corrupt");
    assert!(finding.message.ends_with("more from `samples` than were ever put"), "{finding:#?}");
    assert!(finding.core == 1 && line_of(&finding).contains("tracer.create"), "{finding:#?}");
}
