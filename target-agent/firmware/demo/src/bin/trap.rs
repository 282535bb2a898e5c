//! The pipeline, built for a board with external RAM and run on one without.
//!
//! All is well until the listener turns the reverb on, after 0.3 s. The DSP then faults in `mix`,
//! and the app goes on to fill the `audio` channel.
#![no_std]
#![no_main]
#![allow(unsafe_code)]

use demo::{DelayLine, PipelineAgent};

const EXTERNAL_RAM: *mut DelayLine = 0x7000_0000 as _;

ipcscope_agent::agent!(static AGENT: PipelineAgent);

#[cortex_m_rt::entry]
fn main() -> ! {
    // SAFETY: none. This is the scenario's bug: nothing is fitted at that address.
    demo::run_pipeline(&AGENT, unsafe { &mut *EXTERNAL_RAM })
}
