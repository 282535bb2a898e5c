//! The names of the channels, pools and other things that a core makes.
#![allow(unsafe_code)]

use core::panic::Location;
use core::sync::atomic::{Ordering, fence};

use ipcscope_wire::record::Kind;
use ipcscope_wire::tables::{self, Status};
use ipcscope_wire::vocabulary::Class;

use crate::object::{Id, Object, Property};
use crate::state::State;
use crate::stream::Step;
use crate::tracer::Tracer;

impl Tracer {
    /// Enters `object` in this core's registry, and records that.
    #[track_caller]
    #[inline(never)]
    pub fn create(self, object: Object<'_>) -> Id {
        let mut entry = object.to_entry(Location::caller());
        self.enter(&mut entry);
        let id = Id { class: object.class, key: entry.key, instance: entry.check };
        self.announce(Kind::Create, id.class as u32, id);
        id
    }

    /// Adds to what the registry says of a channel that this core created. It takes an entry of
    /// its own, until the channel is deleted.
    pub fn describe(self, channel: Id, property: Property) {
        self.enter(&mut property.entry(channel));
    }

    /// Gives `entry` an instance, as its `check`, and a place in the table if there is one.
    #[inline(always)]
    fn enter(self, entry: &mut tables::Object) {
        let capacity = self.with(|state| {
            state.serial = state.serial.wrapping_add(1);
            entry.check = tables::instance(state.status.id, state.status.boot, state.serial);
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
                if id.instance == if is_property { entry.name[0] } else { entry.instance } {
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
        // SAFETY: inside this core's table, and read only if in use. The fences give the order
        // that lets the host detect a torn read.
        unsafe {
            let is_live =
                !unused && (*place).deleted == 0 && (*place).is_from_boot(self.status.boot);
            if is_live && (!evicts || carries_messages(&*place)) {
                return false;
            }
            (&raw mut (*place).check).write(entry.check);
            fence(Ordering::Release);
            place.write(*entry);
            fence(Ordering::Release);
            (*place).instance = entry.check;
        }
        fence(Ordering::Release);
        self.status.objects += u16::from(unused);
        true
    }
}

/// The host can show a task or a variable by its key. It cannot serve or size these that way.
fn carries_messages(entry: &tables::Object) -> bool {
    [Class::Channel, Class::Pool, Class::Property].map(|class| class as u8).contains(&entry.class)
}
