//! Tasks that are known only by their addresses, as an executor's hooks give them.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU16, Ordering};

use ipcscope_wire::record::Kind;
use ipcscope_wire::setting::Tuning;
use ipcscope_wire::tables::Binding;
use ipcscope_wire::vocabulary::Class;

use crate::handle::Handle;
use crate::object::Id;
use crate::point::Point;
use crate::spec::Spec;
use crate::tracer::Tracer;

/// A hash table of the places of these points, plus one, for all cores. A poll looks up five, and
/// [`Hints`](crate::Hints) would compare the whole of each one's spec.
static PLACES: [AtomicU16; 128] = [const { AtomicU16::new(0) }; _];
/// More would cost about as much as a search.
const PROBES: usize = 8;

/// A task whose address is the same on every core. The host names it by the static that it lies in.
///
/// It takes no object, one point on the core that runs it, and one on each core that wakes it.
/// Nothing needs setting up, so it may be older than the agent. Its events are
/// [background](Spec::background) ones.
#[derive(Clone, Copy)]
pub struct Task {
    tracer: Tracer,
    address: u32,
}

impl Tracer {
    /// The task at `address`.
    #[inline(always)]
    pub fn task(self, address: u32) -> Task {
        Task { tracer: self, address }
    }

    /// Records that this core goes to sleep or wakes, unless it has said so already.
    #[inline(never)]
    pub fn set_idle(self, is_idle: bool) {
        self.scheduling_point(Spec::idle).set_under_way(is_idle);
    }

    /// This core's point for `spec`, which its key, its class and its operation tell from all others.
    #[inline(always)]
    fn scheduling_point(self, spec: impl Fn() -> Spec) -> Point {
        let facts = |binding: Binding| (binding.key, binding.class, binding.op);
        let wanted @ (key, _, op) = facts(spec().binding);
        let (slots, used) = self.with(|state| (state.slots, state.status.points));
        let first = (key.wrapping_add(op.into()).wrapping_mul(0x9e37_79b1) >> 25) as usize;
        let mut hint = first;
        loop {
            let place = &PLACES[hint % PLACES.len()];
            let index = place.load(Ordering::Relaxed).wrapping_sub(1);
            let slot = slots.at(index);
            // SAFETY: a slot in use, of this core. Its binding never changes, and so needs no mask.
            let is_it = index < used && facts(unsafe { (*slot).entry.binding }) == wanted;
            match Handle::new(slot) {
                Some(slot) if is_it => return Point(slot),
                _ if index != u16::MAX && hint < first + PROBES => hint += 1,
                _ => return self.open_scheduling_point(spec(), place),
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn open_scheduling_point(self, spec: Spec, place: &AtomicU16) -> Point {
        let point = self.point(spec);
        let (slots, used) = self.with(|state| (state.slots, state.status.points));
        if let Some(index) = (0..used).find(|&index| slots.at(index) == point.0.get()) {
            place.store(index + 1, Ordering::Relaxed);
        }
        point
    }
}

impl Task {
    #[inline(always)]
    fn id(self) -> Id {
        Id::unnamed(Class::Task, self.address)
    }

    /// Records that it has been spawned.
    pub fn spawn(self) {
        // The host learns its name from this point.
        self.posts();
        self.announce(Kind::Create);
    }

    /// Records that it has been queued, when it was not already.
    #[inline(always)]
    pub fn post(self) {
        self.posts().record(0, 0);
    }

    #[inline(never)]
    fn posts(self) -> Point {
        self.tracer.scheduling_point(move || Spec::post(self.id()).background())
    }

    /// Records that it starts or stops running, unless it has said so already. So a run that began
    /// before the agent did is left out.
    #[inline(never)]
    pub fn set_running(self, is_running: bool) {
        let spec = move || Spec::run(self.id()).background();
        self.tracer.scheduling_point(spec).set_under_way(is_running);
    }

    /// Records that it has ended.
    pub fn end(self) {
        self.announce(Kind::Delete);
    }

    /// It is left out whenever the task's runs are, as a task may be spawned for every message.
    #[inline(never)]
    fn announce(self, kind: Kind) {
        let (tracer, id) = (self.tracer, self.id());
        let is_muted = tracer.tuning(id.class as u8, id.key).flags & Tuning::MUTES != 0;
        if !is_muted && tracer.with(|state| state.lease.is_fresh()) {
            tracer.announce(kind, id.class as u32, id);
        }
    }
}

impl Point {
    /// Records that a run or a sleep begins or ends, unless it has said so already.
    ///
    /// The host takes an odd count to mean that a run or a sleep is under way. The point that stands
    /// in for those of a full table has no operation, and a count that means nothing.
    #[inline(always)]
    pub fn set_under_way(self, is_under_way: bool) {
        let (count, op) = self.with(|_, slot| (slot.entry.count, slot.entry.binding.op));
        if count & 1 != u32::from(is_under_way) || op == 0 {
            self.record(is_under_way.into(), 0);
        }
    }
}
