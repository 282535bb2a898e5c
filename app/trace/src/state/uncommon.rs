//! The events that need more than a plain queue's do. They stay off the inlined path.

use ipcscope_model::{Event, Kind};
use ipcscope_wire::tables::Binding;
use ipcscope_wire::vocabulary::{ChannelKind, Op};

use super::balance::Flow;
use super::queue::Turn;
use super::tally::{add, flow};
use super::{Channel, Point, State, Subject};
use crate::merge::Alignment;
use crate::stream::{Detail, Slot};

impl Point {
    pub fn can_be_plain(&self, channels: &[Channel]) -> bool {
        use Op::{Alloc, Free, Get, Idle, Mark, Notify, Put, Refuse, Run, Wait};
        match (self.op, self.subject) {
            _ if self.samples_due != 0 => false,
            _ if self.checksum.is_some() || self.injected => false,
            _ if self.doubtful || self.is_ordered => false,
            (Some(Put | Get | Refuse), Some(Subject::Channel(id))) => {
                let Channel { kind, carrier, requests, .. } = channels[id.index()];
                matches!(
                    kind,
                    None | Some(
                        ChannelKind::Queue
                            | ChannelKind::Dma
                            | ChannelKind::Proxy
                            | ChannelKind::Values
                            | ChannelKind::OwnedValues
                            | ChannelKind::Pipe
                            | ChannelKind::Deque
                    )
                ) && carrier.or(requests).is_none()
                    && !self.keeps_newest()
            }
            (Some(Alloc | Free | Refuse | Notify | Wait | Run | Idle | Mark), Some(_)) => true,
            _ => false,
        }
    }
}

impl State {
    #[inline(never)]
    pub(super) fn apply_uncommon(
        &mut self,
        slot: Slot,
        (a, b): (u32, u32),
        alignment: &mut Alignment,
        event: &mut Event,
    ) -> (Kind, Subject) {
        let core = usize::from(event.core);
        let Some(point) = self.points[core].get(usize::from(slot)) else {
            return (Kind::Unknown, Subject::None);
        };
        if point.subject.is_none() {
            self.bind(core, slot, point.instance);
        }
        let point = &mut self.points[core][usize::from(slot)];
        point.missed = false;
        event.checksum = point.checksum.take();
        let Point { op, binding, instance, record, next, .. } = *point;
        let (index, may_fail) = (point.unpack(a).1, point.retracts());
        self.count_uncommon(core, slot, 1, (a % (1 << Binding::SKIP_BITS)).into());
        let (plain, subject) = self.apply_point(slot, (a, b), alignment, event);
        self.carry(subject, true);
        if self.points[core][usize::from(slot)].samples_due != 0 {
            self.take_sample(core, slot, event.injected);
        }
        let Some(op) = op else { return (plain, subject) };
        let kind = match (op, subject) {
            (Op::Put, Subject::Channel(id)) => {
                self.gauge_carrier(id, may_fail);
                self.channels[id.index()].note_role(binding.lane, Flow::In, event);
                self.overhear(id, binding.lane, next.is_some(), event);
                plain
            }
            (Op::Get, Subject::Channel(id)) => {
                // A get whose put is not traced has only its own length.
                event.len = event.len.or((binding.b_bits != 0).then_some(b));
                self.time_carrier(id, event.latency);
                self.channels[id.index()].note_role(binding.lane, Flow::Out, event);
                plain
            }
            (Op::Copy, Subject::Pool(pool)) => {
                self.pools[pool.index()].count(instance, Flow::In, 1);
                let from = self.pool_with_key(binding.pool).map(|from| (from, b as u16));
                self.copy((pool, index), from, event)
            }
            (Op::Chain, Subject::Pool(pool)) => match self.pool_with_key(binding.pool) {
                Some(other) => self.chain((pool, index), (other, b as u16), event),
                None => Kind::Unknown,
            },
            (Op::Split, Subject::Pool(pool)) => self.split((pool, index), event),
            (Op::Clean | Op::Invalidate, Subject::Pool(pool)) => {
                self.touch((pool, index), event);
                if op == Op::Clean { Kind::Clean } else { Kind::Invalidate }
            }
            (Op::Ask, _) => self.ask(record, a, b as u8, event),
            (Op::Expire, _) => {
                if let Subject::Channel(id) = subject {
                    self.channels[id.index()].pace.expiries.push(self.now_ns);
                }
                Kind::Expire
            }
            (Op::Post, Subject::Context(_)) => self.post(core, slot),
            (Op::Read, Subject::Context(id)) => Kind::Read(b, self.access(id, core, b)),
            (Op::Write, Subject::Context(id)) => Kind::Write(b, self.access(id, core, b)),
            (Op::Launch | Op::Main | Op::Finish | Op::Alarm, _) => {
                self.milestone(op, core, binding.key, Some(self.now_ns as i64), b)
            }
            _ => plain,
        };
        if event.checksum.is_some() {
            self.check_sum((kind, subject), (record, b as u8), event);
        }
        self.follow_tasks(slot, b, (kind, subject), event);
        (kind, subject)
    }

