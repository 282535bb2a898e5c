//! What each core keeps beside its ring. The host reads these while the core runs.
//!
//! Recordings store each entry with its length, so fields may be appended.

mod lines;
mod trap;

use bytemuck::{Pod, Zeroable};

use crate::command::Answer;
use crate::layout::Identity;
use crate::record::Tally;
pub use lines::Lines;
pub use trap::{CortexMFault, RiscvFault, Trap};

/// A time as two words, which need no eight-byte alignment.
#[inline]
pub const fn split(time: u64) -> [u32; 2] {
    [time as u32, (time >> 32) as u32]
}

/// The inverse of [`split`].
#[inline]
pub const fn join([low, high]: [u32; 2]) -> u64 {
    (high as u64) << 32 | low as u64
}

/// A string that stays in the ELF.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Text {
    /// Where it starts.
    pub address: u32,
    /// Its length in bytes.
    pub len: u32,
}

/// A place in the source. All zero where there is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Site {
    /// The address of the file's name or, if `len` is 0, of the code.
    pub address: u32,
    /// The length of the file's name.
    pub len: u16,
    /// The line in that file.
    pub line: u16,
}

/// A core's own state.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Status {
    /// Events so far, dropped ones included. It rises before a point's count does.
    pub events: u32,
    /// How many of those came after the newest one in the ring.
    pub dropped: u32,
    /// [`Status::SEAL`] once the rest is valid.
    pub seal: u32,
    /// The build that this memory belongs to.
    pub identity: Identity,
    /// Warm resets since this memory was first set up.
    pub boot: u32,
    /// The core's number in the system.
    pub id: u8,
    /// The width of its counter.
    pub clock_bits: u8,
    /// 1 if it reads the same counter as the other cores that say so.
    pub clock_shared: u8,
    /// [`Status::POINTS_FULL`] and the flags after it.
    pub overflows: u8,
    /// The rate of its counter.
    pub hz: u32,
    /// The core's name.
    pub name: Text,
    /// The extended counter at the latest tick or block.
    pub time: [u32; 2],
    /// The points in use.
    pub points: u16,
    /// The objects in use.
    pub objects: u16,
    /// Traps so far. The [`Trap`] holds the latest.
    pub traps: u32,
    /// The result of the latest command.
    pub answer: Answer,
}

impl Status {
    /// "IP" and the wire version.
    pub const SEAL: u32 = 0x4950_0000 | crate::VERSION as u32;
    /// A point did not fit its table, so its events are counted as lost.
    pub const POINTS_FULL: u8 = 1;
    /// An object did not fit its table, so it has no name.
    pub const OBJECTS_FULL: u8 = 2;
    /// A queue or a buffer did not fit the memory of the RTOS's hooks, so it is not traced.
    pub const RTOS_FULL: u8 = 4;

    /// The bits of the counter that count.
    pub fn clock_mask(&self) -> u32 {
        u32::MAX >> (32 - self.clock_bits.clamp(8, 32))
    }
}

/// What a point traces. It never changes, so old blocks keep their meaning, also over a reset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Binding {
    /// The object's key.
    pub key: u32,
    /// The key of the pool that a put's descriptors, or a copy's or a chain's `b`, come from, or 0.
    /// A wait has its [task](Binding::waiting_task) here.
    pub pool: u32,
    /// Where the events come from, unless the point's [`Lines`] say.
    pub site: Site,
    /// An [`Op`](crate::vocabulary::Op).
    pub op: u8,
    /// The object's [`Class`](crate::vocabulary::Class).
    pub class: u8,
    /// Which of a channel's queues this is. Messages are numbered within a lane.
    pub lane: u8,
    /// [`Binding::NUMBERED`] and the other flags below.
    pub traits: u8,
    /// The width of field `a`.
    pub a_bits: u8,
    /// The width of field `b`. If it is 0, a put's length is the channel's item size.
    pub b_bits: u8,
    /// Zero.
    pub spare: u16,
}

impl Binding {
    /// Other points share the lane, so the low [`Binding::SKIP_BITS`] of `a` say how many message
    /// numbers went to them since this point's previous event.
    pub const NUMBERED: u8 = 1;
    /// Recorded only while a host reads, so that it never evicts history.
    pub const BACKGROUND: u8 = 2;
    /// Its puts may be retracted, so the last one before a gap may not have happened.
    pub const RETRACTS: u8 = 4;
    /// Its lane keeps only the newest message, so the numbers that these gets skip are of messages
    /// that were overwritten unseen. It comes with [`Binding::NUMBERED`].
    pub const NEWEST: u8 = 8;
    /// Its waits are a sender's, for room.
    pub const FOR_ROOM: u8 = 16;
    /// Its waits have a timeout.
    pub const TIMED: u8 = 32;
    /// Its waits have none, and hold up their whole task or thread. A future's are neither this nor
    /// [`Binding::TIMED`], since its owner may drop it.
    pub const ENDLESS: u8 = 64;
    /// Its waits are for the answer to an ask or a call of this core.
    pub const FOR_ANSWER: u8 = 128;
    /// See [`Binding::NUMBERED`].
    pub const SKIP_BITS: u8 = 3;

