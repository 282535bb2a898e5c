//! Each core spells a channel's name in its own way, so the sender waits for it for ever.

use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{Ending, spawn};

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("small", 8, 4)]);
    spawn("motor", move || {
        let mut commands = runtime.create(ChannelConfig::new("motor_cmd", "small"))?;
        loop {
            commands.get();
        }
    });
    let name = if fixed { "motor_cmd" } else { "motor-cmd" };
    let commands = loop {
        match runtime.find(name) {
            Ok(commands) => break commands,
            Err(_) => sleep_ticks(10),
        }
    };
    loop {
        _ = commands.send(b"step");
        sleep_ticks(50);
    }
}
