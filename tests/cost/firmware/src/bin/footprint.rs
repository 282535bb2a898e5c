//! Calls the parts of the agent that `--cfg part="..."` names, to see what each links in.
//!
//! It is never run. Every argument is opaque, so nothing is optimised away.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

use ipcscope_agent::{Agent, Point, Tracer, faults};
use ipcscope_cost_firmware::board;

ipcscope_agent::agent!(static AGENT: Agent<1>);

#[inline(always)]
fn any<T>() -> T {
    // SAFETY: never run.
    unsafe { (0x2000_0000 as *const T).read_volatile() }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    if cfg!(part = "record") {
        any::<Point>().record(any(), any());
    }
    if cfg!(part = "tick") {
        any::<Tracer>().tick(|_, _| any());
    }
    if cfg!(part = "setup") {
        // SAFETY: never run.
        let tracer = unsafe { AGENT.start(any()) };
        core::hint::black_box(tracer.map(|tracer| tracer.point(any())));
    }
    if cfg!(part = "rest") {
        rest(Tracer::current().unwrap_or_else(any), any());
    }
    board::exit(true)
}

fn rest(tracer: Tracer, point: Point) {
    tracer.delete(tracer.create(any()));
    tracer.filter(any(), any());
    tracer.point_near(any(), any()).refuse(any());
    tracer.panic(any());
    // SAFETY: never run.
    unsafe { tracer.fault(any()) };
    point.record_numbered(any(), any(), any());
    point.capture(any());
    point.capture_parts(any::<[&[u8]; 2]>().into_iter());
    point.capture_value(any::<&(u8, u32)>());
    point.capture_whole(any());
    core::hint::black_box((
        faults::at_put(any()),
        faults::at_notify(any()),
        faults::at_alloc(any()),
    ));
    point.at(any()).mark_injected();
    point.retract();
    point.during(|| point.notify());
    point.begin_wait();
    point.end_wait();
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    board::panicked()
}
