//! The commands that ask, tell and call for the user, and the events that answer them.

use ipcscope_model::{ChannelId, Command, ContextId, Event, Kind, Stage, printable, refusal_text};
use ipcscope_wire::command::Request;
use ipcscope_wire::vocabulary::{Class, PortLane, Refusal};

use crate::state::{Context, State, name_hint};

/// The length of a port's three words.
const WORDS: usize = 12;

/// The runtime's name service refuses a call from its own core, as an injected one is.
pub(crate) const NAMES_UPDATE: &str = "names.update";

/// Why an ask, a tell or a call cannot be sent.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unaskable {
    /// No core serves the name, or none yet.
    #[error("no core serves a function or an active message called `{name}`; {hint}")]
    NoFunction {
        /// The name that was asked for.
        name: String,
        /// What to try.
        hint: String,
    },
    /// Several cores serve it, and none was named.
    #[error("several cores serve `{0}`; say which to call")]
    SeveralServers(String),
    /// The core that was named has no part in it.
    #[error("{core} does not serve or use `{name}`")]
    WrongCore {
        /// That of the function or the port.
        name: String,
        /// The core's label.
        core: String,
    },
    /// The core that would carry it out has stopped.
    #[error("{0} does not run, and only it can send this")]
    Stopped(String),
    /// Only a peer can reach the port's server.
    #[error("no core has opened the port `{0}`, so none can reach its server")]
    NoPeer(String),
    /// The message is not three words.
    #[error("a port takes three words, which is {WORDS} bytes and not {0}")]
    NotWords(usize),
}

/// Why an ask or a call that was sent has no answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unanswered {
    /// The firmware stopped waiting.
    #[error("no answer came within a second, or before the firmware's own next ask")]
    Abandoned,
    /// The port closed first.
    #[error("the port closed before it answered")]
    Closed,
    /// The function did not run, or failed.
    #[error("the firmware refused it: {}", refusal_text(*.0))]
    Refused(Option<Refusal>),
}

impl State {
    /// Each function and active message that can be called, once for every core that serves it.
    pub fn served_calls(&self) -> impl Iterator<Item = (ContextId, &Context)> {
        // A callback's handler has no capacity.
        let served = self.contexts_of(Class::Handler).filter(|(_, it)| it.capacity != 0);
        served.filter(|(_, it)| !it.deleted && it.name != NAMES_UPDATE)
    }

    /// The function or active message `name`, as the core at `index` or else its only server has it.
    pub fn served_call(&self, name: &str, index: Option<usize>) -> Result<ContextId, Unaskable> {
        let name = printable(name);
        let named = Vec::from_iter(self.served_calls().filter(|(_, call)| call.name == name));
        match (&named[..], index) {
            ([], _) => {
                let hint = name_hint(&name, self.served_calls().map(|(_, call)| &*call.name));
                Err(Unaskable::NoFunction { name, hint })
            }
            ([(id, _)], None) => Ok(*id),
            (_, None) => Err(Unaskable::SeveralServers(name)),
            (_, Some(core)) => match named.iter().find(|(_, call)| call.creator == index) {
                Some((id, _)) => Ok(*id),
                None => Err(Unaskable::WrongCore { name, core: self.core_label(core) }),
            },
        }
    }

    /// The command that runs a [served call](State::served_call). Its own core carries that out.
    pub fn call_injection(&self, id: ContextId, arguments: &[u8]) -> Result<Command, Unaskable> {
        let Context { name, creator, identity, .. } = &self.contexts[id.index()];
        let hint = "its core is not known".into();
        let core = creator.ok_or_else(|| Unaskable::NoFunction { name: name.clone(), hint })?;
        let (key, instance) = (identity.key, identity.instance);
        let body = [&[self.cores[core].id], arguments].concat();
        self.if_running(Command { core, request: Request::Call, key, instance, body })
    }

    /// The command that asks or tells on a port. The core at `from` sends it to the other end, and
    /// by default the peer sends it to the server.
    pub fn port_injection(
        &self,
        port: ChannelId,
        lane: PortLane,
        from: Option<usize>,
        words: &[u8],
    ) -> Result<Command, Unaskable> {
        let channel = &self.channels[port.index()];
        let (name, server) = (channel.name.clone(), channel.creator);
        // A peer is a writer from the moment that it opens the port.
        let peer = channel.writers.iter().find(|&core| Some(core) != server).or(channel.peer());
        let core = match from {
            _ if words.len() != WORDS => return Err(Unaskable::NotWords(words.len())),
            None => peer.ok_or(Unaskable::NoPeer(name))?,
            Some(core) if [server, peer].contains(&from) => core,
            Some(core) => return Err(Unaskable::WrongCore { name, core: self.core_label(core) }),
        };
        let (key, instance, body) =
            (channel.key, channel.instance, [&[lane as u8], words].concat());
        self.if_running(Command { core, request: Request::Inject, key, instance, body })
    }

    fn if_running(&self, command: Command) -> Result<Command, Unaskable> {
        match self.can_answer(command.core) {
            true => Ok(command),
            false => Err(Unaskable::Stopped(self.core_label(command.core))),
        }
    }

    /// How the ask or the call that `command` made has ended, if `event` says. An active message's
    /// answer has no bytes.
    pub fn answer_to<'a>(
        &self,
        command: &Command,
        event: &'a Event,
    ) -> Option<Result<&'a [u8], Unanswered>> {
        if !event.injected || usize::from(event.core) != command.core {
            return None;
        }
        let is_call = command.request == Request::Call;
        let key = match is_call {
            true => self.contexts[event.context?.index()].identity.key,
            false => self.channels[event.channel?.index()].key,
        };
        match event.kind {
            _ if key != command.key => None,
            Kind::Call(Stage::Answer | Stage::Done, _) => {
                Some(Ok(event.payload.as_deref().unwrap_or_default()))
            }
            Kind::Call(Stage::Abandon, _) => Some(Err(Unanswered::Abandoned)),
            // A call's cause comes just before its failure.
            Kind::Refuse(why) if is_call => Some(Err(Unanswered::Refused(why))),
            Kind::Call(Stage::Fail, _) if !is_call => Some(Err(Unanswered::Closed)),
            _ => None,
        }
    }
}
