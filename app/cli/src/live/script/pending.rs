//! A script's action, from when it is asked until the trace shows it.

use std::sync::mpsc::Sender;
use std::time::Duration;

use ipcscope_model::control::Order;
use ipcscope_model::setting::Setting;
use ipcscope_model::{Event, Kind, Round, Stage, printable};
use ipcscope_script::{Action, Done, Static};
use ipcscope_trace::{Activity, State, Subject};
use ipcscope_wire::vocabulary::PortLane;

use crate::live::service::Bench;

/// One to drain what has happened, one to confirm it, and one in case the first had begun.
const SETTLING_ROUNDS: u32 = 3;
/// A saturated link may never bring a round that leaves nothing behind.
const MAX_SETTLING: Duration = Duration::from_secs(1);

pub struct Pending {
    reply: Sender<Result<Done, String>>,
    /// The events from before it, if it has effects that a script may wait for.
    events_before: Option<u64>,
    /// What it injects into.
    recipient: Option<String>,
    is_resume: bool,
    /// The core that the trace has last shown to continue, and when.
    continued: Option<(u8, u64)>,
    /// When its latest message was sent, or the last core that it resumed was seen to run.
    effect_ns: Option<u64>,
    /// Once its service has done it: the host's time then, and what it read.
    done: Option<(Duration, Option<Static>)>,
    rounds_since: u32,
}

impl Pending {
    pub fn new(action: &Action, reply: Sender<Result<Done, String>>, bench: &Bench<'_>) -> Self {
        let (recipient, has_effects) = match action {
            Action::Inject(message) => (Some(printable(&message.channel)), true),
            Action::Set(Setting::Fault(_)) | Action::Debug(Order::Resume(_)) => (None, true),
            _ => (None, false),
        };
        let events_before = has_effects.then(|| bench.scene().trace().state().events());
        Self {
            reply,
            events_before,
            recipient,
            is_resume: matches!(action, Action::Debug(Order::Resume(_))),
            continued: None,
            effect_ns: None,
            done: None,
            rounds_since: 0,
        }
    }

    pub fn count(&mut self, round: &Round) {
        let Some(since) = self.done.as_ref().and_then(|(at, _)| round.host_time.checked_sub(*at))
        else {
            return;
        };
        let is_calm = round.cores.iter().all(|core| !core.behind);
        self.rounds_since += u32::from(is_calm || since > MAX_SETTLING);
    }

    pub fn overhear(&mut self, state: &State, event: &Event) {
        if self.is_resume {
            self.follow_resume(event);
        } else if event.injected {
            self.follow_injection(state, event);
        }
    }

    /// A `continue` may have the time at which its halt began, so the core's next event counts.
    fn follow_resume(&mut self, event: &Event) {
        if event.kind == Kind::Continue {
            (self.continued, self.effect_ns) = (Some((event.core, event.time_ns)), None);
        } else if self.continued.is_some_and(|(core, ns)| core == event.core && ns < event.time_ns)
        {
            self.effect_ns.get_or_insert(event.time_ns);
        }
    }

    fn follow_injection(&mut self, state: &State, event: &Event) {
        let is_sent = matches!(event.kind, Kind::Put | Kind::Call(Stage::Ask | Stage::Send, _))
            && event.role != Some(PortLane::Answer);
        let subject = event.channel.map(Subject::Channel).or(event.context.map(Subject::Context));
        if is_sent
            && subject.map(|it| state.name(it)) == self.recipient.as_deref()
            && self.effect_ns.replace(event.time_ns).is_none()
        {
            self.events_before = Some(state.events() - 1);
        }
    }

    /// Whether the script has had its answer.
    pub fn advance(&mut self, bench: &mut Bench<'_>) -> bool {
        match bench.desk.answer.take() {
            Some(Ok(read)) => self.done = Some((bench.probe.now(), read)),
            Some(Err(refusal)) => {
                _ = self.reply.send(Err(refusal));
                return true;
            }
            None => {}
        }
        let Some((_, read)) = self.done.take_if(|_| self.rounds_since >= SETTLING_ROUNDS) else {
            return false;
        };
        let now = now(bench.scene().trace().state(), bench);
        let events_before = self.events_before.unwrap_or(now.events_before);
        let time_ns = self.effect_ns.unwrap_or(now.time_ns);
        _ = self.reply.send(Ok(Done { events_before, time_ns, read, ..now }));
        true
    }
}

pub fn now(state: &State, bench: &Bench<'_>) -> Done {
    let is_still = |it: Activity| matches!(it, Activity::Halted | Activity::NotStarted);
    Done {
        events_before: state.events(),
        time_ns: state.now_ns,
        host_time: bench.probe.now(),
        is_halted: state.cores.iter().all(|core| is_still(core.activity())),
        read: None,
    }
}
