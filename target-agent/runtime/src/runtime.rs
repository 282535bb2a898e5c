//! Starting the runtime, and reaching channels and pools by name.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::time::Duration;

use crate::channel::Channel;
use crate::directory::Entry;
use crate::pool::{self, PoolIndex};
use crate::wait::{self, Timeout};
use crate::{Board, ChannelConfig, Error, Pool, PoolConfig, Reader, Writer};

/// Proof that the shared state is ready. It has no size, and may be copied to any core.
pub struct Runtime<B: Board>(PhantomData<fn() -> B>);

impl<B: Board> Clone for Runtime<B> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: Board> Copy for Runtime<B> {}

impl<B: Board> Runtime<B> {
    /// Sets up the shared state with `pools` and no channels, whatever it held. Start the agent
    /// first, or the pools have no names in the trace.
    ///
    /// Fails with [`Error::NoRoom`], [`Error::Duplicate`] or [`Error::NameTooLong`].
    ///
    /// # Safety
    /// No core may still have anything from an earlier `init`, or call [`Runtime::join`] before
    /// this returns. So the core that boots first calls it once after each reset, warm or cold,
    /// and only then starts the others.
    #[track_caller]
    pub unsafe fn init(pools: &[PoolConfig<'_>]) -> Result<Self, Error> {
        let memory = B::memory();
        memory.seal.store(0, Relaxed);
        memory.channels.iter().for_each(Entry::reset);
        // SAFETY: the caller has sole access.
        unsafe { pool::lay_out::<B>(pools) }?;
        memory.seal.store(memory.expected_seal, Release);
        Ok(Self(PhantomData))
    }

    /// Joins the runtime that another image has set up.
    ///
    /// Fails with [`Error::Incompatible`] if that image has another version of this crate or other
    /// sizes in its [`Shared`](crate::Shared).
    ///
    /// # Safety
    /// [`Runtime::init`] must have returned since the last reset. What a warm reset leaves in
    /// memory cannot be told from that.
    pub unsafe fn join() -> Result<Self, Error> {
        let memory = B::memory();
        let sealed = memory.seal.load(Acquire) == memory.expected_seal;
        sealed.then_some(Self(PhantomData)).ok_or(Error::Incompatible)
    }

    /// The pool called `name`, or [`Error::NotFound`].
    pub fn pool(self, name: &str) -> Result<Pool<B>, Error> {
        PoolIndex::find::<B>(name).map(Pool::new)
    }

    /// Makes a channel that this core reads.
    ///
    /// Fails with [`Error::Duplicate`], [`Error::NoRoom`], [`Error::NameTooLong`],
    /// [`Error::BadDepth`], or [`Error::NotFound`] for the pool. It never waits for another core,
    /// so two that want one name, or the last room, at the same moment may both be refused.
    #[track_caller]
    pub fn create(self, config: ChannelConfig<'_>) -> Result<Reader<B>, Error> {
        Reader::create(config)
    }

    /// A writer to the channel called `name`, or [`Error::NotFound`].
    pub fn find(self, name: &str) -> Result<Writer<B>, Error> {
        Channel::find(|channel| channel.settings().name.is(name)).map(Writer::new)
    }

    /// Polls for a channel that another core has yet to create, or fails with [`Error::TimedOut`].
    pub fn find_timeout(self, name: &str, timeout: Duration) -> Result<Writer<B>, Error> {
        let (mut timeout, mut writer) = (Timeout::<B>::start(timeout), None);
        wait::poll_until::<B>(|| {
            writer = self.find(name).ok();
            writer.is_some() || timeout.has_passed()
        });
        writer.ok_or(Error::TimedOut)
    }

    /// Sleeps until `over` is true, which is asked after each interrupt, with interrupts masked.
    /// This waits on several doorbell channels: `sleep_until(|| !a.is_empty() || !b.is_empty())`.
    pub fn sleep_until(self, over: impl FnMut() -> bool) {
        wait::sleep_until::<B>(over);
    }
}
