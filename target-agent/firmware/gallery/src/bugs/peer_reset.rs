//! A decoder recovers from a bad frame by restarting its core. The other core is not told, and
//! goes on sending to the channel of the run that is gone.

use an521::ipc::{Runtime, connect};
use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{AGENT, Ending, spawn};

const SYNC: u8 = 0x47;

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("frames", 8, 16)]);
    spawn("decoder", move || decode(runtime, fixed));
    let video = connect(runtime, "video");
    loop {
        for number in 0..20 {
            // Noise on the line damages a frame now and then. With no buffer, a frame is skipped.
            _ = video.send(&[if number == 19 { 0 } else { SYNC }; 16]);
            sleep_ticks(10);
        }
    }
}

fn decode(runtime: Runtime, fixed: bool) -> Ending {
    let mut video = runtime.create(ChannelConfig::new("video", "frames"))?;
    loop {
        let frame = video.get();
        if frame[0] != SYNC && !fixed {
            an521::restart_core1(move || {
                an521::start(&AGENT, "decoder");
                let Err(error) = decode(runtime, fixed);
                panic!("{error}");
            });
        }
    }
}
