//! A counted reference to a channel: making one, finding one, and clearing up after the last.
#![allow(unsafe_code)]

use core::marker::PhantomData;

use ipcscope_agent::{Id, Refusal, Spec, Tracer};

use crate::directory::{Entry, Settings, Vacancy};
use crate::lane::Lane;
use crate::{Board, Buffer, Error};

/// A user of an entry in the directory, which is not reused while this lives.
pub(crate) struct Channel<B: Board> {
    index: usize,
    board: PhantomData<fn() -> B>,
}

impl<B: Board> Channel<B> {
    /// Fills a vacant entry, which writers cannot find until it is opened.
    pub(crate) fn reserve(name: &str, settings: Settings) -> Result<Self, Error> {
        // Every vacant entry is cleared, since two users that left together may both have missed it.
        Self::indices().for_each(|index| drop(Self::clear(index)));
        let vacant = Self::indices().find_map(|index| Some((index, Self::clear(index)?)));
        let (index, vacancy) = vacant.ok_or(Error::NoRoom)?;
        vacancy.fill(settings, B::core());
        let channel = Self { index, board: PhantomData };

        let mut others = Self::indices().filter(|other| *other != index).filter_map(Self::enter);
        if others.any(|other| other.settings().name.is(name)) {
            channel.entry().close();
            return Err(Error::Duplicate);
        }
        Ok(channel)
    }

    /// The open channel that is `wanted`.
    pub(crate) fn find(wanted: impl Fn(&Self) -> bool) -> Result<Self, Error> {
        let mut channels = Self::indices().filter_map(Self::enter);
        channels.find(|channel| channel.entry().is_open() && wanted(channel)).ok_or(Error::NotFound)
    }

    fn indices() -> core::ops::Range<usize> {
        0..B::memory().channels.len()
    }

    fn enter(index: usize) -> Option<Self> {
        let entry = &B::memory().channels[index];
        if entry.is_closed() {
            return None;
        }
        entry.enter(B::core());
        let channel = Self { index, board: PhantomData };
        (!entry.is_closed()).then_some(channel)
    }

    /// If the entry is vacant, frees any message that was put just as its channel was deleted.
    fn clear(index: usize) -> Option<Vacancy<'static>> {
        let vacancy = B::memory().channels[index].vacancy(B::core())?;
        // SAFETY: the vacancy gives sole access.
        unsafe { Self::discard_messages(index) };
        Some(vacancy)
    }

    /// # Safety
    /// The caller must be the channel's reader, or hold the entry's vacancy.
    unsafe fn discard_messages(index: usize) {
        for core in 0..B::memory().cores {
            // SAFETY: the caller's promise.
            while unsafe { Self::pop(index, core, || {}) }.is_some() {}
        }
    }

    /// # Safety
    /// As for [`Channel::discard_messages`].
    unsafe fn pop(index: usize, core: u8, taken: impl FnOnce()) -> Option<Buffer<B>> {
        let number = B::memory().lane(index, core).pop(taken)?;
        // SAFETY: an entry with a message has been filled. The writer gave up the descriptor as it
        // released the lane's count, and the caller is the lane's only consumer.
        Some(unsafe { Buffer::adopt(B::memory().channels[index].settings().pool, number) })
    }

    /// The oldest message from `core`. `taken` runs before its place in the lane is given up.
    ///
    /// # Safety
    /// The caller must be the channel's reader.
    pub(crate) unsafe fn take(&mut self, core: u8, taken: impl FnOnce()) -> Option<Buffer<B>> {
        // SAFETY: the caller's promise.
        unsafe { Self::pop(self.index, core, taken) }
    }

    /// Turns writers away, and frees the messages that are waiting.
    ///
    /// # Safety
    /// The caller must be the channel's reader.
    pub(crate) unsafe fn delete(&mut self) {
        self.entry().close();
        if let Some(tracer) = Tracer::current() {
            tracer.delete(self.id());
        }
        // SAFETY: the caller's promise.
        unsafe { Self::discard_messages(self.index) };
    }

    pub(crate) fn entry(&self) -> &'static Entry {
        &B::memory().channels[self.index]
    }

    pub(crate) fn settings(&self) -> &Settings {
        // SAFETY: this user filled the entry, or saw it not closed after entering.
        unsafe { self.entry().settings() }
    }

    pub(crate) fn id(&self) -> Id {
        self.entry().id()
    }

    pub(crate) fn lane(&self, core: u8) -> Lane {
        B::memory().lane(self.index, core)
    }

    #[cold]
    pub(crate) fn refuse(&self, why: Refusal) {
        if let Some(tracer) = Tracer::current() {
            tracer.point(Spec::refuse(self.id())).refuse(why);
        }
    }
}

impl<B: Board> Drop for Channel<B> {
    fn drop(&mut self) {
        self.entry().leave(B::core());
        Self::clear(self.index);
    }
}
