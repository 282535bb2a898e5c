//! All that C sees. The comments here become those of `ipcscope_api.h`.

use core::ffi::{c_char, c_void};

mod start;

mod objects;

mod messages;

mod contexts;

mod host;

mod traps;

mod memory;

#[allow(unused_imports, reason = "the adapters use what C does")]
pub use {contexts::*, host::*, memory::Image, messages::*, objects::*, traps::*};

/// What an object is known by: its handle, its address, or any number. No two channels or pools of
/// the whole system may share one. A key that this image has not created is ignored.
pub type Key = u32;

/// A place in the firmware: IPCSCOPE_HERE, a return address such as IPCSCOPE_CALLER, or NULL.
pub type Where = *const c_void;

/// What IPCSCOPE_HERE points to.
#[repr(C)]
#[allow(dead_code, reason = "it is read as a site")]
pub struct Place {
    pub file: *const c_char,
    pub file_len: u16,
    pub line: u16,
}
