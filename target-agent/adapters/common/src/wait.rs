//! What tracing keeps for a future.

use core::panic::Location;
use core::task::Context;

use ipcscope_agent::{Class, Hints, Id, Line, Point, Spec, Tracer};

use crate::{End, Ledger};

static HINTS: Hints<64> = Hints::new();

/// A future's wait, from the first poll that is pending until it is ready or dropped. Each task has
/// a point for each line where it waits, so the tables say who waits for what when firmware hangs.
#[derive(Debug)]
pub struct Wait {
    location: &'static Location<'static>,
    under_way: Option<UnderWay>,
}

/// It has no [`Id`], whose padding would make every future larger.
#[derive(Clone, Copy, Debug)]
struct UnderWay {
    key: u32,
    instance: u32,
    task: u32,
    end: End,
}

impl Wait {
    /// For a future that the caller's line makes.
    #[track_caller]
    pub const fn here() -> Self {
        Self { location: Location::caller(), under_way: None }
    }

    /// That line.
    #[inline]
    pub fn line(&self) -> Line {
        self.location.into()
    }

    #[inline]
    fn follow(&mut self, ledger: &Ledger, end: End, cx: &Context<'_>, is_ready: bool) {
        match (is_ready, self.under_way) {
            (true, Some(_)) => self.end(),
            (false, None) => self.begin(ledger, end, cx),
            _ => {}
        }
    }

    fn begin(&mut self, ledger: &Ledger, end: End, cx: &Context<'_>) {
        // In embassy-executor, a waker's data is its task's address.
        let task = cx.waker().data().addr() as u32;
        let channel = Tracer::current().and(ledger.id());
        self.under_way =
            channel.map(|Id { key, instance, .. }| UnderWay { key, instance, task, end });
        self.point().into_iter().for_each(Point::begin_wait);
    }

    fn end(&mut self) {
        self.point().into_iter().for_each(Point::end_wait);
        self.under_way = None;
    }

    /// Looked up each time, since a future that kept a point could not be `Send`.
    fn point(&self) -> Option<Point> {
        let UnderWay { key, instance, task, end } = self.under_way?;
        let spec = Spec::wait(Id { class: Class::Channel, key, instance }).by_task(task);
        let spec = if end == End::Sending { spec.for_room() } else { spec };
        Some(HINTS.point(Tracer::current()?, &spec.at(self.location)))
    }
}

impl Ledger {
    /// Follows a poll of a sender's future.
    #[inline]
    pub fn follow_sender(&self, cx: &Context<'_>, wait: &mut Wait, is_ready: bool) {
        wait.follow(self, End::Sending, cx, is_ready);
    }

    /// Follows a receiver's poll, which has a `wait` if it is a future's.
    #[inline]
    pub fn follow_receiver(&self, cx: &Context<'_>, wait: Option<&mut Wait>, is_ready: bool) {
        wait.into_iter().for_each(|wait| wait.follow(self, End::Receiving, cx, is_ready));
        if !is_ready {
            self.listen(cx.waker());
        }
    }
}

impl Drop for Wait {
    #[inline]
    fn drop(&mut self) {
        if self.under_way.is_some() {
            self.end();
        }
    }
}
