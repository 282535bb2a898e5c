//! What each key of the image stands for. A core fills only its own entries, and reads everyone's.

use core::cell::Cell;
use core::ffi::c_void;
use core::sync::atomic::{AtomicU32, Ordering};

use ipcscope_agent::{Class, Id, Object, Site, masked};

use crate::api::{IPCSCOPE_LOCKED, IPCSCOPE_NEWEST, IPCSCOPE_NUMBERED, Inject, Key};
use crate::desk::{Core, Desk};

/// A flag beside those that C gives: any image that creates the key gets the same id. Its entry
/// stays with the key, to count how often that has been.
pub(crate) const DECLARED: u32 = 0x80;

/// Any of these flags has a channel's puts and gets carry their messages' numbers.
pub(crate) const HAS_NUMBERS: u32 = IPCSCOPE_LOCKED | IPCSCOPE_NUMBERED | IPCSCOPE_NEWEST;

/// The things among which a key is unique.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Space {
    /// Channels and pools.
    Messages,
    Tasks,
    /// Each core has its own.
    Interrupts,
    /// Likewise. Variables are among them, since both are keyed by addresses.
    Marks,
}

/// What the points of an object need to know of it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Facts {
    pub(crate) item_size: u32,
    /// The pool that a channel's descriptors come from.
    pub(crate) pool: Key,
    /// How many that pool has, or this one. 0 for a channel that has none.
    pub(crate) descriptors: u16,
    pub(crate) capture: u16,
    pub(crate) flags: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
enum Use {
    Free,
    /// Its core is filling it.
    Claimed,
    /// The object is in its core's registry.
    Made,
    /// The object is another image's.
    Adopted,
}

/// One object. All zeros is a free entry.
pub(crate) struct Entry {
    /// 0 unless the object exists. It is written last, and differs for each object.
    stamp: AtomicU32,
    pub(crate) key: Cell<Key>,
    instance: Cell<u32>,
    class: Cell<u8>,
    space: Cell<Space>,
    usage: Cell<Use>,
    /// The kinds of fault that the firmware carries out on it.
    pub(crate) faults: Cell<u8>,
    pub(crate) facts: Cell<Facts>,
    pub(crate) inject: Cell<(Inject, *mut c_void)>,
    /// The numbers of the next put and the next get, which the firmware's lock guards.
    pub(crate) numbers: [Cell<u32>; 2],
}

impl Entry {
    /// The channel or pool that has `key`, also for a core that has not started.
    #[inline(always)]
    pub(crate) fn find(key: Key) -> Option<&'static Self> {
        Self::find_in(Space::Messages, key)
    }

    #[inline(never)]
    pub(crate) fn find_in(space: Space, key: Key) -> Option<&'static Self> {
        Desk::all().find_map(|desk| desk.find(space, key))
    }

    #[inline(always)]
    pub(crate) fn stamp(&self) -> u32 {
        self.stamp.load(Ordering::Relaxed)
    }

    pub(crate) fn id(&self) -> Id {
        let class = Class::from_code(self.class.get()).unwrap_or(Class::Channel);
        Id { class, key: self.key.get(), instance: self.instance.get() }
    }

    #[inline(always)]
    pub(crate) fn has(&self, flags: u32) -> bool {
        u32::from(self.facts.get().flags) & flags != 0
    }

    pub(crate) fn clear(&self) {
        self.stamp.store(0, Ordering::Relaxed);
        self.usage.set(Use::Free);
        self.facts.take();
    }

    /// Whether it counts the generations of `key`. It does so even once the object is gone.
    fn is_declared_as(&self, key: Key) -> bool {
        self.has(DECLARED) && self.key.get() == key
    }
}

impl Desk {
    fn taken(&self) -> impl Iterator<Item = &'static Entry> {
        self.entries().iter().take(self.used.get().into())
    }

    #[inline(never)]
    pub(crate) fn find(&self, space: Space, key: Key) -> Option<&'static Entry> {
        let is_it = |entry: &Entry| entry.key.get() == key && entry.space.get() == space;
        // The second look is at what the stamp vouches for.
        self.taken().find(|it| is_it(it) && it.stamp.load(Ordering::Acquire) != 0 && is_it(it))
    }

    fn claim(&self, space: Space, key: Key) -> Option<&'static Entry> {
        let claim_if = |is_wanted: &dyn Fn(&Entry) -> bool| {
            (1..).zip(self.entries()).find_map(|(count, entry)| {
                masked(|| {
                    (entry.usage.get() == Use::Free && is_wanted(entry)).then(|| {
                        entry.usage.set(Use::Claimed);
                        self.used.set(self.used.get().max(count));
                        entry
                    })
                })
            })
        };
        // A task or an interrupt may have the key of a deleted channel, whose count must stay.
        claim_if(&|entry| space == Space::Messages && entry.is_declared_as(key))
            .or_else(|| claim_if(&|entry| !entry.has(DECLARED)))
    }
}

