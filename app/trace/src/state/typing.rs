//! The types of messages, variables and calls.

use std::collections::HashMap;
use std::sync::Arc;

use ipcscope_model::types::{Declared, Shape, Type};
use ipcscope_model::{ChannelId, ContextId, Event, Kind, Stage, printable};
use ipcscope_values::Value;
use ipcscope_wire::vocabulary::{ChannelKind, Class};
use serde::{Deserialize, Serialize};

use super::{State, Subject};

/// A type, or why it cannot be used. `None` if the firmware names none.
pub(crate) type Found = Option<Result<Type, Arc<str>>>;

/// The types of messages, variables and calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Typing(#[serde(with = "crate::stored")] Arc<Known>);

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Known {
    /// By core and address.
    #[serde(with = "crate::stored")]
    anchors: HashMap<(usize, u32), Result<Type, Arc<str>>>,
    /// What the user asked for, by the channel's name: each core's idea of the type.
    given: HashMap<String, Vec<(usize, Type)>>,
    /// By [`ChannelId`].
    channels: Vec<Option<Slot>>,
    /// By [`ContextId`].
    contexts: Vec<Option<Slot>>,
}

crate::stored::as_is!(Known);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Slot {
    #[serde(with = "crate::stored")]
    found: Found,
    /// Before this, a namesake had another type.
    since_ns: u64,
}

impl Slot {
    #[inline]
    fn type_at(slots: &[Option<Self>], index: usize, time_ns: u64) -> Option<&Type> {
        let slot = slots.get(index)?.as_ref().filter(|slot| slot.since_ns <= time_ns)?;
        slot.found.as_ref()?.as_ref().ok()
    }
}

impl Typing {
    pub(super) fn of_anchor(&self, core: usize, anchor: u32) -> Found {
        self.0.anchors.get(&(core, anchor)).cloned()
    }

    /// What the type that the user gave to the channels with this name is in one core's image.
    pub(super) fn given(&self, channel: &str, core: usize) -> Option<&Type> {
        self.0.given.get(channel)?.iter().find(|(own, _)| *own == core).map(|(_, ty)| ty)
    }

    /// Whether the user has given a type to the channels with this name.
    pub(super) fn is_given(&self, channel: &str) -> bool {
        self.0.given.contains_key(channel)
    }

    pub(super) fn is_any_given(&self) -> bool {
        !self.0.given.is_empty()
    }
}

impl State {
    /// The type of a channel's messages.
    pub fn channel_type(&self, id: ChannelId) -> Option<&Type> {
        Slot::type_at(&self.typing.0.channels, id.index(), u64::MAX)
    }

    /// Why a channel that should have a type has none, and what to do. `None` for one of bytes.
    pub fn why_untyped(&self, id: ChannelId) -> Option<&str> {
        let found = self.typing.0.channels.get(id.index())?.as_ref()?.found.as_ref()?;
        found.as_ref().err().map(|why| &**why)
    }

    /// What to do about a channel that has no type.
    pub fn how_to_type(&self, id: ChannelId) -> &str {
        self.why_untyped(id).unwrap_or("give it one with --type or a `TypeAnchor`")
    }

    /// The type of a variable, if the word that is recorded holds all of it.
    pub fn variable_type(&self, id: ContextId) -> Option<&Type> {
        let ty = self.context_type(id, Class::Variable)?;
        (ty.size <= 4 && ty.size == self.contexts[id.index()].item_size).then_some(ty)
    }

    /// `word`, which was read from a variable or written to it, as a value of its type.
    pub fn variable_value<'a>(&'a self, id: ContextId, word: &'a u32) -> Option<Value<'a>> {
        Some(Value::new(self.variable_type(id)?, bytemuck::bytes_of(word)))
    }

    /// The types of a call's arguments and of its result.
    pub fn call_types(&self, id: ContextId) -> Option<(&Type, &Type)> {
        let ty = [Class::Call, Class::Handler].iter().find_map(|&it| self.context_type(id, it))?;
        match &ty.shape {
            Shape::Tuple(pair) if pair.len() == 2 => Some((&pair[0].ty, &pair[1].ty)),
            _ => None,
        }
    }