    /// Adds a point's events, seen or not, to the totals that only uncommon events have.
    /// `skipped` are the message numbers that went with them.
    pub(super) fn count_uncommon(&mut self, core: usize, slot: Slot, events: i64, skipped: i64) {
        let point = &mut self.points[core][usize::from(slot)];
        let skipped = if point.keeps_newest() { skipped } else { 0 };
        point.skipped = point.skipped.wrapping_add(skipped as u32);
        let Point { op: Some(op), subject: Some(subject), binding, instance, record, .. } = *point
        else {
            return;
        };
        match (op, subject) {
            (Op::Put | Op::Get, Subject::Channel(id)) => {
                let channel = &mut self.channels[id.index()];
                // Ends the history's quiet stretch at the depth that it had.
                channel.sample(self.now_ns);
                channel.count_newest((core, binding.lane, instance), flow(op), events, skipped);
            }
            (Op::Expire, Subject::Channel(id)) => {
                add(&mut self.channels[id.index()].expired, events)
            }
            (Op::Ask, _) => add(&mut self.routes[record].events, events),
            (Op::Post, Subject::Context(_)) => {
                self.cores[core].schedule.count_posts(record, events)
            }
            (Op::Read, Subject::Context(id)) => {
                add(&mut self.contexts[id.index()].variable.reads, events)
            }
            (Op::Write, Subject::Context(id)) => {
                add(&mut self.contexts[id.index()].variable.writes, events)
            }
            (Op::Launch | Op::Finish, _) => self.count_runs(op, binding.key, events),
            _ => {}
        }
    }

    /// Gives up what a point's `unseen` events may have changed.
    pub(super) fn note_unseen(&mut self, core: usize, slot: Slot, unseen: i64) {
        let Point { op, subject, binding, record, .. } = self.points[core][usize::from(slot)];
        if let (Some(Op::Put), Some(Subject::Channel(id))) = (op, subject) {
            self.miss_requests(id, binding.lane, core, unseen > 0);
        }
        match (op, subject) {
            _ if unseen <= 0 => {}
            (Some(Op::Put), Some(Subject::Channel(id))) => {
                self.channels[id.index()].miss_tells(binding.lane)
            }
            (Some(Op::Ask), _) => self.routes[record].forget(),
            (Some(op @ (Op::Post | Op::Run)), Some(Subject::Context(id))) => {
                self.contexts[id.index()].turn = Turn::Unseen;
                if op == Op::Post {
                    self.cores[core].schedule.work[record].posted = None
                }
            }
            (Some(Op::Write), Some(Subject::Context(id))) => {
                self.contexts[id.index()].variable.value = None
            }
            _ => {}
        }
    }

    /// Takes from the table what it keeps of an event that the stream has not shown.
    pub(super) fn apply_detail(&mut self, core: usize, Detail { slot, value, age_ns }: Detail) {
        let Some(point) = self.points[core].get_mut(usize::from(slot)) else { return };
        let is_news = std::mem::take(&mut point.missed);
        let Point { op: Some(op), subject: Some(subject), binding, record, .. } = *point else {
            return;
        };
        let time_ns = age_ns.map(|age| (self.now_ns as i64).saturating_sub(age));
        match (op, subject) {
            (Op::Ask, _) => self.routes[record].recall(time_ns, is_news, binding.b_bits == 0),
            _ if !is_news => {}
            (Op::Notify, Subject::Channel(id)) => {
                let latest = &mut self.channels[id.index()].notified_at;
                *latest = time_ns.map(|time_ns| (time_ns, core)).max(*latest);
            }
            (Op::Write, Subject::Context(id)) => self.recall_value(id, value),
            (Op::Launch | Op::Main | Op::Finish | Op::Alarm, _) => {
                self.recall_milestone(op, core, binding.key, time_ns, value)
            }
            _ => {}
        }
    }
}
