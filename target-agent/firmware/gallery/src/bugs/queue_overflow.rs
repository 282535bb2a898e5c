//! A sensor's driver empties its FIFO into a queue and ignores a refusal, while the logger stops to
//! write each page for longer than the queue can cover.

use an521::ipc::{Task, connect_typed};
use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{Ending, spawn};

const SAMPLES_A_FIFO: u32 = 4;
const SAMPLES_A_PAGE: u32 = 16;

static WRITE_PAGE: Task = Task::new("write_page");

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("small", 20, 4)]);
    spawn("logger", move || {
        let config = ChannelConfig::new("samples", "small").depth(if fixed { 16 } else { 2 });
        let mut samples = runtime.create_typed::<u32>(config)?;
        loop {
            (0..SAMPLES_A_PAGE).for_each(|_| drop(samples.get()));
            WRITE_PAGE.post();
            let is_written = core::cell::Cell::new(false);
            let mut write = WRITE_PAGE.runs(|| {
                // The flash is this slow.
                sleep_ticks(25);
                is_written.set(true);
            });
            runtime.run_until(&mut [&mut write], || is_written.get());
        }
    });
    let samples = connect_typed::<u32>(runtime, "samples");
    loop {
        sleep_ticks(10);
        for _ in 0..SAMPLES_A_FIFO {
            _ = samples.send(&an521::time::now());
        }
    }
}
