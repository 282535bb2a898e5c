//! What the tables say exists, and which channel, pool or context each instance belongs to.
//!
//! The tables run a little ahead of the events. So what they say is only noted here as it arrives,
//! and enters the state when an event, or the reading's own place in the stream, calls for it.

use std::cmp::Reverse;
use std::collections::HashMap;

use ipcscope_model::{ChannelId, ContextId, Place, PoolId, SourceId, Tables, printable};
use ipcscope_wire::tables::{Object, Site};
use ipcscope_wire::vocabulary::{ChannelKind, Class};
use serde::{Deserialize, Serialize};

use super::property::Properties;
use super::typing::Found;
use super::{Channel, Context, Custody, Descriptor, Pool, State, Subject};
use crate::stream::Identity;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Registry {
    entries: HashMap<Identity, Entry>,
    /// What the ELF calls the tasks that have no entries.
    task_names: HashMap<Identity, String>,
    /// The instances that have entered the state.
    subjects: HashMap<Identity, Subject>,
    /// The latest instance with each key.
    latest: HashMap<Seat, Identity>,
    /// The latest channel with each name to be deleted, which another at any key may carry on.
    retired: HashMap<String, ChannelId>,
    /// By the key and the instance of their channel.
    pub properties: HashMap<(u32, u32), Properties>,
    sources: HashMap<Place, SourceId>,
}

/// A class, a key, and the creator if each core has keys of its own.
type Seat = (Class, u32, Option<u32>);

