//! A second driver was copied from the first, with the name of its channel.

use an521::ipc::connect;
use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, PoolConfig};

use crate::{Ending, spawn};

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("small", 8, 4)]);
    let mut keys = runtime.create(ChannelConfig::new("events", "small"))?;
    spawn("radio", move || {
        let name = if fixed { "radio-events" } else { "events" };
        let mut events = runtime.create(ChannelConfig::new(name, "small"))?;
        loop {
            events.get();
        }
    });
    let keypad = connect(runtime, "events");
    loop {
        keypad.send(b"key")?;
        keys.get();
        sleep_ticks(50);
    }
}
