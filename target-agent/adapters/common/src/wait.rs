//! What tracing keeps for a future.

use core::panic::Location;
use core::task::Context;

use ipcscope_agent::{Id, Line, Point, Spec, Tracer};

use crate::Ledger;

/// A future's wait, from the first poll that is pending until it is ready or dropped. Each source
/// line has its own point, so that tasks which wait on one channel are told apart.
#[derive(Debug)]
pub struct Wait {
    location: &'static Location<'static>,
    waiting_on: Option<Id>,
}

impl Wait {
    /// For a future that the caller's line makes.
    #[track_caller]
    pub const fn here() -> Self {
        Self { location: Location::caller(), waiting_on: None }
    }

    /// That line.
    #[inline]
    pub fn line(&self) -> Line {
        self.location.into()
    }

    /// Begins the wait or ends it after a poll.
    #[inline]
    pub fn follow(&mut self, ledger: &Ledger, is_ready: bool) {
        match (is_ready, self.waiting_on) {
            (true, Some(_)) => self.end(),
            (false, None) => self.begin(ledger),
            _ => {}
        }
    }

    fn begin(&mut self, ledger: &Ledger) {
        self.waiting_on = Tracer::current().and(ledger.id());
        self.point().into_iter().for_each(Point::begin_wait);
    }

    fn end(&mut self) {
        self.point().into_iter().for_each(Point::end_wait);
        self.waiting_on = None;
    }

    /// Looked up each time, since a future that kept a point could not be `Send`.
    fn point(&self) -> Option<Point> {
        let channel = self.waiting_on?;
        Some(Tracer::current()?.point(Spec::wait(channel).at(self.location)))
    }
}

impl Ledger {
    /// Follows a receiver's poll, which has a `wait` if it is a future's.
    #[inline]
    pub fn follow_receiver(&self, cx: &Context<'_>, wait: Option<&mut Wait>, is_ready: bool) {
        wait.into_iter().for_each(|wait| wait.follow(self, is_ready));
        if !is_ready {
            self.listen(cx.waker());
        }
    }
}

impl Drop for Wait {
    #[inline]
    fn drop(&mut self) {
        if self.waiting_on.is_some() {
            self.end();
        }
    }
}
