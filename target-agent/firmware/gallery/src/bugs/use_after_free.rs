//! A C-style driver keeps a handle to send later, but its caller only lent the buffer, which is
//! freed as it goes out of scope.
#![allow(unsafe_code)]

use an521::ipc::{Buffer, Writer, connect};
use an521::time::sleep_ticks;
use ipcscope_runtime::{ChannelConfig, Error, PoolConfig, RawBuffer};

use crate::{Ending, spawn};

pub fn run(fixed: bool) -> Ending {
    let runtime = an521::ipc::init(&[PoolConfig::new("reports", 8, 8)]);
    spawn("radio", move || {
        let mut uplink = runtime.create(ChannelConfig::new("uplink", "reports"))?;
        loop {
            uplink.get();
        }
    });
    let uplink = connect(runtime, "uplink");
    loop {
        let pending = prepare(&uplink, fixed);
        // The driver waits for its slot.
        sleep_ticks(20);
        // A slot for which there was no buffer is skipped.
        let Ok(pending) = pending else { continue };
        // SAFETY: only if the buffer was given up.
        _ = uplink.put(unsafe { Buffer::from_raw(pending) });
    }
}

fn prepare(uplink: &Writer, fixed: bool) -> Result<RawBuffer, Error> {
    let mut report = uplink.alloc(8)?;
    report.fill(42);
    Ok(if fixed { report.into_raw() } else { report.as_raw() })
}
