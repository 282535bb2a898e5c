//! The hot path: one compact event, written with interrupts masked.
//!
//! Whatever is out of the ordinary makes one of its few comparisons fail. It then has [`detour`]
//! remove one obstacle, and tries again. All its forms write the same bytes.
#![allow(unsafe_code)]

#[cfg_attr(
    any(not(all(target_os = "none", target_arch = "arm")), feature = "portable"),
    path = "portable.rs"
)]
#[cfg_attr(
    all(target_os = "none", target_arch = "arm", not(thumb2), not(feature = "portable")),
    path = "thumb1.rs"
)]
#[cfg_attr(all(thumb2, not(feature = "portable")), path = "thumb2.rs")]
mod form;

pub(crate) use form::{Armed, record};

use crate::arch::masked;
use crate::slot::Slot;
use crate::stream::Step;

/// Takes one step on the slow path, and says whether the event has yet to be recorded.
///
/// # Safety
/// `slot` must be an open slot of the calling core.
#[inline(never)]
unsafe extern "C" fn detour(slot: *mut Slot, a: u32, b: u32) -> bool {
    // SAFETY: the core's own memory. An interrupt leaves each of the fields that are used outside
    // the mask whole, and sets the diversion before it makes anything due.
    unsafe {
        let is_due = || (&raw const (*slot).due).read_volatile() != 0;
        if is_due() {
            return (*(*slot).state()).inbox.settings.diversion.is_none_or(|to| to(slot, a, b));
        }
        let step = masked(|| (*(*slot).state()).step_event(&mut *slot, a, b));
        if is_due() {
            // A tick came just before the step, which may have armed the slot again.
            masked(|| (*slot).disarm());
        }
        step == Step::Again
    }
}
