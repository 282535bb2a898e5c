//! The receiving half: which names the peer may write, delivering to them once, and answering.

use heapless::{Deque, Vec};
use ipcscope_agent::Line;

use super::Direction;
use super::frame::{Envelope, Head, MessageId, Verdict};
use super::undelivered::{Reporter, trace_refusal};
use crate::heap::Shape;
use crate::shared::name::Name;
use crate::{Board, Error, Task, Writer};

/// A reply beyond these is lost, as if on the stream. To stop reading instead could leave both
/// devices waiting to write.
const MAX_REPLIES: usize = 16;

#[derive(Default)]
pub(super) struct Imports<const N: usize> {
    list: Vec<Import, N>,
    replies: Deque<Head<'static>, MAX_REPLIES>,
}

struct Import {
    name: Name,
    /// The last message that was answered, in case the answer is lost.
    last: Option<(MessageId, Verdict)>,
}

impl<const N: usize> Imports<N> {
    pub(super) fn add(&mut self, name: &str) -> Result<(), Error> {
        if self.list.iter().any(|import| import.name.is(name)) {
            return Err(Error::Duplicate);
        }
        self.list.push(Import { name: Name::new(name)?, last: None }).map_err(|_| Error::NoRoom)
    }

    pub(super) fn owes_reply(&self) -> bool {
        !self.replies.is_empty()
    }

    pub(super) fn next_reply(&mut self) -> Option<Head<'static>> {
        self.replies.pop_front()
    }

    pub(super) fn hear_hello(&mut self) {
        self.list.iter_mut().for_each(|import| import.last = None);
        self.replies.clear();
        _ = self.replies.push_back(Head::Welcome);
    }

    /// `payload` is an error if it was too long for the proxy. A message that has to wait gets no
    /// answer, and so comes again.
    pub(super) fn hear_message<B: Board>(
        &mut self,
        envelope: Envelope<'_>,
        payload: Result<&[u8], Error>,
        task: &Task<B>,
        reporter: &Reporter<'_>,
    ) {
        let Envelope { id, name, .. } = envelope;
        let tell = |error: &Error| reporter.tell(name, Direction::Incoming, *error);
        let verdict = match self.list.iter_mut().find(|import| import.name.is(name)) {
            Some(&mut Import { last: Some((last, verdict)), .. }) if last == id => verdict,
            Some(import) => {
                let Some(verdict) = deliver(envelope, payload, task) else { return };
                import.last = Some((id, verdict));
                verdict.inspect_err(tell)
            }
            None => refuse_without_channel(task, Error::NotFound).inspect_err(tell),
        };
        _ = self.replies.push_back(Head::Answer(id, verdict));
    }
}

/// `None` if the channel does not exist yet, is full, or has an empty pool.
fn deliver<B: Board>(
    envelope: Envelope<'_>,
    payload: Result<&[u8], Error>,
    task: &Task<B>,
) -> Option<Verdict> {
    // A writer that was kept would hold on to the room of a channel that has been deleted.
    let writer = match Writer::<B>::named(envelope.name) {
        Ok(writer) => writer,
        Err(Error::NotFound) => return None,
        Err(error) => return Some(refuse_without_channel(task, error)),
    };
    let checked = payload.and_then(|payload| check(&writer, envelope.digest, payload));
    let checked = checked.inspect_err(|&error| trace_refusal::<B>(|_| writer.id(), error));
    match checked.and_then(|payload| put(&writer, payload)) {
        verdict @ (Ok(()) | Err(Error::TooLong | Error::WrongType)) => Some(verdict),
        Err(_) => None,
    }
}

/// Refuses what no amount of waiting would let the channel take.
fn check<'a, B: Board>(
    writer: &Writer<B>,
    digest: u32,
    payload: &'a [u8],
) -> Result<&'a [u8], Error> {
    let (wanted, Shape { buffers, size, .. }) =
        (writer.channel.settings().message, writer.pool().shape());
    let has_its_size = wanted.is_bytes() || payload.len() == wanted.size as usize;
    if !has_its_size || digest != 0 && digest != wanted.digest {
        Err(Error::WrongType)
    } else if payload.len() > usize::from(*buffers) * usize::from(*size) {
        Err(Error::TooLong)
    } else {
        Ok(payload)
    }
}

fn put<B: Board>(writer: &Writer<B>, payload: &[u8]) -> Result<(), Error> {
    let mut message = writer.pool().alloc_chain(payload.len())?;
    message.parts_mut().flatten().zip(payload).for_each(|(place, byte)| *place = *byte);
    Ok(writer.put_at(Line::NONE, message)?)
}

/// The trace shows it as the refusal of the proxy's task.
fn refuse_without_channel<B: Board>(task: &Task<B>, error: Error) -> Verdict {
    trace_refusal::<B>(|tracer| task.id(tracer), error);
    Err(error)
}
