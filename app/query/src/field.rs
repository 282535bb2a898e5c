//! The fields that an event can have.

use ipcscope_model::{Kind, Stage};

use crate::kinds::Kinds;
use crate::measure::Measure;
use crate::name::Named;
use crate::number::Dimension;
use crate::syntax::Operator;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Named(Named),
    Measure(Measure),
    Text,
    Payload,
    Finding,
    Severity,
}

/// Each field's name, and an example of its use.
pub const FIELDS: [(&str, Field, &str); 18] = [
    ("channel", Field::Named(Named::Channel), "channel == \"audio\""),
    ("core", Field::Named(Named::Core), "core == 1"),
    ("payload", Field::Payload, "payload.id == 7"),
    ("len", Field::Measure(Measure::Len), "len > 1KiB"),
    ("latency", Field::Measure(Measure::Latency), "latency > 200us"),
    ("depth", Field::Measure(Measure::Depth), "depth >= 4"),
    ("time", Field::Measure(Measure::Time), "time > 1.5s"),
    ("message", Field::Measure(Measure::Message), "message == 812"),
    ("pool", Field::Named(Named::Pool), "pool == \"frames\""),
    ("descriptor", Field::Measure(Measure::Descriptor), "descriptor == 3"),
    ("name", Field::Named(Named::Context), "name == \"mixer\""),
    ("value", Field::Measure(Measure::Value), "value == 0xff"),
    ("role", Field::Measure(Measure::Role), "role == ask"),
    ("source", Field::Named(Named::Source), "source == \"mixer.rs:41\""),
    ("level", Field::Measure(Measure::Level), "level >= warn"),
    ("text", Field::Text, "text ~ \"*timeout*\""),
    ("finding", Field::Finding, "finding == leak"),
    ("severity", Field::Severity, "severity == error"),
];

impl Field {
    /// The field that `word` begins with, and the path that follows it.
    pub fn find(word: &str) -> Option<(Self, &str)> {
        let (name, path) = word.split_at(word.find(['.', '[']).unwrap_or(word.len()));
        let found = FIELDS.iter().find(|(known, ..)| known.eq_ignore_ascii_case(name));
        found.map(|&(_, field, _)| (field, path))
    }

    fn entry(self) -> (&'static str, Self, &'static str) {
        FIELDS.into_iter().find(|entry| entry.1 == self).expect("every field is listed")
    }

    pub fn name(self) -> &'static str {
        self.entry().0
    }

    /// Help that shows how it is used.
    pub fn usage(self) -> String {
        format!("write it as in `{}`", self.entry().2)
    }

    pub fn takes(self, operator: Operator) -> bool {
        match self {
            Self::Payload => true,
            Self::Named(Named::Core) => true,
            Self::Named(_) | Self::Text | Self::Finding => !operator.is_ordering(),
            Self::Measure(Measure::Role) => !operator.is_ordering() && !operator.is_glob(),
            Self::Measure(_) | Self::Severity => !operator.is_glob(),
        }
    }

    pub fn dimension(self) -> Dimension {
        match self {
            Self::Measure(Measure::Time | Measure::Latency) => Dimension::Time,
            Self::Measure(Measure::Len) => Dimension::Size,
            _ => Dimension::Plain,
        }
    }

    /// Whether a fraction of it is a mistake.
    pub fn is_whole(self) -> bool {
        self.dimension() != Dimension::Time && self != Self::Measure(Measure::Value)
    }

    /// The kinds of event that may have it.
    pub fn kinds(self) -> Kinds {
        Kinds::matching(match self {
            Self::Payload => |kind| has_body(kind) || is_call(kind),
            Self::Measure(Measure::Len) => has_body,
            Self::Measure(Measure::Role) => |kind| matches!(kind, Kind::Put | Kind::Get),
            Self::Measure(Measure::Latency) => has_latency,
            Self::Measure(Measure::Value) => |kind| value(kind).is_some(),
            Self::Text | Self::Measure(Measure::Level) => |kind| matches!(kind, Kind::Log(_)),
            _ => return Kinds::ALL,
        })
    }
}

/// Whether such an event has a message's length and bytes.
#[inline]
pub fn has_body(kind: Kind) -> bool {
    matches!(kind, Kind::Put | Kind::Get | Kind::Retract)
}

/// Whether such an event can have a call's arguments or result.
#[inline]
pub fn is_call(kind: Kind) -> bool {
    matches!(kind, Kind::Call(Stage::Ask | Stage::Send | Stage::Answer, _))
}

#[inline]
pub fn has_latency(kind: Kind) -> bool {
    match kind {
        Kind::Call(stage, _) => !matches!(stage, Stage::Ask | Stage::Send),
        kind => matches!(kind, Kind::Get),
    }
}

#[inline]
pub fn value(kind: Kind) -> Option<i64> {
    match kind {
        Kind::Mark(value) | Kind::Read(value, _) | Kind::Write(value, _) => Some(value.into()),
        Kind::Finish(_, code) => Some(code.into()),
        _ => None,
    }
}
