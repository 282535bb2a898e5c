//! What the debugger sends through the runtime.

use core::time::Duration;

use ipcscope_agent::{ChannelKind, Class, ENABLED, Id, Refusal};

use crate::channel::user::User;
use crate::{Board, Error, Runtime, channel, port, remote};

/// How long an ask or a call of the debugger's waits for its answer.
pub(crate) const PATIENCE: Duration = Duration::from_secs(1);

impl<B: Board> Runtime<B> {
    /// Sends the host's message, ask, tell or call as firmware on this core would. This is the
    /// callback for `Tracer::tick`: `tracer.tick(|id, bytes| runtime.inject(id, bytes))`.
    ///
    /// An ask or a call also needs [`Runtime::on_tick`], to see its answer or give up on that.
    pub fn inject(self, to: Id, body: &[u8]) -> Result<(), Refusal> {
        if !ENABLED {
            return Err(Refusal::Unsupported);
        } else if to.class == Class::Handler {
            return remote::inject::<B>(to, body);
        }
        let user = User::<B>::find(|candidate| candidate.id() == to).map_err(refusal)?;
        match user.settings().kind {
            ChannelKind::Port => port::inject(&user, body),
            _ => channel::inject(user, body),
        }
    }
}

/// Ends the calling core's injected asks and calls that are answered or overdue.
#[inline]
pub(crate) fn follow<B: Board>() {
    if ENABLED {
        port::follow_injected_asks::<B>();
        remote::follow_injected_call::<B>();
    }
}

/// What the host is told of a failure to find, alloc or put.
pub(crate) fn refusal(error: Error) -> Refusal {
    match error {
        Error::Full => Refusal::Full,
        Error::Exhausted => Refusal::Exhausted,
        Error::TooLong => Refusal::WrongSize,
        Error::NotFound | Error::Deleted => Refusal::NoChannel,
        _ => Refusal::Unsupported,
    }
}
