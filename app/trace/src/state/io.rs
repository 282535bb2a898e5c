//! Reads file and console requests, and their replies, from the payloads of puts.

use ipcscope_model::{ChannelId, Event, Payload};
use ipcscope_wire::io::{Call, Failure, Mode, Reply, Request, console, split};
use ipcscope_wire::vocabulary::ChannelKind;
use serde::{Deserialize, Serialize};

use super::{State, Voice};

/// One writer of requests.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Client {
    channel: ChannelId,
    lane: u8,
    core: usize,
    /// Its latest request, as it was captured.
    #[serde(with = "crate::stored")]
    latest: Payload,
    is_answered: bool,
    /// Whether requests are missing since then, so that its number may have come round again.
    missed: bool,
    /// Whether the console already has the mark for the gap that its counter is about to tell of.
    is_marked: bool,
}

impl Client {
    fn awaited(&self) -> Option<(Request, &[u8])> {
        split(&self.latest).filter(|_| !self.is_answered)
    }
}

fn reads_input(request: Request) -> bool {
    (request.call, request.file) == (Call::Read as u8, console::INPUT)
}

impl State {
    /// Takes in a put, if it is of a request or a reply. `is_counted` unless a gap has come that
    /// its point has not yet told of.
    pub(super) fn overhear(&mut self, id: ChannelId, lane: u8, is_counted: bool, put: &Event) {
        let bytes = put.payload.as_deref().unwrap_or_default();
        let len = put.len.map_or(bytes.len(), |len| len as usize);
        let (bytes, is_cut) = (bytes.get(..len).unwrap_or(bytes), bytes.len() < len);
        if let Some(requests) = self.channels[id.index()].requests {
            self.hear_reply(requests, id, bytes, is_cut);
        } else if let Some(client) = self.client(id, lane, put.core.into()) {
            if !is_counted && !std::mem::replace(&mut self.clients[client].is_marked, true) {
                self.miss(client);
            }
            self.hear_request(client, bytes, is_cut);
        }
    }

    /// Takes in whether a point's counter shows puts that were not seen.
    pub(super) fn miss_requests(&mut self, id: ChannelId, lane: u8, core: usize, any: bool) {
        if let Some(requests) = self.channels[id.index()].requests {
            let waits_for_input = |client: &&Client| {
                client.channel == requests
                    && client.awaited().is_some_and(|(it, _)| reads_input(it))
            };
            for client in self.clients.iter().filter(waits_for_input).filter(|_| any) {
                self.console.miss(self.now_ns, client.core);
            }
        } else if let Some(client) = self.client(id, lane, core)
            && !std::mem::take(&mut self.clients[client].is_marked)
            && any
        {
            self.miss(client);
        }
    }

    /// A core that starts again numbers its requests afresh.
    pub(super) fn end_requests(&mut self, core: usize) {
        self.clients.retain(|client| client.core != core);
        self.console.finish_lines_of(core);
    }

    /// The place of a writer in the list, if the channel carries requests.
    fn client(&mut self, channel: ChannelId, lane: u8, core: usize) -> Option<usize> {
        let (ChannelKind::Io | ChannelKind::Host) = self.channels[channel.index()].kind? else {
            return None;
        };
        let is_it = |it: &Client| (it.channel, it.lane, it.core) == (channel, lane, core);
        self.clients.iter().position(is_it).or_else(|| {
            let (latest, is_answered, missed, is_marked) = Default::default();
            self.clients.push(Client {
                channel,
                lane,
                core,
                latest,
                is_answered,
                missed,
                is_marked,
            });
            Some(self.clients.len() - 1)
        })
    }

    fn miss(&mut self, client: usize) {
        self.clients[client].missed = true;
        self.console.miss(self.now_ns, self.clients[client].core);
    }

    fn hear_request(&mut self, client: usize, bytes: &[u8], is_cut: bool) {
        let Some((request, body)) = split::<Request>(bytes) else { return self.miss(client) };
        let client = &mut self.clients[client];
        let is_repeat = match std::mem::take(&mut client.missed) {
            true => *client.latest == *bytes,
            false => client.latest.first() == Some(&request.sequence),
        };
        if is_repeat {
            return;
        }
        (client.latest, client.is_answered) = (bytes.into(), false);
        let core = client.core;
        match (Call::from_code(request.call), request.file) {
            (Some(Call::Write), console::OUTPUT) => self.say(core, Voice::Output, body, is_cut),
            (Some(Call::Write), console::ERRORS) => self.say(core, Voice::Errors, body, is_cut),
            _ => {}
        }
    }

    fn hear_reply(&mut self, requests: ChannelId, replies: ChannelId, bytes: &[u8], is_cut: bool) {
        let Some((reply, body)) = split::<Reply>(bytes) else { return };
        let readers = self.channels[replies.index()].readers;
        let askers = self.clients.iter_mut().filter(|client| {
            client.channel == requests
                && client.awaited().is_some_and(|(it, _)| it.sequence == reply.sequence)
        });
        // Clients that share a channel may use the same number at once.
        let asker = askers.max_by_key(|client| readers.iter().any(|core| core == client.core));
        let Some(client) = asker else { return };
        let Some((request, path)) = client.awaited() else { return };
        let (core, summary) = (client.core, summary(request, path, reply));
        client.is_answered = true;
        if let Some(summary) = summary {
            self.console.list_file_request(self.now_ns, core, &summary);
        } else if reads_input(request) && reply.failure == 0 {
            let read = body.get(..reply.value as usize);
            self.say(core, Voice::Input, read.unwrap_or(body), is_cut && read.is_none());
        }
    }

    fn say(&mut self, core: usize, voice: Voice, bytes: &[u8], is_cut: bool) {
        self.console.write(self.now_ns, core, voice, bytes);
        if is_cut {
            self.console.miss(self.now_ns, core);
        }
    }
}

/// A request and its result in a few words, unless it is about the console.
fn summary(request: Request, body: &[u8], reply: Reply) -> Option<String> {
    let (file, value) = (request.file, reply.value);
    let (asked, result) = match Call::from_code(request.call)? {
        Call::Open => {
            let mode = match Mode::from_code(request.how) {
                Some(Mode::Read) | None => "open",
                Some(Mode::Create) => "create",
                Some(Mode::Append) => "append to",
                Some(Mode::Update) => "update",
            };
            let path = String::from_utf8_lossy(&body[..body.len().min(256)]);
            (format!("{mode} {path}"), format!("file {value}"))
        }
        _ if file <= console::ERRORS => return None,
        Call::Read => (format!("read file {file}"), format!("{value} B")),
        Call::Write => (format!("write file {file}"), format!("{value} B")),
        Call::Seek => (format!("seek in file {file}"), format!("at {value}")),
        Call::Close => (format!("close file {file}"), "done".into()),
    };
    let result = match Failure::from_code(reply.failure) {
        None if reply.failure == 0 => &result,
        Some(Failure::NotFound) => "not found",
        Some(Failure::Denied) => "denied",
        Some(Failure::BadFile) => "not open for that",
        Some(Failure::TooManyFiles) => "too many files",
        Some(Failure::Invalid) => "invalid",
        Some(Failure::Later) => "nothing yet",
        Some(Failure::Storage) | None => "failed",
    };
    Some(format!("{asked}: {result}"))
}
