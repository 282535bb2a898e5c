//! All tasks, or all interrupts, as one thing.

use ipcscope_model::setting::Group;
use ipcscope_wire::tables::Binding;
use ipcscope_wire::vocabulary::Op;

use super::{Point, State};

impl Point {
    fn group(&self) -> Option<Group> {
        match self.op? {
            Op::Idle => Some(Group::Tasks),
            _ => Group::ALL.into_iter().find(|group| group.class() as u8 == self.binding.class),
        }
    }
}

impl State {
    /// How many events `core` has counted through those of `group`'s points that are not muted.
    pub fn events_of(&self, core: usize, group: Group) -> u64 {
        let points =
            self.points[core].iter().filter(|it| it.group() == Some(group) && !it.filtered);
        points.map(|point| u64::from(point.count)).sum()
    }

    /// Whether `core` records some task or interrupt only while a host reads.
    pub fn has_background_work(&self, core: usize) -> bool {
        let mut work =
            self.points[core].iter().filter(|it| matches!(it.op, Some(Op::Run | Op::Post)));
        work.any(|point| point.binding.traits & Binding::BACKGROUND != 0)
    }
}
