//! Prints through the main core's service `io`, with buffers from the pool `io`, and exits with 0.
//!
//! It has no agent, so that the main image can trace core 1 when it uses it afterwards.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

use core::fmt::Write;

use ipcscope_runtime::io::{Client, PATIENCE};

#[cortex_m_rt::entry]
fn main() -> ! {
    an521::start_untraced();
    // SAFETY: only a runtime that is set up can launch this.
    let runtime = unsafe { an521::ipc::join() };
    let greeted = Client::of_core(runtime, "io", "io", PATIENCE)
        .map(|main| writeln!(main.console(), "Hello from core {}", an521::core_id()));
    an521::exit(greeted.is_err().into())
}
