//! Finding a core's point for a spec, or opening a new one.
#![allow(unsafe_code)]

use core::panic::Location;
use core::sync::atomic::{AtomicPtr, AtomicU16, Ordering, fence};

use ipcscope_wire::tables::{self, Binding, Status};

use crate::handle::Handle;
use crate::object::Id;
use crate::point::Point;
use crate::slot::Slot;
use crate::spec::{Spec, site};
use crate::state::State;
use crate::tracer::Tracer;

/// Remembers where a point was last found, for code that has nowhere to keep a [`Point`].
/// Cores may share one: a wrong hint costs only a search.
#[derive(Debug, Default)]
pub struct Hint(AtomicU16);

impl Hint {
    /// A hint that knows nothing yet.
    pub const fn new() -> Self {
        Self(AtomicU16::new(0))
    }
}

/// A hash table of `N` hints, which serves any number of points and is quick for nearly `N`.
#[derive(Debug)]
pub struct Hints<const N: usize>([Hint; N]);

impl<const N: usize> Hints<N> {
    /// Past the end of any table.
    const UNUSED: u16 = u16::MAX;
    /// More would cost about as much as a search.
    const PROBES: usize = 8;

    /// Hints that know nothing yet.
    #[allow(clippy::new_without_default, reason = "it is only of use as a static")]
    pub const fn new() -> Self {
        Self([const { Hint(AtomicU16::new(Self::UNUSED)) }; N])
    }

    /// As [`Tracer::point`], with no search after the first.
    #[inline(never)]
    pub fn point(&self, tracer: Tracer, spec: &Spec) -> Point {
        let Binding { key, site, op, lane, .. } = spec.binding;
        let facts = key ^ u32::from(site.line) << 13 ^ u32::from(op) << 8 ^ u32::from(lane) << 5;
        let mut place = (facts.wrapping_mul(0x9e37_79b1) >> 24) as usize;
        for _ in 1..Self::PROBES {
            match self.0[place % N].0.load(Ordering::Relaxed) {
                Self::UNUSED => break,
                index => match tracer.with(|state| state.point_at(index, spec)) {
                    Some(point) => return point,
                    None => place += 1,
                },
            }
        }
        tracer.point_near(&self.0[place % N], *spec)
    }
}

/// Keeps one core's [`Point`] inside something that cores share. Unlike a [`Hint`] it is trusted,
/// and so costs one load. Without the `enabled` feature it has no size.
#[derive(Debug, Default)]
pub struct Kept([AtomicPtr<Slot>; crate::ENABLED as usize]);

impl Kept {
    /// Keeps nothing yet.
    pub const fn new() -> Self {
        Self([const { AtomicPtr::new(core::ptr::null_mut()) }; _])
    }

    /// The point for `spec`, which is looked up the first time. `None` if the core is not traced.
    ///
    /// # Safety
    /// Only one core may ever call this or [`Kept::point_at`].
    #[inline(always)]
    pub unsafe fn point(&self, spec: impl FnOnce() -> Spec) -> Option<Point> {
        Handle::new(self.0.first()?.load(Ordering::Relaxed)).map(Point).or_else(|| self.open(spec))
    }

    /// As [`Kept::point`] for the line `location`, with a new look-up whenever that changes.
    ///
    /// # Safety
    /// As for [`Kept::point`].
    #[inline(always)]
    pub unsafe fn point_at(
        &self,
        location: &Location<'_>,
        spec: impl FnOnce() -> Spec,
    ) -> Option<Point> {
        let kept = Handle::new(self.0.first()?.load(Ordering::Relaxed));
        // SAFETY: a slot of this core, whose binding never changes.
        let is_there =
            |slot: &Handle<Slot>| unsafe { (*slot.get()).entry.binding.site } == site(location);
        kept.filter(is_there).map(Point).or_else(|| self.open(|| spec().at(location)))
    }

    /// Has the next use look its point up again, as it must once the object is created anew.
    pub fn forget(&self) {
        self.0.iter().for_each(|kept| kept.store(core::ptr::null_mut(), Ordering::Relaxed));
    }

    #[cold]
    #[inline(never)]
    fn open(&self, spec: impl FnOnce() -> Spec) -> Option<Point> {
        let point = Tracer::current()?.point(spec());
        self.0.first()?.store(point.0.get(), Ordering::Relaxed);
        Some(point)
    }
}

impl Tracer {
    /// This core's point for `spec`. The same spec always gives the same point.
    ///
    /// If the table is full, the point's events are counted as lost and the host says why.
    pub fn point(self, spec: Spec) -> Point {
        self.point_near(&Hint::new(), spec)
    }

