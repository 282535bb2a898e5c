//! A motor's set point comes every millisecond. Once a second, an interrupt that has nothing to do
//! with it reads every cell of the battery over a slow bus, and one set point waits for that.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use an521::ipc::connect;
use an521::time::{HZ, now, sleep_ticks};
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{Ending, spawn};

const CELLS: u32 = 16;

static UNREAD_CELLS: AtomicU32 = AtomicU32::new(0);

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("small", 16, 4)]);
    spawn("motor", move || {
        let mut set_points = runtime.create(ChannelConfig::new("set_points", "small"))?;
        set_points.get();
        let on_timer = if fixed { ask_for_readings } else { read_every_cell };
        an521::metronome::start("battery", Duration::from_secs(1), on_timer);
        loop {
            set_points.get();
            // One reading fits between two set points.
            if UNREAD_CELLS.load(Relaxed) != 0 {
                UNREAD_CELLS.fetch_sub(1, Relaxed);
                read_cell();
            }
        }
    });
    let set_points = connect(runtime, "set_points");
    loop {
        sleep_ticks(1);
        // One that finds no buffer is skipped.
        _ = set_points.send(&now().to_le_bytes());
    }
}

fn read_every_cell() {
    (0..CELLS).for_each(|_| read_cell());
}

fn ask_for_readings() {
    UNREAD_CELLS.store(CELLS, Relaxed);
}

/// The bus takes 100 µs for each.
fn read_cell() {
    let start = now();
    while now().wrapping_sub(start) < HZ / 10_000 {
        an521::relax();
    }
}
