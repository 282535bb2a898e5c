//! The selected core.

use ipcscope_trace::{Activity, Channel, State, Wait};

use super::cores;
use crate::widgets::facts::Facts;
use crate::widgets::pane::Pane;
use crate::{Dashboard, words};

pub fn draw(dashboard: &Dashboard, pane: &mut Pane) {
    let (state, index) = (dashboard.state(), dashboard.selection.core);
    let Some(core) = state.cores.get(index) else { return };
    let channels = |is_used: &dyn Fn(&Channel) -> bool| {
        let used = state.channels.iter().filter(|channel| !channel.deleted && is_used(channel));
        words::listed(&Vec::from_iter(used.map(|channel| channel.name.as_str())))
    };
    let mut facts = Facts::default();
    facts.add("state", cores::activity(state, core));
    match core.activity() {
        Activity::Trapped(trap) => facts.add("cause", state.trap(trap).map_or("", |it| &it.cause)),
        _ if let Some(absence) = state.absence(index) => facts.add("why", format!("it {absence}")),
        Activity::NotStarted => facts.add("check", "that its firmware starts the agent"),
        _ => facts.add("load", cores::load(state, core)),
    };
    for wait in state.waits(index) {
        facts.add("waits on", wait_line(state, wait));
    }
    facts
        .add("last event", cores::last_event(dashboard, index))
        .add("stack", cores::stack(state, index, |usage, _| format!("peak {usage}")))
        .add("events", words::grouped(core.events))
        .add("lost", words::lost(core))
        .add("writes", channels(&|channel| channel.writers.iter().any(|core| core == index)))
        .add("reads", channels(&|channel| channel.readers.iter().any(|core| core == index)))
        .draw(pane.title(state.core_label(index)));
}

/// As in `room in jobs for 2 s, in feeder at main.rs:40`.
fn wait_line(state: &State, wait: Wait<'_>) -> String {
    let room = if wait.is_for_room { "room in " } else { "" };
    let task = wait.task.map(|task| format!(", in {task}")).unwrap_or_default();
    let source = wait.source.map(|it| format!(" at {}", words::source(state, Some(it), 24)));
    let (name, age) = (state.name(wait.subject), words::age(state, wait.since_ns));
    format!("{room}{name} for {age}{task}{}", source.unwrap_or_default())
}
