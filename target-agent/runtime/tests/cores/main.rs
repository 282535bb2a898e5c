//! Several cores, driven by hand: what needs more steps than loom can follow.

mod channels;
mod chip;
mod remote;
mod teardown;

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::task::{Context, Poll, Wake};

use ipcscope_runtime::ChannelConfig;

const JOBS: ChannelConfig<'_> = ChannelConfig::new("jobs", "pool");

/// A future with a waker of its own, which is polled only when that has been woken.
struct Spawned<F> {
    future: Pin<Box<F>>,
    woken: Arc<Woken>,
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

impl<F: Future> Spawned<F> {
    /// Polls it once, and it must wait.
    #[track_caller]
    fn waiting(future: F) -> Self {
        let mut spawned = Self { future: Box::pin(future), woken: Arc::new(Woken(true.into())) };
        assert!(spawned.poll().is_pending());
        spawned
    }

    fn poll(&mut self) -> Poll<F::Output> {
        if !self.woken.0.swap(false, Relaxed) {
            return Poll::Pending;
        }
        self.future.as_mut().poll(&mut Context::from_waker(&self.woken.clone().into()))
    }
}
