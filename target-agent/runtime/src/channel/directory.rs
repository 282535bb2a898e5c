//! The table of channels and ports, and when an entry in it may be read, used and reused.
//!
//! An entry goes from closed to named to open, and back to closed. Whoever reads its settings or
//! uses its lanes is counted as a user first. It is vacant once it is closed and has no users.
#![allow(unsafe_code)]

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};

use ipcscope_agent::{ChannelKind, Class, Id, masked};

use super::carrier::Backlog;
use crate::board::Core;
use crate::heap::NONE;
use crate::payload::sealed::Type;
use crate::shared::claim::Claim;
use crate::shared::lane::Counts;
use crate::shared::name::Name;
use crate::shared::sync::{AtomicU8, AtomicU32, Published, fence};
use crate::{Board, MAX_CORES};

const CLOSED: u8 = 0;
/// Its settings are valid, and its creator is checking that the name is free.
const NAMED: u8 = 1;
const OPEN: u8 = 2;

/// The watermark of a channel whose reader is never rung.
pub(super) const POLLED: u16 = 0;

/// What stays the same for the life of a channel.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Settings {
    pub(crate) message: Type,
    pub(super) depth: u16,
    /// How many waiting messages ring the reader.
    pub(super) watermark: u16,
    pub(super) capture: u16,
    /// For a virtual channel, its queue's place in the directory.
    pub(super) carrier: u16,
    pub(crate) kind: ChannelKind,
    /// The pool of the buffers that the reader gets.
    pub(super) pool: u8,
    /// The pool that writers allocate from.
    pub(super) source: u8,
    pub(crate) reader: u8,
    /// The interrupt line of its own, or 0.
    pub(super) line: u8,
    pub(super) accumulates: bool,
    /// It is a queue for virtual channels, and takes no messages of its own.
    pub(super) carries: bool,
    pub(crate) name: Name,
}

impl Settings {
    /// Of something that the calling core reads.
    pub(crate) fn named<B: Board>(name: Name, kind: ChannelKind) -> Self {
        Self { name, kind, reader: B::core(), carrier: NONE, ..Self::default() }
    }

    /// Whether a [`Writer`](crate::Writer) can put to it.
    pub(super) fn takes_puts(&self) -> bool {
        !self.carries && self.kind != ChannelKind::Port
    }
}

/// A channel in shared memory.
#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Entry {
    state: AtomicU8,
    /// 1 once its reader needs ringing even by its own core, for a callback or a future.
    pub(super) listens: AtomicU8,
    /// Held by a [`Vacancy`].
    claim: Claim,
    /// Users that came and went, by the core that counted them. A user may change cores.
    entered: [AtomicU32; MAX_CORES],
    left: [AtomicU32; MAX_CORES],
    instance: AtomicU32,
    settings: Published<Settings>,
    pub(super) lanes: [Counts; MAX_CORES],
    /// For a virtual channel's reading core.
    pub(super) backlog: Published<Backlog>,
}

impl Entry {
    pub(crate) fn reset(&self) {
        self.state.store(CLOSED, Relaxed);
        self.claim.reset();
        self.entered.iter().chain(&self.left).for_each(|count| count.store(0, Relaxed));
        self.lanes.iter().for_each(Counts::reset);
    }

    pub(crate) fn id(&self) -> Id {
        let key = core::ptr::from_ref(self) as u32;
        Id { class: Class::Channel, key, instance: self.instance.load(Relaxed) }
    }

    /// How many messages wait.
    #[inline]
    pub(super) fn len<B: Board>(&self) -> usize {
        self.lanes::<B>().iter().map(|lane| usize::from(lane.len())).sum()
    }

    #[inline(always)]
    pub(super) fn lanes<B: Board>(&self) -> &[Counts] {
        &self.lanes[..B::memory().cores.into()]
    }

    #[inline(always)]
    pub(crate) fn is_open(&self) -> bool {
        self.state.load(Acquire) == OPEN
    }

    /// For a user that has seen it open, and needs nothing else that its closer wrote.
    #[inline(always)]
    pub(super) fn has_closed(&self) -> bool {
        self.state.load(Relaxed) != OPEN
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.state.load(Acquire) == CLOSED
    }

    /// Counts a user. If the entry is then seen not to be closed, it is not reused until
    /// [`Entry::leave`].
    pub(crate) fn enter(&self, core: Core) {
        count(&self.entered, core);
        // Either this user sees the entry closed, or `vacancy` sees this user.
        fence(SeqCst);
    }

    pub(crate) fn leave(&self, core: Core) {
        count(&self.left, core);
        // Of two users that leave together, at least one sees that both have.
        fence(SeqCst);
    }

    /// Counts all the users on `core` as having left, and ends any [`Vacancy`] that it holds.
    ///
    /// # Safety
    /// That core must have stopped, and no user may ever have moved between it and another.
    pub(super) unsafe fn write_off(&self, core: u8) {
        self.claim.forfeit(core);
        let core = usize::from(core);
        self.left[core].store(self.entered[core].load(Acquire), Release);
        fence(SeqCst);
    }

    /// # Safety
    /// The caller must be a user that has seen the entry not closed since it entered, or hold the
    /// [`Vacancy`] of an entry that has been filled before.
    #[inline(always)]
    pub(super) unsafe fn settings(&self) -> &Settings {
        // SAFETY: set before the state was released, and not again until there are no users.
        unsafe { self.settings.get() }
    }

    /// Lets writers find it. For its creator only.
    pub(super) fn open(&self, instance: u32) {
        self.instance.store(instance, Relaxed);
        self.state.store(OPEN, Release);
    }

    /// For its creator only.
    pub(crate) fn close(&self) {
        self.state.store(CLOSED, Release);
    }

    /// Sole access to the entry, if it is vacant and no other core is after it.
    pub(crate) fn vacancy<B: Board>(&self, core: Core) -> Option<Vacancy<'_>> {
        if !self.is_closed() || !self.claim.try_take::<B>(core) {
            return None;
        }
        let vacancy = Vacancy(self);
        let closed = self.is_closed();
        fence(SeqCst);
        // In this order, no user is counted as having left without being counted as having entered.
        let left = total(&self.left);
        (closed && total(&self.entered) == left).then_some(vacancy)
    }
}

fn count(counts: &[AtomicU32; MAX_CORES], core: Core) {
    let own = core.of(counts);
    masked(|| own.store(own.load(Relaxed).wrapping_add(1), Release));
}

fn total(counts: &[AtomicU32; MAX_CORES]) -> u32 {
    counts.iter().fold(0, |total, count| total.wrapping_add(count.load(Acquire)))
}

/// Sole access to an entry that is closed and has no users.
pub(crate) struct Vacancy<'a>(&'a Entry);

impl Vacancy<'_> {
    /// Names the entry, with the caller as its first user.
    pub(crate) fn fill(self, settings: Settings, core: Core) {
        // SAFETY: the last users released their counts, and new ones still see it closed.
        unsafe {
            self.0.settings.set(settings);
            self.0.backlog.set(Backlog::default());
        }
        self.0.listens.store(0, Relaxed);
        count(&self.0.entered, core);
        self.0.state.store(NAMED, Release);
        // Of two cores that pick one name together, at least one sees the other's entry.
        fence(SeqCst);
    }
}

impl Drop for Vacancy<'_> {
    fn drop(&mut self) {
        self.0.claim.release();
    }
}
