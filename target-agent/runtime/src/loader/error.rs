//! Why a program did not start, or gave no exit code.

use core::fmt;

/// Why a program did not start, or gave no exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The calling core cannot load that one.
    NoCore,
    /// The image is larger than the space for it.
    TooLarge,
    /// The image was not linked to start from that space.
    NotBootable,
    /// The core runs something else.
    Busy,
    /// The program is still running.
    TimedOut,
    /// It met a fault or a panic.
    Trapped,
    /// It was torn down before it exited.
    Stopped,
    /// It did not stop when told to, so its core is lost until a reset.
    Stuck,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoCore => "this core cannot load that one",
            Self::TooLarge => "the image is larger than the space for it",
            Self::NotBootable => "the image was not linked for that core",
            Self::Busy => "the core is in use",
            Self::TimedOut => "the program is still running",
            Self::Trapped => "the program trapped",
            Self::Stopped => "the program was stopped",
            Self::Stuck => "the program does not stop",
        })
    }
}

impl core::error::Error for Error {}
