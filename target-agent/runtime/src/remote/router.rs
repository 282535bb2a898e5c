//! A core's control channels, and the requests that it has under way.

use core::cell::{Cell, RefCell};
use core::sync::atomic::Ordering::Relaxed;
use core::time::Duration;

use ipcscope_agent::{Id, Line, Phase, Point, Spec};

use super::frame::{self, Head};
use crate::attempt::Attempt;
use crate::board::Core;
use crate::trace;
use crate::wait::{Timeout, Wait, Waking};
use crate::{Board, Buffer, ChannelConfig, Error, MAX_CORES, Message, Reader, Runtime, Writer};

/// The most requests that a core has under way.
pub(super) const SLOTS: usize = 8;

pub(super) const CALLS: [&str; MAX_CORES] = ["calls.0", "calls.1", "calls.2", "calls.3"];
pub(super) const RETURNS: [&str; MAX_CORES] = ["returns.0", "returns.1", "returns.2", "returns.3"];

/// A core's link to the others, for [`Function`](crate::Function)s,
/// [`ActiveMessage`](crate::ActiveMessage)s and [`Names`](crate::Names). Its tasks share it.
pub struct Router<B: Board> {
    pub(super) calls: RefCell<Reader<B>>,
    returns: RefCell<Reader<B>>,
    callees: Peers<B>,
    slots: [Cell<Slot<B>>; SLOTS],
}

#[derive(Default)]
enum Slot<B: Board> {
    #[default]
    Free,
    Waiting(u16),
    Returned(Buffer<B>),
}

impl<B: Board> Runtime<B> {
    /// Sets up this core's two control channels. Requests and results travel in buffers from
    /// `pool`, after a head of 12 bytes. A result from a router with another pool is copied, and is
    /// lost unless this one has a buffer that holds it.
    ///
    /// Fails as [`Runtime::create`] does. A core has one router, so a second is a duplicate.
    #[track_caller]
    pub fn router(self, pool: &str) -> Result<Router<B>, Error> {
        let core = usize::from(B::core());
        // Whoever finds the calls can then return them.
        let returns = self.create(ChannelConfig::new(RETURNS[core], pool))?;
        let calls = self.create(ChannelConfig::new(CALLS[core], pool))?;
        returns.listen();
        let (calls, returns) = (calls.into(), returns.into());
        Ok(Router { calls, returns, callees: Peers::new(&CALLS), slots: Default::default() })
    }
}

impl<B: Board> Router<B> {
    /// Polls until `core` has its router, or fails with [`Error::TimedOut`].
    #[track_caller]
    pub fn connect(&self, core: u8, timeout: Duration) -> Result<(), Error> {
        let attempt = Attempt::channel(CALLS.get(usize::from(core)).unwrap_or(&"calls"));
        attempt.find_within::<B, _>(timeout, || self.callees.with(core, |_| Ok(())), |_| 0)
    }

    /// Sends `arguments` to the handler on `core` whose name has `digest`. `traced` is the call's id,
    /// and how much of it to capture.
    pub(super) fn start(
        &self,
        line: Line,
        core: u8,
        (digest, signature): (u32, u32),
        traced: Option<(Id, u16)>,
        arguments: &[u8],
    ) -> Result<Request<'_, B>, Error> {
        self.collect();
        // With no more under way than a lane holds, there is room for each return.
        let mut usable = self.slots.iter().take(B::memory().depth.into());
        let slot =
            usable.position(|slot| peek(slot, |it| matches!(it, Slot::Free))).ok_or(Error::Busy)?;
        // A ticket is a serial number and a slot, so a late return matches no later request.
        let requests = Core::current::<B>().of(B::memory().requests);
        let serial = requests.load(Relaxed);
        requests.store(serial.wrapping_add(1), Relaxed);
        let ticket = serial.wrapping_mul(SLOTS as u16) + slot as u16;
        self.callees.with(core, |callee| {
            let point = traced.and_then(|(call, capture)| {
                trace::point::<B>(|_| Spec::ask(call, SLOTS as u16).lane(core).capture(capture))
            });
            trace::ask(point, line, Phase::Asked, slot as u8, arguments);
            let call = traced.map(|(call, _)| call);
            let mut request =
                Request { router: self, slot, call, point, line, phase: Phase::Failed };

            let mut frame = callee.alloc(Head::SIZE + arguments.len())?;
            Head::new(digest, signature, ticket, B::core()).write(&mut frame);
            frame[Head::SIZE..].copy_from_slice(arguments);
            callee.put_at(line, frame)?;
            self.slots[slot].set(Slot::Waiting(ticket));
            request.phase = Phase::Abandoned;
            Ok(request)
        })
    }

    /// Puts each return with its request, and drops those that nothing waits for.
    pub(super) fn collect(&self) {
        while let Some(frame) = self.returns.borrow_mut().try_get_at(Line::NONE) {
            let Some(Head { ticket, .. }) = Head::of(&frame) else { continue };
            let slot = &self.slots[usize::from(ticket) % SLOTS];
            if peek(slot, |it| matches!(it, Slot::Waiting(own) if *own == ticket)) {
                slot.set(Slot::Returned(frame));
            }
        }
    }

    pub(super) fn waiting(&self, line: Line) -> Wait {
        Wait::on(Spec::wait(self.returns.borrow().id()).for_answer(), line, Waking::ByDoorbell)
    }
}

