//! What a board needs of Windows. `unix` offers the same names.

#![allow(unsafe_code)]

mod janitor;
mod ram;
pub(crate) mod uart;

use std::io;

pub(crate) use janitor::Janitor;
pub(crate) use ram::Ram;
pub(crate) use uds_windows as socket;

/// The outcome of a call that has just returned `success`.
fn checked(success: windows_sys::core::BOOL) -> io::Result<()> {
    if success == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
