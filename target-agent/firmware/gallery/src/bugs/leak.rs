//! A decoder hands each frame to a C-style codec, and its error path skips the free.
#![allow(unsafe_code)]

use an521::ipc::{An521, connect};
use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{Ending, spawn};

pub fn run(fixed: bool) -> Ending {
    let runtime =
        an521::ipc::init(&[PoolConfig::new("packets", 8, 4), PoolConfig::new("frames", 16, 64)]);
    spawn("decoder", move || {
        let mut packets = runtime.create(ChannelConfig::new("packets", "packets"))?;
        let frames = runtime.pool("frames")?;
        loop {
            let packet = packets.get();
            let Ok(frame) = frames.alloc(64) else { continue };
            let frame = frame.into_raw();
            if !decode(&packet) && !fixed {
                continue;
            }
            // SAFETY: the codec has finished with it.
            unsafe { frame.free::<An521>() };
        }
    });
    let (packets, mut number) = (connect(runtime, "packets"), 0u32);
    loop {
        _ = packets.send(&number.to_le_bytes());
        number = number.wrapping_add(1);
        sleep_ticks(4);
    }
}

/// One packet in four is damaged.
fn decode(packet: &[u8]) -> bool {
    packet[0] % 4 != 3
}