fn peek<B: Board>(slot: &Cell<Slot<B>>, is_so: impl FnOnce(&Slot<B>) -> bool) -> bool {
    let state = slot.take();
    let answer = is_so(&state);
    slot.set(state);
    answer
}

/// A request that is under way. Dropping it gives it up.
pub(super) struct Request<'r, B: Board> {
    router: &'r Router<B>,
    slot: usize,
    call: Option<Id>,
    point: Option<Point>,
    line: Line,
    /// How it ends if it is dropped now.
    phase: Phase,
}

impl<B: Board> Request<'_, B> {
    pub(super) fn has_returned(&self) -> bool {
        self.router.collect();
        peek(&self.router.slots[self.slot], |slot| matches!(slot, Slot::Returned(_)))
    }

    pub(super) fn is_over(&self, timeout: &mut Timeout) -> bool {
        self.has_returned() || timeout.has_passed::<B>()
    }

    /// Its result, or [`Error::TimedOut`] if it has not returned.
    pub(super) fn finish<R: Message>(mut self) -> Result<R, Error> {
        let Slot::Returned(frame) = self.router.slots[self.slot].take() else {
            return Err(Error::TimedOut);
        };
        let outcome = Head::of(&frame).map_or(Ok(()), Head::outcome);
        let result = outcome.and_then(|()| frame::body(&frame));
        self.phase = Phase::Failed;
        match (&result, self.call) {
            (Ok(result), _) => self.end(Phase::Answered, bytemuck::bytes_of(result)),
            // Only the callee knows the cause, so no pool or channel of this core has recorded it.
            (&Err(error), Some(call)) => trace::record_at::<B>(
                self.line,
                |_| Spec::refuse(call),
                frame::cause(error) as u16,
                0,
            ),
            (Err(_), None) => {}
        }
        result
    }

    fn end(&mut self, phase: Phase, result: &[u8]) {
        trace::ask(self.point.take(), self.line, phase, self.slot as u8, result);
    }
}

impl<B: Board> Drop for Request<'_, B> {
    fn drop(&mut self) {
        self.router.slots[self.slot].take();
        self.end(self.phase, &[]);
    }
}

/// Writers to one control channel of each core, which are found as they are needed.
pub(super) struct Peers<B: Board> {
    names: &'static [&'static str; MAX_CORES],
    writers: RefCell<[Option<Writer<B>>; MAX_CORES]>,
}

impl<B: Board> Peers<B> {
    pub(super) fn new(names: &'static [&'static str; MAX_CORES]) -> Self {
        Self { names, writers: Default::default() }
    }

    /// Fails with [`Error::NotFound`] if `core` has no router.
    pub(super) fn with<R>(
        &self,
        core: u8,
        body: impl FnOnce(&Writer<B>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let name = self.names.get(usize::from(core)).ok_or(Error::NotFound)?;
        let known = &mut self.writers.borrow_mut()[usize::from(core)];
        // A core that is started again has new channels.
        let writer = match known.take().filter(|writer| !writer.is_deleted()) {
            Some(writer) => writer,
            None => Writer::named(name)?,
        };
        body(known.insert(writer))
    }
}
