//! The futures that wait on each core, and an executor for one of them.

use core::cell::Cell;
use core::pin::pin;
use core::sync::atomic::{AtomicBool, Ordering};
use core::task::{Context, Poll, RawWaker, RawWakerVTable, Waker};

use super::{PerCore, sleep_until};
use crate::board::Core;
use crate::{Board, MAX_CORES};

/// More tasks than this can wait on a core, but those beyond it poll.
const MAX_WAKERS: usize = 8;

/// Each with whether a tick must wake it too.
type Wakers = [Option<(Waker, bool)>; MAX_WAKERS];

static WAKERS: PerCore<Wakers> = PerCore::new([const { Cell::new([const { None }; _]) }; _]);

/// Has the core's next doorbell wake `waker`, and its next tick too if `by_tick`.
pub(super) fn register(core: Core, waker: &Waker, by_tick: bool) {
    // A waker is the user's code, so it is cloned, woken and dropped outside the table's borrow.
    let mut new = Some((waker.clone(), by_tick));
    let is_kept = WAKERS.with(core, |wakers| {
        if let Some((_, timed)) = wakers.iter_mut().flatten().find(|(it, _)| it.will_wake(waker)) {
            *timed |= by_tick;
            return true;
        }
        wakers.iter_mut().find(|place| place.is_none()).map(|place| *place = new.take()).is_some()
    });
    if !is_kept {
        waker.wake_by_ref();
    }
}

pub(crate) fn wake(core: Core, is_tick: bool) {
    for index in 0..MAX_WAKERS {
        let due =
            WAKERS.with(core, |wakers| wakers[index].take_if(|(_, timed)| *timed || !is_tick));
        due.into_iter().for_each(|(waker, _)| waker.wake());
    }
}

#[allow(unsafe_code)]
pub(crate) fn block_on<B: Board, F: Future>(future: F) -> F::Output {
    static WOKEN: [AtomicBool; MAX_CORES] = [const { AtomicBool::new(false) }; _];

    fn raw_waker<B: Board>(core: *const ()) -> RawWaker {
        RawWaker::new(
            core,
            const { &RawWakerVTable::new(raw_waker::<B>, wake::<B>, wake::<B>, drop) },
        )
    }

    fn wake<B: Board>(core: *const ()) {
        WOKEN[core.addr()].store(true, Ordering::Release);
        if core.addr() != B::core().into() {
            B::ring(core.addr() as u8);
        }
    }

    let (core, mut future) = (Core::current::<B>(), pin!(future));
    // SAFETY: its data is a core's number, which any core may copy and use.
    let waker =
        unsafe { Waker::from_raw(raw_waker::<B>(core::ptr::without_provenance(core.id().into()))) };
    loop {
        core.of(&WOKEN).store(false, Ordering::SeqCst);
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => {
                // An outer `block_on` may have been woken meanwhile.
                core.of(&WOKEN).store(true, Ordering::Relaxed);
                return output;
            }
            Poll::Pending => {
                B::relax();
                sleep_until::<B>(|| core.of(&WOKEN).load(Ordering::Acquire));
            }
        }
    }
}
