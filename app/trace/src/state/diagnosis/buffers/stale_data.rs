//! A message whose checksum at its get is not that at its put.
//!
//! What follows the get tells why: the reader's cache step, or a put or a send-done which shows that
//! the writer had changed the buffer. So each waits to be judged.

use std::collections::BTreeMap;

use ipcscope_model::setting::Checksum;
use ipcscope_model::{ChannelId, Event, Kind, MessageId, PoolId, Stage};
use ipcscope_wire::vocabulary::{ChannelKind, Op};
use serde::{Deserialize, Serialize};

use super::holders::users;
use super::padding::is_dense;
use super::{Clue, Deed};
use crate::state::diagnosis::FindingKind::{SilentHooks, StaleData};
use crate::state::diagnosis::{REVIEW_NS, Wording};
use crate::state::{State, Subject};

/// The most puts that are remembered, and the most gets that wait to be judged.
const MOST: usize = 1024;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Sums {
    puts: BTreeMap<MessageId, (ChannelId, Sighting)>,
    garbled: Vec<Garbled>,
    /// By core, the era of its latest put.
    eras: BTreeMap<u8, u32>,
}

/// A message's bytes as one core saw them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Sighting {
    pub deed: Deed,
    message: MessageId,
    pool: Option<PoolId>,
    descriptor: Option<u16>,
    sum: u32,
}

impl Sighting {
    pub fn clues(sightings: &[(Self, &str)]) -> Vec<Clue> {
        let clue = |(it, verb): &(Self, &str)| Clue {
            message: Some(it.message),
            ..it.deed.clue(format!("{verb} message {} with checksum {:08x}", it.message, it.sum))
        };
        let mut clues = Vec::from_iter(sightings.iter().map(clue));
        clues.sort_by_key(|clue| clue.time_ns);
        clues
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Garbled {
    channel: ChannelId,
    sent: Sighting,
    seen: Sighting,
    /// The put whose bytes were seen instead.
    echo: Option<Sighting>,
}

impl Sums {
    /// An earlier one, if there is any.
    fn echo(&self, Garbled { channel, sent, seen, .. }: Garbled) -> Option<Sighting> {
        let is_it = |(id, put): &&(ChannelId, Sighting)| {
            (*id, put.descriptor, put.sum) == (channel, sent.descriptor, seen.sum)
        };
        self.puts.values().find(is_it).map(|(_, put)| *put)
    }
}

impl State {
    /// Takes in an event that has a checksum. `send` tells apart the calls that are under way.
    pub(in crate::state) fn check_sum(
        &mut self,
        (kind, subject): (Kind, Subject),
        send: (usize, u8),
        event: &Event,
    ) {
        let Some(Checksum { value: sum, may_have_padding }) = event.checksum else { return };
        // The agent does not know a value's layout, but the host may.
        let is_whole = |id: ChannelId| {
            let ty =
                self.channel_type(id).filter(|it| it.size == self.channels[id.index()].item_size);
            ty.is_some_and(is_dense)
        };
        if may_have_padding && !matches!(subject, Subject::Channel(id) if is_whole(id)) {
            return;
        }
        let Event { pool, descriptor, .. } = *event;
        let sighting = |message| Sighting { deed: Deed::of(event), message, pool, descriptor, sum };
        match (kind, subject, event.message.map(sighting)) {
            (Kind::Call(Stage::Send, _), ..) => self.begin_send(send, event, sum),
            (Kind::Call(Stage::Done, _), ..) => self.end_send(send, subject, event, sum),
            (Kind::Put, Subject::Channel(id), Some(sent)) => self.note_sent(id, sent),
            // With no latency it has waited for a halt, in which the user may have changed it.
            (Kind::Get, Subject::Channel(id), Some(seen)) if event.latency.is_some() => {
                self.note_seen(id, seen)
            }
            _ => {}
        }
    }

    fn note_sent(&mut self, id: ChannelId, sent: Sighting) {
        let (sums, channel) = (&mut self.diagnosis.buffers.sums, &self.channels[id.index()]);
        // A gap just before a put may hide the fault that strikes it.
        let follows_gap = sums.eras.insert(sent.deed.core, self.era).unwrap_or(0) != self.era;
        // A pipe's reader takes other pieces than its writer gave.
        if follows_gap || channel.faults != 0 || channel.kind == Some(ChannelKind::Pipe) {
            sums.puts.remove(&sent.message);
            return;
        }
        if sums.puts.len() >= MOST {
            sums.puts.pop_first();
        }
        sums.puts.insert(sent.message, (id, sent));
    }

    fn note_seen(&mut self, channel: ChannelId, seen: Sighting) {
        let sums = &mut self.diagnosis.buffers.sums;
        let sent = sums.puts.get(&seen.message).map(|(_, sent)| *sent);
        if let Some(sent) = sent.filter(|sent| sent.sum != seen.sum && sums.garbled.len() < MOST) {
            let garbled = Garbled { channel, sent, seen, echo: None };
            sums.garbled.push(Garbled { echo: sums.echo(garbled), ..garbled });
        }
    }

    pub(super) fn judge_garbled(&mut self) {
        let is_due =
            |it: &mut Garbled| it.seen.deed.time_ns + REVIEW_NS + self.skew_ns < self.now_ns;
        for garbled in Vec::from_iter(self.diagnosis.buffers.sums.garbled.extract_if(.., is_due)) {
            let (memory, Garbled { channel, sent, seen, echo }) =
                (&self.diagnosis.buffers, garbled);
            // Hooks that miss calls pair a get with another's put.
            if memory.sends.has_reused_since(sent.deed) || self.has_found(SilentHooks) {
                continue;
            }
            match echo.or_else(|| memory.sums.echo(garbled)) {
                Some(later) if later.message > sent.message => {
                    self.name_overwrite(channel, [sent, later, seen])
                }
                echo => self.name_stale(Garbled { echo, ..garbled }),
            }
        }
    }

    fn name_stale(&mut self, Garbled { channel, sent, seen, echo }: Garbled) {
        let does = |op, by: Sighting| {
            let is_its = |(core, _)| core == usize::from(by.deed.core);
            sent.pool.is_some_and(|pool| users(self, pool, op).any(is_its))
        };
        let (blamed, why, fix) = match (does(Op::Clean, sent), does(Op::Invalidate, seen)) {
            (true, false) => (
                seen,
                "the reader does not invalidate its cache",
                "invalidate the buffer's cache lines after each get, before reading it",
            ),
            (false, true) => (
                sent,
                "the writer does not clean its cache",
                "clean the buffer's cache lines after writing it, before each put",
            ),
            (true, true) => (
                seen,
                "both sides record their cache steps",
                "check that the steps cover all of the buffer's lines, and that nothing writes to it after its clean",
            ),
            (false, false) => (
                seen,
                "neither side records a cache step",
                "if the memory is cached, clean before each put and invalidate after each get; if not, look for a write after the put",
            ),
        };
        let topic = StaleData.on(blamed.deed.core.into()).about(Subject::Channel(channel));
        self.raise(topic.at(blamed.deed.source), |state| {
            let what = if echo.is_some() { "an earlier message's bytes" } else { "other bytes" };
            let mut sightings = vec![(sent, "put"), (seen, "got")];
            sightings.extend(echo.map(|earlier| (earlier, "put")));
            Wording {
                message: format!(
                    "{} saw {what} in `{}`, not those sent by {}: {why}",
                    seen.deed.by(state),
                    state.channels[channel.index()].name,
                    sent.deed.by(state)
                ),
                fix: fix.into(),
                evidence: Sighting::clues(&sightings),
                ..Wording::default()
            }
        });
    }
}
