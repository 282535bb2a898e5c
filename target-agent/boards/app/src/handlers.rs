//! The tick, the doorbell, panics and faults. A trap stops only the core that it happened on.

use core::panic::PanicInfo;

use cortex_m_rt::ExceptionFrame;
use ipcscope_agent::{Refusal, Tracer};
use ipcscope_ports::Port;

use crate::start::runtime;

/// Defines an image's handlers, for a [`Port`].
#[macro_export]
macro_rules! handlers {
    ($port:ty) => {
        #[cortex_m_rt::exception]
        fn SysTick() {
            $crate::handlers::tick::<$port>();
        }

        // With no peripheral access crate, every interrupt comes here.
        #[cortex_m_rt::exception]
        unsafe fn DefaultHandler(irq: i16) {
            $crate::handlers::interrupt::<$port>(irq);
        }

        #[cortex_m_rt::exception]
        unsafe fn HardFault(frame: &cortex_m_rt::ExceptionFrame) -> ! {
            // SAFETY: this is that handler.
            unsafe { $crate::handlers::fault::<$port>(frame) }
        }

        #[panic_handler]
        fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
            $crate::handlers::panic::<$port>(info)
        }
    };
}

/// Serves the debugger, and the runtime's timeouts.
pub fn tick<P: Port>() {
    let runtime = runtime::<P>();
    if let Some(tracer) = Tracer::current() {
        tracer.tick(|channel, bytes| runtime.ok_or(Refusal::Unsupported)?.inject(channel, bytes));
    }
    if let Some(runtime) = runtime {
        runtime.on_tick();
    }
}

/// Answers the doorbell. Panics at any other interrupt.
pub fn interrupt<P: Port>(irq: i16) {
    assert!(u16::try_from(irq) == Ok(P::doorbell()), "interrupt {irq} has no handler");
    P::acknowledge();
    if let Some(runtime) = runtime::<P>() {
        runtime.on_doorbell(0);
    }
}

/// Records a fault.
///
/// # Safety
/// Only the HardFault handler may call it, with the frame that the core stacked.
pub unsafe fn fault<P: Port>(frame: &ExceptionFrame) -> ! {
    if let Some(tracer) = Tracer::current() {
        // SAFETY: the caller's promise.
        unsafe { tracer.fault(core::ptr::from_ref(frame).cast()) };
    }
    park::<P>()
}

/// Records a panic.
pub fn panic<P: Port>(info: &PanicInfo<'_>) -> ! {
    cortex_m::interrupt::disable();
    if let Some(tracer) = Tracer::current() {
        tracer.panic(info);
    }
    park::<P>()
}

fn park<P: Port>() -> ! {
    if let Some(runtime) = runtime::<P>() {
        runtime.broadcast_trap();
    }
    loop {
        P::relax();
    }
}
