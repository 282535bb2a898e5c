//! Starting the agent on a core.

use core::ffi::{c_char, c_uint, c_void};
use core::sync::atomic::{AtomicPtr, AtomicU8, Ordering::Relaxed};

use ipcscope_agent::{Chip, Clock, Site, Tracer, faults};

use super::{host, memory};
use crate::desk::{Core, IMAGE};
use crate::{foreign, identity};

type Counter = *const u32;

/// What a core says of itself.
#[repr(C)]
pub struct Config {
    /// A string literal.
    pub name: *const c_char,
    /// Its number in the whole system, from 0 to 15.
    pub core: c_uint,
    /// In place of `core`, if several cores run this image: gives the calling core's number.
    pub core_id: Option<extern "C" fn() -> c_uint>,
    /// A free-running counter that counts up, and wraps at a power of two.
    pub counter: Counter,
    /// Its rate.
    pub hz: u32,
    /// Its width, from 8 to 32. 0 means 32.
    pub bits: u8,
    /// The other cores read other counters. That goes without saying for DWT's.
    pub own_clock: bool,
}

/// Starts tracing the only core of this image, which has the number `core` in the system. `counter`
/// has 32 bits, counts up at `hz`, and is the one that all cores read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_start(
    name: *const c_char,
    core: c_uint,
    counter: Counter,
    hz: u32,
) -> bool {
    let config = Config { name, core, core_id: None, counter, hz, bits: 32, own_clock: false };
    // SAFETY: the caller's promise.
    unsafe { ipcscope_start_with(&config) }
}

/// Starts tracing the calling core. Each core does this once, before its first message; until then
/// every other call does nothing. It gives false, and traces nothing, if the counter or the rate is
/// missing, the core's number is above 15, IPCSCOPE_AGENT has no room for the core, or the header is
/// not this library's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_start_with(config: &Config) -> bool {
    let Config { name, core, core_id, counter, hz, bits, own_clock } = *config;
    let is_in_core = counter.addr() >> 20 == 0xe00;
    let bits = if bits == 0 { 32 } else { bits.clamp(8, 32) };
    let clock = Clock { counter, hz, bits, shared: !own_clock && !is_in_core };
    // SAFETY: the caller's promise.
    let start = |core_id| unsafe { start(name, Chip { core_id, clock }) };
    match core_id {
        None => with_fixed_number(core, &start),
        Some(ask) => asked_number(ask).is_some_and(start),
    }
}

/// As ipcscope_start, by the core's own cycle counter, which runs at `hz`. That stops while many
/// chips sleep, so prefer a timer. A Cortex-M0, M0+ or M23 has none, and gives false.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_start_cycle_counter(
    name: *const c_char,
    core: c_uint,
    hz: u32,
) -> bool {
    cfg_select! {
        thumb1 => {
            _ = (name, core, hz);
            false
        }
        _ => {
            // SAFETY: the caller's promise.
            with_fixed_number(core, &|core_id| unsafe { start(name, Chip::cycle_counter(hz, core_id)) })
        }
    }
}

/// Gives `false` if there can be no such core, or the image has others to tell it from.
fn with_fixed_number(core: c_uint, start: &dyn Fn(fn() -> u8) -> bool) -> bool {
    static CORE: AtomicU8 = AtomicU8::new(0);
    if core > 15 || IMAGE.cores != 1 || !Core::has_room(core as u8) {
        return false;
    }
    CORE.store(core as u8, Relaxed);
    let has_started = start(|| CORE.load(Relaxed));
    Core::assume_alone();
    has_started
}

fn asked_number(ask: extern "C" fn() -> c_uint) -> Option<fn() -> u8> {
    static ASK: AtomicPtr<()> = AtomicPtr::new(core::ptr::null_mut());
    ASK.store(ask as *mut (), Relaxed);
    // SAFETY: it holds a function of this type.
    (ask() <= 15).then_some(|| unsafe {
        core::mem::transmute::<*mut (), extern "C" fn() -> c_uint>(ASK.load(Relaxed))() as u8
    })
}

/// Starts tracing the calling core of an RP2040, by its microsecond timer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_start_rp2040(name: *const c_char) -> bool {
    // SAFETY: the caller's promise.
    unsafe { start(name, Chip::rp2040()) }
}

/// Starts tracing the calling core of an RP2350, by TIMER0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_start_rp2350(name: *const c_char) -> bool {
    // SAFETY: the caller's promise.
    unsafe { start(name, Chip::rp2350()) }
}

/// Starts tracing the calling core of an STM32H7 that has two, and takes TIM5 for that. `timer_hz`
/// is the clock of the APB1 timers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_start_stm32h7(name: *const c_char, timer_hz: u32) -> bool {
    // SAFETY: the caller's promise.
    unsafe { start(name, Chip::stm32h7(timer_hz)) }
}

/// Starts tracing the calling core of QEMU's mps2-an521.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_start_an521(name: *const c_char) -> bool {
    // SAFETY: the caller's promise.
    unsafe { start(name, Chip::an521()) }
}

/// Says where the stack is that the caller runs on, and paints its unused part, for a high-water
/// mark. All of it must be stack.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ipcscope_watch_stack(bottom: *mut c_void, size: usize) {
    if let Some(tracer) = Tracer::current() {
        // SAFETY: the caller's promise.
        unsafe { tracer.watch_stack(core::ptr::slice_from_raw_parts_mut(bottom.cast(), size)) }
    }
}

#[inline(never)]
unsafe fn start(name: *const c_char, Chip { core_id, clock }: Chip) -> bool {
    let can_start = clock.hz != 0 && !clock.counter.is_null() && Core::has_room(core_id());
    let Some(layout) = memory::layout().filter(|_| can_start) else { return false };
    faults::arm_only(host::is_allowed);
    let image = identity::image(IMAGE.landmark as *const ());
    // SAFETY: the macro has defined the memory by that layout, and the caller vouches for the rest.
    // A core starts on the stack that its vector table begins with, which is all readable.
    unsafe {
        let config =
            ipcscope_agent::Config { name: foreign::text(name, 64), core_id, clock, image };
        let Some(tracer) = Tracer::start_in(IMAGE.memory.cast(), layout, config) else {
            return false;
        };
        Core::install(tracer);
        initial_stack().into_iter().for_each(|top| tracer.locate_stack(top));
        if runs_backwards(clock) {
            let complaint = b"ipcscope's clock counts the wrong way; choose another timer";
            tracer.failure(complaint, Site::default(), 0);
        }
    }
    true
}

/// A core that has no VTOR reads it as 0, which is where its table is. An MPU may forbid that address
/// to catch null pointers.
fn initial_stack() -> Option<u32> {
    const VTOR: *const u32 = 0xe000_ed08_usize as _;
    const MPU_CTRL: *const u32 = 0xe000_ed94_usize as _;
    // SAFETY: every Cortex-M can read these registers, and its table unless the MPU forbids it.
    unsafe {
        let table = VTOR.read_volatile() as *const u32;
        (!table.is_null() || MPU_CTRL.read_volatile() & 1 == 0).then(|| table.read_volatile())
    }
}

/// It looks only for a moment, so a slow counter passes.
unsafe fn runs_backwards(clock: Clock) -> bool {
    // SAFETY: the caller's promise.
    let read = || unsafe { clock.counter.read_volatile() } << (32 - clock.bits);
    ipcscope_agent::masked(|| {
        let first = read();
        let step = (0..64).map(|_| read().wrapping_sub(first) as i32).find(|&step| step != 0);
        step.is_some_and(|step| (step < 0) != cfg!(feature = "count-down"))
    })
}
