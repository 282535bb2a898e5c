//! The one table of keys. It also makes the footer, the help and the table in the docs.

use crossterm::event::KeyCode::{self, Char};
use crossterm::event::{KeyEvent, KeyModifiers};

use crate::{Action, Dashboard, Step, View};

/// Keys that belong together, and what they do.
pub struct Binding {
    /// The keys as the help names them.
    pub label: &'static str,
    /// What they do, as the help says it.
    pub help: &'static str,
    pub(crate) hint: Option<Hint>,
    keys: &'static [(KeyCode, Action)],
}

/// A binding's place in the footer.
pub(crate) struct Hint {
    pub key: &'static str,
    /// What the key would do now, or `None` where it is of no use.
    pub meaning: fn(&Dashboard) -> Option<&'static str>,
}

/// Every key outside the prompt. The footer drops hints from the end when it is short of room.
pub const BINDINGS: &[Binding] = &[
    Binding {
        label: "q Ctrl-C",
        help: "Quit",
        hint: Some(Hint { key: "q", meaning: |_| Some("quit") }),
        keys: &[(Char('q'), Action::Quit)],
    },
    Binding {
        label: "?",
        help: "Show or hide the help",
        hint: Some(Hint { key: "?", meaning: |_| Some("help") }),
        keys: &[(Char('?'), Action::Help)],
    },
    Binding {
        label: "Esc",
        help: "Go back: close, dismiss or resume",
        hint: Some(Hint { key: "Esc", meaning: |now| now.is_expanded.then_some("back") }),
        keys: &[(KeyCode::Esc, Action::Back)],
    },
    Binding {
        label: "i",
        help: "Inject a message into a channel (live only)",
        hint: Some(Hint { key: "i", meaning: |now| now.latest.is_live().then_some("inject") }),
        keys: &[(Char('i'), Action::Inject)],
    },
    Binding {
        label: "e",
        help: "Skip to the end (replay only)",
        hint: Some(Hint { key: "e", meaning: |now| now.latest.is_playing().then_some("to end") }),
        keys: &[(Char('e'), Action::SkipToEnd)],
    },
    Binding {
        label: "Space",
        help: "Freeze or resume the view; capture goes on",
        hint: Some(Hint {
            key: "Space",
            meaning: |now| Some(if now.frozen.is_some() { "resume" } else { "freeze" }),
        }),
        keys: &[(Char(' '), Action::Freeze)],
    },
    Binding {
        label: "s",
        help: "Show or hide sleep: idle and wake events",
        hint: Some(Hint {
            key: "s",
            meaning: |now| {
                let meaning = if now.log.shows_sleep { "hide sleep" } else { "show sleep" };
                matches!(now.view, View::Events | View::Cores).then_some(meaning)
            },
        }),
        keys: &[(Char('s'), Action::ToggleSleep)],
    },
    Binding {
        label: "Enter",
        help: "Show the selected row's detail; type at the console",
        hint: Some(Hint {
            key: "Enter",
            meaning: |now| match now.view {
                View::Console => now.latest.is_live().then_some("type"),
                _ => (!now.is_expanded).then_some("detail"),
            },
        }),
        keys: &[(KeyCode::Enter, Action::Detail)],
    },
    Binding {
        label: "Tab → l",
        help: "Next view",
        hint: Some(Hint { key: "Tab", meaning: |_| Some("view") }),
        keys: &[
            (KeyCode::Tab, Action::NextView),
            (KeyCode::Right, Action::NextView),
            (Char('l'), Action::NextView),
        ],
    },
    Binding {
        label: "Shift-Tab ← h",
        help: "Previous view",
        hint: None,
        keys: &[
            (KeyCode::BackTab, Action::PreviousView),
            (KeyCode::Left, Action::PreviousView),
            (Char('h'), Action::PreviousView),
        ],
    },
    Binding {
        label: "1-9 0 c",
        help: "Go to that view",
        hint: None,
        keys: &{
            let mut keys = [(KeyCode::Null, Action::Back); View::ALL.len()];
            let mut tab = 0;
            while tab < keys.len() {
                keys[tab] = (Char(View::ALL[tab].key()), Action::Show(View::ALL[tab]));
                tab += 1;
            }
            keys
        },
    },
    Binding {
        label: "↑ ↓ k j",
        help: "Select the row above or below",
        hint: Some(Hint { key: "↑↓", meaning: |_| Some("select") }),
        keys: &[
            (KeyCode::Up, Action::Move(Step::Up)),
            (KeyCode::Down, Action::Move(Step::Down)),
            (Char('k'), Action::Move(Step::Up)),
            (Char('j'), Action::Move(Step::Down)),
        ],
    },
    Binding {
        label: "PgUp PgDn",
        help: "Move a page up or down",
        hint: None,
        keys: &[
            (KeyCode::PageUp, Action::Move(Step::PageUp)),
            (KeyCode::PageDown, Action::Move(Step::PageDown)),
        ],
    },
    Binding {
        label: "g G Home End",
        help: "First or last row; the log follows from its last",
        hint: Some(Hint { key: "g G", meaning: |_| Some("first, last") }),
        keys: &[
            (Char('g'), Action::Move(Step::First)),
            (Char('G'), Action::Move(Step::Last)),
            (KeyCode::Home, Action::Move(Step::First)),
            (KeyCode::End, Action::Move(Step::Last)),
        ],
    },
];

/// Whether `key` is Ctrl-C, which quits even from the prompt.
pub(crate) fn is_interrupt(key: KeyEvent) -> bool {
    key.code == Char('c') && key.modifiers.contains(KeyModifiers::CONTROL)
}

pub(crate) fn action(key: KeyEvent) -> Option<Action> {
    let is_plain = (key.modifiers - KeyModifiers::SHIFT).is_empty();
    let mut keys = BINDINGS.iter().flat_map(|binding| binding.keys);
    keys.find(|(code, _)| is_plain && *code == key.code).map(|&(_, action)| action)
}
