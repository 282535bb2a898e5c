//! What a message can wait for, and the words for it.

use ipcscope_model::{ContextId, Nanos, SourceId, counted};
use ipcscope_wire::vocabulary::Class;
use serde::{Deserialize, Serialize};

use super::pace::RECENT;
use super::{Explanation, Journey};
use crate::state::{State, Subject};

/// What a part of a latency went on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Reason {
    /// It was copied into the reader's pool, which ended with its put.
    Copying,
    /// The signal was on its way, or the reader was coming out of its wait.
    Notification,
    /// The reader's core slept, and no signal had been sent.
    Unnotified,
    /// The same, after a fault that the host injected.
    Fault,
    /// An accumulator held the signal back until enough messages waited.
    Watermark,
    /// The same, until its timer ran out.
    Timer,
    /// The reader spun, and had not yet seen the message.
    Polling,
    /// The reader was at work on earlier messages of the channel.
    Behind,
    /// The reader's core ran this interrupt, task or handler, or the atomic section at this line.
    Busy(ContextId, Option<SourceId>),
    /// The reader ran its own code, outside any task or interrupt.
    Main,
    /// The reader's core slept, though it had been signalled or the channel has no signals.
    Asleep,
    /// A core was halted, had trapped or was torn down.
    Halt,
    /// Events were lost, or came before the attach.
    Gap,
    /// Events that would tell were muted, or had no trace point.
    Muted,
    /// The reader's trail no longer reaches back so far.
    Forgotten,
    /// The trace does not say what the reader's core did.
    Unexplained,
}

impl Reason {
    /// Its name in reports.
    pub fn name(self, state: &State) -> &'static str {
        match self {
            Self::Copying => "copying",
            Self::Notification => "notification",
            Self::Unnotified => "unnotified",
            Self::Fault => "fault",
            Self::Watermark => "watermark",
            Self::Timer => "timer",
            Self::Polling => "polling",
            Self::Behind => "behind",
            Self::Busy(context, _) => match state.contexts[context.index()].class {
                Class::Interrupt => "interrupt",
                Class::Handler => "handler",
                Class::Section => "atomic",
                _ => "task",
            },
            Self::Main => "main",
            Self::Asleep => "asleep",
            Self::Halt => "halt",
            Self::Gap => "gap",
            Self::Muted => "muted",
            Self::Forgotten => "forgotten",
            Self::Unexplained => "unexplained",
        }
    }

    /// Whether it only says why the trace cannot tell.
    pub fn is_unexplained(self) -> bool {
        matches!(self, Self::Gap | Self::Muted | Self::Forgotten | Self::Unexplained)
    }

    /// A phrase for it, as a part of `journey`.
    pub fn words(self, state: &State, journey: &Journey) -> String {
        let fixed = match self {
            Self::Copying => "copying, before its put",
            Self::Notification => "notification",
            Self::Unnotified => "reader asleep, not yet notified",
            Self::Fault => "not notified, after a fault that the host injected",
            Self::Watermark => "waiting for the accumulator's watermark",
            Self::Timer => "waiting for the accumulator's timer",
            Self::Polling => "reader polling",
            Self::Behind => {
                let more = if journey.ahead.0 == RECENT - 1 { "at least " } else { "" };
                let others = counted(journey.ahead.0 as u64, "other message");
                return format!("waiting behind {more}{others}");
            }
            Self::Busy(_, Some(source)) => {
                let place = &state.sources[source.index()];
                return format!("reader busy in the atomic section at {place}");
            }
            Self::Busy(context, None) => match self.name(state) {
                "atomic" => "reader busy in an atomic section",
                class => {
                    let name = state.name(Subject::Context(context));
                    return format!("reader busy in {class} `{name}`");
                }
            },
            Self::Main => "reader busy outside any traced task or interrupt",
            Self::Asleep => "reader asleep",
            Self::Halt => "core halted",
            Self::Gap => "unexplained: events are missing",
            Self::Muted => "unexplained: events were muted",
            Self::Forgotten => "unexplained: too long before the get",
            Self::Unexplained => "unexplained: untraced code",
        };
        fixed.into()
    }
}

impl Explanation {
    /// A sentence for each thing that its parts leave out.
    pub fn remarks(&self) -> impl Iterator<Item = String> {
        let Journey { latency, copy_ns, .. } = self.journey;
        let doubt = latency.map(|it| it.uncertainty_ns).filter(|&ns| ns != 0);
        let counted = Nanos(self.journey.latency_ns());
        let remarks = [
            copy_ns.and(latency).map(|_| format!("Statistics count {counted}, from its put on.")),
            doubt.map(|ns| format!("The total and its parts may be off by {}.", Nanos(ns.into()))),
            latency.is_none().then(|| "It waited for a halt, so no statistic counts it.".into()),
        ];
        remarks.into_iter().flatten()
    }
}
