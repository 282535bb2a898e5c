//! What a full channel's reader was doing instead of reading.

use ipcscope_model::{ChannelId, ContextId, SourceId};
use serde::{Deserialize, Serialize};

use crate::state::diagnosis::users::Runner;
use crate::state::{State, Subject, Wait};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Doing {
    Unknown,
    Stopped,
    Asleep,
    Busy,
    Running(ContextId),
    Waiting(Subject, Option<SourceId>),
}

/// What it did at most refusals, and by what lead.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Poll(Doing, u32);

impl Poll {
    pub const EMPTY: Self = Self(Doing::Unknown, 0);

    pub fn vote(&mut self, doing: Doing) {
        *self = match *self {
            Self(_, 0) => Self(doing, 1),
            Self(old, lead) if old == doing => Self(old, lead.saturating_add(1)),
            Self(old, lead) => Self(old, lead - 1),
        };
    }

    pub fn words(self, state: &State) -> String {
        match self.0 {
            Doing::Unknown => "was too slow".into(),
            Doing::Stopped => "had stopped".into(),
            Doing::Asleep => "was asleep".into(),
            Doing::Busy => "was busy outside any traced task".into(),
            Doing::Running(it) => format!("was busy in `{}`", state.contexts[it.index()].name),
            Doing::Waiting(on, source) => {
                format!("was waiting on `{}`{}", state.name(on), state.at_line(source))
            }
        }
    }
}

impl State {
    pub(super) fn reader_of(&self, id: ChannelId) -> Option<usize> {
        self.channels[id.index()].readers.iter().next()
    }

    pub(super) fn doing(&self, id: ChannelId) -> Doing {
        let Some(index) = self.reader_of(id) else { return Doing::Unknown };
        let core = &self.cores[index];
        let task = self.users(id, false).iter().find_map(|user| match user.runner {
            Runner::Task(task) => Some(self.contexts[task.index()].identity.key),
            _ => None,
        });
        let is_readers = |wait: &Wait| {
            let waiter = self.point_of_wait(index, wait).binding.waiting_task();
            wait.subject != Subject::Channel(id) && (waiter.is_none() || waiter == task)
        };
        match (core.schedule.interrupt(), self.waits(index).find(is_readers), core.schedule.task())
        {
            _ if core.is_stopped() => Doing::Stopped,
            (Some(interrupt), ..) => Doing::Running(interrupt),
            (_, Some(wait), _) => Doing::Waiting(wait.subject, wait.source),
            (.., Some(task)) => Doing::Running(task),
            _ if core.is_asleep() => Doing::Asleep,
            _ if core.idle.is_some() => Doing::Busy,
            _ => Doing::Unknown,
        }
    }
}