impl Core {
    /// Makes `object`, whose key is `key`, in place of anything in `space` that has that key.
    #[inline(never)]
    pub(crate) fn create(
        self,
        space: Space,
        key: Key,
        object: Object<'_>,
        facts: Facts,
        site: Site,
    ) {
        let declared = Desk::all().flat_map(Desk::taken).filter(|it| it.is_declared_as(key));
        let generation = declared.map(|it| (it.instance.get() as u16).wrapping_add(1)).max();
        let Some(entry) = self.make_room(space, key) else { return };
        let id = match u32::from(facts.flags) & DECLARED {
            0 => self.tracer.create_at(object, site),
            _ => self.tracer.declare(object, generation.unwrap_or(0), site),
        };
        self.fill(entry, space, id, facts, Use::Made);
    }

    /// Has this image trace a channel that another has created.
    pub(crate) fn adopt(self, id: Id, facts: Facts) {
        if let Some(entry) = self.make_room(Space::Messages, id.key) {
            self.fill(entry, Space::Messages, id, facts, Use::Adopted);
        }
    }

    /// Has an object start again as new, with all that was said of it. It is left as it is, and
    /// this gives `false`, unless this core made it.
    pub(crate) fn restart(self, entry: &Entry) -> bool {
        self.tracer.recreate(entry.id()).map(|id| self.publish(entry, id)).is_some()
    }

    pub(crate) fn delete(self, entry: &Entry) {
        entry.stamp.store(0, Ordering::Release);
        Desk::all().for_each(|desk| desk.has_orphans.store(true, Ordering::Release));
        self.bury_orphans();
    }

    /// Frees the entries of this core's that any core has deleted, and records that.
    #[inline(never)]
    pub(crate) fn bury_orphans(self) {
        if !self.desk.has_orphans.load(Ordering::Acquire) {
            return;
        }
        self.desk.has_orphans.store(false, Ordering::SeqCst);
        for entry in self.desk.taken() {
            let buried = masked(|| {
                let is_orphan =
                    matches!(entry.usage.get(), Use::Made | Use::Adopted) && entry.stamp() == 0;
                is_orphan.then(|| (entry.usage.replace(Use::Free), entry.id()))
            });
            if let Some((Use::Made, id)) = buried {
                self.tracer.delete(id);
            }
        }
    }

    fn make_room(self, space: Space, key: Key) -> Option<&'static Entry> {
        match self.find(space, key) {
            Some(namesake) => self.delete(namesake),
            None => self.bury_orphans(),
        }
        let entry = self.desk.claim(space, key);
        if entry.is_none() {
            self.tracer.note_objects_full();
        }
        entry
    }

    pub(crate) fn find(self, space: Space, key: Key) -> Option<&'static Entry> {
        match space {
            Space::Messages | Space::Tasks => Entry::find_in(space, key),
            Space::Interrupts | Space::Marks => self.desk.find(space, key),
        }
    }

    fn fill(self, entry: &Entry, space: Space, id: Id, facts: Facts, usage: Use) {
        entry.space.set(space);
        entry.class.set(id.class as u8);
        entry.key.set(id.key);
        entry.facts.set(facts);
        entry.faults.set(0);
        entry.inject.set((None, core::ptr::null_mut()));
        self.publish(entry, id);
        entry.usage.set(usage);
    }

    fn publish(self, entry: &Entry, id: Id) {
        masked(|| {
            entry.instance.set(id.instance);
            entry.numbers.iter().for_each(|number| number.set(0));
            self.revise(entry, entry.facts.get());
        });
    }

    /// Has every core look the points of `entry` up again. A stamp names the core that gave it.
    pub(crate) fn revise(self, entry: &Entry, facts: Facts) {
        masked(|| {
            entry.facts.set(facts);
            self.desk.stamp.set(self.desk.stamp.get().wrapping_add(1));
            let stamp = self.desk.stamp.get() << 5 | u32::from(self.tracer.core()) << 1 | 1;
            entry.stamp.store(stamp, Ordering::Release);
        });
    }
}
