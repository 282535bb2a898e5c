//! Which bug runs. The bugs share one image to keep ipcscope small, and `ipcscope demo` writes the
//! choice into it before it loads it, as a production line would a serial number.
#![allow(unsafe_code)]

/// A bug's name, padded with zeros.
pub type Name = [u8; 23];

#[repr(C)]
struct Choice {
    /// What the writer looks for.
    marker: [u8; 16],
    fixed: u8,
    bug: Name,
}

static CHOICE: Choice = Choice { marker: *b"gallery's choice", fixed: 0, bug: [0; _] };

/// The bug, and whether it is fixed.
pub fn read() -> (Name, bool) {
    // SAFETY: it is a static, and any bytes are valid in it.
    let choice = unsafe { (&raw const CHOICE).read_volatile() };
    (choice.bug, choice.fixed != 0)
}
