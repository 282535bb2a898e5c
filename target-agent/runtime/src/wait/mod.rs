//! Waiting: asleep, spinning, or as a future.

mod per_core;
mod timeout;
mod wakers;

use core::task::Poll;

use ipcscope_agent::{ENABLED, Line, Point, Spec, masked};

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

/// A wait that has yet to begin.
pub(crate) struct Wait {
    traced: [Option<(Spec, Line)>; ENABLED as usize],
    waking: Waking,
}

/// A wait is traced for as long as this lives, which for a future may end early.
struct UnderWay(Option<Point>);

impl Wait {
    pub(crate) fn on(spec: Spec, line: Line, waking: Waking) -> Self {
        Self { traced: [Some((spec, line)); _], waking }
    }

    pub(crate) fn untraced(waking: Waking) -> Self {
        Self { traced: [None; _], waking }
    }

    /// Says whether it can end by itself, which is what tells a deadlock from a pause.
    fn begin<B: Board>(&self, timeout: &Timeout, blocks: bool) -> UnderWay {
        let begin = |(spec, line): (Spec, Line)| {
            let point = trace::point::<B>(|_| match (timeout.is_endless(), blocks) {
                (false, _) => spec.timed(),
                (true, true) => spec.endless(),
                (true, false) => spec,
            })?;
            masked(|| point.at(line));
            point.begin_wait();
            Some(point)
        };
        UnderWay(self.traced.first().copied().flatten().and_then(begin))
    }

    /// Fails with [`Error::TimedOut`].
    pub(crate) fn block<B: Board>(
        self,
        timeout: &mut Timeout,
        mut is_ready: impl FnMut() -> bool,
    ) -> Result<(), Error> {
        let _under_way = self.begin::<B>(timeout, true);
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
        let _under_way = self.begin::<B>(&timeout, false);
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

impl Drop for UnderWay {
    fn drop(&mut self) {
        self.0.into_iter().for_each(Point::end_wait);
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
