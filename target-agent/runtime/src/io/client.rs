//! Sending a request until it is answered, or patience runs out.

use core::cell::{Cell, RefCell};
use core::time::Duration;

use ipcscope_agent::{ChannelKind, Line, Property};
use ipcscope_wire::io::{Call, MAX_BODY, Reply, Request, split};

use super::{Error, Failure, HEAD, captured, reply_name, requests};
use crate::wait::{Timeout, Wait, Waking};
use crate::{Board, Buffer, Notification, Reader, Runtime, Writer};

/// A full trace ring loses requests, and a debugger that attaches ignores the earlier ones.
const RESEND_AFTER: Duration = Duration::from_millis(250);

/// When there was no room or no buffer for a request.
const RETRY_AFTER: Duration = Duration::from_millis(1);

/// One core's way to a server. Its calls block, so they are not for interrupt handlers, and their
/// limits need a periodic interrupt. The pool needs four buffers for it, of more than 8 bytes.
pub struct Client<B: Board> {
    requests: Writer<B>,
    /// The host reads requests from the trace, so nobody else takes them off their channel.
    own_requests: Option<RefCell<Reader<B>>>,
    replies: RefCell<Reader<B>>,
    patience: Duration,
    sequence: Cell<u8>,
    /// Whether patience has run out since the server was last heard.
    is_alone: Cell<bool>,
    /// A bit for each file number that is in use.
    pub(super) open_files: Cell<u16>,
}

impl<B: Board> Client<B> {
    /// A client of ipcscope, on the new channels `name` and `name.reply`. It waits at most
    /// `patience` for each answer.
    #[track_caller]
    pub fn of_host(
        runtime: Runtime<B>,
        name: &str,
        pool: &str,
        patience: Duration,
    ) -> Result<Self, Error> {
        let config = requests(runtime, name, pool, ChannelKind::Host)?;
        let own = runtime.create(config.notification(Notification::Polled))?;
        let client = Self::new(runtime, runtime.find(name)?, name, pool, patience)?;
        Ok(Self { own_requests: Some(own.into()), ..client })
    }

    /// The one client of the [`Service`](super::Service) called `name`, on the new channel
    /// `name.reply`. It waits at most `patience` for the service, and for each answer.
    #[track_caller]
    pub fn of_core(
        runtime: Runtime<B>,
        name: &str,
        pool: &str,
        patience: Duration,
    ) -> Result<Self, Error> {
        let requests = runtime.find_timeout(name, patience)?;
        // What an earlier client left must be gone first, or it would be answered to this one.
        Wait::untraced(Waking::Never)
            .block::<B>(&mut Timeout::start::<B>(patience), || requests.has_room())?;
        Self::new(runtime, requests, name, pool, patience)
    }

    #[track_caller]
    fn new(
        runtime: Runtime<B>,
        requests: Writer<B>,
        name: &str,
        pool: &str,
        patience: Duration,
    ) -> Result<Self, Error> {
        // Room for a late answer and the awaited one.
        let depth = B::memory().depth.min(2);
        let replies = runtime.create(captured(&reply_name(name)?, pool).depth(depth))?;
        replies.describe(Property::Replies(requests.id()));
        let (sequence, is_alone, open_files) = Default::default();
        let replies = replies.into();
        Ok(Self { requests, own_requests: None, replies, patience, sequence, is_alone, open_files })
    }

    /// The most bytes that follow a request.
    pub(super) fn largest_body(&self) -> usize {
        self.requests.pool().buffer_size().saturating_sub(HEAD).clamp(1, MAX_BODY)
    }

    /// Gives the reply's value, and fills the start of `data` with its body.
    pub(super) fn ask(&self, request: Request, body: &[u8], data: &mut [u8]) -> Result<u32, Error> {
        let request = self.number(request);
        let mut patience = Timeout::start::<B>(self.patience);
        loop {
            let pause = match self.send(request, body) {
                Ok(()) => RESEND_AFTER,
                Err(crate::Error::Full | crate::Error::Exhausted) => RETRY_AFTER,
                Err(error) => return Err(error.into()),
            };
            if let Some(reply) = self.reply_to(request, pause.min(self.patience)) {
                return unpack(&reply, data);
            }
            if patience.has_passed::<B>() {
                self.is_alone.set(true);
                return Err(Error::NoAnswer);
            }
        }
    }

    /// As [`Client::ask`], but does not wait for a server that has been silent. The request still
    /// goes into the trace, and an answer to it shows the next one that a server has come.
    pub(super) fn tell(&self, request: Request, body: &[u8]) -> Result<u32, Error> {
        if self.is_alone.get() && self.replies.borrow().is_empty() {
            self.send(self.number(request), body)?;
            return Err(Error::NoAnswer);
        }
        self.ask(request, body, &mut [])
    }

    fn number(&self, request: Request) -> Request {
        self.sequence.update(|sequence| sequence.wrapping_add(1));
        Request { sequence: self.sequence.get(), ..request }
    }

    fn send(&self, request: Request, body: &[u8]) -> Result<(), crate::Error> {
        if !self.requests.has_room() && !self.requests.is_deleted() {
            return Err(crate::Error::Full);
        }
        let mut message = self.requests.alloc(HEAD + body.len())?;
        message[..HEAD].copy_from_slice(bytemuck::bytes_of(&request));
        message[HEAD..].copy_from_slice(body);
        let sent = self.requests.put_at(Line::NONE, message);
        if let Some(own) = &self.own_requests {
            while own.borrow_mut().try_get_at(Line::NONE).is_some() {}
        }
        Ok(sent?)
    }

    /// Drops the replies to other requests.
    fn reply_to(&self, request: Request, limit: Duration) -> Option<Buffer<B>> {
        let mut timeout = Timeout::start::<B>(limit);
        loop {
            let reply = self.replies.borrow_mut().get_timeout_at(Line::NONE, limit).ok()?;
            self.is_alone.set(false);
            if reply.first() == Some(&request.sequence) {
                return Some(reply);
            } else if timeout.has_passed::<B>() {
                return None;
            }
        }
    }
}

/// A request that is yet to be numbered.
pub(super) fn request(call: Call, file: u8) -> Request {
    Request { sequence: 0, call: call as u8, file, how: 0, amount: 0 }
}

fn unpack(message: &[u8], data: &mut [u8]) -> Result<u32, Error> {
    let (reply, body) = split::<Reply>(message).ok_or(Failure::Invalid)?;
    if reply.failure != 0 {
        return Err(Failure::from_code(reply.failure).unwrap_or(Failure::Storage).into());
    }
    data.get_mut(..body.len()).ok_or(Failure::Invalid)?.copy_from_slice(body);
    Ok(reply.value)
}
