//! What the `--wrap` shims of other IPC libraries call. `ipcscope_hooks.h` declares it.

mod label;
mod pico_fifo;
mod pico_queue;
mod rpmsg;

use core::sync::atomic::{AtomicPtr, Ordering};

use ipcscope_agent::{Id, Injector, Point, Refusal, Spec, Tracer};

/// The bytes that are recorded of a message, unless its type or the host says otherwise.
const CAPTURED: u16 = 32;

/// The shims that take injected messages. Only those in use are linked.
#[derive(Clone, Copy)]
enum Shim {
    Rpmsg,
    PicoQueue,
    PicoFifo,
}

static INJECTORS: [AtomicPtr<()>; 3] = [const { AtomicPtr::new(core::ptr::null_mut()) }; _];

fn take_injections(tracer: Tracer, shim: Shim, injector: Injector) {
    INJECTORS[shim as usize].store(injector as *mut (), Ordering::Relaxed);
    tracer.offer_injections(|channel, bytes| {
        INJECTORS.iter().find_map(|injector| {
            // SAFETY: it holds null or an injector.
            let injector: Option<Injector> =
                unsafe { core::mem::transmute(injector.load(Ordering::Relaxed)) };
            injector?(channel, bytes)
        })
    });
}

/// Brings a point's count up to date, if `missed` of its events went unrecorded.
fn catch_up(point: Point, missed: u32) {
    if missed != 0 {
        point.count_unseen(missed);
    }
}

fn note_wait(channel: Option<Id>, is_waiting: bool) {
    if let Some((tracer, channel)) = Tracer::current().zip(channel) {
        let wait = tracer.point(Spec::wait(channel));
        if is_waiting { wait.begin_wait() } else { wait.end_wait() }
    }
}

fn note_refusal(object: Option<Id>, why: Refusal) {
    if let Some((tracer, object)) = Tracer::current().zip(object) {
        tracer.point(Spec::refuse(object)).refuse(why);
    }
}
