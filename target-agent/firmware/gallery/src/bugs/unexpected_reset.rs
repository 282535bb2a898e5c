//! Core 0 is the watchdog, and resets the board if the worker's heartbeat stops. The worker beats
//! after each job, so all is well until there is none.

use an521::ipc::connect;
use an521::time::{sleep_ticks, ticks};
use cortex_m::peripheral::SCB;
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{Ending, spawn};

const WATCHDOG_TICKS: u32 = 300;

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("small", 16, 4)]);
    let mut heartbeat = runtime.create(ChannelConfig::new("heartbeat", "small"))?;
    spawn("worker", move || {
        let mut jobs = runtime.create(ChannelConfig::new("jobs", "small"))?;
        let heartbeat = connect(runtime, "heartbeat");
        loop {
            if fixed {
                _ = jobs.get_timeout(core::time::Duration::from_millis(50));
            } else {
                jobs.get();
            }
            _ = heartbeat.send(&[1]);
        }
    });

    let jobs = connect(runtime, "jobs");
    for job in 0..10 {
        jobs.send(&[job])?;
        heartbeat.get();
        sleep_ticks(10);
    }
    loop {
        let fed = ticks();
        runtime.sleep_until(|| heartbeat.is_ready() || ticks() - fed > WATCHDOG_TICKS);
        if heartbeat.try_get().is_none() {
            SCB::sys_reset();
        }
    }
}
