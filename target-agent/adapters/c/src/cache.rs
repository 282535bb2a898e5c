//! From a key and an operation to the calling core's point, through a hash table.

use core::cell::Cell;

use ipcscope_agent::{Class, Id, Point, Spec, masked};

use crate::api::{
    IPCSCOPE_FIXED_SIZE, IPCSCOPE_FOR_ROOM, IPCSCOPE_NEWEST, IPCSCOPE_RETRACTABLE, Key,
};
use crate::desk::{Core, Desk};
use crate::directory::{Entry, Facts, HAS_NUMBERS, Space};
use crate::foreign::At;

/// The places in which a point may be. The table has as many to spare at its end.
pub(crate) const PROBES: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Op {
    Put,
    Get,
    Alloc,
    Free,
    Refuse,
    Notify,
    Wait,
    Post,
    Task,
    Interrupt,
    Mark,
    Read,
    Write,
}

/// Which of an object's points.
#[derive(Clone, Copy)]
pub(crate) struct Want {
    pub(crate) op: Op,
    pub(crate) lane: u8,
    /// Unless this is nowhere, the point is for this place alone.
    pub(crate) at: At,
}

/// A point, and the object that it traces.
#[derive(Clone, Copy)]
pub(crate) struct Found {
    pub(crate) point: Point,
    pub(crate) entry: &'static Entry,
}

/// Used by its own core, with interrupts masked. All zeros is an empty one.
pub(crate) struct Cached {
    /// That of a [`Want`]. Unless it is 0, the rest is valid.
    tag: Cell<u32>,
    at: Cell<At>,
    /// It holds while the entry has this stamp.
    stamp: Cell<u32>,
    found: Cell<core::mem::MaybeUninit<Found>>,
}

impl Cached {
    pub(crate) fn clear(&self) {
        self.tag.set(0);
    }

    #[inline(always)]
    fn found(&self) -> Option<Found> {
        // SAFETY: it is written before the tag is.
        let found = (self.tag.get() != 0).then(|| unsafe { self.found.get().assume_init() });
        found.filter(|found| found.entry.stamp() == self.stamp.get())
    }
}

impl Op {
    #[inline(always)]
    pub(crate) fn lane(self, lane: u8) -> Want {
        Want { op: self, lane, at: At::NOWHERE }
    }

    #[inline(always)]
    pub(crate) fn at(self, at: At) -> Want {
        Want { op: self, lane: 0, at }
    }

    fn space(self) -> Space {
        match self {
            Self::Post | Self::Task => Space::Tasks,
            Self::Interrupt => Space::Interrupts,
            Self::Mark | Self::Read | Self::Write => Space::Marks,
            _ => Space::Messages,
        }
    }
}

impl Want {
    #[inline(always)]
    fn tag(self) -> u32 {
        u32::from(self.lane) << 8 | (self.op as u32 + 1)
    }

    /// `None` if the object has no such operation.
    fn spec(self, entry: &Entry) -> Option<Spec> {
        let id = entry.id();
        let Facts { item_size, pool, descriptors, capture, .. } = entry.facts.get();
        let with = |spec: Spec, flags, change: fn(Spec) -> Spec| {
            if entry.has(flags) { change(spec) } else { spec }
        };
        let numbered = |spec| with(spec, HAS_NUMBERS, Spec::numbered);
        let spec = match (self.op, id.class) {
            (Op::Put, Class::Channel) => {
                let mut put = numbered(Spec::put(id).capture(capture));
                if descriptors != 0 {
                    put = put.descriptors(Id::unnamed(Class::Pool, pool), descriptors);
                }
                if !entry.has(IPCSCOPE_FIXED_SIZE) {
                    let longest = if item_size == 0 { u8::MAX.into() } else { item_size };
                    put = put.lengths(u16::try_from(longest).unwrap_or(u16::MAX));
                }
                with(put, IPCSCOPE_RETRACTABLE, Spec::retractable)
            }
            (Op::Get, Class::Channel) if entry.has(IPCSCOPE_NEWEST) => Spec::get(id).newest(),
            (Op::Get, Class::Channel) => numbered(Spec::get(id)),
            (Op::Notify, Class::Channel) => Spec::notify(id),
            (Op::Alloc, Class::Pool) => Spec::alloc(id, descriptors),
            (Op::Free, Class::Pool) => Spec::free(id, descriptors),
            (Op::Put | Op::Get | Op::Notify | Op::Alloc | Op::Free, _) => return None,
            (Op::Refuse, _) => Spec::refuse(id),
            (Op::Wait, _) if self.lane & IPCSCOPE_FOR_ROOM != 0 => Spec::wait(id).for_room(),
            (Op::Wait, _) => Spec::wait(id),
            (Op::Post, _) => Spec::post(id).background(),
            (Op::Task | Op::Interrupt, _) => Spec::run(id).background(),
            (Op::Mark, _) => Spec::mark(id, u8::MAX.into()),
            (Op::Read, _) => Spec::read(id),
            (Op::Write, _) => Spec::write(id),
        };
        Some(spec.lane(self.lane).at_site(self.at.site()))
    }
}

/// The calling core's point for `want` of `key`. `None` if the core has not started, or the image
/// has no such object.
#[inline(never)]
pub(crate) fn point(key: Key, want: Want) -> Option<Point> {
    Some(Core::current()?.point(key, want)?.point)
}

impl Core {
    #[inline(always)]
    pub(crate) fn point(self, key: Key, want: Want) -> Option<Found> {
        let (tag, places) = (want.tag(), self.desk.places(key, want));
        let hit = |cached: &Cached| {
            let is_alike = cached.tag.get() == tag && cached.at.get() == want.at;
            is_alike.then(|| cached.found())?.filter(|found| found.entry.key.get() == key)
        };
        match masked(|| places.iter().find_map(hit)) {
            None => self.desk.search(key, want.op, want.lane, want.at),
            found => found,
        }
    }
}

impl Desk {
    #[inline(always)]
    fn places(&self, key: Key, want: Want) -> &'static [Cached; PROBES] {
        let facts = key ^ want.tag() << 20 ^ (want.at.address() as u32) << 7;
        let (hash, cache) = (facts.wrapping_mul(0x9e37_79b1) >> 16, self.cache());
        let first = (hash as usize * (cache.len() - PROBES)) >> 16;
        // SAFETY: a core starts only with more than so many, and `first` leaves room for them.
        unsafe { &*cache.as_ptr().add(first).cast() }
    }

    /// It takes the parts of a [`Want`], so that the quick path keeps them in registers.
    #[cold]
    #[inline(never)]
    fn search(&self, key: Key, op: Op, lane: u8, at: At) -> Option<Found> {
        let (core, want) = (Core::current()?, Want { op, lane, at });
        let entry = core.find(op.space(), key)?;
        let stamp = Some(entry.stamp()).filter(|&stamp| stamp != 0)?;
        let found = Found { point: core.tracer.point(want.spec(entry)?), entry };
        let places = self.places(key, want);
        masked(|| {
            let vacant = places.iter().find(|cached| cached.found().is_none());
            let cached = vacant.unwrap_or(&places[PROBES - 1]);
            cached.found.set(core::mem::MaybeUninit::new(found));
            cached.stamp.set(stamp);
            cached.at.set(at);
            cached.tag.set(want.tag());
        });
        Some(found)
    }
}
