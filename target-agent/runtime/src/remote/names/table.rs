//! One core's copy of the name database.
//!
//! An entry is known by its name and its owner, and only its owner changes it. So the copies come
//! to agree whatever order they hear things in, even if two cores create one name together.

use ipcscope_agent::{Class, Id, Name as Label, Object, Spec, Tracer};

use crate::board::Core;
use crate::shared::name::Name;
use crate::{Board, Error, trace};

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) name: Name,
    pub(super) owner: u8,
    /// `None` for one of this core's that is deleted, until every peer has been told.
    pub(super) value: Option<u32>,
    /// A bit for each core that has yet to hear of its present state.
    pub(super) unheard: u8,
    /// Rises at each change, so that a peer's answer is not taken for a later one's.
    pub(super) version: u32,
    instance: u32,
}

pub(super) struct Table<const N: usize>(pub(super) [Option<Entry>; N]);

impl<const N: usize> Table<N> {
    /// The entries that exist, with their values.
    pub(super) fn live(&self) -> impl Iterator<Item = (&Entry, u32)> {
        self.0.iter().flatten().filter_map(|entry| Some((entry, entry.value?)))
    }

    /// Creates, changes or deletes an entry, which the cores in `unheard` must then be told.
    pub(super) fn set<B: Board>(
        &mut self,
        (name, owner): (Name, u8),
        value: Option<u32>,
        unheard: u8,
    ) -> Result<(), Error> {
        let is_it =
            |place: &Option<Entry>| place.is_some_and(|it| (it.name, it.owner) == (name, owner));
        let index = match self.0.iter().position(is_it) {
            Some(index) => index,
            None if value.is_none() => return Ok(()),
            None => self.0.iter().position(Option::is_none).ok_or(Error::NoRoom)?,
        };
        let new = Entry { name, owner, value: None, unheard, version: 0, instance: 0 };
        let entry = self.0[index].get_or_insert(new);
        entry.trace::<B>(index, value);
        (entry.value, entry.unheard, entry.version) =
            (value, unheard, entry.version.wrapping_add(1));
        self.sweep();
        Ok(())
    }

    /// Frees the room of deleted entries that no peer still has.
    pub(super) fn sweep(&mut self) {
        for place in &mut self.0 {
            place.take_if(|entry| entry.value.is_none() && entry.unheard == 0);
        }
    }
}

impl Entry {
    fn trace<B: Board>(&mut self, index: usize, value: Option<u32>) {
        let Some(tracer) = Tracer::current().filter(|_| value != self.value) else { return };
        let key = trace::own_key(Core::current::<B>(), index as u32);
        if self.value.is_none() {
            let object = Object::entry(key, Label::Copied(self.name.as_str()), self.owner);
            self.instance = tracer.create(object).instance;
        }
        let id = Id { class: Class::Entry, key, instance: self.instance };
        match value {
            Some(value) => tracer.point(Spec::write(id)).set(value),
            None => tracer.delete(id),
        }
    }
}
