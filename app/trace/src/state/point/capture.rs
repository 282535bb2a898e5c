//! The bytes that the stream gives ahead of a point's next event.

use ipcscope_model::Piece;

use super::Point;

/// The most bytes kept of one payload, which is all that an agent can capture.
const MAX_PAYLOAD: usize = u16::MAX as usize;

impl Point {
    pub fn extend_capture(&mut self, piece: Piece, len: u8) {
        if let Some(payload) = self.capture.as_mut().filter(|it| it.len() < MAX_PAYLOAD) {
            payload.extend(&bytemuck::bytes_of(&piece)[..len.into()]);
        }
    }
}
