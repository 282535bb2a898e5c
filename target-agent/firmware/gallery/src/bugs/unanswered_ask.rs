//! A server checks each request, and skips one that is out of range. It forgets to say so, and the
//! asker waits out its timeout.

use core::time::Duration;

use an521::time::sleep_ticks;
use ipcscope_runtime::{Incoming, PoolConfig};

use crate::{Ending, spawn};

const MAX_VOLUME: u32 = 10;
const DONE: [u32; 3] = [0; _];
const REFUSED: [u32; 3] = [1, 0, 0];

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("words", 1, 4)]);
    spawn("codec", move || {
        let mut port = runtime.serve_port("volume")?;
        loop {
            let Incoming::Ask(ask) = port.receive(Duration::MAX)? else { continue };
            if ask.words[0] <= MAX_VOLUME {
                port.answer(ask, DONE)?;
            } else if fixed {
                port.answer(ask, REFUSED)?;
            }
        }
    });
    let mut port = runtime.open_port("volume", Duration::MAX)?;
    loop {
        for volume in 8..=11 {
            _ = port.ask([volume, 0, 0], Duration::from_millis(50));
            sleep_ticks(20);
        }
    }
}
