//! A core's handle to its agent.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicPtr, Ordering};

use ipcscope_wire::layout::MAX_CORES;
use ipcscope_wire::vocabulary::Refusal;

use crate::arch::masked;
use crate::handle::Handle;
use crate::object::Id;
use crate::state::State;
use crate::stream::Step;

/// The image's [`Config::core_id`](crate::Config::core_id).
static CORE_ID: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());
/// Each core that has started, by its id.
static STARTED: [AtomicPtr<State>; MAX_CORES] =
    [const { AtomicPtr::new(core::ptr::null_mut()) }; _];

/// The calling core's agent. It cannot be sent to another core.
#[derive(Clone, Copy)]
pub struct Tracer(pub(crate) Handle<State>);

impl Tracer {
    /// Makes `state` what [`Tracer::current`] gives on the calling core.
    pub(crate) fn install(state: *mut State, core_id: fn() -> u8) -> Option<Self> {
        STARTED[usize::from(core_id()) % MAX_CORES].store(state, Ordering::Relaxed);
        CORE_ID.store(core_id as *mut (), Ordering::Relaxed);
        Handle::new(state).map(Self)
    }

    /// `None` before this core has [started](crate::Agent::start) the agent, and always without
    /// the `enabled` feature.
    #[inline]
    pub fn current() -> Option<Self> {
        if !crate::ENABLED {
            return None;
        }
        // SAFETY: it holds null or what `install` stored, which is a function of this type.
        let core_id: Option<fn() -> u8> =
            unsafe { core::mem::transmute(CORE_ID.load(Ordering::Relaxed)) };
        Handle::new(STARTED[usize::from(core_id?()) % MAX_CORES].load(Ordering::Relaxed)).map(Self)
    }

    /// The calling core's id.
    pub fn core(self) -> u8 {
        self.with(|state| state.status.id)
    }

    /// Keeps time, tells a host about loss, and carries out its commands. Call it from a timer
    /// interrupt, about every millisecond and at least twice in each wrap of the clock.
    ///
    /// `inject` puts a message from the host on a channel, through the firmware's own put.
    pub fn tick(self, inject: impl FnOnce(Id, &[u8]) -> Result<(), Refusal>) {
        self.keep_time();
        self.serve(inject);
    }

    #[inline(never)]
    fn keep_time(self) {
        self.with(State::tick);
        while self.with(State::step_heartbeat) == Step::Again {}
        if self.with(|state| state.inbox.settings.need_keeping()) {
            self.keep_settings();
        }
    }

    #[inline(always)]
    pub(crate) fn with<R>(self, body: impl FnOnce(&mut State) -> R) -> R {
        // SAFETY: the state is this core's, its interrupts are masked, and no `body` comes back here.
        masked(|| body(unsafe { &mut *self.0.get() }))
    }
}
