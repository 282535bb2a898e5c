//! What can go wrong with an emulated board.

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
    /// QEMU has no file-backed RAM on this operating system.
    #[error("QEMU for Windows cannot share a board's RAM; run emulated boards under WSL")]
    UnsupportedHost,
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
    /// The operating system refused a file, a socket or a process.
    #[error("could not set up the emulated board: {0}")]
    Host(std::io::Error),
}
