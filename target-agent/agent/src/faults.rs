//! Faults that the host has armed, for an IPC layer to carry out.
//!
//! The layer asks at each put, signal and alloc. An answer uses up one strike and is recorded as an
//! event, so ask only when the operation would otherwise succeed, and then do as it says.
//! Without the `faults` feature the answer is always no, and asking compiles to nothing.

use core::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use bytemuck::{Pod, Zeroable};
use ipcscope_wire::record::Kind;
pub use ipcscope_wire::setting::Fault;
use ipcscope_wire::setting::{Arming, MAX_FAULTS};
use ipcscope_wire::vocabulary::Refusal;

use crate::object::Id;
use crate::settings::leading;
use crate::tracer::Tracer;

/// Whether the `faults` and `enabled` features are both on.
pub const ENABLED: bool = crate::ENABLED && cfg!(feature = "faults");

const ROOM: usize = if ENABLED { MAX_FAULTS } else { 0 };

/// Whether any core of the image has had a fault armed since it booted.
static EVER_ARMED: AtomicBool = AtomicBool::new(false);

/// Says whether the layer carries out a fault on the channel or pool that has a key.
pub type Screen = fn(u32, Fault) -> bool;

static SCREEN: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());

/// Has the image refuse to arm what `screen` does not pass, so that the host can say so.
pub fn arm_only(screen: Screen) {
    SCREEN.store(screen as *mut (), Ordering::Relaxed);
}

#[allow(unsafe_code)]
fn can_strike(key: u32, fault: Fault) -> bool {
    // SAFETY: it holds null or what `arm_only` stored.
    let screen: Option<Screen> = unsafe { core::mem::transmute(SCREEN.load(Ordering::Relaxed)) };
    screen.is_none_or(|screen| screen(key, fault))
}

/// The drop, delay, duplication or corruption that is due for the message about to be put.
#[inline(always)]
pub fn at_put(channel: Id) -> Option<Fault> {
    ask(channel, |fault| !matches!(fault, Fault::Swallow | Fault::Starve))
}

/// Whether the signal that is about to go to `channel`'s reader must be left out.
#[inline(always)]
pub fn at_notify(channel: Id) -> bool {
    ask(channel, |fault| fault == Fault::Swallow).is_some()
}

/// Whether the alloc that is about to be made must fail, as if `pool` were empty.
#[inline(always)]
pub fn at_alloc(pool: Id) -> bool {
    ask(pool, |fault| fault == Fault::Starve).is_some()
}

/// `false` if nothing can be due, for a caller that has to work out an [`Id`] before it can ask.
#[inline(always)]
pub fn may_be_due() -> bool {
    ENABLED && EVER_ARMED.load(Ordering::Relaxed)
}

/// Whether the host that armed the calling core's faults has gone. What they delay is then due.
#[inline]
pub fn are_lifted() -> bool {
    Tracer::current().is_none_or(|tracer| tracer.with(|state| !state.inbox.settings.is_in_use))
}

#[inline(always)]
fn ask(object: Id, fits: fn(Fault) -> bool) -> Option<Fault> {
    if may_be_due() { strike(object, fits) } else { None }
}

#[cold]
#[inline(never)]
fn strike(object: Id, fits: fn(Fault) -> bool) -> Option<Fault> {
    let tracer = Tracer::current()?;
    let fault = (0..ROOM).find_map(|place| {
        tracer.with(|state| {
            let armed = &mut state.inbox.settings.faults.0[place];
            let fault =
                armed.fault_for(object.key, object.instance).filter(|&fault| fits(fault))?;
            armed.arming.times -= 1;
            Some(fault)
        })
    })?;
    tracer.announce(Kind::Fault, fault.to_word(), object);
    Some(fault)
}

/// In the order that they were armed, with gaps where they have run out.
#[derive(Clone, Copy, Zeroable)]
pub(crate) struct Faults([Armed; ROOM]);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Armed {
    key: u32,
    instance: u32,
    arming: Arming,
}

impl Armed {
    #[inline(always)]
    fn fault_for(&self, key: u32, instance: u32) -> Option<Fault> {
        let is_due = self.arming.times != 0 && (self.key, self.instance) == (key, instance);
        is_due.then(|| Fault::from_word(self.arming.fault))?
    }
}

impl Faults {
    pub(crate) fn clear(&mut self) {
        self.0.iter_mut().for_each(|armed| armed.arming.times = 0);
    }

    /// Moves the next fault up to `place`, if that is a gap.
    fn close_gap(&mut self, place: usize) {
        if let Some([gap, next]) = self.0.get_mut(place..place + 2)
            && gap.arming.times == 0
        {
            core::mem::swap(gap, next);
        }
    }
}

impl Tracer {
    /// Carries out a [`Request::Arm`](ipcscope_wire::command::Request::Arm).
    #[inline(never)]
    pub(crate) fn arm_fault(self, key: u32, instance: u32, body: &[u8]) -> Result<(), Refusal> {
        if !ENABLED {
            return Err(Refusal::NoFaults);
        }
        let (arming, _): (Arming, _) = leading(body)?;
        let fault = Fault::from_word(arming.fault).ok_or(Refusal::Unsupported)?;
        if arming.times == 0 {
            (0..ROOM).for_each(|place| {
                self.change_settings(|settings| {
                    let armed = &mut settings.faults.0[place];
                    if armed.fault_for(key, instance).is_some_and(|other| other.is_like(fault)) {
                        armed.arming.times = 0;
                    }
                });
            });
            return Ok(());
        }
        if !can_strike(key, fault) {
            return Err(Refusal::NeverStrikes);
        }
        // One pass carries a gap to the end, if there is any.
        (0..ROOM)
            .for_each(|place| self.change_settings(|settings| settings.faults.close_gap(place)));
        EVER_ARMED.store(true, Ordering::Relaxed);
        self.change_settings(|settings| {
            let last = settings.faults.0.last_mut().filter(|last| last.arming.times == 0);
            *last.ok_or(Refusal::TooMany)? = Armed { key, instance, arming };
            Ok(())
        })
    }
}
