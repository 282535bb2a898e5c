//! Describing pools and channels.

/// A pool for [`Runtime::init`](crate::Runtime::init).
#[derive(Clone, Copy, Debug)]
pub struct PoolConfig<'a> {
    pub(crate) name: &'a str,
    pub(crate) buffers: u16,
    pub(crate) size: u16,
}

impl<'a> PoolConfig<'a> {
    /// A pool of `buffers` buffers of `size` bytes. Each starts on a multiple of 8.
    pub const fn new(name: &'a str, buffers: u16, size: u16) -> Self {
        Self { name, buffers, size }
    }
}

/// How a channel's reader learns of a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Notification {
    /// Each put from another core rings the reader's doorbell, and a blocking get sleeps.
    #[default]
    Doorbell,
    /// The reader looks for itself, and a blocking get spins.
    Polled,
}

/// A channel for [`Runtime::create`](crate::Runtime::create).
#[derive(Clone, Copy, Debug)]
pub struct ChannelConfig<'a> {
    pub(crate) name: &'a str,
    pub(crate) pool: &'a str,
    pub(crate) depth: Option<u16>,
    pub(crate) notification: Notification,
    pub(crate) capture: u16,
}

impl<'a> ChannelConfig<'a> {
    /// A channel that carries buffers from the pool named `pool`.
    pub const fn new(name: &'a str, pool: &'a str) -> Self {
        Self { name, pool, depth: None, notification: Notification::Doorbell, capture: 0 }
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

    /// Records the first `bytes` of each message in the trace. The default is none.
    pub const fn capture(self, bytes: u16) -> Self {
        Self { capture: bytes, ..self }
    }
}
