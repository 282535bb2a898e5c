//! A place that holds only the newest message, which its writer never waits to replace.

use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::Words;
use super::asking::Asker;
use crate::shared::claim::Claim;
use crate::shared::sync::{AtomicU8, AtomicU32, fence};

/// A port in shared memory.
#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(crate) struct Mailboxes {
    /// By lane.
    pub(super) lanes: [Mailbox; 6],
    /// The peer's, then the server's.
    pub(super) askers: [Asker; 2],
    /// The serving core.
    pub(super) server: AtomicU8,
    /// Won by the one peer.
    pub(super) peer: Claim,
    /// 0, or the peer's core plus 1, or [`Mailboxes::LEFT`].
    pub(super) peer_state: AtomicU8,
}

impl Mailboxes {
    pub(super) const LEFT: u8 = u8::MAX;

    pub(crate) fn reset(&self, server: u8) {
        for mailbox in &self.lanes {
            mailbox.begun.store(0, Relaxed);
            mailbox.done.store(0, Relaxed);
            mailbox.seen.store(0, Relaxed);
        }
        self.askers.iter().for_each(Asker::reset);
        self.server.store(server, Relaxed);
        self.peer.reset();
        self.peer_state.store(0, Relaxed);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Letter {
    /// How many messages came before it.
    pub(super) number: u32,
    /// For an answer, its ask's number.
    pub(super) answers: u32,
    pub(super) words: Words,
    /// A fault has changed it since its put was traced.
    pub(super) is_corrupted: bool,
}

#[repr(C)]
#[cfg_attr(test, derive(Default))]
pub(super) struct Mailbox {
    /// Writes that have begun, and that are done. They differ while the words are changing.
    begun: AtomicU32,
    done: AtomicU32,
    answers: AtomicU32,
    words: [AtomicU32; 3],
    is_corrupted: AtomicU8,
    /// How many messages have been taken or missed. Only the reader uses it.
    seen: AtomicU32,
}

impl Mailbox {
    /// For its one writer: the number of the message that it writes next.
    pub(super) fn next(&self) -> u32 {
        self.done.load(Relaxed)
    }

    /// For its one writer, with that number.
    pub(super) fn write(&self, Letter { number, answers, words, is_corrupted }: Letter) {
        self.begun.store(number.wrapping_add(1), Relaxed);
        fence(Release);
        self.answers.store(answers, Relaxed);
        self.is_corrupted.store(is_corrupted.into(), Relaxed);
        self.words.iter().zip(words).for_each(|(place, word)| place.store(word, Relaxed));
        self.done.store(number.wrapping_add(1), Release);
    }

    /// The newest message, unless it has been taken. There is none while it is being
    /// replaced, so the writer must ring afterwards.
    pub(super) fn read(&self) -> Option<Letter> {
        let done = self.done.load(Acquire);
        if done == self.seen.load(Relaxed) {
            return None;
        }
        let answers = self.answers.load(Relaxed);
        let words = self.words.each_ref().map(|word| word.load(Relaxed));
        let is_corrupted = self.is_corrupted.load(Relaxed) != 0;
        // If any of those was from a later write, so is `begun`.
        fence(Acquire);
        let letter = Letter { number: done.wrapping_sub(1), answers, words, is_corrupted };
        (self.begun.load(Relaxed) == done).then_some(letter)
    }

    pub(super) fn take(&self, letter: Letter) {
        self.seen.store(letter.number.wrapping_add(1), Relaxed);
    }

    /// The number of the latest message that was taken.
    pub(super) fn latest(&self) -> u32 {
        self.seen.load(Relaxed).wrapping_sub(1)
    }
}
