//! Describing a trace point.

use core::panic::Location;

use ipcscope_wire::compact::bits_for;
use ipcscope_wire::tables::{Binding, Site};
use ipcscope_wire::vocabulary::{Class, Op, Phase, Refusal, Sharing};

use crate::object::Id;

/// Larger values take a record.
const SMALL_VALUE_BITS: u8 = 12;

/// What a [`Point`](crate::Point) traces. The narrower its fields, the shorter its events.
#[derive(Clone, Copy, Debug)]
pub struct Spec {
    pub(crate) binding: Binding,
    pub(crate) instance: u32,
    pub(crate) capture: u16,
}

impl Spec {
    /// For [`Spec::capture`]: a checksum of each whole message, in place of any of its bytes.
    pub const CHECKSUM: u16 = u16::MAX - 1;

    #[inline(always)]
    const fn new(op: Op, object: Id, a_bits: u8, b_bits: u8) -> Self {
        let binding = Binding {
            key: object.key,
            pool: 0,
            site: Site { address: 0, len: 0, line: 0 },
            op: op as u8,
            class: object.class as u8,
            lane: 0,
            traits: 0,
            a_bits,
            b_bits,
            spare: 0,
        };
        Self { binding, instance: object.instance, capture: 0 }
    }

    /// Messages put on `channel`: record the descriptor and the length, before the reader can see
    /// the message.
    #[inline(always)]
    pub const fn put(channel: Id) -> Self {
        Self::new(Op::Put, channel, 0, 0)
    }

    /// Messages taken from `channel`: record zeros, after taking the message.
    #[inline(always)]
    pub const fn get(channel: Id) -> Self {
        Self::new(Op::Get, channel, 0, 0)
    }

    /// Descriptors taken from `pool`, which has `descriptors`: record which.
    #[inline(always)]
    pub const fn alloc(pool: Id, descriptors: u16) -> Self {
        Self::new(Op::Alloc, pool, index_bits(descriptors), 0)
    }

    /// Descriptors returned to `pool`: record which, before another core can take it.
    #[inline(always)]
    pub const fn free(pool: Id, descriptors: u16) -> Self {
        Self::new(Op::Free, pool, index_bits(descriptors), 0)
    }

    /// Failed puts on a channel or allocs from a pool, for [`Point::refuse`](crate::Point::refuse).
    #[inline(always)]
    pub const fn refuse(object: Id) -> Self {
        Self::new(Op::Refuse, object, Refusal::BITS, 0)
    }

    /// Signals to the reader of `channel`, for [`Point::notify`](crate::Point::notify).
    #[inline(always)]
    pub const fn notify(channel: Id) -> Self {
        Self::new(Op::Notify, channel, 0, 0)
    }

    /// Waits on a channel or a pool, for [`Point::begin_wait`](crate::Point::begin_wait).
    #[inline(always)]
    pub const fn wait(object: Id) -> Self {
        Self::new(Op::Wait, object, 1, 0)
    }

    /// A task, an interrupt or a handler running, for [`Point::during`](crate::Point::during).
    #[inline(always)]
    pub const fn run(context: Id) -> Self {
        Self::new(Op::Run, context, 1, 0)
    }

    /// The core sleeping, for [`Point::during`](crate::Point::during).
    #[inline(always)]
    pub const fn idle() -> Self {
        Self::new(Op::Idle, Id::unnamed(Class::Core, 0), 1, 0).background()
    }

    /// Values of the firmware's own, mostly up to `max`: record 0 and the value.
    #[inline(always)]
    pub const fn mark(mark: Id, max: u16) -> Self {
        Self::new(Op::Mark, mark, 0, bits_for(max as u32))
    }

    /// Descriptors taken from the pool `to` for a copy of a message in the pool `from`: record the
    /// new descriptor and the old, in place of an alloc. Each pool comes with its size.
    #[inline(always)]
    pub const fn copy(to: (Id, u16), from: (Id, u16)) -> Self {
        Self::between(Op::Copy, to, from)
    }

