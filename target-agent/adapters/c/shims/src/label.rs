//! Names that are put together at run time, without `core::fmt` and its size.

use core::ffi::c_char;

use ipcscope_agent::Name;

/// As much of a name as the agent keeps. It is ASCII.
#[derive(Clone, Copy)]
pub struct Label {
    bytes: [u8; Self::MOST],
    len: u8,
}

impl Label {
    const MOST: usize = 32;
    pub const EMPTY: Self = Self { bytes: [0; _], len: 0 };

    /// The text before any zero byte.
    pub fn new(text: &[u8]) -> Self {
        Self::EMPTY.and(text)
    }

    /// # Safety
    /// `text` must be null, or readable up to a zero byte or for 32 bytes.
    pub unsafe fn of_c(text: *const c_char) -> Self {
        let most = if text.is_null() { 0 } else { Self::MOST };
        // SAFETY: the caller's promise, as `extend` stops at a zero byte.
        Self::EMPTY.extend(&mut (0..most).map(|at| unsafe { text.cast::<u8>().add(at).read() }))
    }

    pub fn and(self, text: &[u8]) -> Self {
        self.extend(&mut text.iter().copied())
    }

    pub fn and_number<const RADIX: u32>(self, number: u32) -> Self {
        let digit = char::from_digit(number % RADIX, RADIX).map_or(b'?', |digit| digit as u8);
        if number >= RADIX { self.and_number::<RADIX>(number / RADIX) } else { self }.and(&[digit])
    }

    /// Cuts this short, if that makes room for all of `end`.
    pub fn ending(mut self, end: &Self) -> Self {
        self.len = self.len.min(Self::MOST as u8 - end.len);
        self.and(end.text())
    }

    #[inline(never)]
    fn extend(mut self, text: &mut dyn Iterator<Item = u8>) -> Self {
        let free = self.bytes.iter_mut().skip(self.len.into());
        for (to, byte) in free.zip(text.take_while(|&byte| byte != 0)) {
            *to = if byte.is_ascii() { byte } else { b'?' };
            self.len += 1;
        }
        self
    }

    pub fn text(&self) -> &[u8] {
        self.bytes.get(..self.len.into()).unwrap_or_default()
    }

    pub fn name(&self) -> Name<'_> {
        // SAFETY: it is ASCII.
        Name::Copied(unsafe { str::from_utf8_unchecked(self.text()) })
    }
}
