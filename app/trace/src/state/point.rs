//! Each trace point's counters, which give totals and message numbers, and what a gap does to them.

use ipcscope_model::{Payload, PoolId, SourceId, Tables};
use ipcscope_wire::layout::MAX_ENTRIES;
use ipcscope_wire::tables::{self, Binding};
use ipcscope_wire::vocabulary::{Class, Op};

use super::balance::{Balance, Flow};
use super::{State, Subject};
use crate::stream::{Identity, Piece, Slot, Statement};

/// The most bytes kept of one payload, which is all that an agent can capture.
const MAX_PAYLOAD: usize = u16::MAX as usize;

#[derive(Clone, Debug)]
pub(crate) struct Point {
    pub binding: Binding,
    /// `None` for one from a newer agent.
    pub op: Option<Op>,
    pub source: Option<SourceId>,
    /// What it traces. Looked up at its first use.
    pub subject: Option<Subject>,
    pub instance: u32,
    pub pool: Option<PoolId>,
    /// Its events that have been added to the totals.
    pub count: u32,
    /// The number of its next message, less any skip.
    pub next: Option<u32>,
    /// It is in its balance's list of doubtful points.
    pub doubtful: bool,
    /// What the stream has said of its next event.
    pub payload: Option<Payload>,
    pub injected: bool,
    /// Whether it has had any event, as far as the tables have said.
    used: bool,
    /// Whether the target has yet said what its count is.
    stated: bool,
}

impl Point {
    #[inline]
    pub fn is_numbered(&self) -> bool {
        self.binding.traits & Binding::NUMBERED != 0
    }

    /// The number of the message in an event with field `a`, and the rest of `a`.
    #[inline]
    pub fn unpack(&self, a: u32) -> (Option<u32>, u16) {
        let bits = if self.is_numbered() { Binding::SKIP_BITS } else { 0 };
        (self.next.map(|next| next.wrapping_add(a & ((1 << bits) - 1))), (a >> bits) as u16)
    }

    pub fn retracts(&self) -> bool {
        self.binding.traits & Binding::RETRACTS != 0
    }

    #[inline]
    pub fn capture(&mut self, piece: Piece) {
        let bytes = &piece.bytes[..piece.len.into()];
        match &mut self.payload {
            _ if piece.is_first => self.payload = Some(Payload::from_slice(bytes)),
            Some(payload) if payload.len() < MAX_PAYLOAD => payload.extend_from_slice(bytes),
            _ => {}
        }
    }

    /// The event that its notes were for may be missing.
    pub fn forget_notes(&mut self) {
        (self.payload, self.injected) = (None, false);
    }

    fn identity(&self, instance: u32) -> Option<Identity> {
        Identity::new(self.binding.class, self.binding.key, instance)
    }
}

impl State {
    /// Whether `tables` give other meanings to points than the core's earlier tables did.
    pub(crate) fn contradicts(&self, core: usize, tables: &Tables) -> bool {
        let known = &self.points[core];
        tables.points.len() < known.len()
            || known.iter().zip(&tables.points).any(|(old, new)| old.binding != new.binding)
    }

    pub(crate) fn define_points(&mut self, core: usize, tables: &Tables) {
        if self.contradicts(core, tables) {
            self.points[core].clear();
        }
        for (slot, entry) in tables.points.iter().enumerate().take(MAX_ENTRIES) {
            if slot == self.points[core].len() {
                let point = Point {
                    binding: entry.binding,
                    op: Op::from_code(entry.binding.op)
                        .filter(|_| Class::from_code(entry.binding.class).is_some()),
                    source: self.source_at(tables, entry.binding.site),
                    subject: None,
                    instance: entry.instance,
                    pool: None,
                    count: 0,
                    next: None,
                    doubtful: false,
                    payload: None,
                    injected: false,
                    used: false,
                    stated: false,
                };
                self.points[core].push(point);
            }
            let point = &mut self.points[core][slot];
            point.used |= entry.tag != tables::Point::UNTAGGED || entry.count != 0;
            if point.subject.is_none() {
                point.instance = entry.instance;
            }
        }
    }

    pub(crate) fn is_numbered(&self, core: usize, slot: Slot) -> bool {
        self.points[core].get(usize::from(slot)).is_some_and(Point::is_numbered)
    }

    /// Has a point trace `instance` from now on.
    #[cold]
    pub(crate) fn bind(&mut self, core: usize, slot: Slot, instance: u32) -> Subject {
        let point = &self.points[core][usize::from(slot)];
        let (op, Binding { pool: pool_key, lane, .. }) = (point.op, point.binding);
        let subject =
            point.identity(instance).map_or(Subject::None, |identity| self.subject(identity));
        let pool = match subject {
            Subject::Pool(pool) => Some(pool),
            _ if pool_key != 0 => self.pool_with_key(pool_key),
            _ => None,
        };
        match (op, subject) {
            (Some(Op::Put), Subject::Channel(id)) => {
                let channel = &mut self.channels[id.index()];
                channel.writers.insert(core);
                channel.lane(lane).has_writer = true;
            }
            (Some(Op::Get), Subject::Channel(id)) => self.channels[id.index()].readers.insert(core),
            _ => {}
        }
        let point = &mut self.points[core][usize::from(slot)];
        (point.subject, point.instance, point.pool) = (Some(subject), instance, pool);
        (point.count, point.stated, point.doubtful) = (0, false, false);
        subject
    }

