//! Races, long sections, asks and tells.

use super::{diagnose, line_of};

#[test]
fn race() {
    let finding = diagnose("race");
    for part in ["`pulses`", "the main thread", "the interrupt `wheel`"] {
        assert!(finding.message.contains(part), "{finding:#?}");
    }
    assert_eq!(finding.message.matches("race.rs:").count(), 2, "{finding:#?}");
    assert_eq!(line_of(&finding), "let pulses = PULSES.get();");
}

#[test]
fn long_atomic() {
    let finding = diagnose("long-atomic");
    assert!(finding.message.contains("masked on core 0 (app)"), "{finding:#?}");
    assert_eq!(line_of(&finding), "atomic(|section| sign(SAMPLES.get(section)))");
}

#[test]
fn unanswered_ask() {
    let finding = diagnose("unanswered-ask");
    assert!(finding.message.contains("(codec) took it but never answered"), "{finding:#?}");
    assert_eq!((&*finding.severity, finding.channel.as_deref()), ("warning", Some("volume")));
    assert!(line_of(&finding).contains("port.ask("), "{finding:#?}");
}

#[test]
fn lost_tell() {
    let finding = diagnose("lost-tell");
    assert_eq!((&*finding.severity, finding.channel.as_deref()), ("note", Some("commands")));
    assert_eq!(line_of(&finding), "port.tell(SET_SPEED)?;");
}
