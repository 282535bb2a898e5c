//! What a user asks of the debugger, in the words that are typed at its prompt.

use std::fmt;
use std::str::FromStr;

use crate::printable;

/// What the user asks of the debugger. A core is its number or its name, and `None` is all of them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Order {
    /// Stop running.
    Halt(Option<String>),
    /// Stop every core, since the rule with this name has failed. Nobody types this one.
    HaltForRule(String),
    /// Run on.
    Resume(Option<String>),
    /// Execute one instruction.
    Step(Option<String>),
    /// Run to the next source line, over calls.
    Next(Option<String>),
    /// Start the firmware again.
    Reset(Option<String>),
    /// Set a breakpoint.
    Break(Trigger),
    /// Remove the breakpoint with this number, or all.
    Delete(Option<u32>),
    /// Keep showing a static, or a part of one.
    Watch(String),
    /// Stop showing it, or all.
    Unwatch(Option<String>),
    /// Keep showing the memory at an address or a static.
    Memory {
        /// As typed.
        at: String,
        /// Whose view of memory it is. `None` is the first core that has it.
        core: Option<String>,
    },
}

/// What a breakpoint stops at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trigger {
    /// A function or `file:line`.
    Code {
        /// As typed.
        location: String,
        /// `None` is every core whose image has it.
        core: Option<String>,
    },
    /// The events that match this filter.
    When(String),
}

/// One of the debugger's commands, for help and completion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verb {
    /// The words that it begins with.
    pub word: &'static str,
    /// What follows them, as help shows it.
    pub arguments: &'static str,
    /// What completes its first argument.
    pub takes: Takes,
    /// What it does.
    pub about: &'static str,
}

/// What a command's first argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takes {
    /// A core's number or name.
    Core,
    /// One of [`Names::functions`](super::Names::functions), or of its `files` and a line.
    Location,
    /// A filter.
    Filter,
    /// A breakpoint's number.
    Breakpoint,
    /// One of [`Names::statics`](super::Names::statics).
    Static,
    /// One of [`Sight::watches`](super::Sight::watches).
    Watch,
}

const fn verb(
    word: &'static str,
    arguments: &'static str,
    takes: Takes,
    about: &'static str,
) -> Verb {
    Verb { word, arguments, takes, about }
}

/// Every command.
pub const VERBS: &[Verb] = &[
    verb("halt", "[CORE]", Takes::Core, "Stop a core, or all"),
    verb("resume", "[CORE]", Takes::Core, "Let a halted core run on, or all"),
    verb("step", "[CORE]", Takes::Core, "Execute one instruction"),
    verb("next", "[CORE]", Takes::Core, "Run to the next source line, over calls"),
    verb("reset", "[CORE]", Takes::Core, "Start the firmware again"),
    verb("break", "FUNCTION|FILE:LINE [on CORE]", Takes::Location, "Stop at a place in the code"),
    verb("break when", "FILTER", Takes::Filter, "Stop at a message or another event"),
    verb("delete", "NUMBER|all", Takes::Breakpoint, "Remove a breakpoint"),
    verb("watch", "STATIC[.FIELD]", Takes::Static, "Show a static while the cores run"),
    verb("unwatch", "STATIC|all", Takes::Watch, "Stop showing it"),
    verb("memory", "ADDRESS|STATIC [CORE]", Takes::Static, "Show the bytes there"),
];

impl FromStr for Order {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let (word, rest) = first_word(typed);
        let unless_all = |text: &str| (!["", "all"].contains(&text)).then(|| text.to_owned());
        let core = |text| match first_word(text) {
            ("core", core) if !core.is_empty() => Ok(unless_all(core)),
            (core, "") => Ok(unless_all(core)),
            _ => Err(usage(word)),
        };
        match word {
            "halt" => core(rest).map(Self::Halt),
            "resume" => core(rest).map(Self::Resume),
            "step" => core(rest).map(Self::Step),
            "next" => core(rest).map(Self::Next),
            "reset" => core(rest).map(Self::Reset),
            "break" => rest.parse().map(Self::Break),
            _ if rest.is_empty() => Err(usage(word)),
            "delete" => {
                let number = unless_all(rest).map(|number| number.parse());
                number.transpose().map(Self::Delete).map_err(|_| usage(word))
            }
            "watch" => Ok(Self::Watch(rest.to_owned())),
            "unwatch" => Ok(Self::Unwatch(unless_all(rest))),
            "memory" => {
                let (at, rest) = first_word(rest);
                Ok(Self::Memory { at: at.to_owned(), core: core(rest)? })
            }
            _ => Err(usage(word)),
        }
    }
}

/// What follows `break`.
impl FromStr for Trigger {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        match first_word(typed) {
            ("", _) => Err(usage("break")),
            ("when", "") => Err(usage("break when")),
            ("when", filter) => Ok(Self::When(filter.to_owned())),
            _ => {
                let (location, core) = typed.rsplit_once(" on ").unzip();
                let core = core.map(|core| core.trim().trim_start_matches("core ").to_owned());
                Ok(Self::Code { location: location.unwrap_or(typed).trim().to_owned(), core })
            }
        }
    }
}

impl fmt::Display for Trigger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code { location, core: None } => f.write_str(location),
            Self::Code { location, core: Some(core) } => write!(f, "{location} on {core}"),
            Self::When(filter) => write!(f, "when {filter}"),
        }
    }
}

fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (word, rest.trim_start())
}

/// How the command `word` is written, or which commands there are.
fn usage(word: &str) -> String {
    if let Some(verb) = VERBS.iter().find(|verb| verb.word == word) {
        return format!("write `{word} {}`", verb.arguments);
    }
    let words: Vec<_> = VERBS.iter().map(|verb| verb.word).collect();
    format!("`{}` is no command of the debugger, which has {}", printable(word), words.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(location: &str, core: Option<&str>) -> Order {
        Order::Break(Trigger::Code { location: location.into(), core: core.map(Into::into) })
    }

    #[test]
    fn orders_are_read_as_people_type_them() {
        for (typed, order) in [
            (" halt ", Order::Halt(None)),
            ("resume all", Order::Resume(None)),
            ("step  dsp", Order::Step(Some("dsp".into()))),
            ("next core 1", Order::Next(Some("1".into()))),
            ("break <A as B>::f", code("<A as B>::f", None)),
            ("break mixer.rs:41 on core 1", code("mixer.rs:41", Some("1"))),
            ("break when put and len > 4", Order::Break(Trigger::When("put and len > 4".into()))),
            ("delete 2", Order::Delete(Some(2))),
            ("unwatch all", Order::Unwatch(None)),
            ("memory 0x100 1", Order::Memory { at: "0x100".into(), core: Some("1".into()) }),
        ] {
            assert_eq!(typed.parse(), Ok(order), "{typed}");
        }
    }

    #[test]
    fn a_mistake_is_answered_with_the_right_form() {
        for (typed, expected) in [
            ("halt 0 1", "write `halt [CORE]`"),
            ("break when", "write `break when FILTER`"),
            ("delete", "write `delete NUMBER|all`"),
            ("delete main", "write `delete NUMBER|all`"),
            ("stop now", "`stop` is no command of the debugger, which has halt, resume"),
        ] {
            let error = typed.parse::<Order>().unwrap_err();
            assert!(error.starts_with(expected), "{error}");
        }
    }
}
