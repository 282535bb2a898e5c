//! The thread that carries out requests, and keeps each client's files.

use std::sync::mpsc::Receiver;

use ipcscope_model::{ChannelId, Command};
use ipcscope_wire::io::Server;

use super::files::HostFiles;
use crate::live::probe::Mailbox;

/// Beyond this, the client that has been silent longest loses its files.
pub const MAX_CLIENTS: usize = 16;

/// What has happened on one channel of requests.
#[derive(Default)]
pub struct Job {
    /// Whether it was made or deleted, before the letter.
    pub ends_client: bool,
    pub letter: Option<Letter>,
}

/// A request, and the way back.
pub struct Letter {
    pub request: Vec<u8>,
    pub sent_ns: u64,
    /// Lacks only the reply.
    pub envelope: Command,
    /// The longest reply that gets through.
    pub room: usize,
}

pub struct Clerk {
    files: HostFiles,
    /// The latest to be heard is last.
    clients: Vec<Client>,
    mailbox: Mailbox,
}

struct Client {
    channel: ChannelId,
    /// Of its replies' channel. It shows a restart whose events were lost.
    instance: u32,
    server: Server<HostFiles>,
}

impl Clerk {
    pub fn new(files: HostFiles, mailbox: Mailbox) -> Self {
        Self { files, clients: Vec::new(), mailbox }
    }

    pub fn run(mut self, jobs: Receiver<(ChannelId, Job)>) {
        for (channel, Job { ends_client, letter }) in jobs {
            if ends_client {
                self.clients.retain(|client| client.channel != channel);
            }
            if let Some(letter) = letter {
                self.answer(channel, letter);
            }
        }
    }

    fn answer(&mut self, channel: ChannelId, Letter { request, envelope, room, .. }: Letter) {
        let instance = envelope.instance;
        let known = self.clients.extract_if(.., |client| client.channel == channel).next();
        let same = known.filter(|client| client.instance == instance);
        let mut server = same.map(|client| client.server).unwrap_or_default();
        if let Some(reply) = server.answer(&mut self.files, &request, room) {
            self.mailbox.post(Command { body: reply.to_vec(), ..envelope });
        }
        if self.clients.len() == MAX_CLIENTS {
            self.clients.remove(0);
        }
        self.clients.push(Client { channel, instance, server });
    }
}
