//! Core 1's image for `layout-mismatch`, with its own idea of a `Reading`.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

#[path = "../choice.rs"]
mod choice;

use an521::ipc::{Runtime, connect_typed};
use bytemuck::{Pod, Zeroable};

ipcscope_agent::agent!(static AGENT: ipcscope_agent::Agent<1, { 16 * 1024 }>);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Reading {
    sensor: u16,
    flags: u16,
    millivolts: u32,
}

mod fixed {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    pub struct Reading {
        pub millivolts: u32,
        pub sensor: u16,
        pub flags: u16,
    }
}

#[cortex_m_rt::entry]
fn main() -> ! {
    an521::start(&AGENT, "sensor");
    // SAFETY: core 0 sets the runtime up before it starts this core.
    let runtime = unsafe { an521::ipc::join() };
    match choice::read() {
        (_, false) => report(runtime, Reading { sensor: 1, flags: 0, millivolts: 3300 }),
        (_, true) => report(runtime, fixed::Reading { sensor: 1, flags: 0, millivolts: 3300 }),
    }
}

fn report<T: Pod>(runtime: Runtime, reading: T) -> ! {
    let readings = connect_typed::<T>(runtime, "readings");
    loop {
        _ = readings.send(&reading);
        an521::time::sleep_ticks(50);
    }
}
