//! Checkpoints, which are MCAP attachments between the batches. Their bytes mean nothing here.

use std::io::{self, Read, Seek, SeekFrom};
use std::time::Duration;

use mcap::records::op;

use crate::frames::FRAME;
use crate::{Bookmark, MAX_RECORD};

const NAME: &str = "checkpoint";
const MEDIA_TYPE: &str = "application/octet-stream";

/// An attachment has two times, two strings and a length before its data, and a CRC after it.
const BEFORE_DATA: u64 = (8 + 8 + 4 + NAME.len() + 4 + MEDIA_TYPE.len() + 8) as u64;
const OVERHEAD: u64 = BEFORE_DATA + 4;

pub(crate) const MAX_BYTES: usize = MAX_RECORD - OVERHEAD as usize;

/// Where a recording has what may be a checkpoint. Nothing has checked its bytes.
#[derive(Clone, Copy, Debug)]
pub struct Checkpoint {
    /// Where they start in the file.
    pub offset: u64,
    /// How many there are.
    pub len: usize,
    /// The place of the round that follows it, if no batch before it is damaged.
    pub bookmark: Bookmark,
}

pub(crate) fn attachment(host_time: Duration, bytes: &[u8]) -> mcap::Attachment<'_> {
    mcap::Attachment {
        log_time: host_time.as_nanos() as u64,
        create_time: 0,
        name: NAME.into(),
        media_type: MEDIA_TYPE.into(),
        data: bytes.into(),
    }
}

/// Finds the checkpoints from `first`, the bookmark of the first round, on.
///
/// It hops from record to record and reads none. So it is quick, and does without MCAP's summary,
/// which a recorder that was killed has not written.
pub fn checkpoints(mut source: impl Read + Seek, first: Bookmark) -> io::Result<Vec<Checkpoint>> {
    let (mut found, mut next) = (Vec::new(), first);
    loop {
        let mut frame = [0; FRAME];
        source.seek(SeekFrom::Start(next.offset))?;
        match source.read_exact(&mut frame) {
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(found),
            result => result?,
        }
        let [opcode, len @ ..] = frame;
        let (body, len) = (next.offset + FRAME as u64, u64::from_le_bytes(len));
        if len > MAX_RECORD as u64 {
            return Ok(found);
        }
        next.offset = body + len;
        match opcode {
            op::CHUNK => next.expected = next.expected.wrapping_add(1),
            op::ATTACHMENT if len >= OVERHEAD => found.push(Checkpoint {
                offset: body + BEFORE_DATA,
                len: (len - OVERHEAD) as usize,
                bookmark: next,
            }),
            _ => return Ok(found),
        }
    }
}
