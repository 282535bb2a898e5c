//! The one table of keys. It also makes the footer, the help and the table in the docs.

use crossterm::event::KeyCode::{self, Char};
use crossterm::event::{KeyEvent, KeyModifiers};

use crate::log::Search;
use crate::{Action, Control, Dashboard, Step, View};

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
        label: "p F5",
        help: "Halt every core, or resume the halted ones (live only)",
        hint: Some(Hint {
            key: "p",
            meaning: |now| match now.latest.sight.halted.len() {
                0 => is_debugging(now).then_some("halt"),
                _ => Some("resume"),
            },
        }),
        keys: &[
            (Char('p'), Action::Debug(Control::HaltOrResume)),
            (KeyCode::F(5), Action::Debug(Control::HaltOrResume)),
        ],
    },
    Binding {
        label: "v",
        help: "View the event that the selected rule blames",
        hint: Some(Hint { key: "v", meaning: |now| now.blamed().map(|_| "view event") }),
        keys: &[(Char('v'), Action::ShowBlamed)],
    },
    Binding {
        label: "o F10",
        help: "Run the halted core to its next source line, over calls",
        hint: Some(Hint { key: "o", meaning: |now| can_step(now).then_some("next line") }),
        keys: &[
            (Char('o'), Action::Debug(Control::Next)),
            (KeyCode::F(10), Action::Debug(Control::Next)),
        ],
    },
    Binding {
        label: "t F11",
        help: "Step the halted core by one instruction",
        hint: Some(Hint { key: "t", meaning: |now| can_step(now).then_some("step") }),
        keys: &[
            (Char('t'), Action::Debug(Control::Step)),
            (KeyCode::F(11), Action::Debug(Control::Step)),
        ],
    },
    Binding {
        label: "[ ]",
        help: "Previous or next panel, or piece of a finding's evidence",
        hint: Some(Hint {
            key: "[ ]",
            meaning: |now| match now.view {
                View::Findings => {
                    now.finding().filter(|it| it.evidence.len() > 1).map(|_| "evidence")
                }
                _ => (is_debugging(now) || now.view == View::Images).then_some("panel"),
            },
        }),
        keys: &[(Char('['), Action::PreviousPanel), (Char(']'), Action::NextPanel)],
    },
    Binding {
        label: "x",
        help: "Remove the selected breakpoint or watch",
        hint: Some(Hint { key: "x", meaning: |now| now.removal().map(|_| "remove") }),
        keys: &[(Char('x'), Action::Debug(Control::Remove))],
    },
    Binding {
        label: "b w",
        help: "Set a breakpoint, or watch a static (live only)",
        hint: Some(Hint { key: "b w", meaning: |now| is_debugging(now).then_some("break, watch") }),
        keys: &[(Char('b'), Action::Command("break ")), (Char('w'), Action::Command("watch "))],
    },
    Binding {
        label: "n N",
        help: "Select the next older or newer match",
        hint: Some(Hint { key: "n N", meaning: |now| search(now).map(|_| "older, newer") }),
        keys: &[(Char('n'), Action::OlderMatch), (Char('N'), Action::NewerMatch)],
    },
    Binding {
        label: "f",
        help: "Show only the matches, or every event",
        hint: Some(Hint {
            key: "f",
            meaning: |now| {
                search(now)
                    .map(|it| if it.shows_only_matches { "show all" } else { "only matches" })
            },
        }),
        keys: &[(Char('f'), Action::ToggleMatches)],
    },
    Binding {
        label: "r",
        help: "Edit and resend the selected message (live only)",
        hint: Some(Hint {
            key: "r",
            meaning: |now| {
                let lists_messages =
                    now.view == View::Events || now.view == View::Queues && now.is_expanded;
                (lists_messages && now.latest.is_live()).then_some("resend")
            },
        }),
        keys: &[(Char('r'), Action::Resend)],
    },
    Binding {
        label: "i",
        help: "Inject a message, an ask or a call (live only)",
        hint: Some(Hint {
            key: "i",
            meaning: |now| (now.latest.is_live() && !is_debugging(now)).then_some("inject"),
        }),
        keys: &[(Char('i'), Action::Inject)],
    },
    Binding {
        label: ":",
        help: "Give a command (live only)",
        hint: Some(Hint { key: ":", meaning: |now| now.latest.is_live().then_some("command") }),
        keys: &[(Char(':'), Action::Command(""))],
    },
    Binding {
        label: "/",
        help: "Search the events with a filter",
        hint: Some(Hint { key: "/", meaning: |_| Some("search") }),
        keys: &[(Char('/'), Action::Search)],
    },
    Binding {
        label: "e",
        help: "Skip to the end (replay only)",
        hint: Some(Hint { key: "e", meaning: |now| now.latest.is_playing().then_some("to end") }),
        keys: &[(Char('e'), Action::SkipToEnd)],
    },
    Binding {
        label: "Space",
        help: "Freeze or resume the view; play a paused replay on",
        hint: Some(Hint {
            key: "Space",
            meaning: |now| match now.frozen {
                _ if now.latest.is_paused => Some("play on"),
                Some(_) => Some("unfreeze"),
                None => Some("freeze"),
            },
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
        help: "Show a row's detail or evidence; type at the console",
        hint: Some(Hint {
            key: "Enter",
            meaning: |now| match now.view {
                View::Console => now.latest.is_live().then_some("type"),
                View::Findings => now.finding().map(|_| "go to event"),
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
        label: "1-9 0 c d m u F",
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
    Binding {
        label: "J K",
        help: "Scroll the selected row's payload, backtrace or source",
        hint: None,
        keys: &[(Char('J'), Action::Scroll(Step::Down)), (Char('K'), Action::Scroll(Step::Up))],
    },
];

fn is_debugging(now: &Dashboard) -> bool {
    now.view == View::Debug && now.latest.is_live()
}

fn can_step(now: &Dashboard) -> bool {
    is_debugging(now) && !now.latest.sight.halted.is_empty()
}

fn search(now: &Dashboard) -> Option<&Search> {
    now.log.search.as_ref().filter(|_| now.view == View::Events)
}

/// Whether `key` is Ctrl-C, which quits even from the prompt.
pub(crate) fn is_interrupt(key: KeyEvent) -> bool {
    key.code == Char('c') && key.modifiers.contains(KeyModifiers::CONTROL)
}

pub(crate) fn action(key: KeyEvent) -> Option<Action> {
    let is_plain = (key.modifiers - KeyModifiers::SHIFT).is_empty();
    let mut keys = BINDINGS.iter().flat_map(|binding| binding.keys);
    keys.find(|(code, _)| is_plain && *code == key.code).map(|&(_, action)| action)
}
