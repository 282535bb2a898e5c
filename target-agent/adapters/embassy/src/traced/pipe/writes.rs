//! Where each write in a pipe ends.

/// An entry for this many bytes of a write that goes on. Any other is the length of its rest.
const PART: u8 = 0;
const PART_LEN: usize = u8::MAX as usize;

/// The lengths of the writes that are not yet wholly read. Every entry stands for at least one byte
/// of the pipe, so `N` are always enough.
pub(super) struct Writes<const N: usize> {
    entries: [u8; N],
    first: usize,
    count: usize,
    /// The bytes of the first entry that have been read.
    read: usize,
}

impl<const N: usize> Writes<N> {
    pub(super) const fn new() -> Self {
        Self { entries: [0; N], first: 0, count: 0, read: 0 }
    }

    /// Adds a write of `len` bytes, which is not 0.
    pub(super) fn push(&mut self, mut len: usize) {
        while len != 0 {
            self.entries[Self::wrap(self.first + self.count)] = len.try_into().unwrap_or(PART);
            (self.count, len) = (self.count + 1, len.saturating_sub(PART_LEN));
        }
    }

    /// How many writes end in the next `len` bytes, which are now read.
    pub(super) fn pop(&mut self, len: usize) -> usize {
        let mut ended = 0;
        self.read += len;
        while self.count != 0 {
            let entry = self.entries[self.first];
            let len = if entry == PART { PART_LEN } else { entry.into() };
            let Some(rest) = self.read.checked_sub(len) else { break };
            (self.first, self.count, self.read) =
                (Self::wrap(self.first + 1), self.count - 1, rest);
            ended += usize::from(entry != PART);
        }
        ended
    }

    /// Cortex-M0+ cannot divide.
    fn wrap(index: usize) -> usize {
        index.checked_sub(N).unwrap_or(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_ends_with_its_last_byte() {
        let mut writes = Writes::<600>::new();
        for len in [1, 2, 254, 255, 256, 510, 511, 597].repeat(50) {
            [len, 1, 2].into_iter().for_each(|len| writes.push(len));
            assert_eq!([len - 1, 1, 0, 2, 1].map(|len| writes.pop(len)), [0, 1, 0, 1, 1]);
        }
        (0..600).for_each(|_| writes.push(1));
        assert_eq!(writes.pop(600), 600);
    }
}
