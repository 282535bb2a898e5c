//! Memory to memory copies by the PL081, which has a channel for each core.
#![allow(unsafe_code)]

use ipcscope_agent::masked;
use ipcscope_runtime::Error;

use crate::register::{
    DMA_BUSY, DMA_CHANNEL_CONFIG, DMA_CONFIG, DMA_CONTROL, DMA_DESTINATION, DMA_ERROR_CLEAR,
    DMA_ERRORS, DMA_LINK, DMA_SOURCE,
};
use crate::{core_id, relax};

/// Interrupts are masked for each piece, so that a handler that copies finds the channel free.
const PIECE: usize = 256;

/// Copies `len` bytes, and returns when they have arrived.
///
/// # Safety
/// As for [`core::ptr::copy_nonoverlapping`].
pub unsafe fn copy(from: *const u8, to: *mut u8, len: usize) -> Result<(), Error> {
    (0..len).step_by(PIECE).try_for_each(|done| {
        masked(|| {
            transfer(
                (from as usize + done) as u32,
                (to as usize + done) as u32,
                PIECE.min(len - done) as u32,
            )
        })
    })
}

fn transfer(from: u32, to: u32, len: u32) -> Result<(), Error> {
    const ENABLE: u32 = 1;
    const STEP_BOTH_ADDRESSES: u32 = 0b11 << 26;
    const WORDS_AT_BOTH_ENDS: u32 = 2 << 18 | 2 << 21;
    let (channel, bit) = (usize::from(core_id()), 1 << core_id());
    let size =
        if (from | to | len).is_multiple_of(4) { WORDS_AT_BOTH_ENDS | (len / 4) } else { len };
    DMA_CONFIG.write(ENABLE);
    DMA_ERROR_CLEAR.write(bit);
    DMA_SOURCE[channel].write(from);
    DMA_DESTINATION[channel].write(to);
    DMA_LINK[channel].write(0);
    DMA_CONTROL[channel].write(STEP_BOTH_ADDRESSES | size);
    // The engine must see what this core has written, and this core then what the engine has.
    cortex_m::asm::dsb();
    DMA_CHANNEL_CONFIG[channel].write(ENABLE);
    while DMA_BUSY.read() & bit != 0 {
        relax();
    }
    cortex_m::asm::dsb();
    if DMA_ERRORS.read() & bit == 0 { Ok(()) } else { Err(Error::CopyFailed) }
}
