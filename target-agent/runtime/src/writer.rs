//! The sending end of a channel.

use ipcscope_agent::{Hint, Point, Refusal, Spec, Tracer, masked};

use crate::channel::Channel;
use crate::{Board, Buffer, Error, Notification, Pool, PutError};

/// Who wants a message sent.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Firmware,
    Host,
}

/// A way to put on a channel, from [`Runtime::find`](crate::Runtime::find). A channel may have any
/// number, and each may be shared between cores and with interrupt handlers.
pub struct Writer<B: Board> {
    channel: Channel<B>,
    pool: Pool<B>,
    put_hint: Hint,
    notify_hint: Hint,
}

impl<B: Board> Writer<B> {
    pub(crate) fn new(channel: Channel<B>) -> Self {
        let pool = Pool::new(channel.settings().pool);
        let writer = Self { channel, pool, put_hint: Hint::new(), notify_hint: Hint::new() };
        // Opening the point shows this core as a writer before it sends anything.
        writer.put_point(B::core());
        writer
    }

    /// Takes a buffer from the channel's pool; see [`Pool::alloc`].
    #[track_caller]
    pub fn alloc(&self, len: usize) -> Result<Buffer<B>, Error> {
        self.pool.alloc(len)
    }

    /// Whether the channel can hold another message from this core. Other cores cannot take that
    /// room.
    pub fn has_room(&self) -> bool {
        self.channel.lane(B::core()).len() < self.channel.settings().depth
    }

    /// Moves `buffer` to the reader, without waiting.
    ///
    /// Fails with [`Error::Full`], [`Error::Deleted`] or [`Error::WrongPool`], and gives it back.
    pub fn put(&self, buffer: Buffer<B>) -> Result<(), PutError<B>> {
        self.put_for(Origin::Firmware, buffer)
    }

    /// Copies `message` into a new buffer and puts that.
    #[track_caller]
    pub fn send(&self, message: &[u8]) -> Result<(), Error> {
        self.send_for(Origin::Firmware, message)
    }

    #[track_caller]
    pub(crate) fn send_for(&self, origin: Origin, message: &[u8]) -> Result<(), Error> {
        let mut buffer = self.alloc(message.len())?;
        buffer.copy_from_slice(message);
        Ok(self.put_for(origin, buffer)?)
    }

    fn put_for(&self, origin: Origin, buffer: Buffer<B>) -> Result<(), PutError<B>> {
        let core = B::core();
        let point = self.put_point(core);
        // The mask makes this core's writers one producer, whose events are in the lane's order.
        masked(|| {
            if let Err(error) = self.admit(&buffer) {
                return Err(PutError { error, buffer });
            }
            if let Some(point) = point {
                if origin == Origin::Host {
                    point.mark_injected();
                }
                point.capture(&buffer);
                point.record(buffer.descriptor().into(), buffer.len() as u32);
            }
            buffer.push_onto(self.channel.lane(core));
            Ok(())
        })?;
        self.notify(core);
        Ok(())
    }

    fn admit(&self, buffer: &Buffer<B>) -> Result<(), Error> {
        if buffer.pool() != self.channel.settings().pool {
            Err(Error::WrongPool)
        } else if !self.channel.entry().is_open() {
            self.channel.refuse(Refusal::NoChannel);
            Err(Error::Deleted)
        } else if !self.has_room() {
            self.channel.refuse(Refusal::Full);
            Err(Error::Full)
        } else {
            Ok(())
        }
    }

    fn notify(&self, core: u8) {
        let settings = self.channel.settings();
        // A core that is putting is awake, and looks at its channels before it sleeps again.
        if settings.notification == Notification::Doorbell && settings.reader != core {
            if let Some(tracer) = Tracer::current() {
                tracer.point_near(&self.notify_hint, Spec::notify(self.channel.id())).notify();
            }
            B::ring(settings.reader);
        }
    }

    fn put_point(&self, core: u8) -> Option<Point> {
        let tracer = Tracer::current()?;
        let settings = self.channel.settings();
        let spec = Spec::put(self.channel.id())
            .lane(core)
            .descriptors(settings.pool.id::<B>(), settings.pool.buffers::<B>())
            .lengths(settings.pool.size::<B>())
            .capture(settings.capture);
        Some(tracer.point_near(&self.put_hint, spec))
    }
}
