//! Why a request came to nothing.

use core::fmt;

use super::Failure;

/// Why a request came to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// It was refused, or could not be carried out.
    Failed(Failure),
    /// The client's patience ran out. The server may have carried it out all the same.
    NoAnswer,
    /// It could not be sent, such as a path that is [too long](crate::Error::TooLong) for a buffer.
    Channel(crate::Error),
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        Self::Channel(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Failed(Failure::NotFound) => "no file has that path",
            Self::Failed(Failure::Denied) => "the server does not allow it",
            Self::Failed(Failure::BadFile) => "the file is not open for that",
            Self::Failed(Failure::TooManyFiles) => "too many files are open",
            Self::Failed(Failure::Invalid) => "the request is invalid",
            Self::Failed(Failure::Storage) => "the server's storage failed",
            Self::Failed(Failure::Later) => "there is nothing to read yet",
            Self::NoAnswer => "the server does not answer",
            Self::Channel(error) => return error.fmt(f),
        })
    }
}

impl core::error::Error for Error {}
