//! A healthy audio pipeline with a control plane.
#![no_std]
#![no_main]

use demo::{DelayLine, PipelineAgent};

ipcscope_agent::agent!(static AGENT: PipelineAgent);

#[cortex_m_rt::entry]
fn main() -> ! {
    static mut DELAY_LINE: DelayLine = [0; _];
    demo::run_pipeline(&AGENT, DELAY_LINE)
}