    /// What a point traces. If it has had no use yet, that is `instance`, unless that is an old
    /// one of which nothing is known.
    pub(crate) fn bind_if_known(
        &mut self,
        core: usize,
        slot: Slot,
        instance: u32,
    ) -> Option<Subject> {
        let point = self.points[core].get(usize::from(slot))?;
        if point.subject.is_none() && self.knows(point, instance) {
            return Some(self.bind(core, slot, instance));
        }
        point.subject
    }

    fn knows(&self, point: &Point, instance: u32) -> bool {
        point.identity(instance).is_some_and(|identity| self.is_known(identity))
    }

    /// The same, by the latest tables, which may be a little ahead of the events.
    pub(crate) fn known_subject(&mut self, core: usize, slot: Slot) -> Option<Subject> {
        self.bind_if_known(core, slot, self.points[core].get(usize::from(slot))?.instance)
    }

    /// Takes in a point's counters.
    pub(crate) fn restate(&mut self, core: usize, statement: Statement) {
        let Statement { slot, tally, filtered, read, .. } = statement;
        let Some(point) = self.points[core].get(usize::from(slot)) else { return };
        let subject = match point.subject.filter(|_| point.instance == tally.instance) {
            Some(subject) => subject,
            None if read && !self.knows(point, tally.instance) => return,
            None => self.bind(core, slot, tally.instance),
        };
        let point = &mut self.points[core][usize::from(slot)];
        let recent = point.stated;
        let unseen = match recent {
            true => i64::from(tally.count.wrapping_sub(point.count) as i32),
            false => i64::from(tally.count) - i64::from(point.count),
        };
        let next = tally.count.wrapping_add(tally.skipped);
        (point.count, point.next, point.stated) = (tally.count, Some(next), true);
        let (op, lane, numbered) = (point.op, point.binding.lane, point.is_numbered());
        let (now_ns, instance, odd) = (self.now_ns, tally.instance, tally.count % 2 == 1);
        if filtered {
            self.doubt(core, slot);
        } else {
            self.trust(core, slot);
        }
        match (op, subject) {
            (Some(op @ (Op::Put | Op::Get)), Subject::Channel(id)) => {
                let channel = &mut self.channels[id.index()];
                channel.count(instance, flow(op), unseen, recent, now_ns);
                channel.partial |= unseen != 0;
                // A numbered point also states its counters to skip ahead, some time before it does.
                if channel.is_current(instance) && (unseen != 0 || read || !numbered) {
                    match (op, channel.lane(lane)) {
                        (Op::Get, lane) => lane.skip_to(next),
                        (_, lane) if (next.wrapping_sub(lane.next) as i32) > 0 => lane.next = next,
                        _ => {}
                    }
                    if op == Op::Put && read && !filtered {
                        channel.gauge(now_ns, false);
                    }
                }
            }
            (Some(op @ (Op::Alloc | Op::Free)), Subject::Pool(id)) => {
                self.pools[id.index()].count(instance, flow(op), unseen);
                self.pools[id.index()].filtered |= filtered;
            }
            (Some(Op::Refuse), _) => self.count_refusals(subject, unseen),
            (Some(Op::Idle), _) => self.set_idle(core, odd),
            (Some(Op::Run), Subject::Context(id)) if unseen != 0 || odd => {
                self.set_running(core, id, odd)
            }
            _ => {}
        }
    }

    pub(crate) fn count_refusals(&mut self, subject: Subject, more: i64) {
        let refused = match subject {
            Subject::Channel(id) => &mut self.channels[id.index()].refused,
            Subject::Pool(id) => &mut self.pools[id.index()].refused,
            _ => return,
        };
        *refused = refused.saturating_add_signed(more);
    }

    /// Any of the core's points may have events in the gap that begins.
    pub(crate) fn doubt_all(&mut self, core: usize, forgotten: bool) {
        for slot in 0..self.points[core].len() {
            if self.points[core][slot].used {
                self.doubt(core, slot as Slot);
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
        let Some(op @ (Op::Put | Op::Get | Op::Alloc | Op::Free)) = op else { return };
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
            self.points[core][usize::from(slot)].doubtful = true;
        }
    }

    /// A point's count is up to date again.
    #[cold]
    pub(crate) fn trust(&mut self, core: usize, slot: Slot) {
        let point = &mut self.points[core][usize::from(slot)];
        let subject = point.subject.filter(|_| std::mem::take(&mut point.doubtful));
        if let Some(balance) = self.balance(subject) {
            balance.trust(core, slot);
        }
    }

    fn balance(&mut self, subject: Option<Subject>) -> Option<&mut Balance> {
        match subject? {
            Subject::Channel(id) => Some(&mut self.channels[id.index()].balance),
            Subject::Pool(id) => Some(&mut self.pools[id.index()].balance),
            _ => None,
        }
    }
}

fn flow(op: Op) -> Flow {
    if matches!(op, Op::Put | Op::Alloc) { Flow::In } else { Flow::Out }
}
