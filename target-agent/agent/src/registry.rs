//! The names of the channels, pools and other things that a core makes.
#![allow(unsafe_code)]

use core::panic::Location;
use core::sync::atomic::{Ordering, fence};

use bytemuck::Zeroable;
use ipcscope_wire::record::Kind;
use ipcscope_wire::tables::{self, Status};
use ipcscope_wire::vocabulary::{ChannelKind, Class};

use crate::spec::site;
use crate::state::State;
use crate::stream::Step;
use crate::tracer::Tracer;

/// What every core knows an object by. Its creator shares it, as it shares the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id {
    /// What sort of thing it is.
    pub class: Class,
    /// Its address, or any number that the cores agree on.
    pub key: u32,
    /// Tells it from earlier objects with that key. 0 if it was never created.
    pub instance: u32,
}

impl Id {
    /// An object that no core creates, which the host shows by its key.
    pub const fn unnamed(class: Class, key: u32) -> Self {
        Self { class, key, instance: 0 }
    }
}

/// A label for an object. Labels may clash.
#[derive(Clone, Copy, Debug)]
pub enum Name<'a> {
    /// A literal, which the host reads from the ELF.
    Static(&'static str),
    /// A name made at run time. Its first 32 bytes are kept.
    Copied(&'a str),
}

/// Something to [create](Tracer::create).
#[derive(Clone, Copy, Debug)]
pub struct Object<'a> {
    class: Class,
    key: u32,
    name: Name<'a>,
    kind: ChannelKind,
    capacity: u32,
    item_size: u32,
}

impl<'a> Object<'a> {
    /// A channel that holds, in each lane, `capacity` messages of up to `item_size` bytes.
    pub const fn channel(key: u32, name: Name<'a>, capacity: u32, item_size: u32) -> Self {
        Self { capacity, item_size, ..Self::named(Class::Channel, key, name) }
    }

    /// A pool of `descriptors` buffers of `size` bytes.
    pub const fn pool(key: u32, name: Name<'a>, descriptors: u32, size: u32) -> Self {
        Self { capacity: descriptors, item_size: size, ..Self::named(Class::Pool, key, name) }
    }

    /// A task, an interrupt or a mark.
    pub const fn named(class: Class, key: u32, name: Name<'a>) -> Self {
        Self { class, key, name, kind: ChannelKind::Queue, capacity: 0, item_size: 0 }
    }

    /// A channel of another kind than a plain queue.
    pub const fn of_kind(self, kind: ChannelKind) -> Self {
        Self { kind, ..self }
    }

    fn entry(&self, location: &Location<'_>) -> tables::Object {
        let mut entry = tables::Object {
            key: self.key,
            class: self.class as u8,
            kind: self.kind as u8,
            capacity: self.capacity,
            item_size: self.item_size,
            site: site(location),
            ..Zeroable::zeroed()
        };
        match self.name {
            Name::Static(name) => {
                entry.name_len = tables::Object::STATIC_NAME;
                (entry.name[0], entry.name[1]) = (name.as_ptr() as u32, name.len() as u32);
            }
            Name::Copied(name) => {
                entry.name_len = name.len().min(tables::Object::MAX_NAME) as u8;
                let bytes = bytemuck::bytes_of_mut(&mut entry.name);
                bytes.iter_mut().zip(name.bytes()).for_each(|(to, from)| *to = from);
            }
        }
        entry
    }
}

impl Tracer {
    /// Enters `object` in this core's registry, and records that.
    #[track_caller]
    #[inline(never)]
    pub fn create(self, object: Object<'_>) -> Id {
        let mut entry = object.entry(Location::caller());
        let mut untried = self.with(|state| {
            state.serial = state.serial.wrapping_add(1);
            entry.check = tables::instance(state.status.id, state.status.boot, state.serial);
            state.objects.capacity
        });
        while untried != 0 && !self.with(|state| state.try_next_entry(&entry)) {
            untried -= 1;
        }
        self.with(|state| {
            if untried == 0 {
                state.status.overflows |= Status::OBJECTS_FULL;
            }
            state.ring.revise();
        });
        let id = Id { class: object.class, key: object.key, instance: entry.check };
        self.announce(Kind::Create, id);
        id
    }

    /// Records that an object which this core created is gone.
    pub fn delete(self, id: Id) {
        for index in 0..self.with(|state| state.status.objects) {
            // SAFETY: an entry in use, of this core, with interrupts masked.
            self.with(|state| unsafe {
                let entry = &mut *state.objects.at(index);
                if entry.instance == id.instance {
                    entry.deleted = 1;
                    state.ring.revise();
                }
            });
        }
        self.announce(Kind::Delete, id);
    }

    #[inline(never)]
    fn announce(self, kind: Kind, id: Id) {
        let fields = [id.class as u32, id.key, id.instance];
        while self.with(|state| state.step_on_object(kind, &fields)) == Step::Again {}
    }
}

impl State {
    /// Puts `entry`, whose `check` is its instance, in the next place unless a live object is
    /// there. Going round the table keeps the names of dead objects for as long as can be.
    fn try_next_entry(&mut self, entry: &tables::Object) -> bool {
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
            if !unused && (*place).deleted == 0 && (*place).is_from_boot(self.status.boot) {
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
