//! What travels on the control channels.

use bytemuck::{Pod, Zeroable};
use ipcscope_agent::Refusal;

use crate::payload::sealed::Payload;
use crate::{Error, Message};

/// The start of a request, and of its return. The arguments or the result follow.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Head {
    /// The digest of the handler's name, or from the debugger its key in the registry.
    pub(super) handler: u32,
    /// That of its types.
    pub(super) signature: u32,
    /// What the caller knows it by.
    pub(super) ticket: u16,
    pub(super) caller: u8,
    /// 0, or one more than its place in [`FAILURES`].
    failure: u8,
}

/// What a return can say went wrong.
const FAILURES: [Error; 4] = [Error::NotFound, Error::WrongType, Error::TooLong, Error::NoRoom];

impl Head {
    pub(super) const SIZE: usize = size_of::<Self>();
    /// The caller of a request that the debugger made.
    pub(super) const HOST: u8 = 0xfe;

    pub(super) fn new(handler: u32, signature: u32, ticket: u16, caller: u8) -> Self {
        Self { handler, signature, ticket, caller, failure: 0 }
    }

    /// `None` for a stray message, such as one that the debugger injected.
    pub(super) fn of(frame: &[u8]) -> Option<Self> {
        frame.get(..Self::SIZE).map(bytemuck::pod_read_unaligned)
    }

    pub(super) fn write(self, frame: &mut [u8]) {
        frame[..Self::SIZE].copy_from_slice(bytemuck::bytes_of(&self));
    }

    pub(super) fn with_outcome(self, outcome: Result<(), Error>) -> Self {
        let place = |error| FAILURES.iter().position(|known| *known == error).unwrap_or(0);
        Self { failure: outcome.err().map_or(0, |error| place(error) as u8 + 1), ..self }
    }

    pub(super) fn outcome(self) -> Result<(), Error> {
        let Some(place) = self.failure.checked_sub(1) else { return Ok(()) };
        Err(FAILURES.get(usize::from(place)).copied().unwrap_or(Error::WrongType))
    }
}

/// How the trace names one of the [`FAILURES`].
pub(super) fn cause(error: Error) -> Refusal {
    match error {
        Error::NotFound => Refusal::NoHandler,
        Error::WrongType => Refusal::OtherTypes,
        Error::TooLong => Refusal::WrongSize,
        _ => Refusal::Full,
    }
}

/// The value that follows the head.
pub(super) fn body<T: Message>(frame: &[u8]) -> Result<T, Error> {
    let body = frame.get(Head::SIZE..).unwrap_or_default();
    bytemuck::checked::try_pod_read_unaligned(body).map_err(|_| Error::WrongType)
}

/// Tells a function from one of the same name with other types, as a channel's type is told.
pub(super) fn signature<A: Message, R: Message>() -> u32 {
    A::describe().digest.rotate_left(16) ^ R::describe().digest
}
