//! What can go wrong.

use core::fmt;

use crate::{Board, Buffer};

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No channel or pool has that name.
    NotFound,
    /// A channel or a pool has that name, or another core is giving it to one.
    Duplicate,
    /// The name is longer than [`MAX_NAME`](crate::MAX_NAME).
    NameTooLong,
    /// [`Shared`](crate::Shared) is too small for another channel, or for these pools.
    NoRoom,
    /// The depth is 0, or more than the `DEPTH` of [`Shared`](crate::Shared).
    BadDepth,
    /// The shared state is not initialised, or the image that did so lays it out differently.
    Incompatible,
    /// The pool has no free buffer.
    Exhausted,
    /// The message is longer than the pool's buffers.
    TooLong,
    /// The buffer is not from the channel's pool.
    WrongPool,
    /// The channel holds as many messages from this core as it can.
    Full,
    /// The channel's reader has deleted it.
    Deleted,
    /// The time ran out.
    TimedOut,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFound => "nothing has that name",
            Self::Duplicate => "the name is taken",
            Self::NameTooLong => "the name is too long",
            Self::NoRoom => "the shared state is too small",
            Self::BadDepth => "the depth is out of range",
            Self::Incompatible => "the shared state is uninitialised or has another layout",
            Self::Exhausted => "the pool is empty",
            Self::TooLong => "the message is longer than the pool's buffers",
            Self::WrongPool => "the buffer is not from the channel's pool",
            Self::Full => "the channel is full",
            Self::Deleted => "the channel was deleted",
            Self::TimedOut => "the time ran out",
        })
    }
}

impl core::error::Error for Error {}

/// A failed put. Turning it into an [`Error`], as `?` does, frees the buffer.
pub struct PutError<B: Board> {
    /// Why it failed.
    pub error: Error,
    /// The message, unchanged.
    pub buffer: Buffer<B>,
}

impl<B: Board> From<PutError<B>> for Error {
    fn from(failure: PutError<B>) -> Self {
        failure.error
    }
}

impl<B: Board> fmt::Debug for PutError<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PutError").field("error", &self.error).finish_non_exhaustive()
    }
}
