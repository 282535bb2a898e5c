//! Telling the debugger and the firmware of a message that is dropped.

use ipcscope_agent::{Id, Line, Refusal, Spec, Tracer};

use crate::{Board, Error, trace};

/// A message that could never be delivered, for
/// [`Proxy::on_undelivered`](super::Proxy::on_undelivered).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Undelivered<'a> {
    /// The channel on the receiving device. That of an incoming message is the peer's own text.
    pub name: &'a str,
    /// Which way it was going.
    pub direction: Direction,
    /// [`Error::NotFound`] for a name that is not imported, [`Error::TooLong`] or
    /// [`Error::WrongType`].
    pub error: Error,
}

/// Which way a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// To the peer.
    Outgoing,
    /// From the peer.
    Incoming,
}

#[derive(Default)]
pub(super) struct Reporter<'a>(pub(super) Option<&'a dyn Fn(Undelivered<'_>)>);

impl Reporter<'_> {
    pub(super) fn tell(&self, name: &str, direction: Direction, error: Error) {
        self.0.into_iter().for_each(|handler| handler(Undelivered { name, direction, error }));
    }
}

pub(super) fn trace_refusal<B: Board>(subject: impl FnOnce(Tracer) -> Id, error: Error) {
    let why = match error {
        Error::NotFound => Refusal::NoChannel,
        Error::TooLong => Refusal::WrongSize,
        _ => Refusal::Invalid,
    };
    trace::record_at::<B>(Line::NONE, |tracer| Spec::refuse(subject(tracer)), why as u16, 0);
}
