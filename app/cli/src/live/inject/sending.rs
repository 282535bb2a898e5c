//! One message, its repeats, or a stimulus, from the first command to the last answer.

use std::fmt::Display;
use std::iter::repeat_n;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use ipcscope_drain::Progress;
use ipcscope_model::{Command, CommandError, Event, Message, Nanos, counted};
use ipcscope_trace::{Recipient, State, Unsendable};
use ipcscope_values::Value;
use ipcscope_wire::vocabulary::{PortLane, Refusal};

use crate::live::probe::Probe;
use crate::live::service::Bench;
use crate::screen::lock;

/// The firmware gives an ask up after a second, and says so. This is for when that event is lost.
const ANSWER_PATIENCE: Duration = Duration::from_secs(10);

/// The most characters of a value in a line to the user.
const SHOWN_WIDTH: usize = 200;

pub struct Sending {
    /// A script waits for it, and speaks for itself.
    pub is_awaited: bool,
    /// The channels' names.
    name: String,
    /// One message in words, unless they differ.
    message: Option<String>,
    /// `None` if it has no end.
    total: Option<u64>,
    is_paced: bool,
    /// The core that carries out its first command.
    core: usize,
    progress: Arc<Mutex<Progress>>,
    asking: Option<Asking>,
    /// What there is to add if the firmware refuses it for one of these reasons.
    advice: Vec<(Refusal, String)>,
}

/// An ask or a call is answered before it is sent again.
struct Asking {
    command: Command,
    /// The outcomes that have yet to be told.
    heard: Vec<Result<String, String>>,
    /// Since when an answer has been due.
    due_since: Option<Instant>,
}

impl Sending {
    /// `from` is the core to put it on a channel, if that matters.
    pub fn message(
        message: &Message,
        from: Option<usize>,
        state: &State,
        probe: &Probe,
        others: &[Self],
    ) -> Result<Self, Unsendable> {
        let (recipient, command) = (state.recipient(message)?, state.injection(message)?);
        let is_call = matches!(recipient, Recipient::Call(_));
        let is_put = !is_call && message.role.is_none();
        let command = sent_from(command, from.filter(|_| is_put), state);
        let asking = (is_call || message.role == Some(PortLane::Ask)).then(|| Asking {
            command: command.clone(),
            heard: Vec::new(),
            due_since: None,
        });
        let mut asked = others.iter().filter_map(|other| Some(&other.asking.as_ref()?.command));
        if asking.is_some() && asked.any(|it| (it.core, it.key) == (command.core, command.key)) {
            return Err(Unsendable::Options(
                "it is still being asked at a pace, and the answers could not be told apart; ask before that begins",
            ));
        }
        // The body of a call, an ask or a tell starts with where it goes.
        let bytes = &command.body[usize::from(!is_put)..];
        let ty = state.recipient_type(recipient).filter(|ty| ty.can_be(bytes.len()));
        let shown = match ty {
            Some(ty) => Value::new(ty, bytes).line(SHOWN_WIDTH),
            None => counted(bytes.len() as u64, "byte"),
        };
        let advice = advice(state, recipient, message, bytes.len());
        let (core, period) = (command.core, message.period);
        let commands = repeat_n(command, message.times.unwrap_or(u32::MAX) as usize);
        let schedule = commands.zip(0..).map(move |(command, index)| (period * index, command));
        Ok(Self {
            is_awaited: false,
            name: message.channel.clone(),
            message: Some(shown),
            total: message.times.map(u64::from),
            is_paced: !period.is_zero(),
            core,
            progress: probe.feed(Box::new(schedule), asking.is_some()),
            asking,
            advice,
        })
    }

    /// `schedule` is not empty.
    pub fn stimulus(name: String, schedule: Vec<(Duration, Command)>, probe: &Probe) -> Self {
        let (total, core) = (Some(schedule.len() as u64), schedule[0].1.core);
        let progress = probe.feed(Box::new(schedule.into_iter()), false);
        Self {
            is_awaited: false,
            name,
            message: None,
            total,
            is_paced: true,
            core,
            progress,
            asking: None,
            advice: Vec::new(),
        }
    }

    /// What has a pace goes on beside later messages, once it has begun.
    pub fn holds_others_up(&self) -> bool {
        !self.is_paced || lock(&self.progress).sent == 0
    }

    pub fn overhear(&mut self, state: &State, event: &Event) {
        let Some(asking) = &mut self.asking else { return };
        let Some(answer) = state.answer_to(&asking.command, event) else { return };
        let after = event.latency.map(|it| format!(" after {}", Nanos(it.ns))).unwrap_or_default();
        asking.heard.push(match (answer, state.payload_value(event)) {
            (Ok([]), _) => Ok(format!("`{}` was done{after}.", self.name)),
            (Ok(_), Some(value)) => {
                Ok(format!("`{}` answered {}{after}.", self.name, value.line(SHOWN_WIDTH)))
            }
            (Ok(bytes), None) => {
                Ok(format!("`{}` answered hex:{}{after}.", self.name, hex::encode(bytes)))
            }
            (Err(why), _) => Err(format!("`{}` was asked, but {why}", self.name)),
        });
    }

