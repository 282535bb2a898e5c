//! The sending half: each channel has one message under way, which it keeps until it is answered.

use core::time::Duration;

use heapless::Vec;
use ipcscope_agent::{ChannelKind, Line};

use super::Direction;
use super::frame::{Envelope, Head, MessageId, Verdict};
use super::framing::{Encoder, max_payload};
use super::retry::Retry;
use super::undelivered::{Reporter, trace_refusal};
use crate::shared::name::Name;
use crate::{Board, Buffer, ChannelConfig, Error, Payload, Reader};

pub(super) struct Exports<B: Board, const N: usize> {
    list: Vec<Export<B>, N>,
    /// The one whose turn is next.
    turn: usize,
    /// `None` once the peer has welcomed this one.
    hello: Option<Retry>,
}

struct Export<B: Board> {
    reader: Reader<B>,
    far_name: Name,
    digest: u32,
    /// Its place in the list, and how many of its messages have been answered.
    id: MessageId,
    unanswered: Option<(Buffer<B>, Retry)>,
}

impl<B: Board, const N: usize> Exports<B, N> {
    pub(super) fn new() -> Self {
        const { assert!(N <= 256, "a proxy has at most 256 exports") };
        Self { list: Vec::new(), turn: 0, hello: Some(Retry::Due) }
    }

    #[track_caller]
    pub(super) fn add<T: Payload + ?Sized>(
        &mut self,
        config: ChannelConfig<'_>,
        far_name: &str,
    ) -> Result<(), Error> {
        let far_name = Name::new(far_name)?;
        // The peer knows a repeat by the last id on that name, so a name has one sender.
        if self.list.iter().any(|export| export.far_name == far_name) {
            return Err(Error::Duplicate);
        } else if config.settings::<B, T>()?.kind != ChannelKind::Queue {
            return Err(Error::WrongType);
        }
        let settings = config.of_kind(ChannelKind::Proxy).settings::<B, T>()?;
        let reader = Reader::open_for::<T>(settings, config.notification)?;
        let (digest, id) = (settings.message.digest, [self.list.len() as u8, 0]);
        let export = Export { reader, far_name, digest, id, unanswered: None };
        self.list.push(export).map_err(|_| Error::NoRoom)
    }

    pub(super) fn listen(&self) {
        self.list.iter().for_each(|export| export.reader.listen());
    }

    /// Whether [`Exports::load_next`] has something to do.
    pub(super) fn is_due(&mut self) -> bool {
        self.hello.as_mut().is_none_or(Retry::is_due::<B>) && self.next_due().is_some()
    }

    fn next_due(&mut self) -> Option<usize> {
        (self.turn..self.list.len()).chain(0..self.turn).find(|&index| self.list[index].is_due())
    }

    pub(super) fn load_next<const FRAME: usize>(
        &mut self,
        encoder: &mut Encoder<FRAME>,
        reporter: &Reporter<'_>,
    ) {
        let Some(index) = self.next_due() else { return };
        if let Some(retry) = &mut self.hello {
            if retry.is_due::<B>() {
                encoder.load(Head::Hello, None);
                *retry = Retry::Writing;
            }
        } else {
            self.turn = index + 1;
            self.list[index].load(encoder, reporter);
        }
    }

    pub(super) fn note_written(&mut self, patience: Duration) {
        let messages = self.list.iter_mut().flat_map(|export| &mut export.unanswered);
        let retries = messages.map(|(_, retry)| retry).chain(&mut self.hello);
        retries.for_each(|retry| retry.note_written::<B>(patience));
    }

    pub(super) fn hear_welcome(&mut self) {
        // Before the first hello, it can only be meant for an earlier life.
        self.hello.take_if(|retry| !matches!(retry, Retry::Due));
    }

    pub(super) fn hear_answer(&mut self, id: MessageId, verdict: Verdict, reporter: &Reporter<'_>) {
        if let Some(export) = self.list.iter_mut().find(|export| export.id == id)
            && export.unanswered.take().is_some()
        {
            export.id[1] = id[1].wrapping_add(1);
            verdict.unwrap_or_else(|error| export.refuse(error, reporter));
        }
    }
}

impl<B: Board> Export<B> {
    fn is_due(&mut self) -> bool {
        match &mut self.unanswered {
            Some((_, retry)) => retry.is_due::<B>(),
            None => self.reader.is_ready(),
        }
    }

    fn load<const FRAME: usize>(&mut self, encoder: &mut Encoder<FRAME>, reporter: &Reporter<'_>) {
        let again = self.unanswered.take().map(|(message, _)| message);
        let Some(message) = again.or_else(|| self.reader.try_get_at(Line::NONE)) else { return };
        if message.total_len() > const { max_payload(FRAME) } {
            return self.refuse(Error::TooLong, reporter);
        }
        let envelope = Envelope { id: self.id, digest: self.digest, name: self.far_name.as_str() };
        encoder.load(Head::Message(envelope), message.parts());
        self.unanswered = Some((message, Retry::Writing));
    }

    fn refuse(&self, error: Error, reporter: &Reporter<'_>) {
        trace_refusal::<B>(|_| self.reader.id(), error);
        reporter.tell(self.far_name.as_str(), Direction::Outgoing, error);
    }
}