    /// The type of the message that `event` is about, unless its length contradicts that.
    #[inline]
    pub fn payload_type(&self, event: &Event) -> Option<&Type> {
        let ty = match (event.channel, event.kind) {
            (Some(id), _) => Slot::type_at(&self.typing.0.channels, id.index(), event.time_ns)?,
            (None, Kind::Call(Stage::Ask | Stage::Send, _)) => self.call_types(event.context?)?.0,
            (None, Kind::Call(Stage::Answer, _)) => self.call_types(event.context?)?.1,
            _ => return None,
        };
        let captured = event.payload.as_ref().map_or(0, |payload| payload.len());
        let fits = match event.len {
            Some(len) => ty.can_be(len as usize),
            None => captured <= ty.size as usize && !ty.is_flexible(),
        };
        fits.then_some(ty)
    }

    /// What was captured of that message, or what was read from a variable or written to it.
    #[inline]
    pub fn payload_value<'a>(&'a self, event: &'a Event) -> Option<Value<'a>> {
        if let Kind::Read(word, _) | Kind::Write(word, _) = &event.kind {
            return self.variable_value(event.context?, word);
        }
        let (payload, ty) = (event.payload.as_ref()?, self.payload_type(event)?);
        Some(Value::new(ty, payload).with_len(event.len.unwrap_or(ty.size) as usize))
    }

    fn context_type(&self, id: ContextId, class: Class) -> Option<&Type> {
        let ty = Slot::type_at(&self.typing.0.contexts, id.index(), u64::MAX)?;
        (self.contexts[id.index()].class == class).then_some(ty)
    }

    pub(super) fn learn_types(&mut self, core: usize, declared: Declared) {
        let known = Arc::make_mut(&mut self.typing.0);
        for (anchor, found) in declared.anchors {
            known.anchors.insert((core, anchor), found.map_err(|why| printable(&why).into()));
        }
        for (channel, ty) in declared.channels {
            let ideas = known.given.entry(printable(&channel)).or_default();
            // That of firmware which has been replaced.
            ideas.retain(|(own, _)| *own != core);
            ideas.push((core, ty));
        }
    }

    /// Gives `subject`, which has just been described, the type that its entry names.
    pub(super) fn assign_type(&mut self, subject: Subject, anchored: Found) {
        let now_ns = self.now_ns;
        let (found, index, slots): (_, _, fn(&mut Known) -> &mut Vec<_>) = match subject {
            Subject::Channel(id) => (self.suit(id, anchored), id.index(), |it| &mut it.channels),
            Subject::Context(id) => (anchored, id.index(), |it| &mut it.contexts),
            Subject::Pool(_) | Subject::None => return,
        };
        let slots = slots(Arc::make_mut(&mut self.typing.0));
        slots.resize(slots.len().max(index + 1), None);
        match &mut slots[index] {
            Some(slot) if slot.found == found => {}
            Some(slot) => *slot = Slot { found, since_ns: now_ns },
            empty => *empty = Some(Slot { found, since_ns: 0 }),
        }
    }

    /// The user's type for a channel or else its own, if its messages can be that large.
    fn suit(&self, id: ChannelId, anchored: Found) -> Found {
        let channel = &self.channels[id.index()];
        let given = self.typing.0.given.get(&channel.name).and_then(|ideas| {
            ideas.iter().find(|(core, _)| Some(*core) == channel.creator).or(ideas.first())
        });
        let found = given.map(|(_, ty)| Ok(ty.clone())).or(anchored)?;
        Some(found.and_then(|ty| {
            match channel.item_size {
                most @ 1.. if ty.size > most => Err(format!(
                    "`{ty}` has {} bytes, and the messages of `{}` have at most {most}",
                    ty.size, channel.name
                )
                .into()),
                size if channel.kind == Some(ChannelKind::Deque) && !ty.can_be(size as usize) => {
                    let (own, name) = (ty.size, &channel.name);
                    Err(format!("`{ty}` has {own} bytes, and the items of `{name}` have {size}")
                        .into())
                }
                _ => Ok(ty),
            }
        }))
    }
}
