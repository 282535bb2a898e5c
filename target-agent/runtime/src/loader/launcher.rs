//! What loading needs from the hardware, and from the firmware.
#![allow(unsafe_code)]

use crate::Board;

/// A board on which one core can load and start another, time after time.
///
/// # Safety
/// - [`Launcher::space`] is memory that is used only by the core's loaded programs.
/// - [`Launcher::reserve`] takes only a core that has run nothing but loaded programs.
/// - From [`Launcher::reserve`] to [`Launcher::start`], and once [`Launcher::ending`] gives one,
///   the core runs nothing from that space, and never goes back to what it ran.
pub unsafe trait Launcher: Board {
    /// Where the image of `core` goes, if the calling core can load it.
    fn space(core: u8) -> Option<*mut [u8]>;

    /// Whether `image` could start from the space of `core`.
    fn is_bootable(core: u8, image: &[u8]) -> bool;

    /// Takes `core`, unless it is in use.
    fn reserve(core: u8) -> bool;

    /// Starts `core` from its space, once what was written there is visible to it.
    ///
    /// # Safety
    /// The caller must have reserved it, and put an [`Image`] there.
    unsafe fn start(core: u8);

    /// How the program ended, once it has. The core then rings the one that started it.
    fn ending(core: u8) -> Option<Ending>;

    /// Resets `core`, or asks it to end its program.
    fn stop(core: u8);

    /// Lets `core` be used again.
    ///
    /// # Safety
    /// The caller must have reserved it, and seen its program end.
    unsafe fn release(core: u8);
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By its own choice, with this code.
    Exited(i32),
    /// At a fault or a panic.
    Trapped,
    /// At [`Launcher::stop`].
    Stopped,
}

/// A program for another core, as the bytes that go at the start of its space.
#[derive(Clone, Copy, Debug)]
pub struct Image<'a>(pub(super) &'a [u8]);

impl<'a> Image<'a> {
    /// # Safety
    /// The program is trusted as the caller's own code is. It must keep to its own core and memory,
    /// and to what it reaches through the runtime.
    pub const unsafe fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }
}