    /// Descriptors of the pool `tail` chained after one of the pool `head`: record the two, in that
    /// order. Each pool comes with its size.
    #[inline(always)]
    pub const fn chain(tail: (Id, u16), head: (Id, u16)) -> Self {
        Self::between(Op::Chain, tail, head)
    }

    #[inline(always)]
    const fn between(op: Op, (pool, descriptors): (Id, u16), other: (Id, u16)) -> Self {
        let mut spec = Self::new(op, pool, index_bits(descriptors), index_bits(other.1));
        spec.binding.pool = other.0.key;
        spec
    }

    /// Descriptors of `pool` taken off a chain: record which.
    #[inline(always)]
    pub const fn split(pool: Id, descriptors: u16) -> Self {
        Self::new(Op::Split, pool, index_bits(descriptors), 0)
    }

    /// Buffers of `pool` written back from the data cache: record the descriptor.
    #[inline(always)]
    pub const fn clean(pool: Id, descriptors: u16) -> Self {
        Self::new(Op::Clean, pool, index_bits(descriptors), 0)
    }

    /// Buffers of `pool` dropped from the data cache: record the descriptor.
    #[inline(always)]
    pub const fn invalidate(pool: Id, descriptors: u16) -> Self {
        Self::new(Op::Invalidate, pool, index_bits(descriptors), 0)
    }

    /// Asks on a port or calls, up to `together` at once, for [`Point::ask`](crate::Point::ask).
    /// A call's [lane](Spec::lane) is the core that it goes to.
    #[inline(always)]
    pub const fn ask(object: Id, together: u16) -> Self {
        Self::new(Op::Ask, object, Phase::BITS, index_bits(together))
    }

    /// The timer of `channel`'s accumulator running out: record zeros.
    #[inline(always)]
    pub const fn expire(channel: Id) -> Self {
        Self::new(Op::Expire, channel, 0, 0)
    }

    /// `task` being queued, when it was not already: record zeros.
    #[inline(always)]
    pub const fn post(task: Id) -> Self {
        Self::new(Op::Post, task, 0, 0)
    }

    /// Atomic sections, for [`Point::during`](crate::Point::during) with interrupts masked.
    #[inline(always)]
    pub const fn section() -> Self {
        Self::run(Id::unnamed(Class::Section, 0))
    }

    /// Reads of `variable`: record 0 and its first four bytes.
    #[inline(always)]
    pub const fn read(variable: Id) -> Self {
        Self::new(Op::Read, variable, 0, SMALL_VALUE_BITS)
    }

    /// Writes to a variable or a name's entry, for [`Point::set`](crate::Point::set).
    #[inline(always)]
    pub const fn write(object: Id) -> Self {
        Self::new(Op::Write, object, 0, SMALL_VALUE_BITS)
    }

    /// These reads or writes say whether interrupts are [masked](crate::is_masked) now, so that a
    /// critical section which is not traced still counts as their guard.
    #[inline(always)]
    pub fn noting_mask(self) -> Self {
        self.lane(if crate::is_masked() { Sharing::MASKED_LANE } else { 0 })
    }

    /// This core starting `core`, for [`Point::milestone`](crate::Point::milestone).
    #[inline(always)]
    pub const fn launch(core: u8) -> Self {
        Self::of_core(Op::Launch, core)
    }

    /// This core, `core`, reaching main, for [`Point::milestone`](crate::Point::milestone).
    #[inline(always)]
    pub const fn main(core: u8) -> Self {
        Self::of_core(Op::Main, core)
    }

    /// This core tearing `core` down, for [`Point::set`](crate::Point::set) with its exit code.
    #[inline(always)]
    pub const fn finish(core: u8) -> Self {
        Self::of_core(Op::Finish, core)
    }

    /// This core broadcasting or hearing of a trap on `core`, for
    /// [`Point::milestone`](crate::Point::milestone).
    #[inline(always)]
    pub const fn alarm(core: u8) -> Self {
        Self::of_core(Op::Alarm, core)
    }

    #[inline(always)]
    const fn of_core(op: Op, core: u8) -> Self {
        Self::new(op, Id::unnamed(Class::Core, core as u32), 0, 0)
    }