    /// The key of the task whose waits these are, if that is known.
    pub fn waiting_task(&self) -> Option<u32> {
        (self.op == crate::vocabulary::Op::Wait as u8 && self.pool != 0).then_some(self.pool)
    }
}

/// A source of events, and its counters.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Point {
    /// Its events for this instance, recorded or not.
    pub count: u32,
    /// For a numbered point: the count at which the second word holds, and the numbers skipped.
    /// For a wait or an ask: when the latest began, or 0 once one has ended since. For a notify, a
    /// launch, a main or an alarm: the latest one's time. For a write or a finish: the latest value.
    pub detail: [u32; 2],
    /// The instance of the object that it traces.
    pub instance: u32,
    /// What it traces.
    pub binding: Binding,
    /// Its number in the stream, given at its first event. Until then, [`Point::UNTAGGED`].
    pub tag: u16,
    /// 1 if the counters have moved since its latest event in the stream.
    pub broken: u8,
    /// Unless 0, its events are counted but not recorded: [`Point::BY_FIRMWARE`], [`Point::BY_HOST`]
    /// or both.
    pub filtered: u8,
    /// The lines that its events have come from. An agent's entries may end before this.
    pub lines: Lines,
}

impl Point {
    /// See [`Point::tag`].
    pub const UNTAGGED: u16 = u16::MAX;
    /// The firmware has it filtered.
    pub const BY_FIRMWARE: u8 = 1;
    /// The host has it muted.
    pub const BY_HOST: u8 = 2;

    /// Its counters, unless they were read in the middle of an update.
    pub const fn tally(&self) -> Option<Tally> {
        let [holds_at, skipped] = self.detail;
        let skipped = match self.binding.traits & Binding::NUMBERED {
            0 => 0,
            _ if holds_at == self.count => skipped,
            _ => return None,
        };
        Some(Tally { instance: self.instance, count: self.count, skipped })
    }
}

/// Tells apart the objects that have had one key: the creating core, its boot count and a serial
/// number. Never 0.
pub const fn instance(core: u8, boot: u32, serial: u16) -> u32 {
    1 << 31 | (core as u32 & 0xf) << 27 | (boot & 0x7ff) << 16 | serial as u32
}

/// A registry entry: something that this core made and named.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Object {
    /// See [`instance`]. Written last.
    pub instance: u32,
    /// What every core knows it by, such as its address.
    pub key: u32,
    /// A [`Class`](crate::vocabulary::Class).
    pub class: u8,
    /// For a channel, its [`ChannelKind`](crate::vocabulary::ChannelKind). Some other classes have
    /// kinds too.
    pub kind: u8,
    /// 1 once it has been deleted.
    pub deleted: u8,
    /// The length of `name`, or [`Object::STATIC_NAME`].
    pub name_len: u8,
    /// A pool's descriptors, the messages that each lane of a channel holds, or a task's priority.
    pub capacity: u32,
    /// The size of each, or the largest size.
    pub item_size: u32,
    /// Where it was made.
    pub site: Site,
    /// Its name in UTF-8, or a [`Text`].
    pub name: [u32; Object::MAX_NAME / 4],
    /// The instance again. Written first, so the two differ in an entry that was read torn.
    pub check: u32,
    /// The address of a function or a variable whose debug information names the type of its
    /// messages or its value, or 0. An agent's entries may end before this.
    pub type_anchor: u32,
}

impl Object {
    /// The longest name that the entry itself holds.
    pub const MAX_NAME: usize = 32;
    /// `name` starts with a [`Text`].
    pub const STATIC_NAME: u8 = u8::MAX;

    /// Whether it was made in its core's boot number `boot`.
    pub const fn is_from_boot(&self, boot: u32) -> bool {
        (self.instance >> 16 ^ boot) & 0x7ff == 0
    }

    /// The name, if it stays in the ELF.
    pub const fn static_name(&self) -> Option<Text> {
        match self.name_len {
            Self::STATIC_NAME => Some(Text { address: self.name[0], len: self.name[1] }),
            _ => None,
        }
    }
}
