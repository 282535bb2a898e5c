//! Starting the runtime, and reaching channels and pools by name.
#![allow(unsafe_code)]

use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::time::Duration;

use ipcscope_agent::{Namespace, TypeAnchor};

use crate::attempt::Attempt;
use crate::channel::directory::Entry;
use crate::heap::{self, PoolEntry};
use crate::{
    Board, ChannelConfig, Error, Message, Need, PlanError, Pool, PoolConfig, Queue, Reader, Writer,
    resource, wait,
};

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
        // SAFETY: the caller's promise.
        Ok(unsafe { Self::init_with(pools, &[]) }?)
    }

    /// As [`Runtime::init`], and grants all of `plan`. The error names the first pool or need that
    /// cannot be met.
    ///
    /// # Safety
    /// As for [`Runtime::init`].
    #[track_caller]
    pub unsafe fn init_with<'a>(
        pools: &[PoolConfig<'a>],
        plan: &[Need<'a>],
    ) -> Result<Self, PlanError<'a>> {
        let memory = B::memory();
        memory.seal.store(0, Relaxed);
        memory.directory.iter().for_each(Entry::reset);
        memory.mailboxes.iter().for_each(|port| port.reset(0));
        memory.traps.as_flattened().iter().for_each(|traps| traps.store(0, Relaxed));
        memory.requests.iter().for_each(|requests| requests.store(0, Relaxed));
        // SAFETY: the caller has sole access.
        unsafe {
            resource::grant_all::<B>(pools, plan)?;
            heap::lay_out::<B>(pools)?;
        }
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
    #[track_caller]
    pub unsafe fn join() -> Result<Self, Error> {
        let memory = B::memory();
        let sealed = memory.seal.load(Acquire) == memory.expected_seal;
        if !sealed {
            // A board may join in each interrupt, so a success is not noted.
            return Attempt::new(Namespace::Shared, "Shared").ended(Err(Error::Incompatible));
        }
        Ok(Self(PhantomData))
    }

    /// The pool called `name`, or [`Error::NotFound`].
    #[track_caller]
    pub fn pool(self, name: &str) -> Result<Pool<B>, Error> {
        PoolEntry::named::<B>(name).map(Pool::new)
    }

    /// Makes a channel that this core reads.
    ///
    /// Fails with [`Error::Duplicate`], [`Error::NoRoom`], [`Error::NameTooLong`],
    /// [`Error::BadDepth`], [`Error::BadWatermark`], [`Error::TooFewAccumulators`], or [`Error::NotFound`] for the pool. It never
    /// waits for another core, so two that want one name, or the last room, at the same moment may
    /// both be refused.
    #[track_caller]
    pub fn create(self, config: ChannelConfig<'_>) -> Result<Reader<B>, Error> {
        Reader::open(config.settings::<B, [u8]>()?, config.notification)
    }

    /// As [`Runtime::create`], for messages of one type. It also fails with [`Error::TooLong`].
    #[track_caller]
    pub fn create_typed<T: Message>(
        self,
        config: ChannelConfig<'_>,
    ) -> Result<Reader<B, T>, Error> {
        Reader::open(config.settings::<B, T>()?, config.notification)
    }

    /// Makes a queue for virtual channels, which holds `depth` messages from each core. It fails as
    /// [`Runtime::create`] does.
    #[track_caller]
    pub fn create_queue(self, name: &str, depth: u16) -> Result<Queue<B>, Error> {
        Queue::new(name, depth)
    }

    /// A writer of bytes to the channel called `name`, of any kind or type.
    ///
    /// Fails with [`Error::NotFound`], or [`Error::WrongType`] for a port or a [`Queue`].
    #[track_caller]
    pub fn find(self, name: &str) -> Result<Writer<B>, Error> {
        Attempt::channel(name).ended(Writer::named(name))
    }

    /// Polls for a channel that another core has yet to create, or fails with [`Error::TimedOut`].
    #[track_caller]
    pub fn find_timeout(self, name: &str, timeout: Duration) -> Result<Writer<B>, Error> {
        Attempt::channel(name).find_within::<B, _>(timeout, || Writer::named(name), |_| 0)
    }

    /// As [`Runtime::find_timeout`], for a typed channel. It fails with [`Error::WrongType`] unless
    /// the reader's type has the same name and size.
    #[track_caller]
    pub fn find_typed<T: Message>(
        self,
        name: &str,
        timeout: Duration,
    ) -> Result<Writer<B, T>, Error> {
        let attempt = Attempt::channel(name).typed(TypeAnchor::of::<T>());
        attempt.find_within::<B, _>(timeout, || Writer::named(name), |it| it.id().instance)
    }

    /// Runs `future` to its end, asleep whenever it waits. Any other executor works as well.
    pub fn block_on<F: Future>(self, future: F) -> F::Output {
        wait::block_on::<B, F>(future)
    }

    /// Sleeps until `over` is true, which is asked after each interrupt, with interrupts masked.
    /// This waits on several doorbell channels: `sleep_until(|| a.is_ready() || b.is_ready())`.
    pub fn sleep_until(self, over: impl FnMut() -> bool) {
        wait::sleep_until::<B>(over);
    }
}
