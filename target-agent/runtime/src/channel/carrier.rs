//! Virtual channels, which share one queue and its interrupt.
//!
//! A writer marks each message with its channel. The reading core sorts the queue into a backlog
//! for each channel, so one that is read late holds up no other. A virtual channel's own counts
//! say how many of its messages wait in either place, which bounds it by its depth.
#![allow(unsafe_code)]

use core::marker::PhantomData;

use ipcscope_agent::{ChannelKind, Property, TypeAnchor, masked};

use super::config::checked_depth;
use super::directory::{Entry, Settings};
use super::user::{User, entry, lane};
use crate::board::Core;
use crate::heap::{Contents, Descriptor};
use crate::shared::name::Name;
use crate::{Board, Buffer, ChannelConfig, Error, Message, Payload, Reader};

/// A queue for virtual channels, from [`Runtime::create_queue`](crate::Runtime::create_queue). It
/// lasts until the next reset, or its program's teardown. The core that made it reads all its
/// channels.
pub struct Queue<B: Board> {
    index: u16,
    line: u8,
    depth: u16,
    stays_on_its_core: PhantomData<*const B>,
}

impl<B: Board> Queue<B> {
    #[track_caller]
    pub(crate) fn new(name: &str, depth: u16) -> Result<Self, Error> {
        let depth = checked_depth::<B>(Some(depth))?;
        let named = Settings::named::<B>(Name::new(name)?, ChannelKind::Queue);
        let user = User::<B>::reserve(Settings { depth, carries: true, ..named })?;
        user.open(depth, 0, TypeAnchor::NONE);
        let (index, line) = (user.index, user.settings().line);
        // Its entry must outlast every channel's reader.
        core::mem::forget(user);
        Ok(Self { index, line, depth, stays_on_its_core: PhantomData })
    }

    /// Makes a virtual channel, as [`Runtime::create`](crate::Runtime::create) makes others. Its
    /// depth is at most the queue's. It cannot be a DMA channel, which is [`Error::WrongType`].
    #[track_caller]
    pub fn create(&self, config: ChannelConfig<'_>) -> Result<Reader<B>, Error> {
        self.create_any(config)
    }

    /// As [`Queue::create`], for messages of one type.
    #[track_caller]
    pub fn create_typed<T: Message>(
        &self,
        config: ChannelConfig<'_>,
    ) -> Result<Reader<B, T>, Error> {
        self.create_any(config)
    }

    #[track_caller]
    fn create_any<T: Payload + ?Sized>(
        &self,
        config: ChannelConfig<'_>,
    ) -> Result<Reader<B, T>, Error> {
        let own = config.or_depth(self.depth).settings::<B, T>()?;
        if own.kind != ChannelKind::Queue {
            return Err(Error::WrongType);
        } else if own.depth > self.depth {
            return Err(Error::BadDepth);
        }
        // SAFETY: this is the queue's core. Messages for deleted channels hold their entries.
        unsafe { sort::<B>(self.index) };
        let (kind, carrier, line) = (ChannelKind::Virtual, self.index, self.line);
        let reader = Reader::open(Settings { kind, carrier, line, ..own }, config.notification)?;
        reader.describe(Property::Carrier(entry::<B>(carrier).id()));
        Ok(reader)
    }
}

/// The messages that have been sorted out of a queue for one channel, as a list.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(super) struct Backlog {
    first: u16,
    last: u16,
    len: u16,
}

/// Whether the queue at `carrier` can take a message from `core`.
#[inline(never)]
pub(super) fn has_room<B: Board>(carrier: u16, core: Core) -> bool {
    let queue = entry::<B>(carrier);
    // SAFETY: only a writer asks, which is a user of the queue.
    core.of(&queue.lanes).has_room(unsafe { queue.settings() }.depth)
}

/// Puts on a virtual channel that has room, with interrupts masked.
#[inline(never)]
pub(super) fn push<B: Board>(channel: &User<B>, core: Core, mut message: Buffer<B>) {
    message.change(|contents| (contents.route, contents.writer) = (channel.index, core.id()));
    // The channel's count comes first, so that whoever sorts the message can take it off that.
    core.of(&channel.entry.lanes).push(|_| {});
    lane::<B>(channel.settings().carrier, core.id()).push(message.into_index());
}

/// Moves the messages in the queue at `carrier` to their channels' backlogs.
///
/// # Safety
/// The caller must be the queue's core, or the one that clears up after that.
pub(super) unsafe fn sort<B: Board>(carrier: u16) {
    for core in 0..B::memory().cores {
        let lane = lane::<B>(carrier, core);
        for _ in 0..lane.counts.len() {
            // SAFETY: the mask makes this core one consumer, and the writer gave the message up.
            drop(masked(|| lane.pop(|_| {}).and_then(|index| unsafe { file::<B>(index) })));
        }
    }
}

/// Adds a message to its channel's backlog, or gives it back if that channel has been deleted.
///
/// # Safety
/// The caller must own it, and be its channel's core with interrupts masked.
unsafe fn file<B: Board>(index: u16) -> Option<Buffer<B>> {
    // SAFETY: the caller's promise.
    let message = unsafe { Buffer::<B>::from_index(index) };
    let channel = entry::<B>(message.contents().route);
    if !channel.is_open() {
        channel.lanes[usize::from(message.contents().writer)].pop(|_| {});
        return Some(message);
    }
    let index = message.into_index();
    // SAFETY: only this core uses the backlog, which owns its messages.
    unsafe {
        channel.backlog.update(|Backlog { first, last, len }| {
            match len {
                0 => *first = index,
                _ => Descriptor::at::<B>(*last).contents.update(|it| it.route = index),
            }
            (*last, *len) = (index, *len + 1);
        });
    }
    None
}

/// The oldest message in a backlog. `taken` is given its writer and its descriptor, before its room
/// is given back.
///
/// # Safety
/// The caller must be the virtual channel's reader.
pub(super) unsafe fn pop<B: Board>(
    channel: &Entry,
    taken: impl FnOnce(u8, u16),
) -> Option<Buffer<B>> {
    // SAFETY: only this core uses the backlog, and the message leaves it here.
    masked(|| unsafe {
        channel.backlog.update(|Backlog { first, len, .. }| {
            *len = len.checked_sub(1)?;
            let Contents { writer, route, .. } = *Descriptor::at::<B>(*first).contents.get();
            let index = core::mem::replace(first, route);
            channel.lanes[usize::from(writer)].pop(|_| taken(writer, index));
            Some(Buffer::from_index(index))
        })
    })
}

/// How many messages a virtual channel has to give. Its counts run a moment ahead of that.
///
/// # Safety
/// As for [`pop`].
pub(super) unsafe fn backlog_len(channel: &Entry) -> usize {
    // SAFETY: only this core uses the backlog.
    masked(|| unsafe { channel.backlog.get() }.len.into())
}
