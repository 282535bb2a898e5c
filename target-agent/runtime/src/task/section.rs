//! Atomic sections.

use core::marker::PhantomData;
use core::panic::Location;

use ipcscope_agent::{Hints, Spec, Tracer, masked};

use crate::trace;

/// Cores may share them, at the cost of a search.
static HINTS: Hints<16> = Hints::new();

/// Proof that the calling core's interrupts are masked.
pub struct Section(PhantomData<*const ()>);

/// Runs `body` with this core's interrupts masked, and traces that. Other cores carry on.
#[track_caller]
pub fn atomic<R>(body: impl FnOnce(&Section) -> R) -> R {
    let line = Location::caller();
    let point = Tracer::current().map(|tracer| HINTS.point(tracer, &Spec::section().at(line)));
    masked(|| trace::during(point, || body(&Section(PhantomData))))
}
