//! Loading programs into core 1.
#![allow(unsafe_code)]

use ipcscope_runtime::loader::{Ending, Launcher};

use crate::cores::{self, SECOND_IMAGE};
use crate::dock;
use crate::ipc::An521;

/// As `memory.x` has it.
const SPACE: u32 = 1 << 20;

/// The `loader::Image` of one of the `programs`, which the build script has passed to
/// `embed::programs`.
#[macro_export]
macro_rules! image {
    ($name:literal) => {{
        const BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/", $name, ".bin"));
        // SAFETY: it is this workspace's own code, linked for the second image's memory.
        unsafe { ::ipcscope_runtime::loader::Image::new(BYTES) }
    }};
}

// SAFETY: the first image ends below the space. Core 1 is held in reset until it is first started,
// and states an ending only from the dock, which is in the first image. Whatever else starts the
// core keeps it for good.
unsafe impl Launcher for An521 {
    fn space(core: u8) -> Option<*mut [u8]> {
        let space = core::ptr::slice_from_raw_parts_mut(SECOND_IMAGE as *mut u8, SPACE as usize);
        (core == 1 && cores::core_id() == 0).then_some(space)
    }

    fn is_bootable(_: u8, image: &[u8]) -> bool {
        let [_stack, reset, ..] = image.as_chunks().0 else { return false };
        let reset = u32::from_le_bytes(*reset);
        reset & 1 == 1 && (reset.wrapping_sub(SECOND_IMAGE) as usize) < image.len()
    }

    fn reserve(_: u8) -> bool {
        cores::reserve_core1()
    }

    unsafe fn start(_: u8) {
        cores::start_core1(SECOND_IMAGE, true);
    }

    fn ending(_: u8) -> Option<Ending> {
        dock::ending()
    }

    fn stop(_: u8) {
        dock::request_stop();
    }

    unsafe fn release(_: u8) {
        cores::release_core1();
    }
}
