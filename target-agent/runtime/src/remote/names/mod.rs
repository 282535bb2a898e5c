//! Each core's own database of names, which an agent task keeps in step with the others'.

mod agent;
mod table;

use core::cell::{Cell, RefCell};

use ipcscope_agent::Namespace;

use super::Router;
use crate::attempt::Attempt;
use crate::shared::name::Name;
use crate::{Board, Error};
use table::Table;

/// Up to `N` names, of all cores together, each with a word such as an address, a handle or a
/// setting. Looking one up reads only this core's memory.
///
/// Each core runs its [agent](Names::agent) and serves its [handler](Names::handler). The router's
/// pool needs buffers of 52 bytes.
pub struct Names<'r, B: Board, const N: usize> {
    router: &'r Router<B>,
    table: RefCell<Table<N>>,
    /// A bit for each core that has a copy.
    peers: u8,
    /// Those that have yet to hear that this one has started.
    ungreeted: Cell<u8>,
}

impl<'r, B: Board, const N: usize> Names<'r, B, N> {
    /// An empty database, shared with the cores in `peers`. They may start later, or start again.
    pub fn new(router: &'r Router<B>, peers: &[u8]) -> Self {
        let others = peers.iter().filter(|&&core| core != B::core() && core < B::memory().cores);
        let peers = others.fold(0, |cores, core| cores | 1 << core);
        Self { router, table: RefCell::new(Table([None; N])), peers, ungreeted: Cell::new(peers) }
    }

    /// The value of `name`. If two cores created it together, the lower core's is the one seen.
    pub fn get(&self, name: &str) -> Option<u32> {
        let table = self.table.borrow();
        let namesakes = table.live().filter(|(entry, _)| entry.name.is(name));
        namesakes.min_by_key(|(entry, _)| entry.owner).map(|(_, value)| value)
    }

    /// Adds a name, which this core then owns.
    ///
    /// Fails with [`Error::Duplicate`], [`Error::NoRoom`] or [`Error::NameTooLong`].
    #[track_caller]
    pub fn create(&self, name: &str, value: u32) -> Result<(), Error> {
        Attempt::new(Namespace::Entries, name).ended(match self.get(name) {
            Some(_) => Err(Error::Duplicate),
            None => self.set(name, Some(value)),
        })
    }

    /// Changes one of this core's names. Fails with [`Error::NotFound`] or [`Error::NotOwner`].
    pub fn modify(&self, name: &str, value: u32) -> Result<(), Error> {
        self.check_owner(name).and_then(|()| self.set(name, Some(value)))
    }

    /// Removes one of this core's names. Fails as [`Names::modify`] does.
    pub fn delete(&self, name: &str) -> Result<(), Error> {
        self.check_owner(name).and_then(|()| self.set(name, None))
    }

    /// Whether every peer has taken all of this core's changes.
    pub fn is_synced(&self) -> bool {
        self.ungreeted.get() == 0
            && self.table.borrow().0.iter().flatten().all(|it| it.unheard == 0)
    }

    fn check_owner(&self, name: &str) -> Result<(), Error> {
        self.get(name).ok_or(Error::NotFound)?;
        let table = self.table.borrow();
        let owns = table.live().any(|(entry, _)| entry.name.is(name) && entry.owner == B::core());
        owns.then_some(()).ok_or(Error::NotOwner)
    }

    fn set(&self, name: &str, value: Option<u32>) -> Result<(), Error> {
        // A greeting deletes all of this core's names, so a peer that has yet to hear it needs no more.
        let unheard = if value.is_some() { self.peers } else { self.peers & !self.ungreeted.get() };
        self.table.borrow_mut().set::<B>((Name::new(name)?, B::core()), value, unheard)
    }
}
