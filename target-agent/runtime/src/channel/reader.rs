//! The receiving end of a channel.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use ipcscope_agent::{Id, Line, Point, Property, Refusal, Spec, Tracer};

use super::accumulator::Accumulator;
use super::directory::{POLLED, Settings};
use super::user::{User, discard_messages};
use super::{carrier, validity};
use crate::heap::{NONE, PoolEntry};
use crate::wait::{Timeout, Wait, Waking};
use crate::{Board, Buffer, Error, MAX_CORES, Notification, Payload};

/// The one reader of a channel, from [`Runtime::create`](crate::Runtime::create). It stays on the
/// core that made it, and dropping it [deletes](Reader::delete) the channel.
///
/// Messages from one core arrive in order, and the cores take turns.
pub struct Reader<B: Board, T: Payload + ?Sized = [u8]> {
    pub(super) channel: User<B>,
    accumulator: Option<Accumulator>,
    /// The core whose turn is next, modulo their number.
    turn: u8,
    gets: [Option<Point>; MAX_CORES],
    stays_on_its_core: PhantomData<*const T>,
}

impl<B: Board, T: Payload + ?Sized> Reader<B, T> {
    #[track_caller]
    pub(crate) fn open(settings: Settings, notification: Notification) -> Result<Self, Error> {
        Self::open_for::<T>(settings, notification)
    }

    /// Of a channel whose messages are `M`s, which this may read as bytes.
    #[track_caller]
    pub(crate) fn open_for<M: Payload + ?Sized>(
        settings: Settings,
        notification: Notification,
    ) -> Result<Self, Error> {
        let mut reader = Self {
            channel: User::reserve(settings)?,
            accumulator: None,
            turn: 0,
            gets: [None; _],
            stays_on_its_core: PhantomData,
        };
        let Settings { depth, message, pool, .. } = settings;
        let largest = PoolEntry::at::<B>(pool).shape().size.into();
        let item_size = if message.is_bytes() { largest } else { message.size };
        validity::learn::<B, M>();
        reader.channel.open(depth, item_size, M::anchor());
        if let Some(tracer) = Tracer::current() {
            let id = reader.id();
            // The host knows a get's bytes from its put, but not its checksum.
            let capture = if settings.capture == Spec::CHECKSUM { Spec::CHECKSUM } else { 0 };
            for (core, get) in (0..B::memory().cores).zip(&mut reader.gets) {
                *get = Some(tracer.point(Spec::get(id).lane(core).capture(capture)));
            }
        }
        if let Notification::Accumulated { watermark, timeout } = notification {
            reader.accumulator = Some(Accumulator::new::<B>(timeout));
            let timeout_us = timeout.as_micros().max(1).try_into().unwrap_or(0);
            reader.describe(Property::Accumulator { watermark, timeout_us });
        }
        Ok(reader)
    }

    pub(crate) fn id(&self) -> Id {
        self.channel.id()
    }

    pub(crate) fn describe(&self, property: Property) {
        if let Some(tracer) = Tracer::current() {
            tracer.describe(self.id(), property);
        }
    }

    /// Has puts from this core ring too, since they may come while it waits for an interrupt.
    pub(crate) fn listen(&self) {
        self.channel.entry.listens.store(1, Relaxed);
    }

    /// How many messages are waiting.
    #[inline]
    pub fn len(&self) -> usize {
        self.channel.entry.len::<B>()
    }

    /// Whether no message is waiting.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether a blocking get would return now: a message waits, and no accumulator holds it back.
    pub fn is_ready(&self) -> bool {
        match &self.accumulator {
            Some(accumulator) => accumulator.is_released(&self.channel, || self.takeable()),
            None => self.takeable() != 0,
        }
    }

    /// As [`Reader::len`], without a put to a virtual channel that is still under way.
    fn takeable(&self) -> usize {
        match self.channel.settings().carrier {
            NONE => self.len(),
            // SAFETY: this is the channel's reader, on its queue's core.
            queue => unsafe {
                carrier::sort::<B>(queue);
                carrier::backlog_len(self.channel.entry)
            },
        }
    }

    /// The next message, if one is waiting, whatever the notification. A typed channel drops those
    /// that are not valid, which only a writer of bytes or a fault can cause.
    #[inline]
    #[track_caller]
    pub fn try_get(&mut self) -> Option<Buffer<B, T>> {
        self.try_get_at(Line::caller())
    }

