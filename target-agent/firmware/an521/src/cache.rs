//! This board as if its buffers were cached, and not coherent.
//!
//! QEMU has no caches, so this port models them: each core has a private copy of the buffers, which
//! only a clean or an invalidate moves to or from the memory that the DMA engine sees.
#![allow(unsafe_code)]

use ipcscope_runtime::{Board, Error, Memory, Shared};

use crate::ipc::An521;

const LINE: usize = 32;

#[repr(align(32))]
struct Buffers([u8; 4096]);

static SHARED: Shared<2, 4, 2, 16, 0> = Shared::new();
/// Each core's cache, and then the memory.
static mut COPIES: [Buffers; 3] = [const { Buffers([0; _]) }; _];

fn copy_of(owner: u8) -> *mut [u8] {
    // SAFETY: no reference is made.
    unsafe { &raw mut COPIES[usize::from(owner)].0 }
}

fn in_memory(cached: *const u8) -> *mut u8 {
    copy_of(2).cast::<u8>().wrapping_add(cached.addr() - copy_of(crate::core_id()).addr())
}

/// The board with the modelled caches, and room for 16 buffers in 4 KiB.
pub struct Cached;

// SAFETY: as for `An521`. The runtime keeps only offsets into the buffers, so each core's may be
// elsewhere.
unsafe impl Board for Cached {
    const TICK_HZ: u32 = An521::TICK_HZ;
    const CACHE_LINE: usize = LINE;

    fn memory() -> Memory {
        // SAFETY: nothing else uses it.
        unsafe { SHARED.memory().with_buffers(copy_of(Self::core())) }
    }

    fn core() -> u8 {
        An521::core()
    }

    fn ring(core: u8) {
        An521::ring(core);
    }

    fn sleep() {
        An521::sleep();
    }

    fn ticks() -> u32 {
        An521::ticks()
    }

    fn relax() {
        An521::relax();
    }

    unsafe fn copy(from: *const u8, to: *mut u8, len: usize) -> Result<(), Error> {
        // SAFETY: the caller's promise.
        unsafe { An521::copy(in_memory(from), in_memory(to), len) }
    }

    fn clean(bytes: *const [u8]) {
        let (start, len) = (bytes.cast::<u8>(), bytes.len().next_multiple_of(LINE));
        // SAFETY: whole lines of buffers that the caller owns.
        unsafe { in_memory(start).copy_from(start, len) }
    }

    unsafe fn invalidate(bytes: *mut [u8]) {
        let (start, len) = (bytes.cast::<u8>(), bytes.len().next_multiple_of(LINE));
        // SAFETY: likewise.
        unsafe { start.copy_from(in_memory(start), len) }
    }
}
