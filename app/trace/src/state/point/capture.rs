//! The bytes that the stream gives ahead of a point's next event.

use ipcscope_model::Payload;
use serde::{Deserialize, Serialize};

use crate::stream::Piece;

/// The most bytes kept of one payload, which is all that an agent can capture.
const MAX_PAYLOAD: usize = u16::MAX as usize;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Capture {
    /// The first piece, which is mostly all, and its length.
    first: Option<(Piece, u8)>,
    rest: Vec<u8>,
}

impl Capture {
    #[inline(always)]
    pub fn begin(&mut self, piece: Piece, len: u8) {
        self.first = Some((piece, len));
        self.rest.clear();
    }

    pub fn extend(&mut self, piece: Piece, len: u8) {
        if self.first.is_some() && self.rest.len() < MAX_PAYLOAD {
            self.rest.extend(&bytemuck::bytes_of(&piece)[..len.into()]);
        }
    }

    #[inline(always)]
    pub fn payload(&self) -> Option<Payload> {
        let ([a, b, c], len) = self.first?;
        if !self.rest.is_empty() {
            return Some(self.joined([a, b, c], len));
        }
        // Copying whole words, unlike a slice, needs no call.
        let len = usize::from(len).min(size_of::<Piece>());
        Some(Payload::from_buf_and_len(bytemuck::cast([a, b, c, 0]), len))
    }

    #[inline(never)]
    fn joined(&self, first: Piece, len: u8) -> Payload {
        let mut payload = Payload::with_capacity(usize::from(len) + self.rest.len());
        payload.extend_from_slice(&bytemuck::bytes_of(&first)[..len.into()]);
        payload.extend_from_slice(&self.rest);
        payload
    }

    #[inline(always)]
    pub fn take(&mut self) -> Option<Payload> {
        let payload = self.payload();
        self.first = None;
        payload
    }
}
