//! Each trace point: what it traces, and its counters, which give totals and message numbers.

mod capture;
mod lines;

use ipcscope_model::setting::Checksum;
use ipcscope_model::{Event, Payload, PoolId, SourceId, Tables};
use ipcscope_wire::layout::MAX_ENTRIES;
use ipcscope_wire::tables::{self, Binding};
use ipcscope_wire::vocabulary::{Class, Op};
use serde::{Deserialize, Serialize};

use super::message::Leg;
use super::{State, Subject};
use crate::stream::{Identity, Slot};
use lines::Lines;

/// A ring's history comes before any review could ask for a sample.
const FIRST_SAMPLES: u8 = 4;

#[derive(Clone, Debug, Serialize, Deserialize)]
// What each event touches comes first, to share cache lines.
#[repr(C, align(64))]
pub(crate) struct Point {
    /// What its events do to messages, once it is bound.
    pub leg: Option<Leg>,
    /// Whether it is bound, and its events need none of `apply_uncommon`.
    pub is_plain: bool,
    pub instance: u32,
    /// Its events that have been added to the totals.
    pub count: u32,
    /// The number of its next message, less any skip.
    pub next: Option<u32>,
    /// The line of its next event.
    pub source: Option<SourceId>,
    pub pool: Option<PoolId>,
    pub binding: Binding,
    /// What the stream has said of its next event.
    #[serde(with = "crate::stored")]
    pub capture: Option<Payload>,
    /// `None` for one from a newer agent.
    pub op: Option<Op>,
    /// If it is told one for each event.
    pub lines: Option<Box<Lines>>,
    /// What it traces. Looked up at its first use.
    pub subject: Option<Subject>,
    /// How many of its next events are to be asked who makes them. Until then it is not plain.
    pub samples_due: u8,
    /// Whether its events may order the accesses to a variable, and so are never plain.
    pub is_ordered: bool,
    /// Its place in its core's work, or among the routes, if its operation has one.
    pub record: usize,
    /// Likewise the numbers that it skipped, if its lane keeps only the newest.
    pub skipped: u32,
    /// Whether its latest event is missing, so that the table's detail is news.
    pub missed: bool,
    /// It is in its balance's list of doubtful points, and not plain.
    pub doubtful: bool,
    /// Whether a gap has come since its counters were stated, so that it may trace another instance.
    pub may_have_moved: bool,
    pub count_at_gap: u32,
    /// With either of these it is not plain, so that the hot path need not look.
    pub injected: bool,
    pub checksum: Option<Checksum>,
    /// Whether its events are counted but left out.
    pub filtered: bool,
    /// Whether it has had any event, as far as the tables have said.
    pub used: bool,
    /// Whether the target has yet said what its count is.
    pub stated: bool,
}

impl Point {
    #[inline]
    pub fn is_numbered(&self) -> bool {
        self.binding.traits & Binding::NUMBERED != 0
    }

    /// How many of its events may be of another instance.
    pub fn since_gap(&self) -> u32 {
        if self.may_have_moved { self.count.wrapping_sub(self.count_at_gap) } else { 0 }
    }

    /// The number of the message in an event with field `a`, and the rest of `a`.
    #[inline]
    pub fn unpack(&self, a: u32) -> (Option<u32>, u16) {
        if !self.is_numbered() {
            return (self.next, a as u16);
        }
        let skipped = a % (1 << Binding::SKIP_BITS);
        (self.next.map(|next| next.wrapping_add(skipped)), (a >> Binding::SKIP_BITS) as u16)
    }

    /// Counts its next event, gives that its line, and unpacks its field `a`.
    #[inline(always)]
    pub fn advance(&mut self, a: u32, event: &mut Event) -> (Option<u32>, u16) {
        let (number, index) = self.unpack(a);
        self.count = self.count.wrapping_add(1);
        match self.next.as_mut().zip(number) {
            Some((next, number)) => *next = number.wrapping_add(1),
            None => std::hint::cold_path(),
        }
        event.source = self.source.filter(|_| !event.injected);
        (number, index)
    }

    pub fn sample_next(&mut self) {
        (self.samples_due, self.is_plain) = (self.samples_due.max(1), false);
    }

    pub fn keeps_newest(&self) -> bool {
        self.binding.traits & Binding::NEWEST != 0
    }

    pub fn retracts(&self) -> bool {
        self.binding.traits & Binding::RETRACTS != 0
    }

    /// The event that its notes were for may be missing.
    pub fn forget_notes(&mut self) {
        (self.capture, self.injected, self.checksum) = Default::default();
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

    pub(super) fn forget_points(&mut self, core: usize) {
        self.points[core].clear();
        self.cores[core].schedule.unsure.clear();
    }

    pub(crate) fn define_points(&mut self, core: usize, tables: &Tables) {
        if self.contradicts(core, tables) {
            self.forget_points(core);
        }
        for (slot, entry) in tables.points.iter().enumerate().take(MAX_ENTRIES) {
            if slot == self.points[core].len() {
                let point = Point {
                    binding: entry.binding,
                    op: Op::from_code(entry.binding.op)
                        .filter(|_| Class::from_code(entry.binding.class).is_some()),
                    source: self.source_at(tables, entry.binding.site),
                    lines: None,
                    subject: None,
                    instance: entry.instance,
                    pool: None,
                    leg: None,
                    is_plain: false,
                    samples_due: FIRST_SAMPLES,
                    is_ordered: self.tracks_order(),
                    record: 0,
                    count: 0,
                    skipped: 0,
                    missed: false,
                    next: None,
                    doubtful: false,
                    may_have_moved: false,
                    count_at_gap: 0,
                    capture: None,
                    injected: false,
                    checksum: None,
                    filtered: false,
                    used: false,
                    stated: false,
                };
                self.points[core].push(point);
            }
            self.define_lines(core, slot, tables);
            let point = &mut self.points[core][slot];
            point.used |= entry.tag != tables::Point::UNTAGGED || entry.count != 0;
            self.cores[core].traces_idle |= point.op == Some(Op::Idle);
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
            _ if pool_key != 0 && op != Some(Op::Wait) => self.pool_with_key(pool_key),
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
        let site = self.points[core][usize::from(slot)].binding.site;
        let record = match (op, subject) {
            (Some(Op::Run | Op::Post), Subject::Context(id)) => {
                let (class, source) =
                    (self.contexts[id.index()].class, self.points[core][usize::from(slot)].source);
                self.cores[core].schedule.enrol(id, class, instance, (site, source))
            }
            (Some(Op::Ask), _) => self.route(subject, core, lane),
            _ => 0,
        };
        let point = &mut self.points[core][usize::from(slot)];
        (point.subject, point.instance, point.pool) = (Some(subject), instance, pool);
        point.leg = op.and_then(|op| Leg::of(op, subject));
        (point.count, point.stated, point.doubtful) = (0, false, false);
        (point.record, point.skipped, point.missed) = (record, 0, false);
        point.is_plain = point.can_be_plain(&self.channels);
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

    pub(super) fn knows(&self, point: &Point, instance: u32) -> bool {
        point.identity(instance).is_some_and(|identity| self.is_known(identity))
    }

    /// The same, by the latest tables, which may be a little ahead of the events.
    pub(crate) fn known_subject(&mut self, core: usize, slot: Slot) -> Option<Subject> {
        self.bind_if_known(core, slot, self.points[core].get(usize::from(slot))?.instance)
    }
}
