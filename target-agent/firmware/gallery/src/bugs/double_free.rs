//! A C-style driver frees each packet that it is given, sent or not. Its caller takes a failure to
//! mean that the packet is still its own.
#![allow(unsafe_code)]

use an521::ipc::An521;
use an521::time::{sleep_ticks, ticks};
use ipcscope_runtime::{PoolConfig, RawBuffer};

use crate::Ending;

pub fn run(fixed: bool) -> Ending {
    let packets = an521::ipc::init(&[PoolConfig::new("packets", 8, 32)]).pool("packets")?;
    loop {
        let packet = packets.alloc(32)?.into_raw();
        // SAFETY: it has just been given up.
        let status = unsafe { radio_transmit(packet) };
        if status < 0 && !fixed {
            // SAFETY: none, since the driver has freed it.
            unsafe { packet.free::<An521>() };
        }
        sleep_ticks(10);
    }
}

/// Takes over `packet`. Gives -1 if the air is busy.
unsafe extern "C" fn radio_transmit(packet: RawBuffer) -> i32 {
    let is_busy = ticks() % 200 >= 150;
    // SAFETY: the caller's promise.
    unsafe { RawBuffer::free::<An521>(packet) };
    -i32::from(is_busy)
}
