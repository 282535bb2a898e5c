//! The keys of time travel.

use super::{Motion, Way};
use crate::keymap::{Binding, Section, key, run};
use crate::{Action, Dashboard, View};

pub const KEYS: Section = Section {
    title: "Time travel",
    bindings: &[
        Binding::new("Pause, or play on", &[key("play", "Space", run!(play_or_pause()))]).hint(
            |now| match now.travel.motion {
                _ if now.is_playing() => Some("pause"),
                Motion::Frozen => Some("resume"),
                Motion::Following => Some("replay"),
                _ => Some("play"),
            },
        ),
        Binding::new("Go to the present, or to a replay's end", &[key("end", "e", run!(follow()))])
            .hint(|now| {
                (!now.is_following()).then_some(if now.latest.is_live() {
                    "present"
                } else {
                    "end"
                })
            }),
        Binding::new(
            "Step back or on by one event",
            &[
                key("event-back", ",", run!(step_by_event(Way::Back))),
                key("event-on", ".", run!(step_by_event(Way::On))),
            ],
        )
        .hint(|now| when_still(now, "event")),
        Binding::new(
            "Step by one message, of the selected channel if any",
            &[
                key("message-back", "<", run!(step_by_message(Way::Back))),
                key("message-on", ">", run!(step_by_message(Way::On))),
            ],
        )
        .hint(|now| when_still(now, "message")),
        Binding::new(
            "Play slower or faster",
            &[
                key("slower", "{", run!(change_speed(-1))),
                key("faster", "}", run!(change_speed(1))),
            ],
        )
        .hint(|now| matches!(now.travel.motion, Motion::Playing { .. }).then_some("speed")),
        Binding::new(
            "Go to when the previous or next finding was made",
            &[
                key("finding-back", "(", run!(step_by_finding(Way::Back))),
                key("finding-on", ")", run!(step_by_finding(Way::On))),
            ],
        )
        .hint(|now| (!now.latest.state.findings.is_empty()).then_some("finding"))
        .of(&[View::Findings]),
        Binding::new(
            "Go to a time, an event or a bookmark",
            &[key("go-to", "@", Action::Command("goto "))],
        )
        .hint(|now| when_still(now, "go to")),
        Binding::new(
            "Set or remove a bookmark; go to the next",
            &[
                key("bookmark", "B", run!(toggle_bookmark())),
                key("next-bookmark", "'", run!(go_to_next_bookmark())),
            ],
        ),
        Binding::new(
            "Set or lift the anchor, to measure or save from",
            &[key("anchor", "a", run!(toggle_anchor()))],
        ),
    ],
};

fn when_still(now: &Dashboard, meaning: &'static str) -> Option<&'static str> {
    (!now.is_playing()).then_some(meaning)
}
