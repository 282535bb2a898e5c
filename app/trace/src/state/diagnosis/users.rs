//! Which tasks and interrupts use each channel, and what a wait is for.
//!
//! A put or a get does not say who made it. So one of each point's is taken off the hot path
//! after each review, to see what runs.

use std::collections::HashMap;

use ipcscope_model::{ChannelId, ContextId};
use ipcscope_wire::tables::Binding;
use ipcscope_wire::vocabulary::{Class, Op};
use serde::{Deserialize, Serialize};

use super::Clue;
use crate::state::{Point, State, Subject, Wait};
use crate::stream::Slot;

/// Of one channel's puts or gets. Any further ones count as one that is hidden.
const MAX_USERS: usize = 32;

/// What runs on a core.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Runner {
    /// Nothing that is traced.
    Thread,
    Task(ContextId),
    Interrupt(ContextId),
    /// The host, or an interrupt that is not traced.
    Hidden,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct User {
    pub core: usize,
    pub runner: Runner,
    pub samples: u32,
}

/// By channel, and by whether they put.
pub(super) type Users = HashMap<(ChannelId, bool), Vec<User>>;

/// What would end a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Want {
    Room,
    Buffer,
    Answer,
    Message,
}

impl Point {
    pub(super) fn has(&self, traits: u8) -> bool {
        self.binding.traits & traits != 0
    }
}

impl State {
    pub(super) fn sample_users(&mut self) {
        for point in self.points.iter_mut().flatten() {
            if matches!(point.op, Some(Op::Put | Op::Get)) {
                point.sample_next();
            }
        }
    }

    /// The point has just had an event whose sample was due.
    #[cold]
    pub(in crate::state) fn take_sample(&mut self, core: usize, slot: Slot, is_injected: bool) {
        let point = &mut self.points[core][usize::from(slot)];
        point.samples_due -= 1;
        point.is_plain = point.can_be_plain(&self.channels);
        let (Some(op @ (Op::Put | Op::Get)), Some(Subject::Channel(id))) =
            (point.op, point.subject)
        else {
            return;
        };
        let puts = op == Op::Put;
        if puts {
            self.note_admission(id, core);
        }
        let runner = if puts && is_injected { Some(Runner::Hidden) } else { self.runner(core) };
        let Some(runner) = runner else { return };
        let users = self.diagnosis.users.entry((id, puts)).or_default();
        let runner = if users.len() < MAX_USERS { runner } else { Runner::Hidden };
        match users.iter_mut().find(|user| (user.core, user.runner) == (core, runner)) {
            Some(user) => user.samples = user.samples.saturating_add(1),
            None => users.push(User { core, runner, samples: 1 }),
        }
    }

    /// `None` if a gap hides it.
    fn runner(&self, index: usize) -> Option<Runner> {
        let core = &self.cores[index];
        let innermost = core.schedule.innermost()?.map(|work| &core.schedule.work[work]);
        let is_blocked = core.waits.iter().any(|&(slot, ..)| {
            let point = self.points[index].get(usize::from(slot));
            point.is_some_and(|it| it.has(Binding::ENDLESS) && it.binding.waiting_task().is_none())
        });
        Some(match (innermost.filter(|it| it.class == Class::Task), core.schedule.interrupt()) {
            (None, Some(interrupt)) => Runner::Interrupt(interrupt),
            _ if is_blocked || core.is_asleep() => Runner::Hidden,
            (Some(task), _) => Runner::Task(task.context),
            (None, None) => Runner::Thread,
        })
    }

    /// Those that have been seen to put to a channel, or else to get from it.
    pub(super) fn users(&self, id: ChannelId, puts: bool) -> &[User] {
        self.diagnosis.users.get(&(id, puts)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn point_of_wait(&self, core: usize, wait: &Wait) -> &Point {
        &self.points[core][usize::from(wait.slot)]
    }

    /// What the waits of a point are for. `None` if the firmware does not say and it could be either.
    pub(super) fn want(&self, core: usize, point: &Point) -> Option<Want> {
        let channel = match point.subject? {
            Subject::Channel(id) => &self.channels[id.index()],
            Subject::Pool(_) => return Some(Want::Buffer),
            Subject::Context(_) | Subject::None => return None,
        };
        let is_stated =
            point.has(Binding::TIMED | Binding::ENDLESS) || point.binding.waiting_task().is_some();
        let [writes, reads] = [channel.writers, channel.readers].map(|cores| cores.contains(core));
        match (writes, reads) {
            _ if point.has(Binding::FOR_ANSWER) => Some(Want::Answer),
            _ if point.has(Binding::FOR_ROOM) => Some(Want::Room),
            _ if is_stated || !writes => Some(Want::Message),
            (_, false) => Some(Want::Room),
            _ => (channel.depth()? < channel.lane_capacity.into()).then_some(Want::Message),
        }
    }

    /// The waits for a message of this channel, with their cores.
    pub(super) fn receivers_waiting(
        &self,
        id: ChannelId,
    ) -> impl Iterator<Item = (usize, Wait<'_>)> {
        let all = (0..self.cores.len()).flat_map(|core| self.waits(core).map(move |it| (core, it)));
        all.filter(move |(core, wait)| {
            wait.subject == Subject::Channel(id)
                && self.want(*core, self.point_of_wait(*core, wait)) == Some(Want::Message)
        })
    }

    /// ``task `log` on core 1 (dsp)``, or the core alone.
    pub(super) fn waiter_label(&self, core: usize, task: Option<&str>) -> String {
        let core = self.core_label(core);
        task.map_or_else(|| core.clone(), |task| format!("task `{task}` on {core}"))
    }

    pub(super) fn wait_clue(&self, core: usize, wait: &Wait, object: &str) -> Clue {
        let task = wait.task.map_or_else(String::new, |task| format!(" in `{task}`"));
        let text = format!("began to wait{task} for {object}");
        Clue { time_ns: wait.since_ns, core, text, message: None, source: wait.source }
    }

    /// The put of the oldest message that waits, if that was seen.
    pub(super) fn oldest_put(&self, id: ChannelId) -> Option<Clue> {
        let channel = &self.channels[id.index()];
        let oldest = *channel.waiting().first()?;
        Some(Clue {
            time_ns: oldest.since_ns as i64,
            core: oldest.writer.into(),
            text: format!("put a message on `{}`, which still waits", channel.name),
            message: Some(oldest.message),
            source: None,
        })
    }
}
