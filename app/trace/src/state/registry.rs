//! What the tables say exists.
//!
//! The tables run a little ahead of the events. So what they say is only noted here as it arrives,
//! and enters the state when an event, or the reading's own place in the stream, calls for it.

mod afresh;
mod forgetting;
mod instances;

use std::cmp::Reverse;
use std::collections::HashMap;

use ipcscope_model::{ChannelId, Place, SourceId, Tables, printable};
use ipcscope_wire::tables::{Object, Site};
use ipcscope_wire::vocabulary::{ChannelKind, Class};
use serde::{Deserialize, Serialize};

use super::property::Properties;
use super::typing::Found;
use super::{State, Subject};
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
    /// The channels that are not deleted, in order.
    live: Vec<ChannelId>,
    /// Rises whenever something begins, or may have been given another name or creator.
    pub revision: u64,
    /// By the key and the instance of their channel.
    pub properties: HashMap<(u32, u32), Properties>,
    sources: HashMap<Place, SourceId>,
    roll: forgetting::Roll,
    /// What each core had made before its agent started afresh, until that boot is reached.
    leftovers: Vec<(usize, Identity)>,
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
        let source = SourceId::at(self.sources.len());
        let function = place.function.as_deref().map(printable);
        self.sources.push(Place { file: printable(&place.file), line: place.line, function });
        self.registry.sources.insert(place.clone(), source);
        source
    }

    /// How many of the tables' entries it remembers.
    pub(crate) fn entry_count(&self) -> usize {
        let Registry { entries, task_names, properties, .. } = &self.registry;
        entries.len() + task_names.len() + properties.len()
    }

    pub(crate) fn source_at(&mut self, tables: &Tables, site: Site) -> Option<SourceId> {
        tables.symbols.place(site).map(|place| self.intern(place))
    }

    pub(crate) fn define_objects(&mut self, core: usize, tables: &Tables) {
        self.name_tasks(tables);
        self.registry.roll.list(core, tables);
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

    /// Gives `subject` what the tables say of `identity`.
    fn describe(&mut self, subject: Subject, identity: Identity) {
        self.registry.revision += 1;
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
}
