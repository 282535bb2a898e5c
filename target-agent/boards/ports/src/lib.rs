//! Ports of ipcscope's runtime. They have been built, but none has run on silicon.
//!
//! A port sets up no clocks, starts no core and defines no handler, so it works beside a HAL.
//! Registers have the names that their vendors' headers use.
#![no_std]

mod an521;
mod register;
mod rp2040;
mod rp2350;
mod stm32h755;

pub use an521::An521;
use ipcscope_runtime::{Board, Memory};
pub use register::Register;
pub use rp2040::Rp2040;
pub use rp2350::Rp2350;
pub use stm32h755::Stm32h755;

/// Where the firmware keeps the runtime's `Shared`, whose sizes are the firmware's to choose.
///
/// # Safety
/// As [`Board`] asks of [`Board::memory`].
pub unsafe trait Place: 'static {
    /// What `Shared::memory` gives.
    fn memory() -> Memory;
}

/// What the firmware of a two-core [`Board`] must call, beside what the runtime does.
pub trait Port: Board {
    /// The number of each core's doorbell interrupt.
    const DOORBELLS: [u16; 2];

    /// Starts the counter, and lets the calling core ring and be rung. Call it on each core, after
    /// the clocks are set up and before the runtime is.
    ///
    /// # Safety
    /// The code must be running on this chip, and leave to the port what its type says it uses.
    unsafe fn enable();

    /// Lowers the calling core's doorbell. Its handler calls this, and then `Runtime::on_doorbell`.
    fn acknowledge();

    /// The number of the calling core's doorbell interrupt.
    fn doorbell() -> u16 {
        Self::DOORBELLS[usize::from(Self::core()) % 2]
    }
}
