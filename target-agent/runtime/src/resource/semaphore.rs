//! Locks between cores, for the firmware's own shared things. The runtime itself takes none.

use core::marker::PhantomData;
use core::panic::Location;
use core::time::Duration;

use ipcscope_agent::{Line, Resource, Spec, faults};

use super::Grant;
use crate::board::Core;
use crate::wait::{Timeout, Wait, Waking};
use crate::{Board, Error, Runtime, trace};

/// A lock that one core or interrupt holds at a time.
pub struct Semaphore<B: Board> {
    grant: &'static Grant,
    board: PhantomData<fn() -> B>,
}

/// A held [`Semaphore`], which is released when this is dropped.
#[must_use = "dropping it releases the semaphore"]
pub struct Permit<B: Board> {
    grant: &'static Grant,
    stays_on_its_core: PhantomData<*const B>,
}

impl<B: Board> Runtime<B> {
    /// The semaphore that the plan asked for under `name`, or [`Error::NotFound`].
    pub fn semaphore(self, name: &str) -> Result<Semaphore<B>, Error> {
        let grant = Grant::find::<B>(Resource::Semaphore, name).ok_or(Error::NotFound)?;
        Ok(Semaphore { grant, board: PhantomData })
    }
}

impl<B: Board> Semaphore<B> {
    /// Takes it if it is free. Without hardware locks, two cores that try together may both fail.
    #[track_caller]
    pub fn try_acquire(&self) -> Option<Permit<B>> {
        let line = Location::caller();
        self.try_take().then(|| self.permit(line))
    }

    /// Polls for it, or fails with [`Error::TimedOut`]. Not for interrupt handlers.
    #[track_caller]
    pub fn acquire(&self, timeout: Duration) -> Result<Permit<B>, Error> {
        let line = Location::caller();
        if !self.try_take() {
            Wait::on(Spec::wait(self.grant.id()).at(line), Line::NONE, Waking::Never).block::<B>(
                &mut Timeout::start::<B>(timeout),
                || {
                    // Each core at its own pace, so that two do not keep failing in step.
                    (0..B::core()).for_each(|_| B::relax());
                    self.try_take()
                },
            )?;
        }
        Ok(self.permit(line))
    }

    fn try_take(&self) -> bool {
        if faults::may_be_due() && faults::at_alloc(self.grant.id()) {
            return false;
        }
        match B::LOCKS {
            0 => self.grant.claim.try_take::<B>(Core::current::<B>()),
            _ => B::try_lock(self.grant.first() as u8),
        }
    }

    fn permit(&self, line: &Location<'_>) -> Permit<B> {
        trace::record::<B>(|_| Spec::alloc(self.grant.id(), 1).at(line), 0, 0);
        Permit { grant: self.grant, stays_on_its_core: PhantomData }
    }
}

impl<B: Board> Drop for Permit<B> {
    fn drop(&mut self) {
        trace::record::<B>(|_| Spec::free(self.grant.id(), 1), 0, 0);
        match B::LOCKS {
            0 => self.grant.claim.release(),
            _ => B::unlock(self.grant.first() as u8),
        }
    }
}
