//! The sending end of a channel.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use ipcscope_agent::{ChannelKind, Id, Line, Outcome, Point, Refusal, Spec, faults, masked};

use super::directory::POLLED;
use super::user::User;
use super::{accumulator, carrier, validity};
use crate::attempt::Attempt;
use crate::board::{Core, ring};
use crate::heap::{NONE, PoolEntry};
use crate::trace::{self, Origin, Points};
use crate::wait::{Timeout, Wait, Waking};
use crate::{Board, Buffer, Error, Message, Payload, Pool, PutError};

/// A way to put on a channel, from [`Runtime::find`](crate::Runtime::find). A channel may have any
/// number, and each may be shared between cores and with interrupt handlers.
pub struct Writer<B: Board, T: Payload + ?Sized = [u8]> {
    pub(crate) channel: User<B>,
    /// Keeps a virtual channel's queue from being reused, even after its core is torn down.
    _queue: Option<User<B>>,
    pool: Pool<B>,
    puts: Points,
    notifies: Points,
    message: PhantomData<fn(&T)>,
}

impl<B: Board> Writer<B> {
    /// Takes a buffer from the channel's pool; see [`Pool::alloc`].
    #[inline]
    #[track_caller]
    pub fn alloc(&self, len: usize) -> Result<Buffer<B>, Error> {
        self.pool.alloc(len)
    }
}

impl<B: Board, T: Message> Writer<B, T> {
    /// Takes a buffer from the channel's pool; see [`Pool::alloc_with`].
    #[inline]
    #[track_caller]
    pub fn alloc_with(&self, value: T) -> Result<Buffer<B, T>, Error> {
        self.pool.alloc_with(value)
    }
}

impl<B: Board, T: Payload + ?Sized> Writer<B, T> {
    pub(crate) fn named(name: &str) -> Result<Self, Error> {
        Self::to(User::find(|channel| channel.settings().name.is(name))?)
    }

    /// One of bytes suits any channel.
    pub(super) fn to(channel: User<B>) -> Result<Self, Error> {
        let (settings, message) = (channel.settings(), T::describe());
        if !settings.takes_puts() || !message.is_bytes() && message != settings.message {
            return Err(Error::WrongType);
        }
        validity::learn::<B, T>();
        let pool = Pool::new(PoolEntry::at::<B>(settings.source));
        let (puts, notifies) = Default::default();
        let writer =
            Self { _queue: channel.queue()?, channel, pool, puts, notifies, message: PhantomData };
        // Opening the point shows this core as a writer before it sends anything.
        writer.put_point(Core::current::<B>());
        Ok(writer)
    }

    pub(crate) fn id(&self) -> Id {
        self.channel.id()
    }

    /// The pool that it allocates from.
    pub fn pool(&self) -> &Pool<B> {
        &self.pool
    }

    /// Whether the channel can hold another message from this core. Other cores cannot take that
    /// room.
    #[inline]
    pub fn has_room(&self) -> bool {
        self.has_room_for(Core::current::<B>())
    }

    #[inline(always)]
    fn has_room_for(&self, core: Core) -> bool {
        self.has_room_in_lane(core) && (!faults::may_be_due() || self.has_room_beside_held(core))
    }

    #[inline(always)]
    pub(super) fn has_room_in_lane(&self, core: Core) -> bool {
        let settings = self.channel.settings();
        core.of(&self.channel.entry.lanes).has_room(settings.depth)
            && (settings.carrier == NONE || carrier::has_room::<B>(settings.carrier, core))
    }

    /// Whether its reader has deleted the channel.
    #[inline(always)]
    pub fn is_deleted(&self) -> bool {
        self.channel.entry.has_closed()
    }

    /// Moves `buffer` to the reader, without waiting.
    ///
    /// Fails with [`Error::Full`], [`Error::Deleted`] or [`Error::WrongPool`], and gives it back.
    /// Bytes of another length than the channel's type are [`Error::WrongType`]. A DMA channel's put
    /// lasts as long as the copy, and can also fail as an alloc from the reader's pool does.
    #[inline]
    #[track_caller]
    pub fn put(&self, buffer: Buffer<B, T>) -> Result<(), PutError<B, T>> {
        self.put_at(Line::caller(), buffer)
    }

    #[inline]
    pub(crate) fn put_at(&self, line: Line, buffer: Buffer<B, T>) -> Result<(), PutError<B, T>> {
        self.put_for(Origin::Firmware(line), buffer.into_bytes()).map_err(|failure| PutError {
            error: failure.error,
            // SAFETY: it is the same buffer, unchanged.
            buffer: unsafe { failure.buffer.cast() },
        })
    }

    /// As [`Writer::put`], but polls for room for up to `timeout`. Not for interrupt handlers.
    #[track_caller]
    pub fn put_timeout(
        &self,
        buffer: Buffer<B, T>,
        timeout: Duration,
    ) -> Result<(), PutError<B, T>> {
        if !self.can_put() {
            _ = self
                .waiting(Line::caller())
                .block::<B>(&mut Timeout::start::<B>(timeout), || self.can_put());
        }
        self.put(buffer)
    }

