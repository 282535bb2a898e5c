//! Tracing an interrupt's handler in one line.
#![allow(unsafe_code)]

use ipcscope_wire::layout::MAX_CORES;

use crate::arch::interrupt_key;
use crate::lookup::Kept;
use crate::object::Id;
use crate::point::Point;
use crate::spec::Spec;
use crate::tracer::Tracer;

/// Traces the rest of an interrupt's handler, under this name.
///
/// ```
/// fn uart0() {
///     ipcscope_agent::trace_interrupt!("uart");
///     // ...
/// }
/// ```
///
/// It takes an object and a point on each core that runs the handler. Its events are
/// [background](crate::Spec::background) ones.
#[macro_export]
macro_rules! trace_interrupt {
    ($name:expr) => {
        let _until_the_end = {
            static HANDLER: $crate::Handler = $crate::Handler::new();
            HANDLER.enter(|tracer, key| {
                let name = $crate::Name::Static($name);
                tracer.create($crate::Object::named($crate::Class::Interrupt, key, name))
            })
        };
    };
}

/// What [`trace_interrupt!`] keeps for one handler: each core's point.
#[doc(hidden)]
#[derive(Default)]
pub struct Handler([Kept; MAX_CORES]);

/// A run of a handler, which ends when this is dropped.
pub struct Run(Point);

impl Handler {
    pub const fn new() -> Self {
        Self([const { Kept::new() }; _])
    }

    /// `create` is called once on each core, with the interrupt's key.
    #[inline(always)]
    pub fn enter(&self, create: impl FnOnce(Tracer, u32) -> Id) -> Option<Run> {
        let tracer = Tracer::current()?;
        let core = usize::from(tracer.core());
        let key = || interrupt_key(core::ptr::from_ref(self).addr() as u32);
        let spec = || Spec::run(create(tracer, key())).background();
        // SAFETY: each core uses only its own.
        let point = unsafe { self.0[core % MAX_CORES].point(spec) }?;
        point.record(1, 0);
        Some(Run(point))
    }
}

impl Drop for Run {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.record(0, 0);
    }
}
