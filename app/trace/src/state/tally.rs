//! What a point's counters add to the totals, and what a gap does to them.

use ipcscope_model::PoolId;
use ipcscope_wire::vocabulary::Op;

use super::balance::{Balance, Flow};
use super::{Point, State, Subject};
use crate::stream::{Slot, Statement};

impl State {
    /// Takes in a point's counters.
    pub(crate) fn restate(&mut self, core: usize, statement: Statement) {
        let Statement { slot, tally, filtered, read, .. } = statement;
        let Some(point) = self.points[core].get(usize::from(slot)) else { return };
        let bound = point.subject.filter(|_| point.instance == tally.instance);
        let is_unknown = bound.is_none() && read && !self.knows(point, tally.instance);
        let miscounted = tally.count.min(point.since_gap());
        self.trust_stranger(core, slot);
        self.cores[core].account(self.now_ns);
        self.cores[core].schedule.trust(slot);
        let subject = match bound {
            Some(subject) => subject,
            None if is_unknown => return,
            None => {
                // Its latest events were of the new instance, whose own count includes them.
                if miscounted != 0 {
                    self.count_flow(core, slot, -i64::from(miscounted), false);
                }
                self.bind(core, slot, tally.instance)
            }
        };
        let point = &mut self.points[core][usize::from(slot)];
        let recent = point.stated;
        let rise = |before: u32, after: u32| match recent {
            true => i64::from(after.wrapping_sub(before) as i32),
            false => i64::from(after) - i64::from(before),
        };
        let (unseen, skipped) =
            (rise(point.count, tally.count), rise(point.skipped, tally.skipped));
        let next = tally.count.wrapping_add(tally.skipped);
        (point.count, point.next, point.stated) = (tally.count, Some(next), true);
        let (op, lane, numbered) = (point.op, point.binding.lane, point.is_numbered());
        point.missed |= unseen > 0;
        if unseen != 0 {
            point.forget_notes();
        }
        if std::mem::replace(&mut point.filtered, filtered) != filtered
            && let Some(pool) = point.pool
        {
            self.refilter(pool);
        }
        let (instance, odd) = (tally.instance, tally.count % 2 == 1);
        if filtered {
            self.doubt(core, slot);
        } else {
            self.trust(core, slot);
        }
        self.note_muting(core, &statement, unseen);
        self.count_uncommon(core, slot, unseen, skipped);
        self.note_unseen(core, slot, unseen);
        self.count_flow(core, slot, unseen, recent);
        match (op, subject) {
            (Some(op @ (Op::Put | Op::Get)), Subject::Channel(id)) => {
                let channel = &mut self.channels[id.index()];
                channel.partial |= unseen != 0 || filtered && !read;
                // A numbered point also states its counters to skip ahead, some time before it does.
                if channel.is_current(instance) && (unseen != 0 || read || !numbered) {
                    match (op, channel.lane(lane)) {
                        (Op::Get, lane) => lane.skip_to(next),
                        (_, lane) if (next.wrapping_sub(lane.next) as i32) > 0 => lane.next = next,
                        _ => {}
                    }
                    if op == Op::Put && read && !filtered {
                        channel.gauge(false);
                        self.carry(subject, recent);
                        self.gauge_carrier(id, false);
                    }
                }
            }
            (Some(Op::Refuse), _) => self.count_refusals(subject, unseen),
            (Some(Op::Idle), _) if filtered => self.cores[core].idle = None,
            (Some(Op::Idle), _) => self.set_idle(core, odd),
            (Some(Op::Notify), Subject::Channel(id)) => {
                add(&mut self.channels[id.index()].notified, unseen)
            }
            (Some(Op::Run), Subject::Context(_)) => {
                let work = self.points[core][usize::from(slot)].record;
                self.cores[core].schedule.restate(work, unseen, odd && !filtered);
            }
            _ => {}
        }
        self.carry(subject, recent);
    }

    /// Adds some of a point's events to its channel's or its pool's totals, or takes them back.
    fn count_flow(&mut self, core: usize, slot: Slot, events: i64, recent: bool) {
        let Point { op, subject, instance, .. } = self.points[core][usize::from(slot)];
        match op.zip(subject) {
            Some((op @ (Op::Put | Op::Get), Subject::Channel(id))) => {
                self.channels[id.index()].count(instance, flow(op), events, recent, self.now_ns);
            }
            Some((op @ (Op::Alloc | Op::Copy | Op::Free), Subject::Pool(id))) => {
                self.pools[id.index()].count(instance, flow(op), events);
            }
            _ => {}
        }
    }

