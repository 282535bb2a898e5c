//! Messages that are in more than one descriptor: chains, and copies.

use ipcscope_model::{Event, Kind, PoolId};
use serde::{Deserialize, Serialize};

use super::diagnosis::{Act, Deed};
use super::{Custody, Descriptor, State};

/// A chain is followed no further, so that one which loops costs little.
const MAX_LINKS: usize = 1024;

pub(crate) type Buffer = (PoolId, u16);

/// A descriptor's neighbours. A link holds only while both of its ends agree on it.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Links {
    before: Option<Buffer>,
    after: Option<Buffer>,
}

impl State {
    /// The descriptor that this one follows in a chain.
    pub fn chained_after(&self, pool: PoolId, index: u16) -> Option<(PoolId, u16)> {
        let buffer = (pool, index);
        self.links(buffer).before.filter(|&before| self.links(before).after == Some(buffer))
    }

    fn followed(&self, (pool, index): Buffer) -> Option<&Descriptor> {
        let pool = &self.pools[pool.index()];
        Some(pool.get(index)).filter(|descriptor| self.is_followed(pool, descriptor))
    }

    fn links(&self, buffer: Buffer) -> Links {
        let chained = self.followed(buffer).filter(|descriptor| descriptor.is_chained);
        chained.and_then(|_| self.chains.get(&buffer).copied()).unwrap_or_default()
    }

    fn relink(&mut self, buffer: Buffer, change: impl FnOnce(&mut Links)) {
        let mut links = self.links(buffer);
        change(&mut links);
        self.chains.insert(buffer, links);
        self.see(buffer.0, buffer.1).is_chained = true;
    }

    /// `first` and all that follow it.
    fn chain_from(&self, first: Buffer) -> impl Iterator<Item = Buffer> {
        let next = move |&buffer: &Buffer| {
            let after = self.links(buffer).after.filter(|&after| after != first);
            after.filter(|&after| self.links(after).before == Some(buffer))
        };
        std::iter::successors(Some(first), next).take(MAX_LINKS)
    }

    /// Gives a descriptor's custody and message to those that follow it.
    #[cold]
    pub(super) fn lead(&mut self, head: Buffer) {
        let Descriptor { custody, message, .. } = *self.pools[head.0.index()].get(head.1);
        for (pool, index) in Vec::from_iter(self.chain_from(head).skip(1)) {
            let follower = self.pools[pool.index()].get_mut(index);
            (follower.custody, follower.message) = (custody, message);
        }
    }

    /// Says in `event` which descriptor and message it is about.
    pub(super) fn touch(&self, buffer: Buffer, event: &mut Event) {
        event.descriptor = Some(buffer.1);
        event.message = self.followed(buffer).and_then(|descriptor| descriptor.message);
    }

    /// `tail` goes to the end of the chain that `head` is in.
    pub(super) fn chain(&mut self, tail: Buffer, head: Buffer, event: &mut Event) -> Kind {
        for buffer in [head, tail] {
            self.suspect_use(buffer, Act::Chain, Deed::of(event));
        }
        let last = self.chain_from(head).last().unwrap_or(head);
        self.relink(last, |links| links.after = Some(tail));
        self.relink(tail, |links| links.before = Some(last));
        self.lead(last);
        self.touch(tail, event);
        Kind::Chain(head.0, head.1)
    }

    /// `tail` takes with it those that follow it.
    pub(super) fn split(&mut self, tail: Buffer, event: &mut Event) -> Kind {
        self.touch(tail, event);
        self.relink(tail, |links| links.before = None);
        // Each part may now be put, and two puts are two messages.
        if let Custody::Allocated(_) = self.see(tail.0, tail.1).custody {
            self.see(tail.0, tail.1).message = Some(self.next_message.take());
            self.lead(tail);
        }
        Kind::Split
    }

    /// With no pool to have come `from`, it is only an alloc.
    pub(super) fn copy(&mut self, to: Buffer, from: Option<Buffer>, event: &mut Event) -> Kind {
        self.alloc(to, None, event);
        let Some(from) = from else { return Kind::Alloc };
        self.suspect_use(from, Act::Copy, Deed::of(event));
        let original = self.see(from.0, from.1);
        match (original.custody, original.message) {
            (Custody::Allocated(_), message @ Some(_)) => event.message = message,
            // As with a put, a buffer that is passed on holds a new message.
            _ => {
                (original.custody, original.message) =
                    (Custody::Allocated(event.core), event.message);
                self.lead(from);
            }
        }
        self.pools[to.0.index()].get_mut(to.1).message = event.message;
        Kind::Copy(from.0, from.1)
    }
}
