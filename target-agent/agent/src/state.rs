//! Everything that one core keeps, apart from its ring's bytes and its tables.

use core::mem::offset_of;

use ipcscope_wire::tables::{self, Status, Trap};

use crate::clock::Extended;
use crate::commands::Inbox;
use crate::lease::Watch;
use crate::ring::{Ring, Shared};
use crate::slot::Slot;

/// Used only by its own core, with interrupts masked. The ring's bytes follow it in memory.
#[repr(C)]
pub(crate) struct State {
    pub(crate) ring: Ring<Shared>,
    /// The counter at the latest event or sync.
    pub(crate) last: u32,
    pub(crate) status: Status,
    /// The extended counter at the latest sync.
    pub(crate) synced_at: u64,
    /// The time and the count of events must be restated before the next event.
    pub(crate) sync_due: bool,
    /// The slots below this have yet to be disarmed. None is armed until that is done.
    pub(crate) sweep: u16,
    /// The sweep is for a new reader, who knows no counters.
    pub(crate) sweep_restates: bool,
    /// Tags given out so far.
    pub(crate) tags: u16,
    pub(crate) tag_bits: u8,
    pub(crate) delay_bits: u8,
    /// Objects made in this boot.
    pub(crate) serial: u16,
    /// The entry that was filled last.
    pub(crate) newest_object: u16,
    pub(crate) clock: Extended,
    pub(crate) lease: Watch,
    pub(crate) slots: Table<Slot>,
    pub(crate) objects: Table<tables::Object>,
    /// Stands in for the points that do not fit their table.
    pub(crate) overflow: *mut Slot,
    pub(crate) trap: *mut Trap,
    /// Last, as it is large and short offsets make short code.
    pub(crate) inbox: Inbox,
}

impl State {
    /// Where the words that the hot path loads in one go begin.
    pub(crate) const HOT: usize = match cfg!(thumb2) {
        true => offset_of!(State, ring.limit),
        false => offset_of!(State, ring.medium.channel),
    };
}

/// One of a core's tables, of which the status says how much is in use.
pub(crate) struct Table<T> {
    first: *mut T,
    pub(crate) capacity: u16,
}

impl<T> Clone for Table<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Table<T> {}

impl<T> Table<T> {
    pub(crate) fn new(first: *mut T, capacity: u32) -> Self {
        Self { first, capacity: capacity as u16 }
    }

    #[inline(always)]
    pub(crate) fn at(self, index: u16) -> *mut T {
        self.first.wrapping_add(usize::from(index))
    }
}
