//! The captured bytes of a message.

use std::fmt;
use std::ops::Deref;

const SHORT_WORDS: usize = 4;
const SHORT_BYTES: usize = size_of::<[u32; SHORT_WORDS]>();

/// The captured bytes of a message. They are mostly few, and are then copied as whole words, with
/// no allocation and no call.
pub struct Payload(Bytes);

enum Bytes {
    /// What lies beyond `len` bytes means nothing.
    Short {
        len: u32,
        words: [u32; SHORT_WORDS],
    },
    Long(Vec<u8>),
}

impl Payload {
    /// The first `len` bytes of `words`, as they lie in memory.
    #[inline]
    pub fn from_words(words @ [first, second, third]: [u32; 3], len: u8) -> Self {
        let len = u32::from(len).min(size_of_val(&words) as u32);
        Self(Bytes::Short { len, words: [first, second, third, 0] })
    }

    /// Appends `more`.
    pub fn extend(&mut self, more: &[u8]) {
        match &mut self.0 {
            Bytes::Short { len, words } if *len as usize + more.len() <= SHORT_BYTES => {
                bytemuck::bytes_of_mut(words)[*len as usize..][..more.len()].copy_from_slice(more);
                *len += more.len() as u32;
            }
            Bytes::Short { .. } => self.0 = Bytes::Long([self, more].concat()),
            Bytes::Long(bytes) => bytes.extend_from_slice(more),
        }
    }
}

impl Clone for Payload {
    /// Unlike the derived one, it takes no address, so that whatever holds it can stay in registers.
    #[inline(always)]
    fn clone(&self) -> Self {
        Self(match self.0 {
            Bytes::Short { len, words } => Bytes::Short { len, words },
            Bytes::Long(ref bytes) => Bytes::Long(bytes.to_vec()),
        })
    }
}

impl Default for Payload {
    fn default() -> Self {
        Self::from_words([0; _], 0)
    }
}

impl From<&[u8]> for Payload {
    fn from(bytes: &[u8]) -> Self {
        let mut payload = Self::default();
        payload.extend(bytes);
        payload
    }
}

impl Deref for Payload {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Bytes::Short { len, words } => &bytemuck::bytes_of(words)[..*len as usize],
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
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::Payload;

    #[test]
    fn it_holds_its_bytes_however_they_were_cut_up() {
        let bytes = Vec::from_iter(0..40);
        for first in 0..=12 {
            for len in first..=bytes.len() {
                let mut words = [u32::MAX; 3];
                bytemuck::bytes_of_mut(&mut words)[..first].copy_from_slice(&bytes[..first]);
                let mut payload = Payload::from_words(words, first as u8);
                bytes[first..len].chunks(5).for_each(|more| payload.extend(more));
                assert_eq!(*payload.clone(), bytes[..len]);
                assert_eq!(payload, Payload::from(&bytes[..len]));
            }
        }
    }
}
