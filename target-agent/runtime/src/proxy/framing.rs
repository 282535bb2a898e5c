//! Frames on the stream: each has a CRC, is encoded with COBS, and stands between two zeros.

use core::ops::Range;

use cobs::{CobsEncoder, DecodeResult, DecoderState};
use crc::{CRC_32_ISO_HDLC, Crc, Digest};

use super::Stream;
use super::frame::{Head, MAX_HEAD};

static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);
const CRC_SIZE: usize = 4;

/// The CRC of any bytes that end with their own CRC.
const INTACT: u32 = CRC_32_ISO_HDLC.residue ^ CRC_32_ISO_HDLC.xorout;

/// The longest payload that always fits in a frame of `size` bytes on the stream.
pub(super) const fn max_payload(size: usize) -> usize {
    let overhead = 2 + cobs::max_encoding_overhead(size) + MAX_HEAD + CRC_SIZE;
    size.checked_sub(overhead).expect("FRAME has no room for a message's head")
}

/// The frame that is being written.
pub(super) struct Encoder<const SIZE: usize> {
    bytes: [u8; SIZE],
    unsent: Range<usize>,
}

impl<const SIZE: usize> Encoder<SIZE> {
    pub(super) fn new() -> Self {
        Self { bytes: [0; _], unsent: 0..0 }
    }

    pub(super) fn is_idle(&self) -> bool {
        self.unsent.is_empty()
    }

    /// Begins a frame, whose payload must be within [`max_payload`].
    pub(super) fn load<'a>(&mut self, head: Head<'_>, payload: impl IntoIterator<Item = &'a [u8]>) {
        // The first byte stays 0, which ends whatever noise or a restart has left unfinished.
        let (mut cobs, mut crc) = (CobsEncoder::new(&mut self.bytes[1..SIZE - 1]), CRC.digest());
        let mut put = |bytes: &[u8]| {
            crc.update(bytes);
            _ = cobs.push(bytes);
        };
        head.write(&mut put);
        payload.into_iter().for_each(put);
        _ = cobs.push(&crc.finalize().to_le_bytes());
        let end = 1 + cobs.finalize();
        self.bytes[end] = 0;
        self.unsent = 0..end + 1;
    }

    pub(super) fn write_to(&mut self, stream: &mut impl Stream) {
        self.unsent.start += stream.write(&self.bytes[self.unsent.clone()]);
    }
}

/// The frame that is being read.
pub(super) struct Decoder<const SIZE: usize> {
    cobs: DecoderState,
    crc: Digest<'static, u32>,
    bytes: [u8; SIZE],
    len: usize,
}

impl<const SIZE: usize> Decoder<SIZE> {
    pub(super) fn new() -> Self {
        Self { cobs: DecoderState::Idle, crc: CRC.digest(), bytes: [0; _], len: 0 }
    }

    /// The intact frame that `byte` ends, if any.
    ///
    /// A frame that does not fit is still checked, and given cut short, so that it can be refused
    /// and is not sent for ever. What is left of its payload is more than [`max_payload`].
    pub(super) fn feed(&mut self, byte: u8) -> Option<&[u8]> {
        match self.cobs.feed(byte).ok()? {
            DecodeResult::NoData => {}
            DecodeResult::DataStart => (self.crc, self.len) = (CRC.digest(), 0),
            DecodeResult::DataContinue(byte) => {
                self.crc.update(&[byte]);
                if let Some(place) = self.bytes.get_mut(self.len) {
                    *place = byte;
                }
                self.len = self.len.saturating_add(1);
            }
            DecodeResult::DataComplete => {
                let len = self.len.checked_sub(CRC_SIZE)?.min(SIZE);
                return (self.crc.clone().finalize() == INTACT).then(|| &self.bytes[..len]);
            }
        }
        None
    }
}
