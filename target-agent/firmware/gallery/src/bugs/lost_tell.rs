//! Two commands are told one after the other. A port keeps only the newest tell, so the motor, which
//! looks now and then, starts without its speed.

use core::time::Duration;

use an521::time::sleep_ticks;
use ipcscope_runtime::{Incoming, PoolConfig};

use crate::{Ending, spawn};

const SET_SPEED: [u32; 3] = [1, 1200, 0];
const START: [u32; 3] = [2, 0, 0];

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("words", 1, 4)]);
    spawn("motor", move || {
        let mut port = runtime.serve_port("commands")?;
        loop {
            sleep_ticks(10);
            if let Some(Incoming::Ask(ask)) = port.try_receive()? {
                port.answer(ask, [0; _])?;
            }
        }
    });
    let mut port = runtime.open_port("commands", Duration::MAX)?;
    loop {
        if fixed {
            port.ask(SET_SPEED, Duration::MAX)?;
            port.ask(START, Duration::MAX)?;
        } else {
            port.tell(SET_SPEED)?;
            port.tell(START)?;
        }
        sleep_ticks(100);
    }
}
