//! The keys that work in every view.

use super::{Binding, Section, key};
use crate::{Action, Control, Dashboard, Step, View};

pub const GENERAL: Section = Section {
    title: "General",
    bindings: &[
        Binding::new("Quit", &[key("quit", "q Ctrl-C", Action::Quit)]).hint(|_| Some("quit")),
        Binding::new("Show or hide the help", &[key("help", "?", Action::Help)])
            .hint(|_| Some("help")),
        Binding::new("Go back: close, dismiss or resume", &[key("back", "Esc", Action::Back)])
            .hint(|now| (now.is_expanded || now.frame.is_zoomed).then_some("back")),
        Binding::new(
            "Pick a view or a dashboard by name",
            &[key("pick-view", "V", Action::PickView)],
        )
        .hint(|_| Some("views")),
    ],
};

pub const DEBUGGER: Section = Section {
    title: "Debugger",
    bindings: &[
        Binding::new(
            "Halt every core, or resume the halted ones (live only)",
            &[key("halt", "p F5", Action::Debug(Control::HaltOrResume))],
        )
        .hint(|now| match now.latest.sight.halted.len() {
            0 => is_debugging(now).then_some("halt"),
            _ => Some("resume"),
        })
        .of(&[View::Debug]),
        Binding::new(
            "Run the halted core to its next source line, over calls",
            &[key("next-line", "o F10", Action::Debug(Control::Next))],
        )
        .hint(|now| can_step(now).then_some("next line"))
        .of(&[View::Debug]),
        Binding::new(
            "Step the halted core by one instruction",
            &[key("step", "t F11", Action::Debug(Control::Step))],
        )
        .hint(|now| can_step(now).then_some("step"))
        .of(&[View::Debug]),
        Binding::new(
            "Remove the selected breakpoint or watch",
            &[key("remove", "x", Action::Debug(Control::Remove))],
        )
        .hint(|now| now.removal().map(|_| "remove"))
        .of(&[View::Debug]),
        Binding::new(
            "Set a breakpoint, or watch a static (live only)",
            &[
                key("break", "b", Action::Command("break ")),
                key("watch", "w", Action::Command("watch ")),
            ],
        )
        .hint(|now| is_debugging(now).then_some("break, watch"))
        .of(&[View::Debug]),
    ],
};

pub const EVENTS: Section = Section {
    title: "Events and messages",
    bindings: &[
        Binding::new(
            "View the event that the selected rule blames",
            &[key("view-blamed", "v", Action::ShowBlamed)],
        )
        .hint(|now| now.blamed().map(|_| "view event"))
        .of(&[View::Rules]),
        Binding::new(
            "Select the next older or newer match",
            &[
                key("older-match", "n", Action::OlderMatch),
                key("newer-match", "N", Action::NewerMatch),
            ],
        )
        .hint(|now| now.shown_search().map(|_| "older, newer"))
        .of(&[View::Events, View::Sequence, View::Timeline]),
        Binding::new(
            "Show only the matches, or every event",
            &[key("only-matches", "f", Action::ToggleMatches)],
        )
        .hint(|now| {
            now.shown_search()
                .map(|it| if it.shows_only_matches { "show all" } else { "only matches" })
        })
        .of(&[View::Events, View::Sequence]),
        Binding::new(
            "Edit and resend the selected message (live only)",
            &[key("resend", "r", Action::Resend)],
        )
        .hint(|now| {
            let lists_messages =
                now.view == View::Events || now.view == View::Queues && now.is_expanded;
            (lists_messages && now.latest.is_live()).then_some("resend")
        })
        .of(&[View::Events, View::Queues, View::Descriptors]),
        Binding::new(
            "Inject a message, an ask or a call (live only)",
            &[key("inject", "i", Action::Inject)],
        )
        .hint(|now| (now.latest.is_live() && !is_debugging(now)).then_some("inject"))
        .of(&[View::Channels, View::Queues, View::Calls]),
        Binding::new("Give a command", &[key("command", ":", Action::Command(""))])
            .hint(|now| now.latest.is_live().then_some("command")),
        Binding::new("Search the events with a filter", &[key("search", "/", Action::Search)])
            .hint(|_| Some("search"))
            .of(&[View::Events]),
        Binding::new(
            "Show or hide sleep: idle and wake events",
            &[key("sleep", "s", Action::ToggleSleep)],
        )
        .hint(|now| {
            let meaning = if now.log.shows_sleep { "hide sleep" } else { "show sleep" };
            matches!(now.view, View::Events | View::Cores).then_some(meaning)
        })
        .of(&[View::Events, View::Cores]),
    ],
};

