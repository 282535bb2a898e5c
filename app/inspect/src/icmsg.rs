//! Zephyr's icmsg: packets in a ring of bytes, with both indexes in shared memory.

use crate::fault::Fault;
use crate::{Icmsg, Message, Queue, Reader};

/// The first packet of a link that has no sessions.
pub(crate) const GREETING: &[u8] = b"Em1l1K0rn3li4";
const HEADER_BYTES: usize = 4;

/// The length in the header that starts `bytes`, and how far on the next header is.
pub(crate) fn packet(bytes: &[u8]) -> Option<(usize, usize)> {
    let len = usize::from(u16::from_be_bytes(*bytes.first_chunk()?));
    Some((len, HEADER_BYTES + len.next_multiple_of(4)))
}

impl Icmsg {
    /// What is known of its queue without reading it.
    pub(crate) fn queue(&self) -> Queue {
        Queue { name: "icmsg".into(), kind: "icmsg", address: self.base, ..Queue::default() }
    }

    /// Fills in `queue` as far as it can.
    pub(crate) fn read(&self, memory: &mut Reader, queue: &mut Queue) -> Result<(), Fault> {
        let (start, len) = (self.base + self.data, self.size - self.data);
        let (read, write) = (memory.u32(self.base)?, memory.u32(self.base + self.align)?);
        queue.indexes = vec![("write", write), ("read", read)];
        let is_wrong = |(_, index): &&(_, u32)| *index >= len || !index.is_multiple_of(4);
        if let Some((name, index)) = queue.indexes.iter().find(is_wrong) {
            return Err(Fault::overwritten(format!(
                "its {name} index is {index}, which is no multiple of 4 below {len}"
            )));
        }
        let used = (write + len - read) % len;
        let mut bytes = memory.bytes(start + read, used.min(len - read))?;
        bytes.extend(memory.bytes(start, used.saturating_sub(len - read))?);
        let (mut messages, mut offset) = (Vec::new(), 0);
        while let Some((claimed, stride)) = packet(&bytes[offset..]) {
            let address = start + (read + offset as u32) % len;
            let Some(whole) = bytes.get(offset..offset + stride) else {
                let room = bytes.len() - offset - HEADER_BYTES;
                return Err(Fault::overwritten(format!(
                    "the packet at {address:#010x} claims {claimed} bytes, and only {room} lie before the write index"
                )));
            };
            let payload = whole[HEADER_BYTES..][..claimed].to_vec();
            messages.push(Message { address, route: None, payload });
            offset += stride;
        }
        if messages.first().is_some_and(|first| first.payload == GREETING) {
            queue.notes.push("Its greeting is unread, so the reader has not bound to it.".into());
        }
        // A word stays free, to tell full from empty.
        queue.bytes = Some((used, len - 4));
        queue.outstanding = Some(messages.len() as u32);
        (queue.unread, queue.messages) = (queue.outstanding, Some(messages));
        Ok(())
    }
}
