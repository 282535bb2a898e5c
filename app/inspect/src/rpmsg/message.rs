//! What is in an rpmsg buffer.

use ipcscope_model::printable;

use crate::fault::Fault;
use crate::reader::{u16_at, u32_at};
use crate::{Message, Missing, Reader};

pub(crate) const HEADER_BYTES: u32 = 16;
/// The endpoint that names are announced to.
pub(super) const NAME_SERVICE: u32 = 53;
const NAME_BYTES: usize = 32;

pub(super) struct Header {
    address: u32,
    pub route: (u32, u32),
    /// The libraries' scratch. OpenAMP keeps a slot of the used ring, and a count of holds.
    pub reserved: (u16, u16),
    pub len: u16,
    pub flags: u16,
}

impl Header {
    pub fn read(memory: &mut Reader, address: u32) -> Result<Self, Missing> {
        let bytes = memory.bytes(address, HEADER_BYTES)?;
        Ok(Self {
            address,
            route: (u32_at(&bytes, 0), u32_at(&bytes, 4)),
            reserved: (u16_at(&bytes, 8), u16_at(&bytes, 10)),
            len: u16_at(&bytes, 12),
            flags: u16_at(&bytes, 14),
        })
    }

    /// Its message, which must fit a buffer of `size`.
    pub fn message(&self, memory: &mut Reader, size: u32) -> Result<Message, Fault> {
        let Self { address, route, len, .. } = *self;
        let room = size.saturating_sub(HEADER_BYTES);
        if u32::from(len) > room {
            return Err(Fault::Corrupt {
                what: format!(
                    "the message at {address:#010x} claims {len} bytes, and its buffer has room for {room}"
                ),
                fix: "Look for a zero-copy send that is too long, or a write over the header."
                    .into(),
            });
        }
        let start = address.checked_add(HEADER_BYTES).ok_or(Missing { address, len: size })?;
        Ok(Message { address, route: Some(route), payload: memory.bytes(start, len.into())? })
    }
}

/// A message to the name service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Announcement {
    /// Safe to print.
    pub name: String,
    /// The sender's endpoint that has it.
    pub address: u32,
    /// Whether the name is gone, and not new.
    pub is_withdrawn: bool,
}

impl Message {
    /// What it announces, if it is for the name service.
    pub fn announcement(&self) -> Option<Announcement> {
        let (name, rest) = self.payload.split_at_checked(NAME_BYTES)?;
        (self.route?.1 == NAME_SERVICE && rest.len() == 8).then(|| {
            // What follows the terminator is whatever was on the sender's stack.
            let name = name.split(|&byte| byte == 0).next().unwrap_or_default();
            Announcement {
                name: printable(&String::from_utf8_lossy(name)),
                address: u32_at(rest, 0),
                is_withdrawn: u32_at(rest, 4) & 1 != 0,
            }
        })
    }
}
