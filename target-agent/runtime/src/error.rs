//! What can go wrong.

use core::fmt;

use ipcscope_agent::Resource;

use crate::{Board, Buffer, Payload};

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// Nothing has that name.
    NotFound,
    /// Something has that name, or another core is giving it to one.
    Duplicate,
    /// The name is longer than [`MAX_NAME`](crate::MAX_NAME).
    NameTooLong,
    /// A table is full. For a channel, that is the `CHANNELS` of [`Shared`](crate::Shared).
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
    /// The watermark is 0, or more than the channel's depth.
    BadWatermark,
    /// What has that name is of another type or kind, or the message is not of its type.
    WrongType,
    /// The DMA engine reported an error.
    CopyFailed,
    /// One end of the port has closed it.
    Closed,
    /// It is in use, or as many are under way as can be.
    Busy,
    /// All the `VIRTUALS` of [`Shared`](crate::Shared) are in use. The default is none.
    TooFewVirtuals,
    /// All the `PORTS` of [`Shared`](crate::Shared) are in use. The default is none.
    TooFewPorts,
    /// All the board's [accumulators](Board::ACCUMULATORS) are in use, or kept by the plan.
    TooFewAccumulators,
    /// Another core created that name.
    NotOwner,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotFound => "nothing has that name",
            Self::Duplicate => "the name is taken",
            Self::NameTooLong => "the name is too long",
            Self::NoRoom => "there is no room for it",
            Self::BadDepth => "the depth is out of range",
            Self::Incompatible => "the shared state is uninitialised or has another layout",
            Self::Exhausted => "the pool is empty",
            Self::TooLong => "the message is longer than the pool's buffers",
            Self::WrongPool => "the buffer is not from the channel's pool",
            Self::Full => "the channel is full",
            Self::Deleted => "the channel was deleted",
            Self::TimedOut => "the time ran out",
            Self::BadWatermark => "the watermark is out of range",
            Self::WrongType => "it is of another type",
            Self::CopyFailed => "the DMA copy failed",
            Self::Closed => "the port is closed",
            Self::Busy => "it is in use",
            Self::TooFewVirtuals => "Shared has too few VIRTUALS",
            Self::TooFewPorts => "Shared has too few PORTS",
            Self::TooFewAccumulators => "the board has too few ACCUMULATORS",
            Self::NotOwner => "another core owns that name",
        })
    }
}

impl core::error::Error for Error {}

/// A failed put. Turning it into an [`Error`], as `?` does, frees the buffer.
pub struct PutError<B: Board, T: Payload + ?Sized = [u8]> {
    /// Why it failed.
    pub error: Error,
    /// The message, unchanged.
    pub buffer: Buffer<B, T>,
}

impl<B: Board, T: Payload + ?Sized> From<PutError<B, T>> for Error {
    fn from(failure: PutError<B, T>) -> Self {
        failure.error
    }
}

impl<B: Board, T: Payload + ?Sized> fmt::Debug for PutError<B, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PutError").field("error", &self.error).finish_non_exhaustive()
    }
}

/// The pool or the [`Need`](crate::Need) that start-up refused. `Debug` and `Display` both give a
/// sentence, so that `unwrap` names it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct PlanError<'a> {
    /// Its name.
    pub name: &'a str,
    /// Why.
    pub error: Error,
    /// What ran out, if a resource was over-subscribed.
    pub shortage: Option<Shortage>,
    /// Or else the limit that it passed, as the source names it.
    limit: Option<&'static str>,
}

/// More of a resource was wanted than was left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shortage {
    /// Which.
    pub resource: Resource,
    /// How many, or how many bytes.
    pub wanted: usize,
    /// How many earlier needs had left.
    pub left: usize,
}

impl<'a> PlanError<'a> {
    pub(crate) fn new(name: &'a str, error: Error) -> Self {
        Self { name, error, shortage: None, limit: None }
    }

    pub(crate) fn beyond(name: &'a str, limit: &'static str) -> Self {
        Self { limit: Some(limit), ..Self::new(name, Error::NoRoom) }
    }

    pub(crate) fn short(name: &'a str, shortage: Shortage) -> Self {
        Self { shortage: Some(shortage), ..Self::new(name, Error::NoRoom) }
    }
}

impl From<PlanError<'_>> for Error {
    fn from(refusal: PlanError<'_>) -> Self {
        refusal.error
    }
}

impl fmt::Display for PlanError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` ", self.name)?;
        if let Some(limit) = self.limit {
            return write!(f, "does not fit in {limit}");
        }
        let Some(Shortage { resource, wanted, left }) = self.shortage else {
            return write!(f, "is refused: {}", self.error);
        };
        let what = match resource {
            Resource::Queue => "a queue",
            Resource::Accumulator => "an accumulator",
            Resource::Semaphore => "a semaphore",
            Resource::Interrupt => "an interrupt line",
            Resource::Memory => return write!(f, "needs {wanted} bytes, and {left} are left"),
        };
        write!(f, "needs {what}, and none is left")
    }
}

impl fmt::Debug for PlanError<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl core::error::Error for PlanError<'_> {}
