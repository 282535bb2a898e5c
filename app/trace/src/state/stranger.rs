//! Points that last traced another instance of a channel. A gap may hide their puts and gets of
//! the present one, so its depth is in doubt until they state their counters.

use ipcscope_model::ChannelId;
use ipcscope_wire::vocabulary::Op;

use super::balance::Flow;
use super::tally::flow;
use super::{Point, State, Subject};
use crate::stream::Slot;

impl State {
    /// For a channel that has just begun.
    pub(super) fn doubt_strangers(&mut self, id: ChannelId) {
        for core in 0..self.cores.len() {
            for slot in 0..self.points[core].len() {
                if self.points[core][slot].binding.key == self.channels[id.index()].key {
                    self.doubt_stranger(core, slot as Slot);
                }
            }
        }
    }

    pub(super) fn doubt_stranger(&mut self, core: usize, slot: Slot) {
        let point = &self.points[core][usize::from(slot)];
        if let Some((id, flow)) = self.destination(point)
            && self.channels[id.index()].instance != point.instance
        {
            self.channels[id.index()].balance.doubt(core, slot, flow);
            self.carry(Subject::Channel(id), true);
        }
    }

    pub(super) fn trust_stranger(&mut self, core: usize, slot: Slot) {
        let Some(point) = self.points[core].get(usize::from(slot)) else { return };
        // The doubt of one that is no stranger is left to `trust`.
        if let Some((id, _)) = self.destination(point)
            && !(point.doubtful && self.channels[id.index()].instance == point.instance)
        {
            self.channels[id.index()].balance.trust(core, slot);
            self.carry(Subject::Channel(id), true);
        }
        self.points[core][usize::from(slot)].may_have_moved = false;
    }

    /// The channel that a put or a get may have moved to.
    fn destination(&self, point: &Point) -> Option<(ChannelId, Flow)> {
        let op = point.op.filter(|op| point.may_have_moved && matches!(op, Op::Put | Op::Get))?;
        let id = self.channel_with_key(point.binding.key)?;
        (!self.channels[id.index()].deleted).then_some((id, flow(op)))
    }
}
