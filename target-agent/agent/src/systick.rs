//! The agent's tick in one line, for firmware that has no other use for SysTick.
#![allow(unsafe_code)]

use ipcscope_wire::vocabulary::Refusal;

use crate::tracer::Tracer;

/// Defines SysTick's handler, and has it call [`Tracer::tick`] on the calling core every
/// millisecond, at the lowest priority. The argument is the core's clock rate in Hz.
///
/// ```ignore
/// ipcscope_agent::tick_from_systick!(125_000_000);
/// ```
///
/// Write it once in an image, in a function that each core calls. Firmware that has a SysTick handler
/// of its own then fails to link, and should call `tick` from that. Only adapters take injected
/// messages. Without the `enabled` feature this defines nothing and starts nothing.
#[macro_export]
macro_rules! tick_from_systick {
    ($core_hz:expr) => {{
        $crate::if_enabled!({
            #[unsafe(export_name = "SysTick")]
            extern "C" fn handler() {
                $crate::systick::serve();
            }
        } else {});
        $crate::systick::start($core_hz);
    }};
}

pub fn serve() {
    if let Some(tracer) = Tracer::current() {
        tracer.tick(|_, _| Err(Refusal::Unsupported));
    }
}

#[inline]
pub fn start(core_hz: u32) {
    const CONTROL: *mut u32 = 0xe000_e010_usize as _;
    const RELOAD: *mut u32 = 0xe000_e014_usize as _;
    const VALUE: *mut u32 = 0xe000_e018_usize as _;
    /// Its top byte is SysTick's. A Cortex-M0 can write only the whole word.
    const PRIORITIES: *mut u32 = 0xe000_ed20_usize as _;
    const COUNT_CORE_CYCLES_AND_INTERRUPT: u32 = 0b111;
    if crate::ENABLED && cfg!(target_os = "none") {
        // SAFETY: the calling core's own registers, which control no memory.
        crate::masked(|| unsafe {
            PRIORITIES.write_volatile(PRIORITIES.read_volatile() | 0xff << 24);
            RELOAD.write_volatile((core_hz / 1000).saturating_sub(1));
            VALUE.write_volatile(0);
            CONTROL.write_volatile(COUNT_CORE_CYCLES_AND_INTERRUPT);
        });
    }
}
