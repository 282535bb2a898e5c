//! Describing the channels, pools and other things that a core makes.

use bytemuck::Zeroable;
use ipcscope_wire::tables::{self, Site};
use ipcscope_wire::vocabulary::{
    self, CallKind, ChannelKind, Class, Namespace, Outcome, Resource, Sharing,
};

use crate::anchor::TypeAnchor;

/// What every core knows an object by. Its creator shares it, as it shares the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Id {
    /// What sort of thing it is.
    pub class: Class,
    /// Its address, or any number that the cores agree on.
    pub key: u32,
    /// Tells it from earlier objects with that key. 0 if it was never created.
    pub instance: u32,
}

impl Id {
    /// An object that no core creates, which the host shows by its key.
    pub const fn unnamed(class: Class, key: u32) -> Self {
        Self { class, key, instance: 0 }
    }
}

/// A label for an object. Labels may clash.
#[derive(Clone, Copy, Debug)]
pub enum Name<'a> {
    /// A literal, which the host reads from the ELF.
    Static(&'static str),
    /// A name made at run time. Its first 32 bytes are kept.
    Copied(&'a str),
}

impl Name<'_> {
    #[inline(always)]
    pub(crate) fn write_to(self, entry: &mut tables::Object) {
        match self {
            Self::Static(name) => {
                entry.name_len = tables::Object::STATIC_NAME;
                (entry.name[0], entry.name[1]) = (name.as_ptr() as u32, name.len() as u32);
            }
            Self::Copied(name) => {
                entry.name_len = name.len().min(tables::Object::MAX_NAME) as u8;
                let bytes = bytemuck::bytes_of_mut(&mut entry.name);
                bytes.iter_mut().zip(name.bytes()).for_each(|(to, from)| *to = from);
            }
        }
    }
}

/// Something to [create](crate::Tracer::create).
#[derive(Clone, Copy, Debug)]
pub struct Object<'a> {
    pub(crate) class: Class,
    key: u32,
    name: Name<'a>,
    kind: u8,
    capacity: u32,
    item_size: u32,
    type_anchor: u32,
}

impl<'a> Object<'a> {
    /// A channel that holds, in each lane, `capacity` messages of up to `item_size` bytes.
    pub const fn channel(key: u32, name: Name<'a>, capacity: u32, item_size: u32) -> Self {
        Self { capacity, item_size, ..Self::named(Class::Channel, key, name) }
    }

    /// A pool of `descriptors` buffers of `size` bytes.
    pub const fn pool(key: u32, name: Name<'a>, descriptors: u32, size: u32) -> Self {
        Self { capacity: descriptors, item_size: size, ..Self::named(Class::Pool, key, name) }
    }

    /// A task, an interrupt, a handler or a mark.
    pub const fn named(class: Class, key: u32, name: Name<'a>) -> Self {
        Self { class, key, name, kind: 0, capacity: 0, item_size: 0, type_anchor: 0 }
    }

    /// A channel of another kind than a plain queue.
    pub const fn of_kind(self, kind: ChannelKind) -> Self {
        Self { kind: kind as u8, ..self }
    }

    /// One whose messages, or whose value, the host shows as this type.
    pub const fn of_type(self, anchor: TypeAnchor) -> Self {
        Self { type_anchor: anchor.0, ..self }
    }

    /// A task that is queued before it runs, ahead of those with a lower `priority`.
    pub const fn task(key: u32, name: Name<'a>, priority: u8) -> Self {
        Self { capacity: priority as u32, ..Self::named(Class::Task, key, name) }
    }

    /// A task that no other preempts, so that a long run of it holds them up.
    pub const fn runs_to_completion(self) -> Self {
        Self { kind: vocabulary::TaskKind::Whole as u8, ..self }
    }

    /// A function or a message handler on other cores, as its caller knows it.
    pub const fn call(key: u32, name: Name<'a>, kind: CallKind) -> Self {
        Self { kind: kind as u8, ..Self::named(Class::Call, key, name) }
    }

    /// The handler of such a call, which the host may call too.
    pub const fn served(key: u32, name: Name<'a>, kind: CallKind) -> Self {
        Self { class: Class::Handler, capacity: 1, ..Self::call(key, name, kind) }
    }

    /// A variable of `size` bytes.
    pub const fn variable(key: u32, name: Name<'a>, size: u32, sharing: Sharing) -> Self {
        Self { kind: sharing as u8, item_size: size, ..Self::named(Class::Variable, key, name) }
    }

    /// An entry in this core's name database, which the core `owner` made.
    pub const fn entry(key: u32, name: Name<'a>, owner: u8) -> Self {
        Self { capacity: owner as u32, ..Self::named(Class::Entry, key, name) }
    }

    /// The request, in its `turn`, for `amount` of a `resource` of which `limit` exists.
    pub const fn grant(
        turn: u32,
        name: Name<'a>,
        resource: Resource,
        amount: u32,
        limit: u32,
    ) -> Self {
        let grant = Self::named(Class::Grant, turn, name);
        Self { kind: resource as u8, capacity: amount, item_size: limit, ..grant }
    }

    /// For [`Tracer::attempt`](crate::Tracer::attempt). `detail` is what the `outcome` says.
    pub const fn attempt(among: Namespace, name: &'a str, outcome: Outcome, detail: u32) -> Self {
        let attempt = Self::named(Class::Attempt, among as u32, Name::Copied(name));
        Self { kind: outcome as u8, capacity: detail, ..attempt }
    }

    pub(crate) fn to_entry(self, site: Site) -> tables::Object {
        let mut entry = tables::Object {
            key: self.key,
            class: self.class as u8,
            kind: self.kind,
            capacity: self.capacity,
            item_size: self.item_size,
            site,
            type_anchor: self.type_anchor,
            ..Zeroable::zeroed()
        };
        self.name.write_to(&mut entry);
        entry
    }
}

/// Something more to [say](crate::Tracer::describe) of a channel.
#[derive(Clone, Copy, Debug)]
pub enum Property {
    /// Its messages travel through this queue, with those of other channels.
    Carrier(Id),
    /// Its reader is notified of several messages at once.
    Accumulator {
        /// How many.
        watermark: u16,
        /// How long fewer may wait, or 0 for ever.
        timeout_us: u32,
    },
    /// It carries the replies to this channel's requests.
    Replies(Id),
    /// This core is one of its two ends. Its depth is unknown until the other end says so too.
    End,
    /// Some of its messages have gone past its hooks unseen.
    Bypassed,
    /// A message was dropped, since nothing receives at this address.
    Undelivered(u32),
}

impl Property {
    pub(crate) fn entry(self, channel: Id) -> tables::Object {
        let (kind, capacity, item_size) = match self {
            Self::Carrier(queue) => (vocabulary::Property::Carrier, queue.key, 0),
            Self::Accumulator { watermark, timeout_us } => {
                (vocabulary::Property::Accumulator, watermark.into(), timeout_us)
            }
            Self::Replies(requests) => (vocabulary::Property::Replies, requests.key, 0),
            Self::End => (vocabulary::Property::End, 0, 0),
            Self::Bypassed => (vocabulary::Property::Bypassed, 0, 0),
            Self::Undelivered(address) => (vocabulary::Property::Undelivered, address, 0),
        };
        let mut entry = tables::Object { capacity, item_size, ..Zeroable::zeroed() };
        (entry.class, entry.kind) = (Class::Property as u8, kind as u8);
        (entry.key, entry.name[0]) = (channel.key, channel.instance);
        entry
    }
}
