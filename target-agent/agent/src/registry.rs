//! The names of the channels, pools and other things that a core makes.
#![allow(unsafe_code)]

use core::panic::Location;
use core::sync::atomic::{Ordering, fence};

use ipcscope_wire::record::Kind;
use ipcscope_wire::tables::{self, Site, Status};
use ipcscope_wire::vocabulary::{Class, Outcome};

use crate::anchor::TypeAnchor;
use crate::object::{Id, Name, Object, Property};
use crate::spec::site;
use crate::state::State;
use crate::stream::Step;
use crate::tracer::Tracer;

impl Tracer {
    /// Enters `object` in this core's registry, and records that.
    #[track_caller]
    #[inline(never)]
    pub fn create(self, object: Object<'_>) -> Id {
        self.create_at(object, site(Location::caller()))
    }

    /// As [`Tracer::create`], for an adapter that knows better than its own line where the object
    /// was made: [`site`] of the user's line, or `Site::default()` for nowhere.
    #[inline]
    pub fn create_at(self, object: Object<'_>, site: Site) -> Id {
        self.make(object, site, None)
    }

    /// Creates a channel or a pool for images that share no [`Id`]. Each of them declares it, with
    /// the same key and `generation`, and gets the same id as long as they are reset together. A
    /// key that is used again needs the next generation.
    #[inline]
    pub fn declare(self, object: Object<'_>, generation: u16, site: Site) -> Id {
        self.make(object, site, Some(generation))
    }

    #[inline(always)]
    fn make(self, object: Object<'_>, site: Site, generation: Option<u16>) -> Id {
        let mut entry = object.to_entry(site);
        self.enter(&mut entry, generation);
        let id = Id { class: object.class, key: entry.key, instance: entry.check };
        self.announce(Kind::Create, id.class as u32, id);
        id
    }

    /// Adds to what the registry says of a channel that this core created. It takes an entry of
    /// its own, until the channel is deleted.
    pub fn describe(self, channel: Id, property: Property) {
        self.enter(&mut property.entry(channel), None);
    }

    /// Notes how the use of a name went, in place of this core's last note on that name. A repeat
    /// records nothing, and a success with no type only ends a failure.
    #[track_caller]
    #[inline(never)]
    pub fn attempt(self, attempt: Object<'_>) {
        let mut entry = tables::Object { deleted: 1, ..attempt.to_entry(site(Location::caller())) };
        let topic = |it: &tables::Object| (it.class, it.key, it.name_len, it.name);
        let last = (0..self.with(|state| state.status.objects)).find_map(|index| {
            // SAFETY: an entry in use, of this core, with interrupts masked.
            let (old, boot) =
                self.with(|state| (unsafe { *state.objects.at(index) }, state.status.boot));
            (topic(&old) == topic(&entry) && old.is_from_boot(boot)).then_some((index, old))
        });
        let is_done = entry.kind == Outcome::Done as u8;
        let is_news = match last {
            Some((_, old)) if is_done && entry.type_anchor != 0 => {
                (old.kind, old.capacity, old.type_anchor)
                    != (entry.kind, entry.capacity, entry.type_anchor)
            }
            Some((_, old)) => old.kind != entry.kind,
            None => !is_done || entry.type_anchor != 0,
        };
        if !is_news {
            return;
        }
        let (capacity, is_replaced) = self.with(|state| {
            state.serial = state.serial.wrapping_add(1);
            entry.check = tables::instance(state.status.id, state.status.boot, state.serial);
            // SAFETY: as above. An interrupt may have given its place to another since.
            let is_replaced = last.is_some_and(|(index, old)| unsafe {
                let place = state.objects.at(index);
                ((*place).instance == old.instance).then(|| publish(place, &entry)).is_some()
            });
            (state.objects.capacity, is_replaced)
        });
        if is_replaced || (0..capacity).any(|_| self.with(|it| it.try_next_entry(&entry, false))) {
            self.with(|state| state.ring.revise());
            if !is_done && entry.kind != Outcome::Awaited as u8 {
                let id = Id { class: Class::Attempt, key: entry.key, instance: entry.check };
                self.announce(Kind::Create, id.class as u32, id);
            }
        }
    }

    /// Deletes an object that this core created, and creates its like, as when a queue is emptied.
    /// `None`, with nothing done, if it is not in this core's registry.
    pub fn recreate(self, id: Id) -> Option<Id> {
        let mut entry = (0..self.with(|state| state.status.objects)).find_map(|index| {
            // SAFETY: an entry in use, of this core, with interrupts masked.
            let entry = self.with(|state| unsafe { *state.objects.at(index) });
            ((entry.key, entry.instance) == (id.key, id.instance)).then_some(entry)
        })?;
        self.delete(id);
        (entry.instance, entry.deleted) = (0, 0);
        let is_declared = id.instance >> 31 == 0;
        self.enter(&mut entry, is_declared.then_some((id.instance as u16).wrapping_add(1)));
        let id = Id { instance: entry.check, ..id };
        self.announce(Kind::Create, id.class as u32, id);
        Some(id)
    }

