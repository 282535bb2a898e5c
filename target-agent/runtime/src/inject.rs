//! Messages from the debugger.

use ipcscope_agent::{Id, Refusal};

use crate::channel::Channel;
use crate::writer::Origin;
use crate::{Board, Error, Runtime, Writer};

impl<B: Board> Runtime<B> {
    /// Sends a message from the host as any writer on this core would. This is the callback for
    /// `Tracer::tick`: `tracer.tick(|channel, message| runtime.inject(channel, message))`.
    pub fn inject(self, channel: Id, message: &[u8]) -> Result<(), Refusal> {
        Channel::<B>::find(|candidate| candidate.id() == channel)
            .and_then(|channel| Writer::new(channel).send_for(Origin::Host, message))
            .map_err(|error| match error {
                Error::Full => Refusal::Full,
                Error::Exhausted => Refusal::Exhausted,
                Error::TooLong => Refusal::WrongSize,
                Error::NotFound | Error::Deleted => Refusal::NoChannel,
                _ => Refusal::Unsupported,
            })
    }
}
