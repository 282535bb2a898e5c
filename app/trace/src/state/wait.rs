//! Who waits on what.

use ipcscope_model::SourceId;
use ipcscope_wire::tables::Binding;

use super::{Core, State, Subject};
use crate::stream::Slot;

/// A wait that has not ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait<'a> {
    /// A channel, a pool or a semaphore.
    pub subject: Subject,
    /// When it began, which may be before the trace did.
    pub since_ns: i64,
    /// Whether the firmware says that it waits to send.
    pub is_for_room: bool,
    /// The task's name, if the firmware says which it is.
    pub task: Option<&'a str>,
    /// The line that waits.
    pub source: Option<SourceId>,
    pub(crate) slot: Slot,
}

impl Core {
    /// Several points may wait on one subject, and each begins and ends apart.
    pub(super) fn set_wait(&mut self, slot: Slot, subject: Subject, since_ns: Option<i64>) {
        self.waits.retain(|(other, ..)| *other != slot);
        self.waits.extend(since_ns.map(|since| (slot, subject, since)));
    }
}

impl State {
    /// What the core with this index waits for.
    pub fn waits(&self, core: usize) -> impl Iterator<Item = Wait<'_>> {
        self.cores[core].waits.iter().filter_map(move |&(slot, subject, since_ns)| {
            let point = self.points[core].get(usize::from(slot))?;
            Some(Wait {
                subject,
                since_ns,
                is_for_room: point.binding.traits & Binding::FOR_ROOM != 0,
                task: point.binding.waiting_task().and_then(|task| self.task_name(task)),
                source: point.source,
                slot,
            })
        })
    }

    /// Takes in what a reading says of a wait's point: how long it has waited, if it does.
    pub(super) fn restate_wait(&mut self, core: usize, slot: Slot, age_ns: Option<i64>) {
        let Some(subject) = self.known_subject(core, slot) else { return };
        let since_ns = age_ns.map(|age| (self.now_ns as i64).saturating_sub(age));
        if since_ns.is_some() != self.cores[core].waits.iter().any(|wait| wait.0 == slot) {
            self.cores[core].set_wait(slot, subject, since_ns);
        }
    }
}
