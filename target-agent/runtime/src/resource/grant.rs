//! The table of what has been granted.
#![allow(unsafe_code)]

use core::sync::atomic::AtomicU32;

use ipcscope_agent::{Class, Id, Name as Label, Object, Resource, Tracer};

use super::Need;
use crate::shared::claim::Claim;
use crate::shared::name::Name;
use crate::shared::sync::Published;
use crate::{Board, Error, PlanError, PoolConfig, Runtime, Shortage};

/// A granted need, in shared memory.
#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Grant {
    /// Set by [`grant_all`], and constant from then on.
    terms: Published<Terms>,
    /// For a semaphore on a board with no locks.
    pub(super) claim: Claim,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Terms {
    /// Among all of its resource.
    first: u32,
    amount: u32,
    /// Of a semaphore, in the trace.
    instance: u32,
    /// A [`Resource`], or 0 if the place is unused.
    resource: u8,
    name: Name,
}

impl Grant {
    fn terms(&self) -> &Terms {
        // SAFETY: only a `Runtime` leads here, so they were set before the seal was released.
        unsafe { self.terms.get() }
    }

    fn of<B: Board>(resource: Resource) -> impl Iterator<Item = &'static Self> {
        B::memory().grants.iter().filter(move |grant| grant.terms().resource == resource as u8)
    }

    pub(crate) fn find<B: Board>(resource: Resource, name: &str) -> Option<&'static Self> {
        Self::of::<B>(resource).find(|grant| grant.terms().name.is(name))
    }

    pub(crate) fn count<B: Board>(resource: Resource) -> usize {
        Self::of::<B>(resource).count()
    }

    /// Which queue, line or lock it is, or where its bytes start.
    pub(crate) fn first(&self) -> u32 {
        self.terms().first
    }

    /// A semaphore is traced as a pool of one, whose descriptor its holder has.
    pub(super) fn id(&self) -> Id {
        Id { class: Class::Pool, key: self.key(), instance: self.terms().instance }
    }

    fn key(&self) -> u32 {
        core::ptr::from_ref(self) as u32
    }
}

/// Grants `needs`, in order and after the bytes of `pools`.
///
/// # Safety
/// Nothing else may be using the shared state.
#[track_caller]
pub(crate) unsafe fn grant_all<'a, B: Board>(
    pools: &[PoolConfig<'a>],
    needs: &[Need<'a>],
) -> Result<(), PlanError<'a>> {
    let (memory, mut ledger) = (B::memory(), Ledger::default());
    if let Some(extra) = needs.get(memory.grants.len()) {
        return Err(PlanError::beyond(extra.name, "Shared's GRANTS"));
    }
    if !needs.is_empty() && memory.buffers.is_none() {
        for pool in pools {
            ledger.take::<B>(&Need::region(pool.name, pool.bytes::<B>()))?;
        }
    }
    for (index, grant) in memory.grants.iter().enumerate() {
        let mut terms = Terms::default();
        if let Some(need @ &Need { name, resource, amount }) = needs.get(index) {
            if needs[..index].iter().any(|other| (other.name, other.resource) == (name, resource)) {
                return Err(PlanError::new(name, Error::Duplicate));
            }
            terms.name = Name::new(name).map_err(|error| PlanError::new(name, error))?;
            let first = ledger.take::<B>(need)?;
            (terms.first, terms.amount, terms.resource) =
                (first as u32, amount as u32, resource as u8);
            match (resource, Tracer::current()) {
                // SAFETY: the caller has sole access, and the ledger keeps them inside the arena.
                (Resource::Memory, _) => unsafe {
                    memory.arena.cast::<u8>().add(first).write_bytes(0, amount);
                },
                (Resource::Semaphore, Some(tracer)) => {
                    let object = Object::pool(grant.key(), Label::Copied(name), 1, 0);
                    terms.instance = tracer.create(object).instance;
                }
                _ => {}
            }
        }
        grant.claim.reset();
        // SAFETY: the caller has sole access, and publishes it with the seal.
        unsafe { grant.terms.set(terms) };
    }
    Ok(())
}

#[derive(Default)]
struct Ledger {
    turn: u32,
    /// By resource.
    used: [usize; Resource::Memory as usize + 1],
}

impl Ledger {
    /// Gives where the need starts in its resource. The debugger hears of it even if it is refused.
    #[track_caller]
    fn take<'a, B: Board>(&mut self, need: &Need<'a>) -> Result<usize, PlanError<'a>> {
        let (Need { name, resource, amount }, limit) = (*need, need.limit::<B>());
        if let Some(tracer) = Tracer::current() {
            let name = Label::Copied(name);
            tracer.create(Object::grant(self.turn, name, resource, amount as u32, limit as u32));
        }
        self.turn += 1;
        let used = &mut self.used[resource as usize];
        if amount > limit - *used {
            return Err(PlanError::short(
                name,
                Shortage { resource, wanted: amount, left: limit - *used },
            ));
        }
        *used += amount;
        Ok(*used - amount)
    }
}

impl<B: Board> Runtime<B> {
    /// The memory that the plan asked for under `name`, or [`Error::NotFound`]. It starts as zeros,
    /// and every core gets the same words.
    pub fn region(self, name: &str) -> Result<&'static [AtomicU32], Error> {
        let Terms { first, amount, .. } =
            *Grant::find::<B>(Resource::Memory, name).ok_or(Error::NotFound)?.terms();
        // SAFETY: these bytes of the arena are aligned, initialised, and reached in no other way.
        Ok(unsafe {
            let words = B::memory().arena.cast::<u8>().add(first as usize).cast();
            core::slice::from_raw_parts(words, amount as usize / 4)
        })
    }
}
