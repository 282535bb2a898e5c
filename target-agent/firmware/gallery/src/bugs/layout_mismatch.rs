//! Two images each declare a message, and only this one has had its fields put in a new order. Its
//! name and its size are as they were, so the runtime lets it pass. The other is `gallery-sensor`.

use bytemuck::{Pod, Zeroable};
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::Ending;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Reading {
    millivolts: u32,
    sensor: u16,
    flags: u16,
}

pub fn run() -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("small", 8, 8)]);
    let config = ChannelConfig::new("readings", "small").capture(8);
    let mut readings = runtime.create_typed::<Reading>(config)?;
    an521::start_second_image();
    loop {
        readings.get();
    }
}
