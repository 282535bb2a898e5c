//! What the host may do to a channel of a Rust adapter.
//!
//! Its firmware takes bytes for a value of any type, with no check of its own. So bytes that are no
//! such value would be undefined behaviour there, and all that cannot be proved sound is refused.

use ipcscope_model::setting::Fault;
use ipcscope_model::{ChannelId, counted};
use ipcscope_values::{Type, Value, is_number_at, unforgeable};
use ipcscope_wire::vocabulary::ChannelKind::{OwnedSignal, OwnedValues, Pipe, Signal, Values};

use super::point::Point;
use super::{Channel, State, Subject};

impl Channel {
    /// Whether it is one of the Rust adapters'.
    pub fn is_adapted(&self) -> bool {
        matches!(self.kind, Some(Values | OwnedValues | Signal | OwnedSignal | Pipe))
    }
}

impl State {
    /// Whether it has no entry in a registry, and numbers its messages as the adapters do.
    fn may_be_adapted_unseen(&self, id: ChannelId) -> bool {
        let is_numbered =
            |point: &Point| point.subject == Some(Subject::Channel(id)) && point.is_numbered();
        self.channels[id.index()].creator.is_none() && self.points.iter().flatten().any(is_numbered)
    }

    /// The type that bytes must be a value of, if there is one and its values can be made up.
    fn forgeable_type(&self, id: ChannelId) -> Result<Option<&Type>, String> {
        let channel = &self.channels[id.index()];
        if !channel.is_adapted() || channel.kind == Some(Pipe) {
            return Ok(None);
        }
        if self.typing.is_given(&channel.name) {
            return Err("its bytes must be checked against its own type: leave out --type".into());
        }
        let ty = self.channel_type(id).filter(|ty| ty.size == channel.item_size);
        let Some(ty) = ty else {
            let why = self.why_untyped(id).unwrap_or("build with `debug = true`");
            return Err(format!("its bytes cannot be checked without its type: {why}"));
        };
        match (unforgeable(ty), channel.kind) {
            (Some(part), _) => {
                Err(format!("a `{ty}` cannot be made up, since it holds a `{part}`"))
            }
            (_, Some(OwnedValues | OwnedSignal)) => {
                Err(format!("a `{ty}` cannot be made up, since it has a destructor"))
            }
            _ => Ok(Some(ty)),
        }
    }

    /// Why `bytes` may not be injected into a channel, as a clause.
    pub(super) fn check_message(&self, id: ChannelId, bytes: &[u8]) -> Result<(), String> {
        if self.may_be_adapted_unseen(id) {
            let advice = "raise OBJECTS in the firmware's Agent";
            return Err(format!("no registry had room to say what it takes; {advice}"));
        }
        match self.forgeable_type(id)? {
            Some(ty) if bytes.len() != ty.size as usize => {
                let len = counted(bytes.len() as u64, "byte");
                Err(format!("this has {len}, and `{ty}` has {}", ty.size))
            }
            Some(ty) if !Value::new(ty, bytes).is_valid() => {
                Err(format!("these bytes are no `{ty}`: {}", Value::new(ty, bytes).line(80)))
            }
            _ => Ok(()),
        }
    }

    /// Why a channel's adapter cannot carry out `fault`, as a clause.
    pub fn check_fault(&self, id: ChannelId, fault: Fault) -> Result<(), String> {
        let channel = &self.channels[id.index()];
        let cause = match fault {
            Fault::Drop => return Ok(()),
            _ if self.may_be_adapted_unseen(id) => "no registry had room for its type".into(),
            _ if !channel.is_adapted() => return Ok(()),
            Fault::Duplicate if channel.keeps_newest() => "it keeps only its newest message".into(),
            Fault::Duplicate => match self.forgeable_type(id) {
                Ok(_) => return Ok(()),
                Err(why) => why,
            },
            Fault::Corrupt { offset, .. } => match self.forgeable_type(id) {
                Ok(Some(ty)) if !is_number_at(ty, offset.into()) => {
                    format!("byte {offset} is not part of a number in every `{ty}`")
                }
                Ok(_) => return Ok(()),
                Err(why) => why,
            },
            _ => "its adapter can hold back neither a message nor a wake-up".into(),
        };
        Err(format!("`{}` cannot take that fault: {cause}; `drop` works on any", channel.name))
    }

    /// The cores that receive from an adapter's channel, or seem about to. A task should be woken by
    /// its own core.
    pub(super) fn receivers(&self, id: ChannelId) -> impl Iterator<Item = usize> {
        let channel = &self.channels[id.index()];
        let waits = move |&core: &usize| {
            self.waits(core).any(|wait| wait.subject == Subject::Channel(id) && !wait.is_for_room)
        };
        let cores = channel.readers.iter().chain((0..self.cores.len()).filter(waits));
        cores.filter(|_| channel.is_adapted())
    }
}
