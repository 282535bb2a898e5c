//! What can go wrong with an emulated board.

use std::path::PathBuf;

/// An emulated board could not be started or reached.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// QEMU is not on the `PATH`.
    #[error("emulated boards need {program}, which was not found; install it ({packages})")]
    NotInstalled {
        /// The program that was looked for.
        program: &'static str,
        /// The packages that provide it.
        packages: &'static str,
    },
    /// QEMU has exited. A core that locks up causes this.
    #[error("QEMU has stopped, as it does when a core locks up or has no firmware: {0}")]
    Stopped(String),
    /// Nothing answers at a selector.
    #[error("no emulated board is running at {0}; use the value that `ipcscope emulate` prints")]
    NoBoard(String),
    /// The board is another chip, or belongs to another version of this crate.
    #[error("that board is a {found}, not a {expected}; start it again with `ipcscope emulate`")]
    WrongBoard {
        /// What the board says it is.
        found: String,
        /// What was asked for.
        expected: String,
    },
    /// The process that owns the board has gone, or does not answer.
    #[error("the emulated board no longer answers; is `ipcscope emulate` still running?")]
    Disconnected,
    /// A [`Blow`](crate::Blow) has spoilt a transfer.
    #[error("the transfer was garbled")]
    Garbled,
    /// One has taken the probe away.
    #[error("the probe is unplugged")]
    Unplugged,
    /// Something is at the path that the UART should listen at.
    #[error("{} already exists; give --uart another path, or remove it if it is unused", .0.display())]
    UartPathExists(PathBuf),
    /// No peer could name the path that the UART should listen at.
    #[error(
        "{} is too long for a socket; give --uart at most {max} bytes, as with a relative path",
        path.display()
    )]
    UartPathTooLong {
        /// The path.
        path: PathBuf,
        /// The most bytes that it may have.
        max: usize,
    },
    /// The path that the UART should listen at cannot be made.
    #[error(
        "cannot listen at {}; give --uart a path in a folder that you can write to ({cause})",
        path.display()
    )]
    UartCannotListen {
        /// The path.
        path: PathBuf,
        /// What the operating system said.
        cause: std::io::Error,
    },
    /// The UART's peer is not there.
    #[error(
        "nobody listens at {}; first start the other end, such as a board with --uart listen:PATH \
         ({cause})",
        path.display()
    )]
    UartNobodyListens {
        /// The path.
        path: PathBuf,
        /// What QEMU said.
        cause: String,
    },
    /// The operating system refused a file, a socket or a process.
    #[error("could not set up the emulated board: {0}")]
    Host(std::io::Error),
}