    /// Puts carry one of the `descriptors` of `pool`.
    #[inline(always)]
    pub const fn descriptors(mut self, pool: Id, descriptors: u16) -> Self {
        self.binding.pool = pool.key;
        self.binding.a_bits += index_bits(descriptors);
        self
    }

    /// Puts carry a length of up to `max`. Without this, record 0, and the length is taken to be
    /// the channel's item size.
    #[inline(always)]
    pub const fn lengths(mut self, max: u16) -> Self {
        self.binding.b_bits = bits_for(max as u32 | 1);
        self
    }

    /// One of several queues in a channel. Within a lane, the nth get takes the nth put.
    #[inline(always)]
    pub const fn lane(mut self, lane: u8) -> Self {
        self.binding.lane = lane;
        self
    }

    /// Other points put to or get from the same lane, so each event must carry its message's
    /// number: use [`Point::record_numbered`](crate::Point::record_numbered).
    #[inline(always)]
    pub const fn numbered(mut self) -> Self {
        self.binding.traits |= Binding::NUMBERED;
        self.binding.a_bits += Binding::SKIP_BITS;
        self
    }

    /// Gets from a lane that keeps only its newest message. They are [numbered](Spec::numbered),
    /// and the numbers that they skip were overwritten.
    #[inline(always)]
    pub const fn newest(mut self) -> Self {
        self.binding.traits |= Binding::NEWEST;
        self.numbered()
    }

    /// Puts may fail after they are recorded; see [`Point::retract`](crate::Point::retract).
    #[inline(always)]
    pub const fn retractable(mut self) -> Self {
        self.binding.traits |= Binding::RETRACTS;
        self
    }

    /// These waits are a sender's, for room in the channel.
    #[inline(always)]
    pub const fn for_room(mut self) -> Self {
        self.binding.traits |= Binding::FOR_ROOM;
        self
    }

    /// These waits are for the answer to an ask or a call.
    #[inline(always)]
    pub const fn for_answer(mut self) -> Self {
        self.binding.traits |= Binding::FOR_ANSWER;
        self
    }

    /// These waits have a timeout, and so are part of no deadlock.
    #[inline(always)]
    pub const fn timed(mut self) -> Self {
        self.binding.traits |= Binding::TIMED;
        self
    }

    /// These waits have no timeout, and hold up their whole task or thread.
    #[inline(always)]
    pub const fn endless(mut self) -> Self {
        self.binding.traits |= Binding::ENDLESS;
        self
    }

    /// These waits are those of the task with this key. Each task's are a point of their own.
    #[inline(always)]
    pub const fn by_task(mut self, key: u32) -> Self {
        self.binding.pool = key;
        self
    }

    /// Recorded only while a host reads. For timer ticks and the like, which would otherwise push
    /// the lead-up to a hang out of the ring.
    #[inline(always)]
    pub const fn background(mut self) -> Self {
        self.binding.traits |= Binding::BACKGROUND;
        self
    }

    /// Has [`Point::capture`](crate::Point::capture) record up to `bytes` of each message, unless
    /// the host says otherwise.
    #[inline(always)]
    pub const fn capture(mut self, bytes: u16) -> Self {
        self.capture = bytes;
        self
    }

    /// The source line that its events come from. Each line is a point of its own, so the puts and
    /// gets of a lane, which one point must count, use [`Point::at`](crate::Point::at) instead.
    #[inline(always)]
    pub fn at(self, location: &Location<'_>) -> Self {
        self.at_site(site(location))
    }

    /// As [`Spec::at`], for a line of another language, or an address in the code.
    #[inline(always)]
    pub const fn at_site(mut self, site: Site) -> Self {
        self.binding.site = site;
        self
    }
}

#[inline(always)]
const fn index_bits(count: u16) -> u8 {
    bits_for(count.saturating_sub(1) as u32)
}

/// `location` as the tables hold it.
#[inline(always)]
pub fn site(location: &Location<'_>) -> Site {
    Site {
        address: location.file().as_ptr() as u32,
        len: location.file().len() as u16,
        line: u16::try_from(location.line()).unwrap_or(0),
    }
}
