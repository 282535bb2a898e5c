//! Checking the debugger's bytes against a channel's type.
//!
//! Shared memory cannot hold a pointer into one image, so each image keeps the checks of the types
//! that it reads or writes.
#![allow(unsafe_code)]

use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};

use ipcscope_agent::{ENABLED, masked};

use crate::board::Core;
use crate::payload::sealed::Type;
use crate::{Board, MAX_CORES, Payload};

/// Whether some bytes are a valid value, or `None` if the type is not this check's.
type Check = fn(Type, &[u8]) -> Option<bool>;

/// For each core. A type beyond these is checked only by its reader.
const MAX_TYPES: usize = if ENABLED { 16 } else { 0 };

static CHECKS: [[AtomicPtr<()>; MAX_TYPES]; MAX_CORES] =
    [const { [const { AtomicPtr::new(core::ptr::null_mut()) }; _] }; _];

pub(super) fn learn<B: Board, T: Payload + ?Sized>() {
    if !ENABLED || T::describe().is_bytes() {
        return;
    }
    let check: Check = |of, bytes| (of == T::describe()).then(|| T::is_valid_unaligned(bytes));
    let (check, own) = (check as *mut (), Core::current::<B>().of(&CHECKS));
    let suits = |known: *mut ()| known.is_null() || known == check;
    masked(|| {
        if let Some(place) = own.iter().find(|place| suits(place.load(Relaxed))) {
            place.store(check, Relaxed);
        }
    });
}

/// Whether this image knows the type `of`, and `bytes` are no value of it.
pub(super) fn is_invalid(of: Type, bytes: &[u8]) -> bool {
    let verdicts = CHECKS.as_flattened().iter().filter_map(|check| {
        // SAFETY: it holds null or what `learn` stored, which is a function of this type.
        let check: Option<Check> = unsafe { core::mem::transmute(check.load(Relaxed)) };
        check?(of, bytes)
    });
    // Types from two modules may share a name and a size.
    verdicts.max() == Some(false)
}
