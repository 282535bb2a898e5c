//! The rare event for which something is [due](Slot::due).
//!
//! Its slot is disarmed, so it takes the slow path, and comes here through a pointer. Firmware that
//! neither captures nor ticks never sets that pointer, and links none of this.
#![allow(unsafe_code)]

use core::mem::take;

use crate::breakpoint::stop;
use crate::handle::Handle;
use crate::point::Point;
use crate::slot::Slot;
use crate::state::State;

/// Takes the place of a step on the slow path, and says whether the event has yet to be recorded.
pub(crate) type Diversion = unsafe extern "C" fn(*mut Slot, u32, u32) -> bool;

impl State {
    /// Adds to what is due at `slot`'s next event.
    #[inline(always)]
    pub(crate) fn divert(&mut self, slot: &mut Slot, due: u8) {
        self.inbox.settings.diversion = Some(record_diverted);
        slot.due |= due;
        slot.disarm_if_due();
    }
}

impl Point {
    /// Has the next event counted as lost, unless it is left out anyway.
    #[inline(always)]
    pub(crate) fn cut(self) {
        self.with(|state, slot| {
            if slot.entry.filtered == 0 && slot.b_limit != Slot::MUTED {
                state.divert(slot, Slot::CUT);
            }
        });
    }
}

/// # Safety
/// `slot` must be an open slot of the calling core.
unsafe extern "C" fn record_diverted(slot: *mut Slot, a: u32, b: u32) -> bool {
    let Some(point) = Handle::new(slot).map(Point) else { return false };
    let due = point.with(|_, slot| take(&mut slot.due));
    if due & Slot::CUT != 0 {
        point.with(State::lose_event);
    } else {
        point.record(a, b);
    }
    point.with(State::divert_untested);
    if due & !Slot::CUT != 0 {
        stop(due.trailing_zeros());
    }
    false
}
