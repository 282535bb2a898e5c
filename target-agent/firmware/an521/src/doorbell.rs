//! The interrupt by which one core wakes the other.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicU32, Ordering};

use cortex_m_rt::exception;
use ipcscope_agent::{Class, Hint, Id, Name, Object, Spec, Tracer};

use crate::register::{DOORBELL_CLEAR, DOORBELL_SET, INTERRUPT_DISABLE, INTERRUPT_ENABLE};
use crate::{core_id, relax, uart};

const IRQ: u32 = 6;

/// Each core names the interrupt for itself, since it may be alone in its image.
static INSTANCES: [AtomicU32; 2] = [const { AtomicU32::new(0) }; _];
static HINTS: [Hint; 2] = [const { Hint::new() }; _];

/// Wakes `core`, which sees all that the caller has written.
pub fn ring(core: u8) {
    cortex_m::asm::dsb();
    DOORBELL_SET[usize::from(core)].write(1);
    relax();
}

pub(crate) fn enable() {
    if let Some(tracer) = Tracer::current() {
        let id = tracer.create(Object::named(Class::Interrupt, IRQ, Name::Static("doorbell")));
        INSTANCES[usize::from(core_id())].store(id.instance, Ordering::Relaxed);
    }
    INTERRUPT_ENABLE.write(1 << IRQ);
}

pub(crate) fn disable() {
    INTERRUPT_DISABLE.write(1 << IRQ);
}

#[exception]
unsafe fn DefaultHandler(irq: i16) {
    if matches!(irq as u32, uart::RECEIVE_IRQ | uart::TRANSMIT_IRQ) {
        return uart::acknowledge();
    }
    assert!(irq == IRQ as i16, "unexpected interrupt {irq}");
    let core = usize::from(core_id());
    let acknowledge = || {
        DOORBELL_CLEAR[core].write(1);
        // A message whose ring this has just cleared must be seen by the next look.
        cortex_m::asm::dsb();
    };
    let Some(tracer) = Tracer::current() else { return acknowledge() };
    let instance = INSTANCES[core].load(Ordering::Relaxed);
    let id = Id { class: Class::Interrupt, key: IRQ, instance };
    tracer.point_near(&HINTS[core], Spec::run(id)).during(acknowledge);
}
