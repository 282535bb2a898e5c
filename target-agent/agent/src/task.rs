//! Tasks that are known only by their addresses, as an executor's hooks give them.

use ipcscope_wire::record::Kind;
use ipcscope_wire::setting::Tuning;
use ipcscope_wire::vocabulary::Class;

use crate::lookup::Hints;
use crate::object::Id;
use crate::point::Point;
use crate::spec::Spec;
use crate::tracer::Tracer;

static HINTS: Hints<128> = Hints::new();

/// A task whose address is the same on every core. The host names it by the static that it lies in.
///
/// It takes no object, one point on the core that runs it, and one on each core that wakes it.
/// Nothing needs setting up, so it may be older than the agent. Its events are
/// [background](Spec::background) ones.
#[derive(Clone, Copy)]
pub struct Task {
    tracer: Tracer,
    id: Id,
}

impl Tracer {
    /// The task at `address`.
    #[inline(always)]
    pub fn task(self, address: u32) -> Task {
        Task { tracer: self, id: Id::unnamed(Class::Task, address) }
    }

    /// Records that this core goes to sleep or wakes, unless it has said so already.
    #[inline(never)]
    pub fn set_idle(self, is_idle: bool) {
        HINTS.point(self, &Spec::idle()).set_under_way(is_idle);
    }
}

impl Task {
    /// Records that it has been spawned.
    pub fn spawn(self) {
        // The host learns its name from this point.
        self.posts();
        self.announce(Kind::Create);
    }

    /// Records that it has been queued, when it was not already.
    #[inline(never)]
    pub fn post(self) {
        self.posts().record(0, 0);
    }

    #[inline(always)]
    fn posts(self) -> Point {
        HINTS.point(self.tracer, &Spec::post(self.id).background())
    }

    /// Records that it starts or stops running, unless it has said so already. So a run that began
    /// before the agent did is left out.
    #[inline(never)]
    pub fn set_running(self, is_running: bool) {
        HINTS.point(self.tracer, &Spec::run(self.id).background()).set_under_way(is_running);
    }

    /// Records that it has ended.
    pub fn end(self) {
        self.announce(Kind::Delete);
    }

    /// It is left out whenever the task's runs are, as a task may be spawned for every message.
    #[inline(never)]
    fn announce(self, kind: Kind) {
        let Self { tracer, id } = self;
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
