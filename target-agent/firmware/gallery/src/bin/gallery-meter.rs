//! Core 0's image for `layout-mismatch`. It and `gallery-sensor` each declare a message, and only
//! this one has had its fields put in a new order. The name and the size are as they were, so the
//! runtime lets it pass.
#![no_std]
#![no_main]

use bytemuck::{Pod, Zeroable};
use ipcscope_runtime::{ChannelConfig, PoolConfig};

ipcscope_agent::agent!(static AGENT: ipcscope_agent::Agent<1, { 16 * 1024 }>);

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Reading {
    millivolts: u32,
    sensor: u16,
    flags: u16,
}

#[cortex_m_rt::entry]
fn main() -> ! {
    an521::start(&AGENT, "meter");
    let runtime = an521::ipc::init(&[PoolConfig::new("small", 8, 8)]);
    let config = ChannelConfig::new("readings", "small").capture(8);
    let mut readings = runtime.create_typed::<Reading>(config).expect("it is the only channel");
    an521::start_second_image();
    loop {
        readings.get();
    }
}