fn seat(Identity { class, key, instance }: Identity) -> Seat {
    let is_shared = matches!(class, Class::Channel | Class::Pool | Class::Grant | Class::Variable);
    (class, key, (!is_shared).then_some(instance >> 27))
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Entry {
    name: String,
    creator: usize,
    kind: u8,
    capacity: u32,
    item_size: u32,
    source: Option<SourceId>,
    #[serde(with = "crate::stored")]
    ty: Found,
    gone: bool,
    /// Its name and its type's anchor as the table has them, which its creator may change.
    label: Label,
}

type Label = (u8, [u32; Object::MAX_NAME / 4], u32);

impl Entry {
    /// Of the images that declare one channel, the one that says most describes it.
    fn rank(&self) -> impl Ord {
        let is_named = !self.name.starts_with(|first: char| first.is_ascii_digit());
        (self.ty.is_some(), is_named, Reverse(self.creator))
    }
}

pub(super) fn name(tables: &Tables, object: &Object) -> Option<String> {
    match object.static_name() {
        Some(name) => tables.symbols.text(name).map(printable),
        None => {
            let bytes = bytemuck::bytes_of(&object.name).get(..object.name_len.into())?;
            (!bytes.is_empty()).then(|| printable(&String::from_utf8_lossy(bytes)))
        }
    }
}

fn nameless(identity: Identity) -> String {
    match identity.class {
        Class::Interrupt => format!("irq {}", identity.key),
        Class::Section => "atomic".into(),
        _ => format!("{:#010x}", identity.key),
    }
}

impl State {
    pub(crate) fn intern(&mut self, place: &Place) -> SourceId {
        if let Some(&source) = self.registry.sources.get(place) {
            return source;
        }
        let source = SourceId(self.sources.len() as u32);
        let function = place.function.as_deref().map(printable);
        self.sources.push(Place { file: printable(&place.file), line: place.line, function });
        self.registry.sources.insert(place.clone(), source);
        source
    }

    pub(crate) fn source_at(&mut self, tables: &Tables, site: Site) -> Option<SourceId> {
        tables.symbols.place(site).map(|place| self.intern(place))
    }

    pub(crate) fn define_objects(&mut self, core: usize, tables: &Tables) {
        self.name_tasks(tables);
        for object in &tables.objects {
            let Some(identity) = Identity::new(object.class, object.key, object.instance) else {
                continue;
            };
            if identity.class == Class::Attempt {
                continue;
            }
            if identity.class == Class::Property {
                self.registry
                    .properties
                    .entry((object.key, object.name[0]))
                    .or_default()
                    .add(object);
                continue;
            }
            let gone = object.deleted != 0 || !object.is_from_boot(tables.status.boot);
            let label = (object.name_len, object.name, object.type_anchor);
            if let Some(entry) = self.registry.entries.get_mut(&identity) {
                entry.gone = gone;
                if (entry.creator, entry.label) == (core, label) {
                    continue;
                }
            }
            let entry = Entry {
                name: name(tables, object).unwrap_or_else(|| nameless(identity)),
                creator: core,
                kind: object.kind,
                capacity: object.capacity,
                item_size: object.item_size,
                source: self.source_at(tables, object.site),
                ty: self.typing.of_anchor(core, object.type_anchor),
                gone,
                label,
            };
            let known = self.registry.entries.get(&identity);
            if known.is_some_and(|known| known.creator != core && known.rank() > entry.rank()) {
                continue;
            }
            let is_new = self.registry.entries.insert(identity, entry).is_none();
            // Its events may have come first, from another core.
            if let Some(&subject) = self.registry.subjects.get(&identity)
                && (is_new || self.is_latest(identity))
            {
                self.describe(subject, identity);
            }
        }
    }

    fn name_tasks(&mut self, tables: &Tables) {
        for task in tables.unnamed_tasks() {
            let Some(name) = tables.symbols.text(task).map(printable) else { continue };
            let identity = Identity { class: Class::Task, key: task.address, instance: 0 };
            let known = self.registry.task_names.entry(identity).or_insert_with(|| name.clone());
            // Two images have a task at this address, each in RAM of its own.
            if *known != name && !known.contains(" or ") {
                *known = format!("{known} or {name}");
            }
            // Its creation may have come before its first point.
            if let Some(Subject::Context(id)) = self.registry.subjects.get(&identity) {
                self.contexts[id.index()].name.clone_from(known);
            }
        }
    }

    /// What the firmware calls the task with this key, or else what the ELF does.
    pub(super) fn task_name(&self, key: u32) -> Option<&str> {
        let mut tasks = self.contexts_of(Class::Task).map(|(_, task)| task);
        let made = tasks.find(|task| task.identity.key == key && !task.deleted);
        let found =
            self.registry.task_names.get(&Identity { class: Class::Task, key, instance: 0 });
        made.map(|task| &task.name).or(found).map(String::as_str)
    }

    /// Whether `identity` could be shown by name, or needs none.
    pub(crate) fn is_known(&self, identity: Identity) -> bool {
        let Registry { entries, subjects, .. } = &self.registry;
        identity.instance == 0
            || identity.class == Class::Attempt
            || entries.contains_key(&identity)
            || subjects.contains_key(&identity)
    }

    /// What `identity` belongs to, which enters the state now if it has not already.
    pub(crate) fn subject(&mut self, identity: Identity) -> Subject {
        if let Some(&subject) = self.registry.subjects.get(&identity) {
            return subject;
        }
        if matches!(identity.class, Class::Property | Class::Attempt) {
            return Subject::None;
        }
        let entry = self.registry.entries.get(&identity);
        let gone = entry.is_some_and(|entry| entry.gone);
        let name = entry.map(|entry| &entry.name).or(self.registry.task_names.get(&identity));
        let name = name.cloned().unwrap_or_else(|| nameless(identity));
        let previous =
            self.registry.latest.get(&seat(identity)).map(|latest| self.registry.subjects[latest]);
        let namesake = previous.filter(|&previous| self.name(previous) == name);
        let known = namesake.or_else(|| self.predecessor(identity));
        let subject = known.unwrap_or_else(|| self.add_subject(identity, name));
        self.registry.subjects.insert(identity, subject);
        if previous.is_none() || !gone {
            self.begin(identity, subject);
        } else if known.is_none() {
            // An old instance, heard of after its successor.
            self.describe(subject, identity);
            self.end_subject(subject);
        } else if let Subject::Channel(id) = subject {
            self.channels[id.index()].partial |= !self.unread.is_empty();
        }
        subject
    }

    /// The deleted channel that `identity` is the same as, but for its key.
    fn predecessor(&self, identity: Identity) -> Option<Subject> {
        let entry = self.registry.entries.get(&identity)?;
        let id = *self.registry.retired.get(&entry.name)?;
        let Channel { deleted, creator, kind, .. } = self.channels[id.index()];
        let is_same = (identity.class, Some(entry.creator), ChannelKind::from_code(entry.kind))
            == (Class::Channel, creator, kind);
        (deleted && is_same).then_some(Subject::Channel(id))
    }

    fn add_subject(&mut self, identity: Identity, name: String) -> Subject {
        match identity.class {
            Class::Channel => {
                self.channels.push(Channel::new(name, identity.key, identity.instance));
                Subject::Channel(ChannelId(self.channels.len() as u32 - 1))
            }
            Class::Pool => {
                self.pools.push(Pool { name, ..Pool::default() });
                Subject::Pool(PoolId(self.pools.len() as u32 - 1))
            }
            Class::Core | Class::Property => Subject::None,
            _ => {
                self.contexts.push(Context::new(name, identity));
                Subject::Context(ContextId(self.contexts.len() as u32 - 1))
            }
        }
    }

    fn describe(&mut self, subject: Subject, identity: Identity) {
        let Some(entry) = self.registry.entries.get(&identity).cloned() else { return };
        match subject {
            Subject::Channel(id) => {
                let channel = &mut self.channels[id.index()];
                (channel.name, channel.kind, channel.creator) =
                    (entry.name, ChannelKind::from_code(entry.kind), Some(entry.creator));
                (channel.lane_capacity, channel.item_size, channel.source) =
                    (entry.capacity, entry.item_size, entry.source);
            }
            Subject::Pool(id) => {
                let pool = &mut self.pools[id.index()];
                (pool.name, pool.buffer_size) = (entry.name, entry.item_size);
                pool.capacity = u16::try_from(entry.capacity).unwrap_or(u16::MAX);
            }
            Subject::Context(id) => {
                let context = &mut self.contexts[id.index()];
                (context.name, context.kind, context.creator) =
                    (entry.name, entry.kind, Some(entry.creator));
                (context.capacity, context.item_size, context.source) =
                    (entry.capacity, entry.item_size, entry.source);
            }
            Subject::None => {}
        }
        self.assign_type(subject, entry.ty);
    }

    /// Makes `identity` the present instance of its subject, and the only one with its key.
    fn begin(&mut self, identity: Identity, subject: Subject) {
        if let Some(previous) = self.registry.latest.insert(seat(identity), identity) {
            self.end_subject(self.registry.subjects[&previous]);
        }
        self.describe(subject, identity);
        match subject {
            Subject::Channel(id) => {
                let channel = &mut self.channels[id.index()];
                let old = Identity { key: channel.key, instance: channel.instance, ..identity };
                if old.key != identity.key && self.is_latest(old) {
                    // It has moved, so what becomes of its old key is nothing to it.
                    self.registry.latest.remove(&seat(old));
                    self.end_subject(subject);
                }
                let channel = &mut self.channels[id.index()];
                (channel.key, channel.instance, channel.deleted) =
                    (identity.key, identity.instance, false);
                self.doubt_strangers(id);
                self.apply_properties(id);
            }
            Subject::Pool(id) => {
                let pool = &mut self.pools[id.index()];
                (pool.instance, pool.deleted) = (identity.instance, false);
            }
            Subject::Context(id) => {
                self.contexts[id.index()].begin(identity);
                if identity.class == Class::Grant {
                    self.list_grant(identity.key, id);
                }
            }
            Subject::None => {}
        }
        self.doubt_uncounted(subject);
    }

    fn end_subject(&mut self, subject: Subject) {
        match subject {
            Subject::Channel(id) => {
                if !self.is_deleted(subject) {
                    self.apply_properties(id);
                    // The next channel with its key may use its counters before they are read.
                    self.channels[id.index()].partial |= !self.unread.is_empty();
                }
                let channel = &mut self.channels[id.index()];
                channel.empty(self.now_ns);
                channel.deleted = true;
                self.registry.retired.insert(channel.name.clone(), id);
                self.carry(subject, true);
            }
            Subject::Pool(id) => {
                let pool = &mut self.pools[id.index()];
                (pool.deleted, pool.balance) = (true, Default::default());
                (pool.untouched, pool.descriptors) = Default::default();
            }
            Subject::Context(id) => self.contexts[id.index()].deleted = true,
            Subject::None => {}
        }
    }

    fn is_latest(&self, identity: Identity) -> bool {
        self.registry.latest.get(&seat(identity)) == Some(&identity)
    }

    pub(crate) fn create(&mut self, identity: Identity) -> Subject {
        let subject = self.subject(identity);
        if !self.is_latest(identity) || self.is_deleted(subject) {
            self.begin(identity, subject);
        }
        if let Subject::Pool(id) = subject {
            self.pools[id.index()].untouched =
                Descriptor { custody: Custody::Free, era: self.era, ..Descriptor::default() };
        }
        subject
    }

    pub(crate) fn delete(&mut self, identity: Identity) -> Subject {
        let subject = self.subject(identity);
        if self.is_latest(identity) {
            self.end_subject(subject);
        }
        subject
    }

    pub(super) fn is_deleted(&self, subject: Subject) -> bool {
        match subject {
            Subject::Channel(id) => self.channels[id.index()].deleted,
            Subject::Pool(id) => self.pools[id.index()].deleted,
            Subject::Context(id) => self.contexts[id.index()].deleted,
            Subject::None => false,
        }
    }

    /// The channel that now has `key`, if it has entered the state.
    pub(crate) fn channel_with_key(&self, key: u32) -> Option<ChannelId> {
        match self.registry.subjects.get(self.registry.latest.get(&(
            Class::Channel,
            key,
            None,
        ))?)? {
            Subject::Channel(channel) => Some(*channel),
            _ => None,
        }
    }

    /// The key of a pool that exists.
    pub(crate) fn key_of_pool(&self, pool: PoolId) -> Option<u32> {
        let mut latest = self.registry.latest.values();
        latest.find(|it| self.registry.subjects[it] == Subject::Pool(pool)).map(|it| it.key)
    }

    /// The pool that now has `key`.
    pub(crate) fn pool_with_key(&mut self, key: u32) -> Option<PoolId> {
        let is_it = |identity: &&Identity| (identity.class, identity.key) == (Class::Pool, key);
        let listed = || {
            self.registry
                .entries
                .iter()
                .filter(|(identity, _)| is_it(identity))
                .max_by_key(|(identity, entry)| (!entry.gone, identity.instance))
        };
        let identity =
            self.registry.latest.get(&(Class::Pool, key, None)).or_else(|| Some(listed()?.0));
        match self.subject(*identity?) {
            Subject::Pool(pool) => Some(pool),
            _ => None,
        }
    }
}