    /// As [`Tracer::point`], with no search when `hint` is right.
    #[inline]
    pub fn point_near(self, hint: &Hint, spec: Spec) -> Point {
        // `search` borrows a copy, so that `spec` stays in registers when the hint is right.
        let hinted = hint.0.load(Ordering::Relaxed);
        self.with(|state| state.point_at(hinted, &spec))
            .unwrap_or_else(|| self.search(hint, &{ spec }))
    }

    #[cold]
    #[inline(never)]
    fn search(self, hint: &Hint, spec: &Spec) -> Point {
        let (mut index, (slots, used)) = (0, self.with(|state| (state.slots, state.status.points)));
        // SAFETY: a slot in use, of this core. Its binding never changes, and so needs no mask.
        let key_at = |index| unsafe { (*slots.at(index)).entry.binding.key };
        loop {
            while index < used && key_at(index) != spec.binding.key {
                index += 1;
            }
            if index < used {
                Handle::new(slots.at(index)).into_iter().for_each(|it| Point(it).retire(spec));
            }
            let found = self
                .with(|state| state.rebind(index, spec).or_else(|| state.add_point(index, spec)));
            if let Some(point) = found {
                hint.0.store(index, Ordering::Relaxed);
                if index >= used {
                    self.apply_settings(index);
                }
                return point;
            }
            index += 1;
        }
    }

    /// Stops or resumes recording the points that this core has for `object`. They are still
    /// counted, so totals stay exact.
    pub fn filter(self, object: Id, filtered: bool) {
        for index in 0..self.with(|state| state.status.points) {
            // SAFETY: a slot in use, of this core, with interrupts masked.
            self.with(|state| unsafe {
                let slot = &mut *state.slots.at(index);
                let binding = slot.entry.binding;
                if (binding.class, binding.key) == (object.class as u8, object.key) {
                    state.filter(slot, tables::Point::BY_FIRMWARE, filtered);
                }
            });
        }
    }
}

impl State {
    /// Says whether the firmware, or the host, wants `slot`'s events left out.
    pub(crate) fn filter(&mut self, slot: &mut Slot, by: u8, filtered: bool) {
        slot.entry.filtered = slot.entry.filtered & !by | if filtered { by } else { 0 };
        slot.line = Slot::NO_LINE_STATED;
        slot.disarm();
        self.ring.revise();
    }

    /// As [`State::rebind`], but a filtered point's counters are left for a search to retire.
    #[inline(always)]
    fn point_at(&mut self, index: u16, spec: &Spec) -> Option<Point> {
        self.bound(index, spec, |slot| slot.entry.filtered == 0)
    }

    /// The point at `index`, if it is in use and bound as `spec` asks.
    #[inline(always)]
    fn rebind(&mut self, index: u16, spec: &Spec) -> Option<Point> {
        self.bound(index, spec, |_| true)
    }

    /// Its counters start again if `spec` is for a new instance, as long as they `may`.
    #[inline(always)]
    fn bound(&mut self, index: u16, spec: &Spec, may: impl Fn(&Slot) -> bool) -> Option<Point> {
        if index >= self.status.points {
            return None;
        }
        // SAFETY: a slot in use, of this core, with interrupts masked.
        let slot = unsafe { &mut *self.slots.at(index) };
        let words = bytemuck::cast::<Binding, [u32; 6]>;
        if !words(slot.entry.binding).into_iter().eq(words(spec.binding)) {
            return None;
        }
        slot.capture = spec.capture;
        if slot.entry.instance != spec.instance {
            if !may(slot) {
                return None;
            }
            slot.break_off();
            (slot.entry.instance, slot.entry.count, slot.entry.detail) = (spec.instance, 0, [0; 2]);
            self.ring.revise();
        }
        // From the table's pointer: one made from `slot` would end with that borrow.
        Handle::new(self.slots.at(index)).map(Point)
    }

    /// A new point, if `index` is the first that is not in use.
    fn add_point(&mut self, index: u16, spec: &Spec) -> Option<Point> {
        if index < self.status.points {
            return None;
        }
        if index >= self.slots.capacity {
            if self.status.overflows & Status::POINTS_FULL == 0 {
                self.status.overflows |= Status::POINTS_FULL;
                self.ring.revise();
            }
            return Handle::new(self.overflow).map(Point);
        }
        let place = self.slots.at(index);
        // SAFETY: the overflow slot is this core's. `place` is inside its table, and not in use.
        unsafe {
            let mut slot = Slot::new((*self.overflow).state(), self.clock.counter(), spec.binding);
            (slot.entry.instance, slot.capture) = (spec.instance, spec.capture);
            place.write(slot);
        }
        fence(Ordering::Release);
        self.status.points += 1;
        self.ring.revise();
        Handle::new(place).map(Point)
    }
}
