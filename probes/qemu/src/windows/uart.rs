//! Where the UART's socket is. A symbolic link takes a privilege here, so QEMU is given the user's
//! path itself, and there is nothing to join.

use std::io;
use std::path::{self, Path};

/// What QEMU is told, as the value of an option, in which a single comma would be a separator.
pub(crate) fn address(path: &Path) -> io::Result<String> {
    Ok(path::absolute(path)?.display().to_string().replace(',', ",,"))
}

pub(crate) fn publish(_folder: &Path, _path: &Path) -> io::Result<()> {
    Ok(())
}

pub(crate) fn lead_to(_folder: &Path, _path: &Path) -> io::Result<()> {
    Ok(())
}
