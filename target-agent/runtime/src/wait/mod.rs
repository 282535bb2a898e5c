//! Waiting: asleep, spinning, or as a future.

mod per_core;
mod timeout;
mod wakers;

use core::task::Poll;

use ipcscope_agent::{Point, Spec, masked};

pub(crate) use per_core::PerCore;
pub(crate) use timeout::Timeout;
pub(crate) use wakers::{block_on, wake};

use crate::board::Core;
use crate::trace::{self, Points};
use crate::{Board, Error};

static IDLES: Points = Points::new();

/// Looking and falling asleep under one mask leaves no moment at which a wake-up is lost: an
/// interrupt that comes after the look stays pending, and so ends the sleep.
pub(crate) fn sleep_until<B: Board>(mut over: impl FnMut() -> bool) {
    let idle = IDLES.get(Core::current::<B>(), Spec::idle);
    let mut look_or_sleep = || {
        let over = over();
        if !over {
            trace::during(idle, B::sleep);
        }
        over
    };
    while !masked(&mut look_or_sleep) {}
}

/// What tells a waiter that it is worth looking again.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Waking {
    /// Nothing does, so it polls.
    Never,
    ByDoorbell,
    ByDoorbellOrTick,
}

/// A wait that is traced for as long as this lives, which for a future may end early.
pub(crate) struct Wait {
    point: Option<Point>,
    waking: Waking,
}

impl Wait {
    pub(crate) fn begin(point: Option<Point>, waking: Waking) -> Self {
        point.into_iter().for_each(Point::begin_wait);
        Self { point, waking }
    }

    /// Fails with [`Error::TimedOut`].
    pub(crate) fn block<B: Board>(
        self,
        timeout: &mut Timeout,
        mut is_ready: impl FnMut() -> bool,
    ) -> Result<(), Error> {
        let mut outcome = Poll::Pending;
        let mut is_over = || {
            outcome = look::<B>(timeout, &mut is_ready);
            outcome.is_ready()
        };
        match self.waking {
            Waking::Never => {
                while !is_over() {
                    B::relax();
                }
            }
            _ => sleep_until::<B>(is_over),
        }
        if outcome == Poll::Ready(Ok(())) { Ok(()) } else { Err(Error::TimedOut) }
    }

    /// Fails with [`Error::TimedOut`].
    pub(crate) async fn until<B: Board>(
        self,
        mut timeout: Timeout,
        mut is_ready: impl FnMut() -> bool,
    ) -> Result<(), Error> {
        let by_tick = self.waking == Waking::ByDoorbellOrTick || !timeout.is_endless();
        core::future::poll_fn(|context| {
            // Before the look, so that a ring after it finds the waker.
            match self.waking {
                Waking::Never => context.waker().wake_by_ref(),
                _ => wakers::register(Core::current::<B>(), context.waker(), by_tick),
            }
            look::<B>(&mut timeout, &mut is_ready)
        })
        .await
    }
}

impl Drop for Wait {
    fn drop(&mut self) {
        self.point.into_iter().for_each(Point::end_wait);
    }
}

fn look<B: Board>(
    timeout: &mut Timeout,
    is_ready: impl FnOnce() -> bool,
) -> Poll<Result<(), Error>> {
    if is_ready() {
        Poll::Ready(Ok(()))
    } else if timeout.has_passed::<B>() {
        Poll::Ready(Err(Error::TimedOut))
    } else {
        Poll::Pending
    }
}

/// Polls for what another core has yet to create. Fails as `find` does, or with
/// [`Error::TimedOut`].
pub(crate) fn find_within<B: Board, T>(
    timeout: core::time::Duration,
    mut find: impl FnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    let mut found = Err(Error::NotFound);
    Wait::begin(None, Waking::Never).block::<B>(&mut Timeout::start::<B>(timeout), || {
        found = find();
        !matches!(found, Err(Error::NotFound))
    })?;
    found
}
