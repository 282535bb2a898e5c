//! A queue as it was found, whatever its kind.

use ipcscope_values::{Type, Value};

use crate::{State, Waiter};

/// One direction of a link, or any other queue.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// No other has it.
    pub name: String,
    /// Its library or protocol: `rpmsg`.
    pub kind: &'static str,
    /// Where it starts.
    pub address: u32,
    /// How many messages it holds, unless that depends on their sizes.
    pub capacity: Option<u32>,
    /// If it does, how many bytes it has in use, and how many it holds.
    pub bytes: Option<(u32, u32)>,
    /// Its ring, by its place among those.
    pub ring: Option<usize>,
    /// Its raw indexes, by name.
    pub indexes: Vec<(&'static str, u32)>,
    /// Its descriptors' buffers, if it has any.
    pub buffers: Vec<Buffer>,
    /// How many are unread, or held by the reader. `None` if it is corrupt or cannot be read.
    pub outstanding: Option<u32>,
    /// How many of those are unread, if that is known.
    pub unread: Option<u32>,
    /// The outstanding ones, oldest first, if memory can tell.
    pub messages: Option<Vec<Message>>,
    /// What memory leaves open about those.
    pub doubt: Option<Doubt>,
    /// The type of each payload.
    pub item: Option<Type>,
    /// Whether it changed during every reading, so that its count is only roughly right.
    pub is_moving: bool,
    /// Why a static has no depth.
    pub state: Option<State>,
    /// The tasks that are known to wait for it.
    pub waiters: Vec<Waiter>,
    /// Sentences on what is unknown or odd.
    pub notes: Vec<String>,
}

/// What may be wrong in a list of messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Doubt {
    /// They are the outstanding ones, but may not be oldest first.
    Order,
    /// An old message may stand in place of an outstanding one.
    Messages,
}

/// A message in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// Where it starts, with any header.
    pub address: u32,
    /// The endpoints that it is from and to.
    pub route: Option<(u32, u32)>,
    /// Its bytes.
    pub payload: Vec<u8>,
}

/// One buffer of a queue's pool.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Buffer {
    /// Its descriptor, unless that has been reused while it is held.
    pub index: Option<u16>,
    /// Where it starts.
    pub address: u64,
    /// With its header.
    pub size: u32,
    /// Who has it.
    pub custody: Custody,
    /// What it carries, or last carried.
    pub message: Option<Message>,
    /// The higher, the later it was last sent. 0 if that was long ago.
    pub(crate) last_sent: u32,
}

/// Who has a buffer or a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Custody {
    /// Memory does not tell.
    #[default]
    Unknown,
    /// The writer has it, or can take it.
    Free,
    /// It is unread or held.
    Outstanding,
    /// It waits for the reader.
    Unread,
    /// The reader has taken it, and not given it back.
    Held,
}

impl Custody {
    /// That of the outstanding message at `place`, of which the first are `held`.
    pub(crate) fn at(place: usize, held: Option<usize>) -> Self {
        held.map_or(Self::Outstanding, |held| if place < held { Self::Held } else { Self::Unread })
    }

    /// Whether the writer is known to be without it.
    pub fn is_outstanding(self) -> bool {
        !matches!(self, Self::Unknown | Self::Free)
    }

    /// As reports have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Free => "free",
            Self::Outstanding => "outstanding",
            Self::Unread => "unread",
            Self::Held => "held",
        }
    }
}

impl Queue {
    /// How many of its outstanding messages the reader holds, if that is known.
    pub fn held(&self) -> Option<u32> {
        self.outstanding?.checked_sub(self.unread?)
    }

    /// How many are outstanding, out of how many it holds: `3/8`.
    pub fn depth(&self) -> String {
        let rough = if self.is_moving { "~" } else { "" };
        let count = self.outstanding.map_or("?".into(), |count| format!("{rough}{count}"));
        count + &self.capacity.map(|capacity| format!("/{capacity}")).unwrap_or_default()
    }

    /// Its outstanding messages as far as they are known, and who has each.
    pub fn waiting(&self) -> impl Iterator<Item = (&Message, Custody)> {
        let held = self.held().map(|held| held as usize);
        let messages = self.messages.iter().flatten().enumerate();
        messages.map(move |(place, message)| (message, Custody::at(place, held)))
    }

    /// The value in one of its messages, if they have a type.
    pub fn value<'a>(&'a self, message: &'a Message) -> Option<Value<'a>> {
        self.item.as_ref().map(|ty| Value::new(ty, &message.payload))
    }

    /// What one of its messages says, in about `width` columns.
    pub fn summary(&self, message: &Message, width: usize) -> String {
        let bytes = &message.payload[..];
        let text = bytes.strip_suffix(&[0]).unwrap_or(bytes);
        let is_text = text.len() >= 3 && text.iter().all(|it| (b' '..=b'~').contains(it));
        if let Some(value) = self.value(message) {
            value.line(width)
        } else if let Some(it) = message.announcement() {
            let verb = if it.is_withdrawn { "withdraws" } else { "announces" };
            format!("{verb} `{}` at {}", it.name, it.address)
        } else if is_text {
            let shown = &text[..text.len().min(width.saturating_sub(3))];
            let more = if shown.len() < text.len() { "…" } else { "" };
            format!("{:?}{more}", String::from_utf8_lossy(shown))
        } else {
            let shown = bytes.iter().take(width / 3).map(|byte| format!("{byte:02x}"));
            let more = (bytes.len() > width / 3).then(|| "…".into());
            Vec::from_iter(shown.chain(more)).join(" ")
        }
    }
}
