//! Serving another core.

use ipcscope_agent::{ChannelKind, Line};
use ipcscope_wire::io::Server;

use super::{Files, reply_name, requests};
use crate::trace::Origin;
use crate::{Board, Error, MAX_NAME, Reader, Runtime, Writer};

/// Serves one [`Client`](super::Client) at a time from the firmware's [`Files`].
pub struct Service<B: Board, F: Files> {
    /// What it serves from.
    pub files: F,
    requests: Reader<B>,
    reply_name: heapless::String<MAX_NAME>,
    /// Holding this keeps the next client's channel from being taken for the present one's.
    replies: Option<Writer<B>>,
    server: Server<F>,
}

impl<B: Board, F: Files> Service<B, F> {
    /// Makes the channel `name`, whose requests this core answers. It fails as
    /// [`Runtime::create`] does, or with [`Error::TooLong`] if no request fits the pool's buffers.
    #[track_caller]
    pub fn new(runtime: Runtime<B>, name: &str, pool: &str, files: F) -> Result<Self, Error> {
        Ok(Self {
            files,
            reply_name: reply_name(name)?,
            requests: runtime.create(requests(runtime, name, pool, ChannelKind::Io)?)?,
            replies: None,
            server: Server::default(),
        })
    }

    /// Whether a request waits, for [`Runtime::sleep_until`].
    pub fn is_ready(&self) -> bool {
        self.requests.is_ready()
    }

    /// Answers a request if one waits, and closes the files of a client that has gone. It never
    /// waits itself.
    pub fn serve(&mut self) {
        // Before the look for its client, which makes its channel before it sends.
        let is_asked = self.is_ready();
        if self.replies.take_if(|replies| replies.is_deleted()).is_some() {
            self.server.end_client(&mut self.files);
        }
        if !is_asked {
            return;
        }
        if self.replies.is_none() {
            self.replies = Writer::named(&self.reply_name).ok();
        }
        if let (Some(request), Some(replies)) =
            (self.requests.try_get_at(Line::NONE), &self.replies)
        {
            let reply = self.server.answer(&mut self.files, &request, replies.pool().buffer_size());
            drop(request);
            // If this fails, the client asks again.
            _ = reply.map(|reply| replies.send_for(Origin::RUNTIME, reply));
        }
    }
}

impl<B: Board, F: Files> Drop for Service<B, F> {
    fn drop(&mut self) {
        self.server.end_client(&mut self.files);
    }
}