pub const SCREEN: Section = Section {
    title: "Getting around",
    bindings: &[
        Binding::new(
            "Show a row's detail or evidence; type at the console",
            &[key("detail", "Enter", Action::Detail)],
        )
        .hint(|now| match now.view {
            View::Console => now.latest.is_live().then_some("type"),
            View::Findings => now.finding().map(|_| "go to event"),
            View::Sequence | View::Latency => Some("story"),
            View::Timeline | View::Story => Some("go to event"),
            View::Topology => Some("open"),
            _ if now.is_on_a_message() => Some("story"),
            _ => (!now.is_expanded).then_some("detail"),
        })
        .of(&[View::Findings, View::Console]),
        Binding::new(
            "Previous or next panel, or piece of a finding's evidence",
            &[
                key("previous-panel", "[", Action::PreviousPanel),
                key("next-panel", "]", Action::NextPanel),
            ],
        )
        .hint(|now| match now.view {
            _ if now.is_framed() => Some("panel"),
            View::Findings => now.finding().filter(|it| it.evidence.len() > 1).map(|_| "evidence"),
            _ => (is_debugging(now) || now.view == View::Images).then_some("panel"),
        })
        .of(&[View::Findings, View::Debug, View::Images]),
        Binding::new(
            "Give the panel the whole screen, or take it back",
            &[key("full-screen", "z", Action::FullScreen)],
        )
        .hint(|now| (!now.frame.is_zoomed).then_some("full screen")),
        Binding::new("Pick a dashboard", &[key("pick-layout", "D", Action::PickLayout)]),
        Binding::new("Next view", &[key("next-view", "Tab Right l", Action::NextView)]),
        Binding::new(
            "Previous view",
            &[key("previous-view", "Shift-Tab Left h", Action::PreviousView)],
        ),
        Binding::new(
            "Turn the mouse off, to select text, or on again",
            &[key("mouse", "Ctrl-T", Action::ToggleMouse)],
        ),
    ],
};

pub const ROWS: Section = Section {
    title: "Rows",
    bindings: &[
        Binding::new(
            "Select the row above or below",
            &[
                key("up", "Up k", Action::Move(Step::Up)),
                key("down", "Down j", Action::Move(Step::Down)),
            ],
        )
        .hint(|_| Some("select")),
        Binding::new(
            "Move a page up or down",
            &[
                key("page-up", "PgUp", Action::Move(Step::PageUp)),
                key("page-down", "PgDn", Action::Move(Step::PageDown)),
            ],
        ),
        Binding::new(
            "First or last row; the log follows from its last",
            &[
                key("first", "g Home", Action::Move(Step::First)),
                key("last", "G End", Action::Move(Step::Last)),
            ],
        )
        .hint(|_| Some("first, last")),
        Binding::new(
            "Scroll the selected row's payload, backtrace or source",
            &[
                key("scroll-down", "J", Action::Scroll(Step::Down)),
                key("scroll-up", "K", Action::Scroll(Step::Up)),
            ],
        ),
    ],
};

fn is_debugging(now: &Dashboard) -> bool {
    now.view == View::Debug && now.latest.is_live()
}

fn can_step(now: &Dashboard) -> bool {
    is_debugging(now) && !now.latest.sight.halted.is_empty()
}
