//! Points that last traced another instance of a channel or a pool. A gap may hide their events of
//! the present one, so its balance is in doubt until they state their counters.

use ipcscope_wire::vocabulary::{Class, Op};

use super::balance::Flow;
use super::tally::flow;
use super::{Point, State, Subject};
use crate::stream::Slot;

/// What a point may have moved to.
struct Destination {
    subject: Subject,
    flow: Flow,
    is_strange: bool,
}

impl State {
    /// For what has just begun with `key`.
    pub(super) fn doubt_strangers(&mut self, key: u32) {
        for core in 0..self.cores.len() {
            for slot in 0..self.points[core].len() {
                if self.points[core][slot].binding.key == key {
                    self.doubt_stranger(core, slot as Slot);
                }
            }
        }
    }

    pub(super) fn doubt_stranger(&mut self, core: usize, slot: Slot) {
        let point = &self.points[core][usize::from(slot)];
        if let Some(Destination { subject, flow, is_strange: true }) = self.destination(point)
            && let Some(balance) = self.balance(Some(subject))
        {
            balance.doubt(core, slot, flow);
            self.carry(subject, true);
        }
    }

    pub(super) fn trust_stranger(&mut self, core: usize, slot: Slot) {
        let Some(point) = self.points[core].get(usize::from(slot)) else { return };
        // The doubt of one that is no stranger is left to `trust`.
        if let Some(Destination { subject, is_strange, .. }) = self.destination(point)
            && (is_strange || !point.doubtful)
            && let Some(balance) = self.balance(Some(subject))
        {
            balance.trust(core, slot);
            self.carry(subject, true);
        }
        self.points[core][usize::from(slot)].may_have_moved = false;
    }

    fn destination(&self, point: &Point) -> Option<Destination> {
        let op = point.op.filter(|_| point.may_have_moved)?;
        let class = match op {
            Op::Put | Op::Get => Class::Channel,
            Op::Alloc | Op::Copy | Op::Free => Class::Pool,
            _ => return None,
        };
        let (subject, instance) = self.with_key(class, point.binding.key)?;
        let is_strange = instance != point.instance;
        (!self.is_deleted(subject)).then_some(Destination { subject, flow: flow(op), is_strange })
    }
}
