//! The list of channels that take injected messages, and all that the tick knows of each.
#![allow(unsafe_code)]

use core::cell::UnsafeCell;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8, AtomicU32, AtomicUsize, fence};
use core::task::Waker;

use ipcscope_agent::Id;
use ipcscope_wire::layout::MAX_CORES;

use crate::Shape;
use crate::turn::Turn;

const BANKS: usize = 4;
const IN_A_BANK: usize = 8;

/// The parties to a door's waker.
const RECEIVER: usize = 0;
const TICK: usize = 1;

static DOORS: [Door; BANKS * IN_A_BANK] = [const { Door::new() }; _];
/// A core that finds another at one bank goes on to the next.
static CLAIMS: [Turn<MAX_CORES>; BANKS] = [const { Turn::new() }; _];

pub(crate) struct Door {
    is_claimed: AtomicBool,
    /// Its channel's, or 0 while it is shut.
    instance: AtomicU32,
    shape: AtomicPtr<Shape>,
    /// As of the channel's latest use.
    pub(crate) room: AtomicUsize,
    /// The parcels that ticks have left, and those that the channel has taken.
    pub(crate) left: AtomicU8,
    pub(crate) taken: AtomicU8,
    turn: Turn<2>,
    waker: UnsafeCell<Option<Waker>>,
}

// SAFETY: `waker` belongs to whoever has `turn`, which has the barriers.
unsafe impl Sync for Door {}

impl Door {
    const fn new() -> Self {
        Self {
            is_claimed: AtomicBool::new(false),
            instance: AtomicU32::new(0),
            shape: AtomicPtr::new(core::ptr::null_mut()),
            room: AtomicUsize::new(0),
            left: AtomicU8::new(0),
            taken: AtomicU8::new(0),
            turn: Turn::new(),
            waker: UnsafeCell::new(None),
        }
    }

    /// The index of a door that is now the caller's, whose interrupts are masked.
    pub(crate) fn claim(core: usize) -> Option<u8> {
        (core..core + BANKS).map(|bank| bank % BANKS).find_map(|bank| {
            CLAIMS[bank].try_as(core, || {
                let mut indexes = bank * IN_A_BANK..(bank + 1) * IN_A_BANK;
                let index = indexes.find(|&index| !DOORS[index].is_claimed.load(Acquire))?;
                DOORS[index].is_claimed.store(true, Relaxed);
                Some(index as u8)
            })?
        })
    }

    #[inline]
    pub(crate) fn at(index: u8) -> Option<&'static Self> {
        DOORS.get(usize::from(index))
    }

    /// The index of the door of `channel`.
    pub(crate) fn find(channel: Id) -> Option<u8> {
        let is_it = |door: &Self| door.key() == channel.key && door.is_open_to(channel.instance);
        DOORS.iter().position(is_it).map(|index| index as u8)
    }

    /// No other channel has this key while this one lives, wherever they move.
    pub(crate) fn key(&self) -> u32 {
        core::ptr::from_ref(self).addr() as u32
    }

    pub(crate) fn open(&self, instance: u32, shape: &'static Shape) {
        self.shape.store(core::ptr::from_ref(shape).cast_mut(), Relaxed);
        self.room.store(shape.room(), Relaxed);
        self.taken.store(self.left.load(Relaxed), Relaxed);
        self.instance.store(instance, Release);
    }

    pub(crate) fn shut(&self) {
        self.instance.store(0, Release);
        self.with_waker(RECEIVER, |waker| *waker = None);
        self.is_claimed.store(false, Release);
    }

    #[inline]
    pub(crate) fn is_open_to(&self, instance: u32) -> bool {
        instance != 0 && self.instance.load(Acquire) == instance
    }

    pub(crate) fn shape(&self) -> Option<&'static Shape> {
        // SAFETY: it holds null or the reference that `open` stored.
        unsafe { self.shape.load(Relaxed).as_ref() }
    }

    #[inline]
    pub(crate) fn has_parcels(&self) -> bool {
        self.left.load(Acquire) != self.taken.load(Relaxed)
    }

    /// Has `waker` woken once there is a parcel. One context at a time calls this.
    pub(crate) fn listen(&self, waker: &Waker) {
        let is_kept = self.with_waker(RECEIVER, |kept| {
            kept.get_or_insert_with(|| waker.clone()).clone_from(waker)
        });
        // A tick that met this call, and so woke nobody, had already left its parcel.
        fence(SeqCst);
        if !is_kept || self.has_parcels() {
            waker.wake_by_ref();
        }
    }

    /// Wakes the receiver for a parcel that has been left. One tick at a time calls this.
    pub(crate) fn knock(&self) {
        self.with_waker(TICK, |waker| waker.iter().for_each(Waker::wake_by_ref));
    }

    /// Whether `body` ran, which it does not while the other party is here.
    fn with_waker(&self, party: usize, body: impl FnOnce(&mut Option<Waker>)) -> bool {
        // SAFETY: the turn makes it this party's.
        self.turn.try_as(party, || body(unsafe { &mut *self.waker.get() })).is_some()
    }
}
