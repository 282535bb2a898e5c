//! The named things that are neither channels nor pools, and the name databases among them.

use ipcscope_model::{ContextId, SourceId};
use ipcscope_wire::vocabulary::Class;
use serde::{Deserialize, Serialize};

use super::queue::Turn;
use super::{CoreSet, State, Variable};
use crate::stream::Identity;

/// A task, an interrupt, a handler, a mark, a call, a variable, a name's entry or a grant.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Context {
    /// Safe to print.
    pub name: String,
    /// Which of those it is.
    pub class: Class,
    /// The core that made it.
    pub creator: Option<usize>,
    /// Where it was made.
    pub source: Option<SourceId>,
    /// Whether it no longer exists.
    pub deleted: bool,
    /// The reads and writes of a variable or an entry.
    pub variable: Variable,
    pub(crate) identity: Identity,
    /// These three mean what its class says.
    pub(crate) kind: u8,
    pub(crate) capacity: u32,
    pub(crate) item_size: u32,
    /// Whether a finding has named this instance.
    pub(crate) is_reported: bool,
    pub(crate) turn: Turn,
}

impl Context {
    pub(crate) fn new(name: String, identity: Identity) -> Self {
        Self {
            name,
            class: identity.class,
            creator: None,
            source: None,
            deleted: false,
            variable: Variable::default(),
            identity,
            kind: 0,
            capacity: 0,
            item_size: 0,
            is_reported: false,
            turn: Turn::Unseen,
        }
    }

    /// Whether it is a task that is known only by its address, which any core may wake.
    pub fn is_known_by_address(&self) -> bool {
        (self.class, self.identity.instance) == (Class::Task, 0)
    }

    pub(crate) fn begin(&mut self, identity: Identity) {
        if self.identity != identity {
            (self.identity, self.variable.value, self.is_reported) = (identity, None, false);
        }
        self.deleted = false;
    }
}

/// An entry in one core's name database.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Name<'a> {
    /// The index of the core whose database it is in.
    pub core: usize,
    /// Safe to print.
    pub name: &'a str,
    /// `None` from a missing write until the table has been read.
    pub value: Option<u32>,
    /// The id of the core that made it.
    pub owner: u32,
}

impl State {
    pub(super) fn contexts_of(&self, class: Class) -> impl Iterator<Item = (ContextId, &Context)> {
        ContextId::all().zip(&self.contexts).filter(move |(_, context)| context.class == class)
    }

    /// Every entry of every core's name database, by name and then by core.
    pub fn names(&self) -> Vec<Name<'_>> {
        let live = self.contexts_of(Class::Entry).filter(|(_, entry)| !entry.deleted);
        let mut names = Vec::from_iter(live.filter_map(|(_, entry)| {
            let (value, owner) = (entry.variable.value, entry.capacity);
            Some(Name { core: entry.creator?, name: &entry.name, value, owner })
        }));
        names.sort_by_key(|entry| (entry.name, entry.core));
        names
    }

    /// The cores that have ever had an entry.
    pub fn name_keepers(&self) -> CoreSet {
        let mut keepers = CoreSet::default();
        let creators = self.contexts_of(Class::Entry).filter_map(|(_, entry)| entry.creator);
        creators.for_each(|core| keepers.insert(core));
        keepers
    }

    /// An entry that was deleted in a gap may since have lost its place in the registry too.
    pub(super) fn drop_unlisted_names(&mut self, core: usize, live: &[Identity]) {
        for entry in self.contexts.iter_mut().filter(|context| context.class == Class::Entry) {
            if entry.creator == Some(core) && !entry.deleted {
                entry.deleted = !live.contains(&entry.identity);
            }
        }
    }
}
