//! A gallery of real bugs. Each file in `bugs` commits one, unless it is told that it is `fixed`,
//! and none tells the debugger anything of it.
#![no_std]
#![no_main]

mod bugs;
mod choice;

use core::convert::Infallible;

use ipcscope_agent::Agent;
use ipcscope_runtime::Error;

ipcscope_agent::agent!(static AGENT: Agent<2, { 16 * 1024 }, 96, 48>);

/// How a core's program ends, if it does.
type Ending = Result<Infallible, Error>;

#[cortex_m_rt::entry]
fn main() -> ! {
    an521::start(&AGENT, "app");
    let (bug, fixed) = choice::read();
    let Err(error) = bugs::run(&bug, fixed);
    panic!("{error}");
}

/// Runs `program` on core 1.
fn spawn(name: &'static str, program: impl FnOnce() -> Ending + Send + 'static) {
    an521::spawn(move || {
        an521::start(&AGENT, name);
        let Err(error) = program();
        panic!("{error}");
    });
}
