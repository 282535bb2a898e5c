//! Lines are batched to save interrupts, and the last few of a burst never make a whole batch.

use core::time::Duration;

use an521::ipc::connect;
use an521::time::{sleep_forever, sleep_ticks};
use ipcscope_runtime::{ChannelConfig, Notification, PoolConfig};

use crate::{Ending, spawn};

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("text", 16, 16)]);
    spawn("console", move || {
        let timeout = if fixed { Duration::from_millis(20) } else { Duration::MAX };
        let batched = Notification::Accumulated { watermark: 8, timeout };
        let mut lines =
            runtime.create(ChannelConfig::new("lines", "text").notification(batched))?;
        loop {
            lines.get();
        }
    });
    let lines = connect(runtime, "lines");
    for _ in 0..19 {
        lines.send(b"self-test passed")?;
        sleep_ticks(2);
    }
    sleep_forever()
}
