//! What the two images of the tour agree on. It is a vibration monitor: `app`, on core 0, samples a
//! sensor, and loads `dsp` into core 1 to analyse the samples.
//!
//! | Name | Kind | From | To | Carries |
//! |---|---|---|---|---|
//! | `blocks` | DMA | app | dsp | A number chained to a [`Block`], gathered into one buffer |
//! | `mode`, `limit` | Virtual, on `bus` | app | dsp | A [`Mode`], and the peak that raises an alarm |
//! | `levels` | Queue, accumulated | dsp | app | A [`Level`] for each block that is not quiet |
//! | `alarm` | Queue, with its own interrupt | dsp | app | The [`Level`] that passed the limit |
//! | `uplink` | Proxy, looped back to `downlink` | dsp | dsp | The same |
//! | `status` | Port | both | both | Asks for the latest peak, and tells of progress |
//! | `io` | Files and console | dsp | app | Its printing, and reads of `taps` |
//! | `host` | Console | app | ipcscope | Its printing, and reads of what is typed |
#![no_std]

use core::time::Duration;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};
use ipcscope_runtime::{ActiveMessage, Function};

/// The core that analyses.
pub const DSP: u8 = 1;

/// How long either core waits for the other.
pub const LIMIT: Duration = Duration::from_secs(5);

/// The words of the region `board`, which the semaphore of that name guards.
pub mod board {
    /// 1 once the self-test has passed.
    pub const TESTED: usize = 0;
    /// Alarms that the app has yet to report.
    pub const ALARMS: usize = 1;
}

/// Samples in a row.
pub type Block = [i16; 16];

/// What the DSP makes of a block.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    /// Which block.
    pub block: u16,
    /// Its largest filtered sample.
    pub peak: u16,
}

/// What the DSP does to samples.
#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Mode {
    /// Nothing.
    Raw,
    /// Smooths them with its taps.
    Filtered,
}

/// The mean square of some samples.
pub static POWER: Function<Block, u32> = Function::new("power").capture(32);

/// The app's count of samples, which shows the DSP that it is alive.
pub static HEARTBEAT: ActiveMessage<u32> = ActiveMessage::new("heartbeat").capture(4);
