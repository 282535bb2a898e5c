//! Finding a core's point for a spec, or opening a new one.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU16, Ordering, fence};

use ipcscope_wire::tables::{Binding, Status};

use crate::handle::Handle;
use crate::point::Point;
use crate::registry::Id;
use crate::slot::Slot;
use crate::spec::Spec;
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
        let mut index = 0;
        loop {
            let found = self
                .with(|state| state.point_at(index, spec).or_else(|| state.add_point(index, spec)));
            if let Some(point) = found {
                hint.0.store(index, Ordering::Relaxed);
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
                    slot.entry.filtered = filtered.into();
                    slot.disarm();
                    state.ring.revise();
                }
            });
        }
    }
}

impl State {
    /// The point at `index`, if it is in use and bound as `spec` asks.
    #[inline(always)]
    fn point_at(&mut self, index: u16, spec: &Spec) -> Option<Point> {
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
