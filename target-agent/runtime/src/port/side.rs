//! What one end of a port sends, which its owner and its core's interrupts both do.

use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};

use ipcscope_agent::faults::{self, Fault};
use ipcscope_agent::{Id, Line, Point, PortLane, Spec, masked};

use super::mailbox::{Letter, Mailbox};
use super::{Mailboxes, Words};
use crate::channel::directory::Entry;
use crate::shared::sync::fence;
use crate::trace::{self, Origin};
use crate::{Board, Error};

pub(super) const SIZE: u16 = size_of::<Words>() as u16;

/// It is used only on the core that holds the end, and while that is a user of the port's entry.
pub(super) struct Side<B> {
    entry: &'static Entry,
    pub(super) mailboxes: &'static Mailboxes,
    pub(super) serves: bool,
    stays_on_its_core: PhantomData<*const B>,
}

impl<B: Board> Side<B> {
    /// Of the port at `index` in the directory.
    pub(super) fn new(index: u16, serves: bool) -> Self {
        let memory = B::memory();
        let entry = &memory.directory[usize::from(index)];
        let mailboxes = &memory.mailboxes[usize::from(index - memory.ports().start)];
        Self { entry, mailboxes, serves, stays_on_its_core: PhantomData }
    }

    pub(super) fn id(&self) -> Id {
        self.entry.id()
    }

    /// Once this is true, all that the other end sent can be seen.
    pub(super) fn is_closed(&self) -> bool {
        !self.entry.is_open() || self.mailboxes.peer_state.load(Acquire) == Mailboxes::LEFT
    }

    pub(super) fn put_point(&self, lane: PortLane) -> Option<Point> {
        trace::point::<B>(|_| Spec::put(self.id()).lane(lane.lane(self.serves)).capture(SIZE))
    }

    /// Gives the message's number.
    pub(super) fn send(
        &self,
        line: Line,
        lane: PortLane,
        answers: u32,
        words: Words,
    ) -> Result<u32, Error> {
        if self.is_closed() {
            return Err(Error::Closed);
        }
        Ok(self.write(Origin::Firmware(line), lane, answers, words))
    }

    pub(super) fn write(&self, origin: Origin, lane: PortLane, answers: u32, words: Words) -> u32 {
        let (point, mailbox) = (self.put_point(lane), self.mailbox(lane, self.serves));
        // The mask makes the owner and the debugger one writer.
        let (number, is_sent) = masked(|| {
            let mut letter = Letter { number: mailbox.next(), answers, words, is_corrupted: false };
            // A mailbox keeps only its newest message, so it has no way to delay or to duplicate.
            match faults::at_put(self.id()) {
                // No answer has this number, since the other end has had no such ask.
                Some(Fault::Drop) => return (letter.number, false),
                Some(Fault::Corrupt { offset, mask }) => {
                    bytemuck::bytes_of_mut(&mut letter.words)[usize::from(offset.min(SIZE - 1))] ^=
                        mask;
                    letter.is_corrupted = true;
                }
                _ => {}
            }
            if let Some(point) = point {
                trace::mark(point, origin);
                point.capture(bytemuck::bytes_of(&words));
                point.record(0, 0);
            }
            mailbox.write(letter);
            (letter.number, true)
        });
        if is_sent && !faults::at_notify(self.id()) {
            self.ring();
        }
        number
    }

    /// The other end's newest message, unless that has been taken.
    pub(super) fn peek(&self, lane: PortLane) -> Option<Letter> {
        self.mailbox(lane, !self.serves).read()
    }

    /// Takes what [`Side::peek`] gave.
    pub(super) fn accept(&self, line: Line, lane: PortLane, letter: Letter) {
        self.mailbox(lane, !self.serves).take(letter);
        let spec = |_| Spec::get(self.id()).lane(lane.lane(!self.serves)).newest();
        if let Some(point) = trace::point::<B>(spec) {
            let words = bytemuck::bytes_of(&letter.words);
            point.at(line).capture(words);
            // The host would otherwise take it to be what was put.
            if letter.is_corrupted {
                point.capture_whole(words);
            }
            point.record_numbered(letter.number, 0, 0);
        }
    }

    /// Takes the newest answer, and gives it if it is to the ask with this `number`.
    pub(super) fn take_answer(&self, line: Line, number: u32) -> Option<Words> {
        let letter = self.peek(PortLane::Answer)?;
        self.accept(line, PortLane::Answer, letter);
        (letter.answers == number).then_some(letter.words)
    }

    /// The number of the other end's latest message that was taken.
    pub(super) fn latest(&self, lane: PortLane) -> u32 {
        self.mailbox(lane, !self.serves).latest()
    }

    fn mailbox(&self, lane: PortLane, of_server: bool) -> &'static Mailbox {
        &self.mailboxes.lanes[usize::from(lane.lane(of_server))]
    }

    pub(super) fn ring(&self) {
        if !self.serves {
            return B::ring(self.mailboxes.server.load(Relaxed));
        }
        // See `End::open`.
        fence(SeqCst);
        match self.mailboxes.peer_state.load(Acquire) {
            0 | Mailboxes::LEFT => {}
            peer => B::ring(peer - 1),
        }
    }
}
