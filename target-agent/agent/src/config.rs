//! What the firmware tells the agent as a core starts.
#![allow(unsafe_code)]

use ipcscope_wire::layout::Identity;

use crate::clock::Clock;

/// What a core says of itself.
#[derive(Clone, Copy, Debug)]
pub struct Config {
    /// The core's name.
    pub name: &'static str,
    /// Gives the calling core's number in the whole system, from 0 to 15.
    pub core_id: fn() -> u8,
    /// What timestamps its events.
    pub clock: Clock,
    /// What identifies the build.
    pub image: Image,
}

/// The firmware's code and constants. The agent digests them as it starts, and the host does the
/// same with the ELF, so that a wrong ELF is refused.
#[derive(Clone, Copy, Debug)]
pub struct Image(pub [*const [u32]; 2]);

impl Image {
    /// For firmware that has no ELF, such as a simulation.
    pub const NONE: Self = Self([&[]; 2]);

    /// `.text` and `.rodata`, as cortex-m-rt's linker script marks them.
    #[cfg(all(target_os = "none", target_arch = "arm"))]
    #[inline(always)]
    pub fn cortex_m_rt() -> Self {
        Self::linked()
    }

    /// `.text` and `.rodata`, as riscv-rt's linker script marks them.
    #[cfg(all(target_os = "none", target_arch = "riscv32"))]
    #[inline(always)]
    pub fn riscv_rt() -> Self {
        Self::linked()
    }

    /// Both scripts use these names.
    #[cfg(target_os = "none")]
    #[inline(always)]
    pub(crate) fn linked() -> Self {
        unsafe extern "C" {
            static __stext: u32;
            static __etext: u32;
            static __srodata: u32;
            static __erodata: u32;
        }
        let range = |start: *const u32, end: *const u32| {
            core::ptr::slice_from_raw_parts(start, (end as usize - start as usize) / 4)
        };
        Self([
            range(&raw const __stext, &raw const __etext),
            range(&raw const __srodata, &raw const __erodata),
        ])
    }

    /// # Safety
    /// Both ranges must be readable.
    pub(crate) unsafe fn identity(self) -> Identity {
        let words = self.0.into_iter().flat_map(|range| {
            // SAFETY: the caller's promise. Volatile, as the range spans many objects.
            (0..range.len())
                .map(move |index| unsafe { range.cast::<u32>().add(index).read_volatile() })
        });
        let ranges = self.0.map(|range| [range.cast::<u32>() as u32, 4 * range.len() as u32]);
        Identity { ranges, digest: Identity::digest(words) }
    }
}