    #[inline]
    pub(crate) fn try_get_at(&mut self, line: Line) -> Option<Buffer<B, T>> {
        loop {
            let is_virtual = self.channel.settings().carrier != NONE;
            let mut message = if is_virtual { self.take_sorted(line) } else { self.take(line) }?;
            self.accumulator.iter().for_each(Accumulator::note_get);
            message.invalidate();
            match message.check() {
                Ok(message) => return Some(message),
                Err(_) => self.channel.refuse(line, Refusal::Invalid),
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, line: Line) -> Option<Buffer<B>> {
        let (cores, mut turn) = (usize::from(B::memory().cores), usize::from(self.turn));
        for _ in 0..cores {
            let core = (turn % cores) as u8;
            turn += 1;
            // SAFETY: the lane gives it only what this is taking.
            let record = |index| unsafe { self.record_get(line, core, index) };
            if let Some(index) = self.channel.lane(core).pop(record) {
                self.turn = core + 1;
                // SAFETY: its writer gave it up as it released the lane's count, and this is the
                // lane's only consumer.
                return Some(unsafe { Buffer::from_index(index) });
            }
        }
        None
    }

    #[inline(never)]
    fn take_sorted(&mut self, line: Line) -> Option<Buffer<B>> {
        // SAFETY: this is the channel's reader, on its queue's core.
        unsafe {
            carrier::sort::<B>(self.channel.settings().carrier);
            carrier::pop(self.channel.entry, |writer, index| self.record_get(line, writer, index))
        }
    }

    /// # Safety
    /// This must just have taken the descriptor at `index`.
    #[inline(always)]
    unsafe fn record_get(&self, line: Line, writer: u8, index: u16) {
        if let Some(point) = self.gets[usize::from(writer) % MAX_CORES] {
            // SAFETY: the caller's promise.
            unsafe { Buffer::<B>::show_taken(index, point.at(line)) };
            point.record(0, 0);
        }
    }

    /// The next message, unless an accumulator holds it back.
    pub(crate) fn try_get_ready(&mut self, line: Line) -> Option<Buffer<B, T>> {
        (self.accumulator.is_none() || self.is_ready()).then(|| self.try_get_at(line))?
    }

    /// Waits for the next message. Not for interrupt handlers.
    #[track_caller]
    pub fn get(&mut self) -> Buffer<B, T> {
        let line = Line::caller();
        loop {
            if let Some(message) = self.try_get_ready(line) {
                return message;
            }
            _ = self.waiting(line).block::<B>(&mut { Timeout::NEVER }, || self.is_ready());
        }
    }

    /// As [`Reader::get`], for at most `timeout`. Then it gives what an accumulator held back, or
    /// fails with [`Error::TimedOut`].
    #[track_caller]
    pub fn get_timeout(&mut self, timeout: Duration) -> Result<Buffer<B, T>, Error> {
        self.get_timeout_at(Line::caller(), timeout)
    }

    pub(crate) fn get_timeout_at(
        &mut self,
        line: Line,
        timeout: Duration,
    ) -> Result<Buffer<B, T>, Error> {
        let mut timer = None;
        loop {
            if let Some(message) = self.try_get_ready(line) {
                return Ok(message);
            }
            let timer = timer.get_or_insert_with(|| Timeout::start::<B>(timeout));
            if timeout.is_zero()
                || self.waiting(line).block::<B>(timer, || self.is_ready()).is_err()
            {
                return self.try_get_at(line).ok_or(Error::TimedOut);
            }
        }
    }

    /// As [`Reader::get`], for any executor on this core. Dropping the future loses no message.
    #[track_caller]
    pub fn get_async(&mut self) -> impl Future<Output = Buffer<B, T>> {
        let line = Line::caller();
        async move {
            self.listen();
            loop {
                if let Some(message) = self.try_get_ready(line) {
                    return message;
                }
                _ = self.waiting(line).until::<B>(Timeout::NEVER, || self.is_ready()).await;
            }
        }
    }

    fn waiting(&self, line: Line) -> Wait {
        let Settings { watermark, accumulates, carrier, .. } = *self.channel.settings();
        let waking = match watermark {
            POLLED => Waking::Never,
            // Other channels can fill a shared queue without a ring, and only a look empties it.
            _ if accumulates || carrier != NONE => Waking::ByDoorbellOrTick,
            _ => Waking::ByDoorbell,
        };
        Wait::on(Spec::wait(self.id()), line, waking)
    }

    /// Deletes the channel and frees its messages. Puts then fail with [`Error::Deleted`].
    ///
    /// The name is free at once, and the channel's room once its writers are dropped too. A
    /// message that another core puts at this very moment is freed then, or by the next create.
    pub fn delete(self) {}
}

impl<B: Board, T: Payload + ?Sized> Drop for Reader<B, T> {
    fn drop(&mut self) {
        self.channel.close();
        // SAFETY: this is the channel's reader, on its queue's core.
        unsafe { discard_messages::<B>(self.channel.index) };
    }
}
