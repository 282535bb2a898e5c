//! Wording that every view shares.

use std::fmt;

use ipcscope_wire::vocabulary::{PortLane, Refusal};

/// `text` from a target or a file, with whatever could steer a terminal written as an escape.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        let reorders = matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        let breaks_xml = matches!(character, '\u{fffe}' | '\u{ffff}');
        if character.is_control() || reorders || breaks_xml {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

/// Gives an error's message its capital and its full stop.
pub fn sentence(clause: impl fmt::Display) -> String {
    let mut text = clause.to_string();
    text.get_mut(..1).map(str::make_ascii_uppercase);
    if text.ends_with('?') { text } else { text + "." }
}

/// Why something was refused, as a clause. `None` is a reason from a newer agent.
pub fn refusal_text(refusal: Option<Refusal>) -> &'static str {
    match refusal {
        Some(Refusal::Full) => "the queue is full",
        Some(Refusal::Exhausted) => "the pool is empty",
        Some(Refusal::WrongSize) => "the size is wrong for the channel",
        Some(Refusal::NoChannel) => "the channel is gone",
        Some(Refusal::Unsupported) => "the channel takes no injected messages",
        Some(Refusal::Invalid) => "the message is not valid for the channel",
        Some(Refusal::NoHandler) => "that core has no such handler",
        Some(Refusal::OtherTypes) => "its handler has other types",
        Some(Refusal::TooMany) => "the agent holds as many settings as it can",
        Some(Refusal::NoFaults) => "the agent was built without its `faults` feature",
        Some(Refusal::Busy) => "the channel is in use",
        Some(Refusal::NeverStrikes) => "the firmware does not carry out that fault there",
        None => "for a reason that this version does not know",
    }
}

/// What a port's message is called.
pub fn role_text(role: PortLane) -> &'static str {
    match role {
        PortLane::Ask => "ask",
        PortLane::Answer => "answer",
        PortLane::Tell => "tell",
    }
}

/// A length of time, shown to three figures: `850 ns`, `12.4 µs`, `1.50 s`.
#[derive(Clone, Copy, Debug)]
pub struct Nanos(pub u64);

impl fmt::Display for Nanos {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scale, unit) = match self.0 {
            ..1_000 => return f.pad(&format!("{} ns", self.0)),
            1_000..999_500 => (1e3, "µs"),
            999_500..999_500_000 => (1e6, "ms"),
            _ => (1e9, "s"),
        };
        let value = self.0 as f64 / scale;
        let decimals = usize::from(value < 99.95) + usize::from(value < 9.995);
        f.pad(&format!("{value:.decimals$} {unit}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_stay_text() {
        assert_eq!(printable("a\x1b[2J\n\u{9b}\u{202e}ü"), r"a\u{1b}[2J\n\u{9b}\u{202e}ü");
    }

    #[test]
    fn times_keep_three_figures() {
        let shown = [0, 999, 1_000, 12_440, 99_960, 999_499, 999_500, 3_600_000_000_000]
            .map(|ns| Nanos(ns).to_string());
        assert_eq!(
            shown,
            ["0 ns", "999 ns", "1.00 µs", "12.4 µs", "100 µs", "999 µs", "1.00 ms", "3600 s"]
        );
    }
}
