//! Message breakpoints. The host tests every one, and agents are given those that they can test.
//!
//! So a match is never missed while an agent has yet to be told. It is only late.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use anyhow::Result;
use ipcscope_model::control::{Cause, Evaluator, Lateness};
use ipcscope_model::{Command, Event, Kind};
use ipcscope_query::NotSimple;
use ipcscope_trace::State;

use super::breakpoints::{Breakpoints, Entry, Message};
use crate::live::service::Bench;
use crate::live::settings::{Standing, explain};

/// How long an agent has to get from recording an event to stopping its core.
const GRACE: Duration = Duration::from_millis(200);
/// How long a halted core's last events are waited for, when a flood holds them back.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Messages {
    /// By core, the first match since it last ran on.
    matches: BTreeMap<usize, Match>,
    standing: Standing,
    /// Whether events are new, and not what a flight recorder held from before an attach.
    is_present: bool,
}

struct Match {
    number: u32,
    words: String,
    time_ns: u64,
    heard: Instant,
    late: Lateness,
    /// The core has put or got another message since.
    is_followed: bool,
}

/// The wait for a halted core's last events.
pub struct Settling {
    since: Duration,
    /// The number of the breakpoint that its agent stopped it for.
    pub hook: Option<u32>,
    rounds: u8,
}

impl Settling {
    pub fn new(since: Duration, hook: Option<u32>) -> Self {
        Self { since, hook, rounds: 0 }
    }

    /// `is_calm` if the round left nothing in any ring.
    pub fn count(&mut self, host_time: Duration, is_calm: bool) {
        self.rounds = self.rounds.saturating_add((is_calm && host_time >= self.since).into());
    }

    /// One round brings the events, and the next confirms their order.
    pub fn is_over(&self, now: Duration) -> bool {
        self.rounds >= 2 || now > self.since + PATIENCE
    }
}

impl Messages {
    pub fn overhear(&mut self, breakpoints: &mut Breakpoints, state: &State, event: &Event) {
        if breakpoints.all.is_empty()
            || matches!(event.kind, Kind::Halt | Kind::Continue | Kind::Pause(_))
        {
            return;
        }
        let core = usize::from(event.core);
        if let Some(first) = self.matches.get_mut(&core) {
            first.late.events += match event.kind {
                Kind::Gap(lost) => lost.into(),
                // A line has the time at which it was read, and may be another core's.
                Kind::Log(_) => return,
                _ => 1,
            };
            first.late.ns = event.time_ns - first.time_ns;
            first.is_followed |= matches!(event.kind, Kind::Put | Kind::Get | Kind::Gap(_));
        } else if self.is_present {
            let number = breakpoints.all.iter_mut().find_map(|entry| {
                entry.message.as_mut()?.sieve.passes(state, event).then_some(entry.shown.number)
            });
            self.matches.extend(number.map(|number| (core, Match::new(number, state, event))));
        }
    }

    /// Tells the agents what they should hold, and finds out who evaluates each breakpoint.
    pub fn advance(&mut self, breakpoints: &mut Breakpoints, bench: &mut Bench<'_>) -> Result<()> {
        let scene = bench.scene();
        self.is_present = scene.manifest.from_reset || !scene.trace().watched().is_zero();
        self.matches.retain(|_, first| breakpoints.get(first.number).is_some());
        let (mut wanted, mut mistakes) = (Vec::new(), Vec::new());
        let hooks = breakpoints.hooks();
        for entry in &mut breakpoints.all {
            let Some(message) = &mut entry.message else { continue };
            if let Err(mistake) = message.sieve.check() {
                mistakes.push((entry.shown.number, message.is_argument, mistake));
            }
            let commands = commands(message, scene.trace().state(), |core| hooks.contains(&core));
            message.cores = commands.iter().flatten().map(|command| command.core).collect();
            (entry.shown.evaluator, entry.shown.detail) = match &commands {
                Ok(_) => (Evaluator::Host, "late, until the agents have answered".into()),
                Err(reason) => (Evaluator::Host, format!("late, because {reason}")),
            };
            wanted.extend(commands.into_iter().flatten().map(|it| (entry.shown.number, it)));
        }
        drop(scene);
        let commands = wanted.iter().map(|(_, command)| command.clone()).collect();
        for (failed, error) in self.standing.keep(bench, commands) {
            let is_its = |number| wanted.contains(&(number, failed.clone()));
            let entries = breakpoints.all.iter_mut().filter(|entry| is_its(entry.shown.number));
            for message in entries.flat_map(|entry| &mut entry.message) {
                message.slot = Err(explain(failed.request, &error));
            }
        }
        // Only now, since an agent that has been reset has just been told again.
        for Entry { shown, message, .. } in &mut breakpoints.all {
            let is_told =
                message.as_ref().is_some_and(|it| it.slot.is_ok() && !it.cores.is_empty());
            if is_told && self.standing.is_settled() {
                (shown.evaluator, shown.detail) = (Evaluator::Agent, "at that very message".into());
            }
        }
        for (number, is_argument, mistake) in mistakes {
            if is_argument {
                return Err(mistake.into());
            }
            breakpoints.delete(Some(number))?;
            bench.notify(format!("Breakpoint {number} is deleted: {mistake}"), true);
        }
        Ok(())
    }

    /// Whether the host must halt `core` for an event, since its agent has not.
    pub fn wants_halt(&self, breakpoints: &Breakpoints, core: usize) -> bool {
        self.matches.get(&core).is_some_and(|first| {
            let message = breakpoints.get(first.number).and_then(|entry| entry.message.as_ref());
            let is_told = message.is_some_and(|message| message.cores.contains(&core));
            !is_told || first.is_followed || first.heard.elapsed() > GRACE
        })
    }

    /// Why `core` has halted, once its last events have been heard. `None` if that breakpoint is gone.
    pub fn cause(&mut self, core: usize, hook: Option<u32>) -> Option<Cause> {
        Some(match self.matches.remove(&core) {
            Some(Match { number, words, late, is_followed, .. }) => {
                let late = (hook.is_none() || is_followed).then_some(late);
                Cause::Message { number, event: words, late }
            }
            None => {
                let event = "a matching message that the trace lacks".into();
                Cause::Message { number: hook?, event, late: None }
            }
        })
    }

    pub fn forget(&mut self, core: usize) {
        self.matches.remove(&core);
    }
}

/// What has the agents test `message`, or why they cannot.
fn commands(
    message: &Message,
    state: &State,
    has_hook: impl Fn(usize) -> bool,
) -> Result<Vec<Command>, String> {
    let simple = message.sieve.filter.simple(state).map_err(|reason| match reason {
        NotSimple::Yet => "its channel has not appeared yet",
        NotSimple::Because(reason) => reason,
    })?;
    let mut commands = state.breaking(message.slot.clone()?, simple.channel, &simple.condition);
    commands.retain(|command| simple.cores.contains(&command.core) && has_hook(command.core));
    if commands.is_empty() {
        return Err("the firmware's agent takes no breakpoints".into());
    }
    Ok(commands)
}

impl Match {
    fn new(number: u32, state: &State, event: &Event) -> Self {
        let mut words = format!("the {}", event.kind.name());
        words.extend(event.message.map(|message| format!(" of message {message}")));
        words.extend(event.channel.map(|id| format!(" on `{}`", state.channels[id.index()].name)));
        let (heard, late) = (Instant::now(), Lateness { ns: 0, events: 0 });
        Self { number, words, time_ns: event.time_ns, heard, late, is_followed: false }
    }
}
