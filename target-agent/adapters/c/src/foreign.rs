//! C's strings, bytes and places.

use core::ffi::c_char;

use ipcscope_agent::{Name, Site};

use crate::api::Where;

/// Up to `most` bytes of a string that may be null.
///
/// # Safety
/// They must stay as they are for `'a`.
#[inline(never)]
pub(crate) unsafe fn text<'a>(string: *const c_char, most: usize) -> &'a str {
    // SAFETY: the caller's promise. The agent only copies the bytes, so they need not be UTF-8.
    unsafe {
        let is_inside = |&at: &usize| !string.is_null() && string.add(at).read() != 0;
        str::from_utf8_unchecked(bytes(string.cast(), (0..most).take_while(is_inside).count()))
    }
}

/// # Safety
/// As for [`text`].
#[inline(always)]
pub(crate) unsafe fn name<'a>(string: *const c_char) -> Name<'a> {
    // SAFETY: the caller's promise.
    Name::Copied(unsafe { text(string, 32) })
}

/// None if `data` is null.
///
/// # Safety
/// As for [`text`].
#[inline(always)]
pub(crate) unsafe fn bytes<'a>(data: *const u8, len: usize) -> &'a [u8] {
    // SAFETY: the caller's promise.
    if data.is_null() { &[] } else { unsafe { core::slice::from_raw_parts(data, len) } }
}

/// A place in the firmware. A return address is odd, and the address of a line is even.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct At(Where);

impl At {
    pub(crate) const NOWHERE: Self = Self(core::ptr::null());

    /// # Safety
    /// `place` must be null, a return address, or what `IPCSCOPE_HERE` gives.
    #[inline(always)]
    pub(crate) unsafe fn new(place: Where) -> Self {
        Self(place)
    }

    #[inline(always)]
    pub(crate) fn address(self) -> usize {
        self.0.addr()
    }

    #[inline(always)]
    pub(crate) fn is_code(self) -> bool {
        self.address() & 1 != 0
    }

    #[inline(always)]
    pub(crate) fn line(self) -> Option<&'static Site> {
        // SAFETY: promised to `new`. A `Place` is laid out as a site is.
        if self.is_code() { None } else { unsafe { self.0.cast::<Site>().as_ref() } }
    }

    #[inline(never)]
    pub(crate) fn site(self) -> Site {
        if self.is_code() {
            // Back into the call, since what follows it may be another line's.
            return Site { address: (self.address() as u32).wrapping_sub(3), len: 0, line: 0 };
        }
        self.line().copied().unwrap_or_default()
    }
}
