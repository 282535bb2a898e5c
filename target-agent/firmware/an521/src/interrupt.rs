//! The device interrupts: naming them, tracing them, and passing each to its driver.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering};

use cortex_m_rt::exception;
use ipcscope_agent::{Class, Id, Kept, Name, Object, Spec, Tracer};

use crate::register::{INTERRUPT_DISABLE, INTERRUPT_ENABLE};
use crate::{core_id, doorbell, metronome, uart};

/// Those below this are traced. The UART's come for every byte.
const TRACED: usize = 8;

/// By core and number. Each core names its own, since it may be alone in its image.
static INSTANCES: [[AtomicU32; TRACED]; 2] = [const { [const { AtomicU32::new(0) }; _] }; _];
static POINTS: [[Kept; TRACED]; 2] = [const { [const { Kept::new() }; _] }; _];

pub(crate) fn enable(irq: u32, name: &'static str) {
    if let Some(tracer) = Tracer::current() {
        let id = tracer.create(Object::named(Class::Interrupt, irq, Name::Static(name)));
        INSTANCES[usize::from(core_id())][irq as usize].store(id.instance, Ordering::Relaxed);
        POINTS[usize::from(core_id())][irq as usize].forget();
    }
    INTERRUPT_ENABLE.write(1 << irq);
}

/// Lets no device interrupt the calling core.
pub(crate) fn disable_all() {
    INTERRUPT_DISABLE.write(u32::MAX);
    uart::disable();
}

#[exception]
unsafe fn DefaultHandler(irq: i16) {
    let (irq, core) = (irq as u32, core_id());
    let handle = || match irq {
        doorbell::IRQ => doorbell::handle(core, 0),
        doorbell::DIRECT_IRQ => doorbell::handle(core, 1),
        uart::RECEIVE_IRQ | uart::TRANSMIT_IRQ => uart::acknowledge(),
        _ if irq == metronome::irq(core) => metronome::handle(core),
        _ => panic!("unexpected interrupt {irq}"),
    };
    let spec = || {
        let instance = INSTANCES[usize::from(core)][irq as usize].load(Ordering::Relaxed);
        Spec::run(Id { class: Class::Interrupt, key: irq, instance })
    };
    // SAFETY: each core uses only its own.
    match POINTS[usize::from(core)].get(irq as usize).and_then(|kept| unsafe { kept.point(spec) }) {
        Some(point) => point.during(handle),
        None => handle(),
    }
}
