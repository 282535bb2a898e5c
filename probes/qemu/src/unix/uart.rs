//! Where the UART's socket is.
//!
//! QEMU deletes whatever is at a path that it listens on. So it is given only a fixed name in the
//! board's private folder, and a symbolic link joins that name and the user's path. Making a link
//! replaces nothing, and the folder keeps other users out.

use std::io;
use std::os::unix::fs::symlink;
use std::path::{self, Path};

/// QEMU's name for the socket, in the board's folder.
pub(super) const UART_FILE: &str = "uart";

/// What QEMU is told, as the value of an option.
pub(crate) fn address(_: &Path) -> io::Result<String> {
    Ok(UART_FILE.into())
}

/// Has `path` lead to the socket that QEMU listens on.
pub(crate) fn publish(folder: &Path, path: &Path) -> io::Result<()> {
    symlink(folder.join(UART_FILE), path)
}

/// Has QEMU's address lead to the socket at `path`.
pub(crate) fn lead_to(folder: &Path, path: &Path) -> io::Result<()> {
    symlink(path::absolute(path)?, folder.join(UART_FILE))
}
