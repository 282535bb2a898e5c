//! Two channels each want an interrupt line of their own, on a board that has one to spare.

use an521::ipc::connect;
use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, Need, PoolConfig};

use crate::{Ending, spawn};

pub fn run(fixed: bool) -> Ending {
    let video = if fixed { Need::queue("video") } else { Need::interrupt("video") };
    let pools = [PoolConfig::new("frames", 8, 16)];
    let runtime = an521::ipc::init_with(&pools, &[Need::interrupt("alarm"), video]);
    spawn("display", move || {
        let mut video = runtime.create(ChannelConfig::new("video", "frames"))?;
        loop {
            video.get();
        }
    });
    let video = connect(runtime, "video");
    loop {
        // A frame that finds no buffer is skipped.
        _ = video.send(&[0; 16]);
        sleep_ticks(10);
    }
}
