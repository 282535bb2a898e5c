//! SystemView's `RecordU32x3` on the workload.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

use core::ffi::c_void;
use core::ptr::null;

use ipcscope_cost_firmware::board;
use ipcscope_cost_firmware::reader::{self, Reader};
use ipcscope_cost_firmware::workload::{LONG_GAP, SHORT_GAP, measure};

/// The lowest id that is free for an application's events.
const PUT: u32 = 32;
/// SystemView leaves channel 0 to the terminal.
const UP_CHANNEL: usize = 1;

unsafe extern "C" {
    static _SEGGER_RTT: u32;
    fn SEGGER_SYSVIEW_Init(clock_hz: u32, cpu_hz: u32, os: *const c_void, describe: *const c_void);
    fn SEGGER_SYSVIEW_Start();
    fn SEGGER_SYSVIEW_RecordU32x3(id: u32, first: u32, second: u32, third: u32);
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // SAFETY: both callbacks are optional, and the control block is set up by the first call.
    let up = unsafe {
        SEGGER_SYSVIEW_Init(150_000_000, 150_000_000, null(), null());
        SEGGER_SYSVIEW_Start();
        reader::channel(&raw const _SEGGER_RTT, UP_CHANNEL)
    };
    // SAFETY: it has been started.
    let put = |channel, descriptor, len| unsafe {
        SEGGER_SYSVIEW_RecordU32x3(PUT, channel as u32, descriptor, len);
    };
    let reader = &mut Reader::new(up, None);
    measure("put", reader, SHORT_GAP, put);
    measure("long-gaps", reader, LONG_GAP, put);
    reader.drains = false;
    measure("dropping", reader, SHORT_GAP, put);
    board::exit(true)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    board::panicked()
}
