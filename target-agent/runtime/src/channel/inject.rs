//! Messages from the debugger.

use ipcscope_agent::{Id, Refusal};

use super::validity;
use super::writer::Origin;
use crate::{Board, Error, Runtime, Writer};

impl<B: Board> Runtime<B> {
    /// Sends a message from the host as any writer on this core would. This is the callback for
    /// `Tracer::tick`: `tracer.tick(|channel, message| runtime.inject(channel, message))`.
    pub fn inject(self, channel: Id, message: &[u8]) -> Result<(), Refusal> {
        let writer = Writer::<B>::find(|candidate| candidate.id() == channel).map_err(|error| {
            if error == Error::NotFound { Refusal::NoChannel } else { Refusal::Unsupported }
        })?;
        let of = writer.channel.settings().message;
        if !of.is_bytes() && message.len() != of.size as usize {
            return Err(Refusal::WrongSize);
        } else if validity::is_invalid(of, message) {
            return Err(Refusal::Invalid);
        }
        writer.send_for(Origin::Host, message).map_err(|error| match error {
            Error::Full => Refusal::Full,
            Error::Exhausted => Refusal::Exhausted,
            Error::TooLong | Error::WrongType => Refusal::WrongSize,
            Error::Deleted => Refusal::NoChannel,
            _ => Refusal::Unsupported,
        })
    }
}