    /// As [`Writer::put`], but yields until there is room. Dropping the future frees the buffer.
    #[track_caller]
    pub fn put_async(
        &self,
        buffer: Buffer<B, T>,
    ) -> impl Future<Output = Result<(), PutError<B, T>>> {
        let line = Line::caller();
        async move {
            if !self.can_put() {
                _ = self.waiting(line).until::<B>(Timeout::NEVER, || self.can_put()).await;
            }
            self.put_at(line, buffer)
        }
    }

    fn can_put(&self) -> bool {
        self.has_room() || self.is_deleted()
    }

    fn waiting(&self, line: Line) -> Wait {
        Wait::on(Spec::wait(self.id()).for_room(), line, Waking::Never)
    }

    /// Copies `message` into a new buffer and puts that.
    #[inline]
    #[track_caller]
    pub fn send(&self, message: &T) -> Result<(), Error> {
        self.send_for(Origin::caller(), message)
    }

    #[inline(always)]
    #[track_caller]
    pub(crate) fn send_for(&self, origin: Origin, message: &T) -> Result<(), Error> {
        Ok(self.put_for(origin, self.pool.alloc_copy(message)?.into_bytes())?)
    }

    #[inline(always)]
    pub(crate) fn put_for(&self, origin: Origin, buffer: Buffer<B>) -> Result<(), PutError<B>> {
        buffer.clean();
        match self.channel.settings().kind {
            ChannelKind::Dma => self.put_copy(origin, buffer),
            _ => self.enqueue(origin, buffer),
        }
    }

    #[inline]
    pub(super) fn enqueue(&self, origin: Origin, buffer: Buffer<B>) -> Result<(), PutError<B>> {
        let (core, settings) = (Core::current::<B>(), self.channel.settings());
        if buffer.pool_index() != settings.pool {
            return Err(PutError { error: Error::WrongPool, buffer });
        }
        let is_typed = !settings.message.is_bytes();
        if is_typed && (buffer.len() != settings.message.size as usize || buffer.is_chained()) {
            self.channel.refuse(origin.line(), Refusal::WrongSize);
            return Err(PutError { error: Error::WrongType, buffer });
        }
        let point = self.put_point(core);
        // The mask makes this core's writers one producer, whose events are in the lane's order.
        let rings = masked(|| {
            if let Err(error) = self.admit(core, origin.line()) {
                return Err(PutError { error, buffer });
            } else if faults::may_be_due() {
                return Ok(self.put_with_faults(core, origin, buffer));
            }
            self.record_put(point, origin, &buffer);
            Ok(self.push(core, buffer))
        })?;
        if rings {
            self.notify(core);
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn record_put(&self, point: Option<Point>, origin: Origin, buffer: &Buffer<B>) {
        let Some(point) = point else { return };
        trace::mark(point, origin);
        buffer.show(point);
        // The host knows a type's size.
        let len = if self.channel.settings().message.is_bytes() { buffer.total_len() } else { 0 };
        point.record(buffer.descriptor().into(), len as u32);
    }

    /// Hands over a message that has room, with interrupts masked. Says whether to ring.
    #[inline(always)]
    pub(super) fn push(&self, core: Core, buffer: Buffer<B>) -> bool {
        let settings = self.channel.settings();
        match settings.carrier {
            NONE => self.channel.lane(core.id()).push(buffer.into_index()),
            _ => carrier::push(&self.channel, core, buffer),
        }
        match settings.watermark {
            POLLED => false,
            1 => true,
            _ => accumulator::reaches_watermark(&self.channel),
        }
    }

    #[inline(always)]
    pub(super) fn admit(&self, core: Core, line: Line) -> Result<(), Error> {
        if !self.is_deleted() && self.has_room_for(core) { Ok(()) } else { Err(self.refuse(line)) }
    }

    #[cold]
    fn refuse(&self, line: Line) -> Error {
        let (why, error) = match self.is_deleted() {
            true => (Refusal::NoChannel, Error::Deleted),
            false => (Refusal::Full, Error::Full),
        };
        self.channel.refuse(line, why);
        let settings = self.channel.settings();
        let len = Core::current::<B>().of(&self.channel.entry.lanes).len();
        if len > settings.depth {
            Attempt::channel(settings.name.as_str()).note(Outcome::Overrun, len.into());
        }
        error
    }

    #[inline(always)]
    pub(super) fn notify(&self, core: Core) {
        let settings = self.channel.settings();
        // A core that is putting is awake, and looks at its channels before it sleeps again.
        if settings.reader != core.id() || self.channel.entry.listens.load(Relaxed) != 0 {
            if faults::may_be_due() && faults::at_notify(self.id()) {
                return;
            }
            if let Some(point) = self.notifies.get(core, || Spec::notify(self.channel.id())) {
                point.notify();
            }
            ring::<B>(settings.reader, settings.line);
        }
    }

    #[inline(always)]
    pub(super) fn put_point(&self, core: Core) -> Option<Point> {
        self.puts.get(core, || {
            let settings = self.channel.settings();
            let pool = PoolEntry::at::<B>(settings.pool).shape();
            let spec = Spec::put(self.channel.id()).lane(core.id()).capture(settings.capture);
            let spec = spec.descriptors(pool.id(), pool.buffers);
            if settings.message.is_bytes() { spec.lengths(pool.size) } else { spec }
        })
    }
}
