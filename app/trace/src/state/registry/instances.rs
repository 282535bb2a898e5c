//! Which channel, pool or context each instance belongs to, as they are made and deleted.

use ipcscope_model::{ChannelId, ContextId, PoolId};
use ipcscope_wire::vocabulary::{ChannelKind, Class};

use super::{Registry, nameless, seat};
use crate::state::{Channel, Context, Custody, Descriptor, Pool, State, Subject};
use crate::stream::Identity;

impl State {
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
        self.note_instance(identity);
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
                Subject::Channel(ChannelId::at(self.channels.len() - 1))
            }
            Class::Pool => {
                self.pools.push(Pool { name, ..Pool::default() });
                Subject::Pool(PoolId::at(self.pools.len() - 1))
            }
            Class::Core | Class::Property => Subject::None,
            _ => {
                self.contexts.push(Context::new(name, identity));
                Subject::Context(ContextId::at(self.contexts.len() - 1))
            }
        }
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
                if let Err(place) = self.registry.live.binary_search(&id) {
                    self.registry.live.insert(place, id);
                }
                self.doubt_strangers(identity.key);
                self.apply_properties(id);
            }
            Subject::Pool(id) => {
                let pool = &mut self.pools[id.index()];
                (pool.instance, pool.deleted) = (identity.instance, false);
                self.doubt_strangers(identity.key);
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
                if let Ok(place) = self.registry.live.binary_search(&id) {
                    self.registry.live.remove(place);
                }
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

    pub(super) fn is_latest(&self, identity: Identity) -> bool {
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

    pub(in crate::state) fn is_deleted(&self, subject: Subject) -> bool {
        match subject {
            Subject::Channel(id) => self.channels[id.index()].deleted,
            Subject::Pool(id) => self.pools[id.index()].deleted,
            Subject::Context(id) => self.contexts[id.index()].deleted,
            Subject::None => false,
        }
    }

    /// The channels that are not deleted, in order. What runs at every review or reading goes by
    /// these, since the deleted ones pile up.
    pub(in crate::state) fn live_channels(&self) -> &[ChannelId] {
        &self.registry.live
    }

    /// What now has `key`, with its instance, if it has entered the state.
    pub(crate) fn with_key(&self, class: Class, key: u32) -> Option<(Subject, u32)> {
        let identity = self.registry.latest.get(&(class, key, None))?;
        Some((*self.registry.subjects.get(identity)?, identity.instance))
    }

    pub(crate) fn channel_with_key(&self, key: u32) -> Option<ChannelId> {
        match self.with_key(Class::Channel, key)?.0 {
            Subject::Channel(channel) => Some(channel),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_live_channels_are_those_that_are_not_deleted() {
        let mut state = State::new(1, true);
        let channel = |key, instance| Identity { class: Class::Channel, key, instance };
        for key in 1..=4 {
            state.create(channel(key, 1));
        }
        state.delete(channel(1, 1));
        state.delete(channel(2, 1));
        // One comes back, and one is replaced with no deletion.
        state.create(channel(1, 2));
        state.create(channel(3, 2));
        assert_eq!(state.live_channels(), [0, 2, 3].map(ChannelId::at));
    }
}