    /// Gives another name to an object that this core created.
    pub fn rename(self, id: Id, name: Name<'_>) {
        self.amend(id, &|entry| name.write_to(entry));
    }

    /// Gives a type to an object that this core created.
    pub fn retype(self, id: Id, anchor: TypeAnchor) {
        self.amend(id, &|entry| entry.type_anchor = anchor.0);
    }

    /// A host that reads the entry meanwhile reads it again, as the tables have been revised.
    fn amend(self, id: Id, change: &dyn Fn(&mut tables::Object)) {
        for index in 0..self.with(|state| state.status.objects) {
            // SAFETY: an entry in use, of this core, with interrupts masked.
            self.with(|state| unsafe {
                let entry = &mut *state.objects.at(index);
                if (entry.key, entry.instance) == (id.key, id.instance) {
                    change(entry);
                    state.ring.revise();
                }
            });
        }
    }

    /// Has the host report a full table, for an adapter whose own table has no room for an object.
    pub fn note_objects_full(self) {
        self.note_full(Status::OBJECTS_FULL);
    }

    /// Has the host report that an RTOS's hooks have no room to follow a queue.
    pub fn note_rtos_full(self) {
        self.note_full(Status::RTOS_FULL);
    }

    fn note_full(self, table: u8) {
        self.with(|state| {
            if state.status.overflows & table == 0 {
                state.status.overflows |= table;
                state.ring.revise();
            }
        });
    }

    /// Gives `entry` an instance, as its `check`, and a place in the table if there is one.
    #[inline(always)]
    fn enter(self, entry: &mut tables::Object, generation: Option<u16>) {
        let capacity = self.with(|state| {
            state.serial = state.serial.wrapping_add(1);
            entry.check = match generation {
                None => tables::instance(state.status.id, state.status.boot, state.serial),
                Some(generation) => declared_instance(state.status.boot, generation),
            };
            state.objects.capacity
        });
        let place =
            |evicts| (0..capacity).any(|_| self.with(|state| state.try_next_entry(entry, evicts)));
        let fits = place(false);
        if !fits && carries_messages(entry) {
            place(true);
        }
        self.with(|state| {
            if !fits {
                state.status.overflows |= Status::OBJECTS_FULL;
            }
            state.ring.revise();
        });
    }

    /// Records that an object which this core created is gone.
    pub fn delete(self, id: Id) {
        for index in 0..self.with(|state| state.status.objects) {
            // SAFETY: an entry in use, of this core, with interrupts masked.
            self.with(|state| unsafe {
                let entry = &mut *state.objects.at(index);
                let is_property = entry.class == Class::Property as u8;
                let instance = if is_property { entry.name[0] } else { entry.instance };
                if (entry.key, instance) == (id.key, id.instance) {
                    entry.deleted = 1;
                    state.ring.revise();
                }
            });
        }
        self.announce(Kind::Delete, id.class as u32, id);
    }

    /// Records an event about `id`, whose first field is `what`.
    #[inline(never)]
    pub(crate) fn announce(self, kind: Kind, what: u32, id: Id) {
        let fields = [what, id.key, id.instance];
        while self.with(|state| state.step_on_object(kind, &fields)) == Step::Again {}
    }
}

impl State {
    /// Puts `entry`, whose `check` is its instance, in the next place unless a live object is
    /// there. Going round the table keeps the names of dead objects for as long as can be. If it
    /// `evicts`, only what carries messages keeps its place.
    fn try_next_entry(&mut self, entry: &tables::Object, evicts: bool) -> bool {
        let unused = self.status.objects < self.objects.capacity;
        self.newest_object = match self.newest_object + 1 {
            _ if unused => self.status.objects,
            next if next < self.objects.capacity => next,
            _ => 0,
        };
        let place = self.objects.at(self.newest_object);
        // SAFETY: inside this core's table, and read only if in use.
        unsafe {
            let is_live =
                !unused && (*place).deleted == 0 && (*place).is_from_boot(self.status.boot);
            if is_live && (!evicts || carries_messages(&*place)) {
                return false;
            }
            publish(place, entry);
        }
        fence(Ordering::Release);
        self.status.objects += u16::from(unused);
        true
    }
}

/// Writes `entry`, whose `check` is its instance, in the order that lets the host detect a torn read.
///
/// # Safety
/// `place` must be in this core's table, and interrupts masked.
#[inline(always)]
unsafe fn publish(place: *mut tables::Object, entry: &tables::Object) {
    // SAFETY: the caller's promise.
    unsafe {
        (&raw mut (*place).check).write(entry.check);
        fence(Ordering::Release);
        place.write(*entry);
        fence(Ordering::Release);
        (*place).instance = entry.check;
    }
}

/// An [instance](tables::instance) that names no core, and that no created object has.
const fn declared_instance(boot: u32, generation: u16) -> u32 {
    tables::instance(0xf, boot, generation) & !(1 << 31)
}

/// The host can show a task or a variable by its key. It cannot serve or size these that way.
fn carries_messages(entry: &tables::Object) -> bool {
    [Class::Channel, Class::Pool, Class::Property].map(|class| class as u8).contains(&entry.class)
}
