//! Which tasks wait their turn.

use std::cmp::Reverse;

use ipcscope_model::ContextId;
use ipcscope_wire::vocabulary::Op;
use serde::{Deserialize, Serialize};

use super::{Core, Point, State, Subject, Work};

/// A task that has been posted and has not yet started.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Queued {
    /// Which.
    pub task: ContextId,
    /// The higher runs first.
    pub priority: u32,
    /// When it was posted, if that was seen.
    pub since_ns: Option<u64>,
}

/// The latest of a task's posts and starts, on any core.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) enum Turn {
    /// A post, as [`Work::posted`].
    Awaited((u64, u64)),
    /// A start.
    Taken,
    /// Only the counters have moved.
    Unseen,
}

impl State {
    /// A core's queued tasks, by priority and then by age. `None` from a gap until its counters are
    /// known again, and while a task that other cores may wake is muted.
    pub fn task_queue(&self, core: usize) -> Option<Vec<Queued>> {
        let Core { schedule, start, .. } = &self.cores[core];
        let mut queued = Vec::new();
        for work in schedule.work.iter().filter(|_| !start.has_exited) {
            let task = &self.contexts[work.context.index()];
            let posted = match task.is_known_by_address() {
                _ if task.deleted || task.identity.instance != work.instance => None,
                true if self.has_unknown_turn(work) => return None,
                true => self.posted_by_any_core(work),
                false => (work.posts > work.edges.div_ceil(2)).then_some(work.posted),
            };
            queued.extend(posted.map(|posted| (Reverse(task.capacity), posted, work.context)));
        }
        queued.sort_by_key(|&(priority, posted, _)| (priority, posted));
        let queued = queued.into_iter().map(|(Reverse(priority), posted, task)| Queued {
            task,
            priority,
            since_ns: posted.map(|(ns, _)| ns),
        });
        schedule.unsure.is_empty().then(|| queued.collect())
    }

    /// Counters that are read on two cores at different moments cannot be compared.
    fn has_unknown_turn(&self, work: &Work) -> bool {
        let is_its = |point: &Point| {
            point.subject == Some(Subject::Context(work.context))
                && matches!(point.op, Some(Op::Run | Op::Post))
        };
        self.cores.iter().zip(&self.points).any(|(core, points)| {
            let mut own = (0..).zip(points).filter(|(_, point)| is_its(point));
            own.any(|(slot, point)| point.filtered || core.schedule.unsure.contains(&slot))
        })
    }

    /// As [`Work::posted`], if `work` is queued and is of the core that runs its task.
    fn posted_by_any_core(&self, work: &Work) -> Option<Option<(u64, u64)>> {
        let all = self.cores.iter().flat_map(|core| &core.schedule.work);
        let all = all.filter(|other| other.context == work.context);
        let posts: u64 = all.clone().map(|it| it.posts).sum();
        let runs: u64 = all.clone().map(|it| it.edges.div_ceil(2)).sum();
        match self.contexts[work.context.index()].turn {
            _ if all.map(|it| it.edges).max() != Some(work.edges) => None,
            Turn::Awaited(posted) => Some(Some(posted)),
            Turn::Taken => None,
            // Its first post is missing from this sum if that came before the agent started.
            Turn::Unseen => (posts > runs).then_some(None),
        }
    }
}
