//! What tells this build from another, under a linker script that marks nothing.

use ipcscope_agent::Image;

/// Functions that lie further apart are in different memories, such as flash and RAM.
const MOST_BYTES: usize = 2 << 20;

/// The code from the firmware's `landmark` to the library, and as much before it as can be found.
///
/// A library is linked after the firmware's own files, so this is most of them. Any other change of
/// size moves something that this code refers to.
pub(crate) fn image(landmark: *const ()) -> Image {
    let late = image as *const ();
    let known = [landmark, early as *const ()].into_iter().map(<*const ()>::addr);
    let near = known.filter(|address| address.abs_diff(late.addr()) <= MOST_BYTES);
    let (start, end) =
        near.fold((late.addr(), late.addr()), |(start, end), it| (start.min(it), end.max(it)));
    let start = (start & !1).next_multiple_of(4);
    let words = end.saturating_sub(start) / 4;
    Image([core::ptr::slice_from_raw_parts(start as *const u32, words), &[]])
}

/// Most scripts put this section ahead of those that `-ffunction-sections` makes.
#[unsafe(naked)]
#[unsafe(link_section = ".text")]
extern "C" fn early() {
    core::arch::naked_asm!("bx lr")
}
