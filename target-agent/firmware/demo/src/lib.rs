//! An audio pipeline on two cores, which several of the demo's scenarios share.
//!
//! | Channel | From | To | Carries |
//! |---|---|---|---|
//! | `audio` | app | dsp | A frame every 4 ms, which wakes the DSP |
//! | `playback` | dsp | app | The same buffer, processed |
//! | `meter` | dsp | app | Levels every few frames, which the app collects in batches |
//! | `control` | app | dsp | A `Control` now and then |
//! | `echo` | the debugger | dsp | Any bytes |
//! | `echo.reply` | dsp | app | Those bytes |
//!
//! The statics `GAIN_DB` and `FRAMES_PROCESSED` are there to be watched from the debugger.
#![no_std]

mod app;
mod dsp;
mod effects;
mod messages;
mod synth;

use ipcscope_agent::Agent;
use ipcscope_runtime::PoolConfig;

pub use effects::DelayLine;

/// An agent whose rings outlast a host that is busy for seconds, and that can inject a whole frame.
pub type PipelineAgent = Agent<2, { 128 * 1024 }, 64, 16, 512>;

const POOLS: [PoolConfig<'_>; 2] = [
    PoolConfig::new("frames", 24, size_of::<messages::Frame>() as u16),
    PoolConfig::new("messages", 32, 64),
];

/// Runs the application on this core and the signal processing on the other.
pub fn run_pipeline(agent: &'static PipelineAgent, delay_line: &'static mut DelayLine) -> ! {
    an521::start(agent, "app");
    let runtime = an521::ipc::init(&POOLS);
    an521::spawn(move || {
        an521::start(agent, "dsp");
        let Err(error) = dsp::run(runtime, delay_line);
        panic!("the DSP cannot start: {error}");
    });
    let Err(error) = app::run(runtime);
    panic!("the app cannot start: {error}");
}
