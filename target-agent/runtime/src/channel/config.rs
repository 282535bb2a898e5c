//! Describing a channel.

use core::time::Duration;

use ipcscope_agent::{ChannelKind, Spec};

use super::directory::{POLLED, Settings};
use crate::heap::PoolEntry;
use crate::shared::name::Name;
use crate::{Board, Error, Payload};

/// How a channel's reader learns of a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notification {
    /// Each put from another core rings the reader's doorbell, and a blocking get sleeps.
    #[default]
    Doorbell,
    /// The reader looks for itself, and a blocking get spins.
    Polled,
    /// One ring for a batch. A blocking get sleeps until `watermark` messages wait, or until fewer
    /// have waited for `timeout`, and then gives all of them without sleeping.
    Accumulated {
        /// From 1 to the channel's depth.
        watermark: u16,
        /// The reader times it from its next interrupt, and notices the end at an interrupt too.
        /// [`Duration::MAX`] waits for the watermark alone.
        timeout: Duration,
    },
}

/// A channel for [`Runtime::create`](crate::Runtime::create).
#[derive(Clone, Copy, Debug)]
pub struct ChannelConfig<'a> {
    pub(crate) name: &'a str,
    pub(crate) notification: Notification,
    pool: &'a str,
    source: &'a str,
    kind: ChannelKind,
    depth: Option<u16>,
    capture: u16,
}

impl<'a> ChannelConfig<'a> {
    /// A channel that carries buffers from the pool named `pool`.
    pub const fn new(name: &'a str, pool: &'a str) -> Self {
        let (notification, kind) = (Notification::Doorbell, ChannelKind::Queue);
        Self { name, notification, pool, source: pool, kind, depth: None, capture: 0 }
    }

    /// How many messages it holds from each core. The default is the most that
    /// [`Shared`](crate::Shared) allows.
    pub const fn depth(self, depth: u16) -> Self {
        Self { depth: Some(depth), ..self }
    }

    /// How its reader learns of a message. The default is the doorbell.
    pub const fn notification(self, notification: Notification) -> Self {
        Self { notification, ..self }
    }

    /// Records the first `bytes` of each message in the trace, until the debugger says otherwise.
    /// The default is none.
    pub const fn capture(self, bytes: u16) -> Self {
        Self { capture: bytes, ..self }
    }

    /// Records a checksum at each put and each get in place of any bytes, so that the debugger can
    /// tell when the reader sees other bytes than were sent.
    pub const fn checksums(self) -> Self {
        self.capture(Spec::CHECKSUM)
    }

    /// Has the DMA engine copy each message into the channel's pool, so that a slow reader holds
    /// none of its writers' buffers. They allocate from the pool named `source`, and may put a
    /// buffer from any pool. A chain arrives as one buffer.
    pub const fn dma(self, source: &'a str) -> Self {
        Self { source, ..self.of_kind(ChannelKind::Dma) }
    }

    pub(super) fn or_depth(self, depth: u16) -> Self {
        self.depth(self.depth.unwrap_or(depth))
    }

    pub(crate) const fn of_kind(self, kind: ChannelKind) -> Self {
        Self { kind, ..self }
    }

    #[track_caller]
    pub(crate) fn settings<B: Board, T: Payload + ?Sized>(&self) -> Result<Settings, Error> {
        let (pool, source) =
            (PoolEntry::named::<B>(self.pool)?, PoolEntry::named::<B>(self.source)?);
        let (depth, message) = (checked_depth::<B>(self.depth)?, T::describe());
        if message.size > pool.shape().size.min(source.shape().size).into() {
            return Err(Error::TooLong);
        }
        let watermark = match self.notification {
            Notification::Polled => POLLED,
            Notification::Doorbell => 1,
            Notification::Accumulated { watermark, .. } if (1..=depth).contains(&watermark) => {
                watermark
            }
            Notification::Accumulated { .. } => return Err(Error::BadWatermark),
        };
        Ok(Settings {
            message,
            depth,
            watermark,
            capture: self.capture,
            pool: pool.shape().index,
            source: source.shape().index,
            accumulates: matches!(self.notification, Notification::Accumulated { .. }),
            ..Settings::named::<B>(Name::new(self.name)?, self.kind)
        })
    }
}

pub(super) fn checked_depth<B: Board>(depth: Option<u16>) -> Result<u16, Error> {
    let most = B::memory().depth;
    Some(depth.unwrap_or(most)).filter(|depth| (1..=most).contains(depth)).ok_or(Error::BadDepth)
}
