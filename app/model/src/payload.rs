//! The captured bytes of a message, which are mostly few.

use std::fmt;
use std::ops::Deref;

/// As many bytes as need no allocation.
pub type Piece = [u32; 3];

/// The captured bytes of a message.
///
/// A short one is made and copied as whole words, and one that nothing reads is never made. The
/// libraries' small vectors stall on the first, or copy bytes one by one.
pub struct Payload(Bytes);

enum Bytes {
    Short(Piece, u32),
    Long(Vec<u8>),
}

impl Payload {
    /// The first `len` bytes of `piece`.
    #[inline(always)]
    pub fn short(piece: Piece, len: u8) -> Self {
        Self(Bytes::Short(piece, len.into()))
    }

    /// Adds `more` to its end.
    pub fn extend(&mut self, more: &[u8]) {
        match &mut self.0 {
            Bytes::Long(bytes) => bytes.extend(more),
            Bytes::Short(..) => {
                let mut bytes = Vec::with_capacity(64);
                bytes.extend(self.iter().chain(more));
                self.0 = Bytes::Long(bytes);
            }
        }
    }
}

impl Clone for Payload {
    #[inline(always)]
    fn clone(&self) -> Self {
        match self.0 {
            Bytes::Short(piece, len) => Self(Bytes::Short(piece, len)),
            Bytes::Long(ref bytes) => bytes[..].into(),
        }
    }
}

impl Default for Payload {
    fn default() -> Self {
        Self::short([0; _], 0)
    }
}

impl<T: Into<Vec<u8>>> From<T> for Payload {
    fn from(bytes: T) -> Self {
        Self(Bytes::Long(bytes.into()))
    }
}

impl Deref for Payload {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Bytes::Short(piece, len) => &bytemuck::bytes_of(piece)[..*len as usize],
            Bytes::Long(bytes) => bytes,
        }
    }
}

impl PartialEq for Payload {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl Eq for Payload {}

impl fmt::Debug for Payload {
    fn fmt(&self, to: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(to)
    }
}
