//! Finds what a user's message or the host's reply is for, and a core that can send it.

use std::sync::LazyLock;

use ipcscope_model::types::{Layout, Shape};
use ipcscope_model::{Body, ChannelId, Command, ContextId, Message, printable};
use ipcscope_values::{Type, closest, suggestion};
use ipcscope_wire::command::Request;
use ipcscope_wire::vocabulary::{ChannelKind, PortLane};

use super::call::inject::{NAMES_UPDATE, Unaskable};
use super::{Activity, Channel, State};

/// What every port takes, whatever the ELF says.
static PORT_WORDS: LazyLock<Option<Type>> = LazyLock::new(|| {
    let make = |name: &str, size, shape| {
        Type::new(Layout { name: name.into(), size, is_c: false, may_be_unset: false, shape }).ok()
    };
    make("[u32; 3]", 12, Shape::Array { item: make("u32", 4, Shape::Unsigned)?, len: Some(3) })
});

/// What a message is sent to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recipient {
    /// A channel or a port.
    Channel(ChannelId),
    /// A function or an active message.
    Call(ContextId),
}

/// Why a message cannot be sent to the target.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unsendable {
    /// No channel has the name, or none yet.
    #[error("no channel is called `{name}`; {hint}")]
    NoChannel {
        /// The name that was asked for.
        name: String,
        /// What to try.
        hint: String,
    },
    /// Names are labels, and may clash.
    #[error("several channels are called `{0}`; give each its own name in the firmware")]
    Ambiguous(String),
    /// The cores that could put it or get it have stopped, as this clause says.
    #[error("{0}")]
    Stopped(String),
    /// It is larger than the channel's items.
    #[error("`{0}` takes at most {1} bytes")]
    TooLong(String, u32),
    /// It is a typed value, and there is no type for this reason.
    #[error("{0}, or write hex:c0ffee, text:hello or file:PATH")]
    Untyped(String),
    /// It is no value of the type.
    #[error(transparent)]
    Value(#[from] ipcscope_values::Error),
    /// The firmware could not take it soundly, for this reason.
    #[error("{0}")]
    Unsound(String),
    /// Its options do not suit what it is sent to.
    #[error("{0}")]
    Options(&'static str),
    /// An ask, a tell or a call has no way there.
    #[error(transparent)]
    Ask(#[from] Unaskable),
}

impl Unsendable {
    /// `name` is not among those that are `known`.
    pub fn no_channel<'a>(name: String, known: impl Iterator<Item = &'a str>) -> Self {
        let hint = name_hint(&name, known);
        Self::NoChannel { name, hint }
    }

    /// Whether firmware that is still starting may yet make it sendable.
    pub fn may_pass(&self) -> bool {
        use Unaskable::{NoFunction, NoPeer, WrongCore};
        matches!(
            self,
            Self::NoChannel { .. } | Self::Ask(NoFunction { .. } | NoPeer(_) | WrongCore { .. })
        )
    }
}

impl State {
    /// The one channel that has `name` now.
    pub fn channel_named(&self, name: &str) -> Result<(ChannelId, &Channel), Unsendable> {
        let name = printable(name);
        let existing = || ChannelId::all().zip(&self.channels).filter(|(_, it)| !it.deleted);
        match existing().filter(|(_, channel)| channel.name == name).collect::<Vec<_>>()[..] {
            [channel] => Ok(channel),
            [] => Err(Unsendable::no_channel(name, existing().map(|(_, channel)| &*channel.name))),
            _ => Err(Unsendable::Ambiguous(name)),
        }
    }

    /// The names that a message can be sent to.
    pub fn recipient_names(&self) -> impl Iterator<Item = &str> {
        let channels = self.channels.iter().filter(|channel| !channel.deleted);
        let calls = self.served_calls().map(|(_, call)| &*call.name);
        channels.map(|channel| &*channel.name).chain(calls)
    }

    /// What `message` is for. A channel comes before a call of the same name, unless it has `to:`.
    pub fn recipient(&self, message: &Message) -> Result<Recipient, Unsendable> {
        let name = printable(&message.channel);
        let is_call = message.role.is_none() && self.served_calls().any(|(_, it)| it.name == name);
        let channel = self.channel_named(&message.channel);
        let is_unknown = matches!(channel, Err(Unsendable::NoChannel { .. }));
        if is_call && (is_unknown || message.to.is_some()) {
            Ok(Recipient::Call(self.served_call(&message.channel, self.to(message)?)?))
        } else if is_unknown && name == NAMES_UPDATE {
            Err(Unsendable::Options(
                "it is the runtime's own, and takes calls only from other cores",
            ))
        } else if is_unknown {
            Err(Unsendable::no_channel(name, self.recipient_names()))
        } else {
            Ok(Recipient::Channel(channel?.0))
        }
    }

    /// The type of what is sent to `recipient`.
    pub fn recipient_type(&self, recipient: Recipient) -> Option<&Type> {
        match recipient {
            Recipient::Channel(id) if self.channels[id.index()].kind == Some(ChannelKind::Port) => {
                self.channel_type(id).or(PORT_WORDS.as_ref())
            }
            Recipient::Channel(id) => self.channel_type(id),
            Recipient::Call(id) => self.call_types(id).map(|(arguments, _)| arguments),
        }
    }

    /// The command that sends `message` once. A file's bytes are the caller's to put in its body.
    pub fn injection(&self, message: &Message) -> Result<Command, Unsendable> {
        let recipient = self.recipient(message)?;
        let bytes = match (&message.body, self.recipient_type(recipient)) {
            (Body::Bytes(bytes), _) => bytes.clone(),
            (Body::File(_), _) => Vec::new(),
            (Body::Typed(text), Some(ty)) => ipcscope_values::parse(ty, text)?,
            (Body::Typed(_), None) => return Err(self.untyped(recipient, &message.channel)),
        };
        let id = match recipient {
            Recipient::Call(id) => return Ok(self.call_injection(id, &bytes)?),
            Recipient::Channel(id) => id,
        };
        let channel = &self.channels[id.index()];
        match (channel.kind == Some(ChannelKind::Port), message.role, message.to) {
            (true, Some(lane), _) => self.ask_or_tell(id, lane, self.to(message)?, &bytes),
            (true, None, _) => {
                Err(Unsendable::Options("a port takes ask:[1, 2, 3] or tell:[1, 2, 3]"))
            }
            (false, None, None) => self.put_injection(id, bytes),
            (false, ..) => Err(Unsendable::Options(
                "ask:, tell: and to: are for ports and calls; leave it out",
            )),
        }
    }

    /// The command that puts `body` on a channel. A core that already writes to it is preferred, or
    /// for an adapter one that receives.
    pub fn put_injection(&self, id: ChannelId, body: Vec<u8>) -> Result<Command, Unsendable> {
        let channel @ Channel { name, item_size, .. } = &self.channels[id.index()];
        self.check_message(id, &body).map_err(Unsendable::Unsound)?;
        if *item_size != 0 && body.len() > *item_size as usize {
            return Err(Unsendable::TooLong(name.clone(), *item_size));
        }
        if let Some(dead) = all_of(channel.readers.iter(), |core| self.is_dead(core)) {
            let stopped = self.stopped(dead);
            return Err(Unsendable::Stopped(format!(
                "{stopped}, so nothing would get the message"
            )));
        }
        let empty = self.empty_injection(channel).ok_or_else(|| {
            let stopped =
                users(channel).next().map_or("no core uses it".into(), |it| self.stopped(it));
            Unsendable::Stopped(format!("{stopped}, and no other core can put on `{name}`"))
        })?;
        let core = self.receivers(id).find(|&core| self.can_answer(core)).unwrap_or(empty.core);
        Ok(Command { core, body, ..empty })
    }

    /// The channel that answers the file and console requests on `requests`, and the command that
    /// injects an empty message there. `None` also if no core could carry that out.
    pub fn reply_route(&self, requests: ChannelId) -> Option<(&Channel, Command)> {
        let answers = |channel: &&Channel| !channel.deleted && channel.requests == Some(requests);
        let replies = self.channels.iter().find(answers)?;
        Some((replies, self.empty_injection(replies)?))
    }

    /// Whether the core at `index` runs its agent, and so can carry out a command.
    pub fn can_answer(&self, index: usize) -> bool {
        use Activity::{Exited, Halted, NotStarted};
        !self.is_dead(index)
            && !matches!(self.cores[index].activity(), NotStarted | Exited(_) | Halted)
    }

    /// Whether only a reset or a launch would have it run again.
    pub fn is_dead(&self, index: usize) -> bool {
        matches!(self.cores[index].activity(), Activity::LockedUp | Activity::Trapped(_))
    }

    /// A clause that says how a core which cannot answer stands.
    pub fn stopped(&self, index: usize) -> String {
        let how = match self.cores[index].activity() {
            Activity::Halted => "is halted",
            Activity::Trapped(_) => "has trapped",
            Activity::LockedUp => "is locked up",
            Activity::Exited(_) => "has exited",
            _ => "has not started",
        };
        format!("{} {how}", self.core_label(index))
    }

    fn empty_injection(&self, channel: &Channel) -> Option<Command> {
        let core = users(channel).find(|&core| self.can_answer(core))?;
        let Channel { key, instance, .. } = *channel;
        Some(Command { core, request: Request::Inject, key, instance, body: Vec::new() })
    }

    /// It goes to the port's server, unless `to` is its peer.
    fn ask_or_tell(
        &self,
        port: ChannelId,
        lane: PortLane,
        to: Option<usize>,
        words: &[u8],
    ) -> Result<Command, Unsendable> {
        let channel = &self.channels[port.index()];
        if let Some(stranger) = to.filter(|&to| users(channel).all(|user| user != to)) {
            let (name, core) = (channel.name.clone(), self.core_label(stranger));
            return Err(Unaskable::WrongCore { name, core }.into());
        }
        let from = channel.creator.filter(|&server| to.is_some_and(|to| to != server));
        Ok(self.port_injection(port, lane, from, words)?)
    }

    /// The index of the core that `to:` names.
    fn to(&self, message: &Message) -> Result<Option<usize>, Unsendable> {
        let unknown = Unsendable::Options("no core has the id that to: gives");
        message.to.map(|id| self.core_with_id(id.into()).ok_or(unknown)).transpose()
    }

    fn untyped(&self, recipient: Recipient, name: &str) -> Unsendable {
        let why = match recipient {
            Recipient::Channel(id) => self.how_to_type(id),
            Recipient::Call(_) => "build with `debug = true`",
        };
        Unsendable::Untyped(format!("`{}` has no type: {why}", printable(name)))
    }
}

fn users(channel: &Channel) -> impl Iterator<Item = usize> {
    channel.writers.iter().chain(channel.creator).chain(channel.readers.iter())
}

/// The first of `cores`, if all pass `test`.
fn all_of(cores: impl Iterator<Item = usize>, test: impl Fn(usize) -> bool) -> Option<usize> {
    let cores: Vec<_> = cores.collect();
    cores.first().copied().filter(|_| cores.iter().all(|&core| test(core)))
}

/// What to try in place of a `name` that the firmware has not given to anything.
pub fn name_hint<'a>(name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let known = Vec::from_iter(known);
    let nearest = closest(name, known.iter().copied()).map(|it| format!("the nearest is `{it}`"));
    nearest.or(suggestion(name, known)).unwrap_or("the firmware has made none".into())
}
