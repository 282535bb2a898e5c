//! What a channel's type says about it.

use core::mem::needs_drop;

use ipcscope_agent::{ChannelKind, Name, Object, Refusal, TypeAnchor};

/// A channel's kind, its capacity and the type of its messages.
pub struct Shape {
    kind: ChannelKind,
    capacity: u32,
    item_size: u32,
    anchor: fn() -> TypeAnchor,
}

impl Shape {
    /// A queue of up to `capacity` values.
    pub const fn queue<T>(capacity: usize) -> Self {
        let kind = if needs_drop::<T>() { ChannelKind::OwnedValues } else { ChannelKind::Values };
        let (capacity, item_size) = (capacity as u32, size_of::<T>() as u32);
        Self { kind, capacity, item_size, anchor: TypeAnchor::of::<T> }
    }

    /// Room for the newest value.
    pub const fn signal<T>() -> Self {
        let kind = if needs_drop::<T>() { ChannelKind::OwnedSignal } else { ChannelKind::Signal };
        Self { kind, ..Self::queue::<T>(1) }
    }

    /// A stream with room for `bytes`, which may be one write or as many.
    pub const fn pipe(bytes: usize) -> Self {
        let (capacity, item_size) = (bytes as u32, bytes as u32);
        Self { kind: ChannelKind::Pipe, capacity, item_size, anchor: || TypeAnchor::NONE }
    }

    pub(crate) fn object(&self, key: u32, name: &'static str) -> Object<'static> {
        let channel = Object::channel(key, Name::Static(name), self.capacity, self.item_size);
        channel.of_kind(self.kind).of_type((self.anchor)())
    }

    /// The longest message, if they differ in length.
    pub(crate) fn longest(&self) -> Option<u16> {
        self.is_stream().then(|| self.item_size.try_into().unwrap_or(u16::MAX))
    }

    /// The room that it has when it is empty.
    pub(crate) fn room(&self) -> usize {
        let overwrites = matches!(self.kind, ChannelKind::Signal | ChannelKind::OwnedSignal);
        if overwrites { usize::MAX } else { self.capacity as usize }
    }

    /// The room that a message of `len` bytes takes.
    pub(crate) fn room_for(&self, len: usize) -> usize {
        if self.is_stream() { len } else { 1 }
    }

    /// Whether `len` bytes from the host can be a message. What they hold is the host's to check.
    pub(crate) fn admit(&self, len: usize) -> Result<(), Refusal> {
        let least = if self.is_stream() { 1 } else { self.item_size as usize };
        match self.kind {
            ChannelKind::OwnedValues | ChannelKind::OwnedSignal => Err(Refusal::Invalid),
            _ if (least..=self.item_size as usize).contains(&len) => Ok(()),
            _ => Err(Refusal::WrongSize),
        }
    }

    fn is_stream(&self) -> bool {
        self.kind == ChannelKind::Pipe
    }
}
