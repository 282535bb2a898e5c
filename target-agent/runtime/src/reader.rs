//! The receiving end of a channel.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::time::Duration;

use ipcscope_agent::{Name as Label, Object, Point, Spec, Tracer};

use crate::channel::Channel;
use crate::directory::Settings;
use crate::name::Name;
use crate::pool::PoolIndex;
use crate::wait::{self, Timeout};
use crate::{Board, Buffer, ChannelConfig, Error, MAX_CORES, Notification};

/// The one reader of a channel, from [`Runtime::create`](crate::Runtime::create). It stays on the
/// core that made it, and dropping it [deletes](Reader::delete) the channel.
///
/// Messages from one core arrive in order, and the cores take turns.
pub struct Reader<B: Board> {
    channel: Channel<B>,
    /// The core whose turn is next.
    turn: u8,
    gets: [Option<Point>; MAX_CORES],
    wait: Option<Point>,
    stays_on_its_core: PhantomData<*const ()>,
}

impl<B: Board> Reader<B> {
    #[track_caller]
    pub(crate) fn create(config: ChannelConfig<'_>) -> Result<Self, Error> {
        let ChannelConfig { name, pool, depth, notification, capture } = config;
        let (memory, pool) = (B::memory(), PoolIndex::find::<B>(pool)?);
        let depth = depth.unwrap_or(memory.depth);
        if !(1..=memory.depth).contains(&depth) {
            return Err(Error::BadDepth);
        }
        let reader = B::core();
        let settings =
            Settings { depth, capture, pool, reader, notification, name: Name::new(name)? };
        let channel = Channel::reserve(name, settings)?;

        let (mut gets, mut wait, mut instance) = ([None; MAX_CORES], None, 0);
        if let Some(tracer) = Tracer::current() {
            let (key, size) = (channel.id().key, pool.size::<B>().into());
            let id = tracer.create(Object::channel(key, Label::Copied(name), depth.into(), size));
            for (core, get) in (0..memory.cores).zip(&mut gets) {
                *get = Some(tracer.point(Spec::get(id).lane(core)));
            }
            (wait, instance) = (Some(tracer.point(Spec::wait(id))), id.instance);
        }
        channel.entry().open(instance);
        Ok(Self { channel, turn: 0, gets, wait, stays_on_its_core: PhantomData })
    }

    /// How many messages are waiting.
    pub fn len(&self) -> usize {
        (0..B::memory().cores).map(|core| usize::from(self.channel.lane(core).len())).sum()
    }

    /// Whether no message is waiting.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The next message, if one is waiting.
    pub fn try_get(&mut self) -> Option<Buffer<B>> {
        let cores = B::memory().cores;
        (0..cores).find_map(|_| {
            let core = self.turn;
            self.turn = if core + 1 < cores { core + 1 } else { 0 };
            let point = self.gets[usize::from(core)];
            let record = || point.map_or((), |point| point.record(0, 0));
            // SAFETY: this is the channel's reader.
            unsafe { self.channel.take(core, record) }
        })
    }

    /// Waits for the next message. Not for interrupt handlers.
    pub fn get(&mut self) -> Buffer<B> {
        loop {
            if let Some(message) = self.try_get() {
                return message;
            }
            self.wait_for_message(|| false);
        }
    }

    /// As [`Reader::get`], but fails with [`Error::TimedOut`] once `timeout` has passed.
    pub fn get_timeout(&mut self, timeout: Duration) -> Result<Buffer<B>, Error> {
        if self.is_empty() && !timeout.is_zero() {
            let mut timeout = Timeout::<B>::start(timeout);
            self.wait_for_message(|| timeout.has_passed());
        }
        self.try_get().ok_or(Error::TimedOut)
    }

    fn wait_for_message(&self, mut give_up: impl FnMut() -> bool) {
        let over = || !self.is_empty() || give_up();
        self.wait.into_iter().for_each(Point::begin_wait);
        match self.channel.settings().notification {
            Notification::Doorbell => wait::sleep_until::<B>(over),
            Notification::Polled => wait::poll_until::<B>(over),
        }
        self.wait.into_iter().for_each(Point::end_wait);
    }

    /// Deletes the channel and frees its messages. Puts then fail with [`Error::Deleted`].
    ///
    /// The name is free at once, and the channel's room once its writers are dropped too. A
    /// message that another core puts at this very moment is freed then, or by the next create.
    pub fn delete(self) {}
}

impl<B: Board> Drop for Reader<B> {
    fn drop(&mut self) {
        // SAFETY: this is the channel's reader.
        unsafe { self.channel.delete() }
    }
}
