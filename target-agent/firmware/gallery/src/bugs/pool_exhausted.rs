//! The log shares its pool with the audio, and is written out so seldom that its queue comes to hold
//! every buffer.

use an521::ipc::connect;
use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{Ending, spawn};

pub fn run(fixed: bool) -> Ending {
    let runtime =
        an521::ipc::init(&[PoolConfig::new("shared", 8, 32), PoolConfig::new("lines", 16, 32)]);
    spawn("output", move || {
        let pool = if fixed { "lines" } else { "shared" };
        let mut log = runtime.create(ChannelConfig::new("log", pool))?;
        let mut audio = runtime.create(ChannelConfig::new("audio", "shared"))?;
        loop {
            for _ in 0..100 {
                while audio.try_get().is_some() {}
                sleep_ticks(10);
            }
            // Flash is written once a second.
            while log.try_get().is_some() {}
        }
    });
    let (log, audio) = (connect(runtime, "log"), connect(runtime, "audio"));
    for _ in 0..8 {
        _ = log.send(b"starting up");
    }
    loop {
        _ = log.send(b"playing");
        for _ in 0..20 {
            _ = audio.send(&[0; 32]);
            sleep_ticks(10);
        }
    }
}
