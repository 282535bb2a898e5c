//! defmt over defmt-rtt on the workload, in its default encoding.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

use core::sync::atomic::Ordering::Relaxed;

use defmt_rtt as _;
use ipcscope_cost_firmware::board;
use ipcscope_cost_firmware::reader::{self, Reader};
use ipcscope_cost_firmware::workload::{SHORT_GAP, measure};

defmt::timestamp!("{=u32}", board::CLOCK.load(Relaxed));

unsafe extern "C" {
    static _SEGGER_RTT: u32;
}

#[cortex_m_rt::entry]
fn main() -> ! {
    // SAFETY: defmt-rtt's control block, which has one up-channel.
    let up = unsafe { reader::channel(&raw const _SEGGER_RTT, 0) };
    measure("put", &mut Reader::new(up, None), SHORT_GAP, |channel, descriptor, len| {
        defmt::println!("put {=u8} {=u8} {=u8}", channel as u8, descriptor as u8, len as u8);
    });
    board::exit(true)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! {
    board::panicked()
}