    /// Tells the user what has come of it. `None` until it is over.
    pub fn advance(&mut self, bench: &Bench<'_>) -> Option<Result<(), String>> {
        let progress = lock(&self.progress).clone();
        if let Err(cause) = self.follow_answers(bench, progress.sent) {
            return Some(Err(cause));
        }
        let cause = match progress.end {
            Some(Ok(())) => {
                if self.asking.is_none() && !self.is_awaited {
                    bench.notify(self.so_far(), false);
                }
                return Some(Ok(()));
            }
            Some(Err(error)) => self.explain(&error),
            None => {
                let scene = bench.scene();
                let state = scene.trace().state();
                // Its clock has stopped, so the next would never be due.
                let is_stuck = self.is_paced && progress.sent != 0 && state.is_dead(self.core);
                is_stuck.then(|| state.stopped(self.core))?
            }
        };
        Some(Err(self.failure(progress.sent, cause)))
    }

    fn explain(&self, error: &CommandError) -> String {
        match self.advice.iter().find(|(why, _)| *error == CommandError::Refused(Some(*why))) {
            Some((_, advice)) => format!("{error}; {advice}"),
            None => error.to_string(),
        }
    }

    fn failure(&self, sent: u64, cause: impl Display) -> String {
        let after = (sent != 0).then(|| format!(" after {}", counted(sent, "message")));
        format!("cannot inject into `{}`{}: {cause}", self.name, after.unwrap_or_default())
    }

    /// All that is left to tell as the trace ends. A failure lacks its capital and its full stop.
    pub fn last_words(mut self) -> Vec<Result<String, String>> {
        let mut words = self.asking.take().map(|asking| asking.heard).unwrap_or_default();
        let Progress { sent, end, .. } = lock(&self.progress).clone();
        words.push(match end {
            Some(Err(error)) => Err(self.failure(sent, self.explain(&error))),
            _ => Ok(self.so_far()),
        });
        words
    }

    fn follow_answers(&mut self, bench: &Bench<'_>, sent: u64) -> Result<(), String> {
        let Some(asking) = &mut self.asking else { return Ok(()) };
        for outcome in asking.heard.drain(..) {
            let answer = outcome?;
            if !self.is_awaited {
                bench.notify(answer, false);
            }
            asking.due_since = None;
            lock(&self.progress).answered.iter_mut().for_each(|answered| *answered += 1);
        }
        if lock(&self.progress).answered >= Some(sent) || bench.is_paused {
            asking.due_since = None;
        } else if asking.due_since.get_or_insert_with(Instant::now).elapsed() > ANSWER_PATIENCE {
            let advice = "check that its core runs, and that its events are neither lost nor muted";
            return Err(format!(
                "`{}` was asked, but the trace has no answer; {advice}",
                self.name
            ));
        }
        Ok(())
    }

    /// What has been sent, as a sentence.
    pub fn so_far(&self) -> String {
        let Progress { sent, lateness, .. } = *lock(&self.progress);
        let of = self.total.filter(|&total| total != sent).map(|total| format!(" of {total}"));
        let (name, of) = (&self.name, of.unwrap_or_default());
        let what = match &self.message {
            Some(message) if of.is_empty() && sent == 1 => {
                format!("Injected {message} into `{name}`")
            }
            Some(message) if sent == 0 => format!("Did not get to inject {message} into `{name}`"),
            Some(message) => format!("Injected {message} into `{name}` {sent}{of} times"),
            None => format!("Replayed {sent}{of} messages into `{name}`"),
        };
        match self.is_paced && sent > 1 {
            true => format!("{what}, at most {} late.", Nanos(lateness.as_nanos() as u64)),
            false => what + ".",
        }
    }
}

/// Has the core `from` carry out a put, if it can.
pub fn sent_from(put: Command, from: Option<usize>, state: &State) -> Command {
    Command { core: from.filter(|&core| state.can_answer(core)).unwrap_or(put.core), ..put }
}

fn advice(state: &State, to: Recipient, message: &Message, len: usize) -> Vec<(Refusal, String)> {
    if message.role.is_some() {
        // Three words are never the wrong size for a runtime that knows of asks and tells.
        let rebuild = "if its runtime is older than this ipcscope, rebuild the firmware";
        return [Refusal::Unsupported, Refusal::WrongSize].map(|why| (why, rebuild.into())).into();
    }
    if matches!(to, Recipient::Channel(id) if state.channels[id.index()].is_adapted()) {
        let crowded = "only the first 32 of an image's adapter channels take injected messages";
        let unread = "injected messages wait there until the firmware next uses their channels";
        let unknown = [Refusal::NoChannel, Refusal::Unsupported].map(|why| (why, crowded.into()));
        return unknown.into_iter().chain([(Refusal::Exhausted, unread.into())]).collect();
    }
    let wanted = match (state.recipient_type(to), to) {
        (Some(ty), _) => format!("`{ty}` has {}", ty.size),
        (None, Recipient::Channel(id)) if state.channels[id.index()].item_size != 0 => {
            format!("the channel's messages have {}", state.channels[id.index()].item_size)
        }
        (None, _) => return Vec::new(),
    };
    vec![(Refusal::WrongSize, format!("this has {}, and {wanted}", counted(len as u64, "byte")))]
}
