//! Sending values and bytes, with the faults that the host has armed.
//!
//! Only the host knows a type's layout. It injects only bytes that are a value of the type, arms a
//! duplicate only for a type that holds no address, and corrupts only a byte that may be anything.
#![allow(unsafe_code)]

use core::mem::needs_drop;

use ipcscope_agent::Line;
use ipcscope_agent::faults::{self, Fault};

use crate::Ledger;

impl Ledger {
    /// Records `message` and gives it to `push`, in a queue that has `room` for at least that.
    /// Gives it back if a fault drops it, since its destructor should not run under a lock.
    #[inline]
    pub fn send<T>(
        &self,
        line: Line,
        mut message: T,
        room: usize,
        mut push: impl FnMut(T),
    ) -> Option<T> {
        match self.fault() {
            Some(Fault::Drop) => return Some(message),
            Some(Fault::Duplicate) if room > 1 && !needs_drop::<T>() => {
                self.put(Some(line), &message);
                // SAFETY: it owns nothing, and the host has seen that it borrows nothing.
                push(unsafe { core::ptr::read(&message) });
            }
            Some(Fault::Duplicate) => self.refuse(line),
            fault => {
                if let Some((offset, mask)) = struck_byte(fault, size_of::<T>()) {
                    // SAFETY: inside the message, where the host has seen a number in every variant.
                    unsafe { *(&raw mut message).cast::<u8>().add(offset) ^= mask };
                }
            }
        }
        self.put(Some(line), &message);
        push(message);
        None
    }

    /// Records the put of a value, which is injected if it has no `line`.
    #[inline]
    pub fn put<T>(&self, line: Option<Line>, message: &T) {
        self.record_put(line, 0, |point| point.capture_value(message));
    }

    /// Records the put of the bytes in `parts`, which are injected if they have no `line`.
    pub fn put_bytes(&self, line: Option<Line>, parts: &[&[u8]]) {
        let len = parts.iter().map(|part| part.len()).sum();
        self.record_put(line, len, |point| point.capture_parts(parts.iter().copied()));
    }

    /// The fault for the put that is about to be made, and is sure to succeed.
    #[inline]
    pub fn fault(&self) -> Option<Fault> {
        faults::may_be_due().then(|| faults::at_put(self.id()?))?
    }

    /// Gives `take` the injected values that wait, in order, while there `is_room`.
    ///
    /// # Safety
    /// `T` is the type of this ledger's [`Shape`](crate::Shape).
    #[inline]
    pub unsafe fn collect_values<T>(&self, is_room: impl Fn() -> bool, mut take: impl FnMut(T)) {
        self.collect(|bytes| {
            // SAFETY: the tick has checked their length, and the host that they are a `T`.
            is_room()
                .then(|| take(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() }))
                .is_some()
        });
    }
}

/// The offset and the mask of the byte that `fault` changes in a message of `len` bytes. In one
/// that is too short, it is the last.
#[inline]
pub fn struck_byte(fault: Option<Fault>, len: usize) -> Option<(usize, u8)> {
    let Some(Fault::Corrupt { offset, mask }) = fault else { return None };
    Some((usize::from(offset).min(len.checked_sub(1)?), mask))
}
