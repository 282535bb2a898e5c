//! The signal, which keeps only its newest value.
#![allow(unsafe_code)]

use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::{Context, Poll};

use embassy_sync::blocking_mutex::Mutex;
use embassy_sync::blocking_mutex::raw::{NoopRawMutex, RawMutex};
use ipcscope_adapter::{End, Ledger, Shape, Wait};
use ipcscope_agent::Line;

type Original<T> = embassy_sync::signal::Signal<NoopRawMutex, T>;

/// One value at most, which a newer one replaces.
///
/// It behaves as [`embassy_sync::signal::Signal`] does.
pub struct Signal<M: RawMutex, T>(Mutex<M, (Original<T>, Ledger)>);

impl<M: RawMutex, T> Signal<M, T> {
    /// An empty signal, which the debugger shows as `name`.
    #[track_caller]
    pub const fn named(name: &'static str) -> Self {
        Self(Mutex::new((Original::new(), Ledger::new(name, const { &Shape::signal::<T>() }))))
    }

    /// Runs `body` under the lock, after signalling what the debugger has injected.
    fn lock<R>(&self, body: impl FnOnce(&Original<T>, &Ledger) -> R) -> R {
        self.0.lock(|(signal, ledger)| {
            let inject = |value| {
                ledger.put(None, &value);
                signal.signal(value);
            };
            ledger.enter(End::Sending);
            // SAFETY: `named` gave the ledger this type.
            unsafe { ledger.collect_values(|| true, inject) };
            body(signal, ledger)
        })
    }

    /// Replaces the value, and wakes the task that waits.
    #[track_caller]
    pub fn signal(&self, value: T) {
        let (line, mut overwritten) = (Line::caller(), None);
        // What is left over is dropped after the lock, as the original's is.
        self.lock(|signal, ledger| {
            ledger.send(line, value, 1, |value| {
                overwritten = signal.try_take();
                signal.signal(value);
            })
        });
    }

    /// Drops the value, if there is one. It counts as overwritten.
    pub fn reset(&self) {
        self.lock(|signal, ledger| signal.try_take().inspect(|_| ledger.discard_newest()));
    }

    /// Takes the value once there is one. Dropping the future before then takes nothing.
    #[track_caller]
    pub fn wait(&self) -> impl Future<Output = T> + '_ {
        let mut wait = Wait::here();
        poll_fn(move |cx| self.poll_take(cx, wait.line(), Some(&mut wait)))
    }

    /// Takes the value, or has `cx` woken when there is one.
    #[track_caller]
    pub fn poll_wait(&self, cx: &mut Context<'_>) -> Poll<T> {
        self.poll_take(cx, Line::caller(), None)
    }

    fn poll_take(&self, cx: &mut Context<'_>, line: Line, wait: Option<&mut Wait>) -> Poll<T> {
        self.lock(|signal, ledger| {
            // The original's `poll_wait` is private before 0.9.
            let poll = pin!(signal.wait()).poll(cx);
            ledger.follow_receiver(cx, wait, poll.is_ready());
            if let Poll::Ready(value) = &poll {
                ledger.get_newest(line, value);
            }
            poll
        })
    }

    /// Takes the value, if there is one.
    #[track_caller]
    pub fn try_take(&self) -> Option<T> {
        let line = Line::caller();
        self.lock(|signal, ledger| signal.try_take().inspect(|it| ledger.get_newest(line, it)))
    }

    /// Whether it has a value.
    pub fn signaled(&self) -> bool {
        self.lock(|signal, _| signal.signaled())
    }
}

unnamed!([M: RawMutex, T] Signal<M, T>, "signal");
opaque!([M: RawMutex, T] Signal<M, T>);
stream!([M: RawMutex, T] Signal<M, T>, poll_wait);
stream!([M: RawMutex, T] &Signal<M, T>, poll_wait);
sink!(signal [M: RawMutex, T] Signal<M, T>);
sink!(signal [M: RawMutex, T] &Signal<M, T>);
