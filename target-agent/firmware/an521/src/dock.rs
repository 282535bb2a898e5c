//! Where core 1 waits between programs. It cannot be reset alone, so a program that ends jumps to a
//! loop in the first image, which no load overwrites.
#![allow(unsafe_code)]

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicI32, AtomicU32};

use ipcscope_runtime::loader::Ending;

use crate::cores::{FIRST_IMAGE, core1_stack};
use crate::register::{
    DOORBELL_CLEAR, FAULT_STATUS, INTERRUPT_ENABLE, INTERRUPT_UNPEND, VECTOR_TABLE,
};
use crate::{core_id, doorbell, handlers, interrupt, metronome, stack, tick};

/// What both images know. Core 0 sets it up whenever it starts core 1.
#[repr(C)]
struct Dock {
    /// The stack pointer and the address of the first image's loop, or zeros if nothing returns.
    home: [AtomicU32; 2],
    /// 1 once core 0 wants the program ended.
    stop: AtomicU32,
    /// 0, or one of the endings below once core 1 is in the loop.
    ending: AtomicU32,
    /// The ending that core 1 is on its way with.
    arriving: AtomicU32,
    code: AtomicI32,
    /// 0, or the vector table that core 1 is to leave by.
    next: AtomicU32,
}

const EXITED: u32 = 1;
const TRAPPED: u32 = 2;
const STOPPED: u32 = 3;

fn dock() -> &'static Dock {
    // SAFETY: nothing else is at this address (see `memory.x`), and whatever it holds is a value.
    unsafe { &*(0x8090_0000_usize as *const Dock) }
}

/// Readies the dock for what core 1 runs next, which may be a program that `returns` to it.
pub(crate) fn prepare(returns: bool) {
    let home = if returns { [core1_stack(), wait as *const () as u32] } else { [0; 2] };
    dock().home.iter().zip(home).for_each(|(word, value)| word.store(value, Relaxed));
    dock().stop.store(0, Relaxed);
    dock().ending.store(0, Relaxed);
}

/// Has core 1, which is in the dock, start from `vectors` as it would after a reset.
pub(crate) fn send_out(vectors: u32) {
    dock().next.store(vectors, Release);
    doorbell::ring(1);
}

/// Asks the program to end, which it does at its next doorbell interrupt.
pub(crate) fn request_stop() {
    dock().stop.store(1, Relaxed);
    doorbell::ring(1);
}

/// How the program ended, once core 1 is back.
pub(crate) fn ending() -> Option<Ending> {
    match dock().ending.load(Acquire) {
        EXITED => Some(Ending::Exited(dock().code.load(Relaxed))),
        TRAPPED => Some(Ending::Trapped),
        STOPPED => Some(Ending::Stopped),
        _ => None,
    }
}

/// Ends a loaded program with `code`, and drops nothing. Panics in any other firmware.
pub fn exit(code: i32) -> ! {
    end_any_program(Ending::Exited(code));
    panic!("only a loaded program can exit")
}

#[inline(always)]
pub(crate) fn obey_stop(core: u8) {
    if core == 1 && dock().stop.load(Relaxed) != 0 {
        end_any_program(Ending::Stopped);
    }
}

/// Returns only if the calling core runs no loaded program.
pub(crate) fn end_any_program(ending: Ending) {
    extern "C" fn go_home() -> ! {
        // SAFETY: the first image's own stack for this core, which nothing else uses, and its loop.
        unsafe { cortex_m::asm::bootload(dock().home.as_ptr().cast()) }
    }

    if core_id() != 1 || dock().home[1].load(Relaxed) == 0 {
        return;
    }
    cortex_m::interrupt::disable();
    stack::lift_limit();
    tick::disable();
    metronome::stop();
    interrupt::disable_all();
    let (arriving, code) = match ending {
        Ending::Exited(code) => (EXITED, code),
        Ending::Trapped => (TRAPPED, 0),
        Ending::Stopped => (STOPPED, 0),
    };
    dock().arriving.store(arriving, Relaxed);
    dock().code.store(code, Relaxed);
    // SAFETY: interrupts are masked, and nothing that they interrupted is to run again.
    unsafe { handlers::abandon_all(go_home) }
}

/// Runs with interrupts masked, so the doorbell only ends the `wfi`.
extern "C" fn wait() -> ! {
    VECTOR_TABLE.write(FIRST_IMAGE);
    // They keep their bits until those are written back, and would muddle the next fault's cause.
    FAULT_STATUS.iter().for_each(|status| status.write(status.read()));
    INTERRUPT_ENABLE.write(1 << doorbell::IRQ);
    dock().next.store(0, Relaxed);
    dock().ending.store(dock().arriving.load(Relaxed), Release);
    doorbell::ring(0);
    let vectors = loop {
        DOORBELL_CLEAR[0][1].write(1);
        INTERRUPT_UNPEND.iter().for_each(|unpend| unpend.write(u32::MAX));
        // An order whose ring this has just cleared must be seen by the look.
        cortex_m::asm::dsb();
        match dock().next.load(Acquire) {
            0 => cortex_m::asm::wfi(),
            vectors => break vectors,
        }
    };
    interrupt::disable_all();
    if dock().stop.load(Relaxed) != 0 {
        // The loop may have cleared that ring together with the order's.
        doorbell::ring(1);
    }
    VECTOR_TABLE.write(vectors);
    cortex_m::asm::dsb();
    cortex_m::asm::isb();
    // SAFETY: no interrupt is enabled, and core 0 released the table and its code with `next`.
    unsafe {
        cortex_m::interrupt::enable();
        cortex_m::asm::bootload(vectors as *const u32)
    }
}
