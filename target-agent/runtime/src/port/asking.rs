//! An end's one ask at a time, which is its owner's or the debugger's.
//!
//! The owner comes first. The debugger is refused while the owner asks, and the owner's ask ends
//! the debugger's once that has had a moment. Either takes only the answer that has its own ask's
//! number.
#![allow(unsafe_code)]

use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use ipcscope_agent::{ENABLED, Line, Phase, Point, PortLane, Refusal, Spec, masked};

use super::Words;
use super::side::Side;
use crate::inject::PATIENCE;
use crate::shared::sync::{AtomicU8, Published};
use crate::trace::{self, Origin};
use crate::wait::Timeout;
use crate::{Board, Error};

/// How long the debugger's ask is safe from the owner's. The tick that brings one often wakes the
/// owner to make the other.
const GRACE: Duration = Duration::from_millis(5);

const NOBODY: u8 = 0;
const OWNER: u8 = 1;
/// Plus the end's core, which is how that core's interrupts find it.
const HOST: u8 = 2;

/// Who is asking at one end. Only that end's core writes it.
#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(super) struct Asker {
    who: AtomicU8,
    hosts: Published<HostAsk>,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct HostAsk {
    number: u32,
    grace: Timeout,
    limit: Timeout,
}

impl Asker {
    pub(super) fn reset(&self) {
        self.who.store(NOBODY, Relaxed);
    }

    /// Forgets the debugger's ask if `core`, which has stopped, made it.
    pub(super) fn write_off(&self, core: u8) {
        if self.who.load(Relaxed) == HOST + core {
            self.reset();
        }
    }
}

impl<B: Board> Side<B> {
    fn asker(&self) -> &'static Asker {
        &self.mailboxes.askers[usize::from(self.serves)]
    }

    fn ask_point(&self) -> Option<Point> {
        trace::point::<B>(|_| Spec::ask(self.id(), 1))
    }

    pub(super) fn ask_for_host(&self, words: Words) -> Result<(), Refusal> {
        masked(|| {
            self.follow_host(false);
            if self.asker().who.load(Relaxed) != NOBODY {
                return Err(Refusal::Full);
            }
            trace::injected_ask(self.ask_point(), Phase::Asked, 0, bytemuck::bytes_of(&words));
            let number = self.write(Origin::Host, PortLane::Ask, 0, words);
            let [grace, limit] = [GRACE, PATIENCE].map(Timeout::start::<B>);
            // SAFETY: only this core uses it, with interrupts masked.
            unsafe { self.asker().hosts.set(HostAsk { number, grace, limit }) };
            self.asker().who.store(HOST + B::core(), Relaxed);
            Ok(())
        })
    }

    fn host_is_asking(&self) -> bool {
        ENABLED && self.asker().who.load(Relaxed) == HOST + B::core()
    }

    /// Whether the owner need not wait for the debugger's ask.
    pub(super) fn is_owners_turn(&self) -> bool {
        self.follow_host(false);
        let has_had_grace = |ask: &mut HostAsk| ask.grace.has_passed::<B>();
        // SAFETY: as in `ask_for_host`, which has set it.
        masked(|| !self.host_is_asking() || unsafe { self.asker().hosts.update(has_had_grace) })
    }

    /// Ends the debugger's ask if this core has made one here, and it is over or `must_end`.
    fn follow_host(&self, must_end: bool) {
        if !self.host_is_asking() {
            return;
        }
        masked(|| {
            if !self.host_is_asking() {
                return;
            }
            let look = |ask: &mut HostAsk| (ask.number, ask.limit.has_passed::<B>());
            // SAFETY: as in `ask_for_host`, which has set it.
            let (number, is_late) = unsafe { self.asker().hosts.update(look) };
            let (was_closed, answer) = (self.is_closed(), self.take_answer(Line::NONE, number));
            if answer.is_some() || was_closed || is_late || must_end {
                let bytes = bytemuck::cast_slice(answer.as_slice());
                trace::injected_ask(self.ask_point(), self.ending(answer), 0, bytes);
                self.asker().reset();
            }
        });
    }

    pub(super) fn stop_asking(&self) {
        self.follow_host(true);
    }

    fn ending(&self, answer: Option<Words>) -> Phase {
        match answer {
            Some(_) => Phase::Answered,
            None if self.is_closed() => Phase::Failed,
            None => Phase::Abandoned,
        }
    }
}

/// Looks for the answers to the asks that the calling core has made for the debugger. An end that
/// has one under way is still held, since dropping it ends that.
pub(crate) fn follow_injected_asks<B: Board>() {
    for index in B::memory().ports() {
        [false, true]
            .into_iter()
            .for_each(|serves| Side::<B>::new(index, serves).follow_host(false));
    }
}

/// The owner's ask while it is under way, whose end is traced however it comes.
pub(super) struct Asking<'a, B: Board> {
    side: &'a Side<B>,
    point: Option<Point>,
    line: Line,
    number: u32,
    pub(super) answer: Option<Words>,
}

impl<'a, B: Board> Asking<'a, B> {
    pub(super) fn begin(side: &'a Side<B>, line: Line, words: Words) -> Result<Self, Error> {
        masked(|| {
            side.stop_asking();
            side.asker().who.store(OWNER, Relaxed);
        });
        let point = side.ask_point();
        trace::ask(point, line, Phase::Asked, 0, &[]);
        let mut asking = Self { side, point, line, number: 0, answer: None };
        asking.number = side.send(line, PortLane::Ask, 0, words)?;
        Ok(asking)
    }

    pub(super) fn is_over(&mut self) -> bool {
        let was_closed = self.side.is_closed();
        self.answer = self.side.take_answer(self.line, self.number);
        self.answer.is_some() || was_closed
    }
}

impl<B: Board> Drop for Asking<'_, B> {
    fn drop(&mut self) {
        if self.point.is_some() {
            trace::ask(self.point, self.line, self.side.ending(self.answer), 0, &[]);
        }
        // Under the mask, so that the compiler keeps it after all that this ask did.
        masked(|| self.side.asker().reset());
    }
}