    /// A pool's descriptors can be followed only while every event that moves them is recorded.
    fn refilter(&mut self, id: PoolId) {
        use Op::{Alloc, Chain, Copy, Free, Put, Split};
        let hides = |point: &Point| {
            let moves = matches!(point.op, Some(Alloc | Copy | Free | Chain | Split | Put));
            moves && point.filtered && point.pool == Some(id)
        };
        let filtered = self.has_uncounted_events() || self.points.iter().flatten().any(hides);
        let pool = &mut self.pools[id.index()];
        if std::mem::replace(&mut pool.filtered, filtered) && !filtered {
            for descriptor in pool.descriptors.iter_mut().chain([&mut pool.untouched]) {
                descriptor.era = self.era.wrapping_sub(1);
            }
        }
    }

    pub(crate) fn count_refusals(&mut self, subject: Subject, more: i64) {
        let refused = match subject {
            Subject::Channel(id) => &mut self.channels[id.index()].refused,
            Subject::Pool(id) => &mut self.pools[id.index()].refused,
            _ => return,
        };
        add(refused, more);
    }

    /// Any of the core's points may have events in the gap that begins.
    pub(crate) fn doubt_all(&mut self, core: usize, forgotten: bool) {
        for slot in 0..self.points[core].len() {
            if self.points[core][slot].used {
                self.doubt(core, slot as Slot);
                let point = &mut self.points[core][slot];
                if !std::mem::replace(&mut point.may_have_moved, true) {
                    point.count_at_gap = point.count;
                }
                self.doubt_stranger(core, slot as Slot);
            }
            if forgotten {
                self.points[core][slot].next = None;
            }
        }
    }

    fn doubt(&mut self, core: usize, slot: Slot) {
        let subject = self.known_subject(core, slot);
        let Point { op, instance, binding, doubtful, next, .. } =
            self.points[core][usize::from(slot)];
        let retracts = self.points[core][usize::from(slot)].retracts();
        let Some(op @ (Op::Put | Op::Get | Op::Alloc | Op::Copy | Op::Free)) = op else { return };
        match subject {
            Some(Subject::Channel(id)) if self.channels[id.index()].is_current(instance) => {
                let lane = self.channels[id.index()].lane(binding.lane);
                lane.doubtful |= op == Op::Put;
                if let Some(next) = next.filter(|_| retracts) {
                    // Its retraction may be what is missing, and its number then used again.
                    lane.withdraw(next.wrapping_sub(1), core);
                }
            }
            Some(Subject::Pool(id)) if self.pools[id.index()].instance == instance => {}
            _ => return,
        }
        if let Some(balance) = self.balance(subject).filter(|_| !doubtful) {
            balance.doubt(core, slot, flow(op));
            let point = &mut self.points[core][usize::from(slot)];
            (point.doubtful, point.is_plain) = (true, false);
        }
        self.carry(subject.unwrap_or(Subject::None), true);
    }

    /// A point's count is up to date again.
    #[cold]
    pub(crate) fn trust(&mut self, core: usize, slot: Slot) {
        let point = &mut self.points[core][usize::from(slot)];
        let subject = point.subject.filter(|_| std::mem::take(&mut point.doubtful));
        if let Some(balance) = self.balance(subject) {
            balance.trust(core, slot);
        }
        self.carry(subject.unwrap_or(Subject::None), true);
    }

    pub(super) fn balance(&mut self, subject: Option<Subject>) -> Option<&mut Balance> {
        match subject? {
            Subject::Channel(id) => Some(&mut self.channels[id.index()].balance),
            Subject::Pool(id) => Some(&mut self.pools[id.index()].balance),
            _ => None,
        }
    }
}

pub(super) fn flow(op: Op) -> Flow {
    if matches!(op, Op::Put | Op::Alloc | Op::Copy) { Flow::In } else { Flow::Out }
}

/// Moves a total by what a counter says, which may take some back.
#[inline(always)]
pub(super) fn add(total: &mut u64, more: i64) {
    // No trace has enough events to overflow it, and a plain sum is a single instruction.
    *total =
        if more >= 0 { total.wrapping_add(more as u64) } else { total.saturating_add_signed(more) };
}
