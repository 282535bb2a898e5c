//! A core sends a whole batch of blocks before it collects any digest. That works until a batch
//! outgrows both queues: then each core waits for room that only the other can make.

use core::time::Duration;

use an521::ipc::connect_typed;
use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{Ending, spawn};

const DEPTH: u16 = 4;

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("words", 16, 4)]);
    let config = |name| ChannelConfig::new(name, "words").depth(DEPTH);
    let mut digests = runtime.create_typed::<u32>(config("digests"))?;
    spawn("crypto", move || {
        let mut blocks = runtime.create_typed::<u32>(config("blocks"))?;
        let digests = connect_typed::<u32>(runtime, "digests");
        loop {
            let mut block = blocks.get();
            *block = block.reverse_bits();
            digests.put_timeout(block, Duration::MAX)?;
        }
    });
    let blocks = connect_typed::<u32>(runtime, "blocks");
    loop {
        for batch in [2, 6, 12] {
            let at_once = if fixed { DEPTH.into() } else { batch };
            for first in (0..batch).step_by(at_once as usize) {
                let part = first..batch.min(first + at_once);
                for block in part.clone() {
                    blocks.put_timeout(blocks.alloc_with(block)?, Duration::MAX)?;
                }
                part.for_each(|_| drop(digests.get()));
            }
            sleep_ticks(100);
        }
    }
}
