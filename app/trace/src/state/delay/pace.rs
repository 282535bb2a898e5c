//! A channel's latest gets, signals and waits, and what they say of the message that is got now.

use ipcscope_model::{ChannelId, Event, Kind, Latency, MessageId, PoolId};
use ipcscope_wire::tables::Binding;
use ipcscope_wire::vocabulary::ChannelKind;
use serde::{Deserialize, Serialize};

use super::Doing;
use crate::state::{Channel, State, Subject};
use crate::stream::Slot;

/// How many gets and signals are remembered.
pub(super) const RECENT: usize = 32;

/// The latest times at which something happened.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Times {
    #[serde(with = "crate::stored")]
    ring: [u64; RECENT],
    count: usize,
}

impl Times {
    #[inline(always)]
    pub fn push(&mut self, time_ns: u64) {
        self.ring[self.count % RECENT] = time_ns;
        self.count += 1;
    }

    /// Those from `since_ns` on, newest first.
    fn since(&self, since_ns: u64) -> impl Iterator<Item = u64> {
        let all = (0..self.count).rev().take(RECENT).map(|index| self.ring[index % RECENT]);
        all.take_while(move |&time_ns| time_ns >= since_ns)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Pace {
    pub gets: Times,
    /// When the message of the latest get was put, and by which core.
    pub put: (u64, u8),
    signals: Times,
    pub expiries: Times,
    /// When the reader's latest wait began and ended.
    wait: (u64, u64),
    /// The count of puts up to the one that the host's latest fault struck.
    pub struck: u64,
}

/// What a get says of itself.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub message: MessageId,
    pub channel: ChannelId,
    pub reader: usize,
    pub descriptor: Option<(PoolId, u16)>,
    pub latency: Option<Latency>,
}

/// A message's way from its put to its get, which [`State::explain`] can account for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Journey {
    /// Its number in the trace.
    pub message: MessageId,
    /// What carried it.
    pub channel: ChannelId,
    /// The index of the core that put it.
    pub writer: usize,
    /// The index of the core that got it.
    pub reader: usize,
    /// When it was put.
    pub put_ns: u64,
    /// When it was got.
    pub got_ns: u64,
    /// `None` if it waited for a halt.
    pub latency: Option<Latency>,
    /// How long it took to copy it into the reader's pool, which ended with its put.
    pub copy_ns: Option<u64>,
    /// Where the get ran.
    pub(super) own: Doing,
    /// How many others were got meanwhile, as far as they are remembered, and from when.
    pub(super) ahead: (usize, u64),
    /// The first signal to the reader since its put.
    pub(super) signal_ns: Option<u64>,
    /// The same for an accumulator's timer.
    pub(super) expiry_ns: Option<u64>,
    pub(super) wait: (u64, u64),
    /// Whether the channel's signals are known to be traced.
    pub(super) has_signals: bool,
    /// Whether a fault of the host's struck it, or a message that it queued with.
    pub(super) is_struck: bool,
}

impl Channel {
    /// If so, a wait of that core's is for room. A reader may be unknown until its first get.
    pub(super) fn is_only_written_by(&self, core: usize) -> bool {
        self.writers.contains(core) && !self.readers.contains(core)
    }
}

impl State {
    /// That of the message which `event` gets, if its put was seen. `event` must be the latest.
    #[inline]
    pub fn journey(&self, event: &Event) -> Option<Journey> {
        let message = event.message.filter(|_| event.kind == Kind::Get)?;
        Some(self.journey_of(Arrival {
            message,
            channel: event.channel?,
            reader: event.core.into(),
            descriptor: event.pool.zip(event.descriptor),
            latency: event.latency,
        }))
    }

    pub(super) fn journey_of(&self, arrival: Arrival) -> Journey {
        let Arrival { message, reader, descriptor, latency, .. } = arrival;
        let channel = &self.channels[arrival.channel.index()];
        let Pace { gets, put: (put_ns, writer), signals, expiries, wait, struck } = &channel.pace;
        let others = gets.since(put_ns.saturating_add(1)).skip(1);
        let (ahead, first_ns) = others.fold((0, u64::MAX), |(count, _), ns| (count + 1, ns));
        let copy = descriptor.filter(|_| channel.kind == Some(ChannelKind::Dma));
        let copy = copy.map(|(pool, index)| self.pools[pool.index()].get(index));
        let copied_ns = copy.filter(|copy| copy.message == Some(message));
        Journey {
            message,
            channel: arrival.channel,
            writer: (*writer).into(),
            reader,
            put_ns: *put_ns,
            got_ns: self.now_ns,
            latency,
            copy_ns: copied_ns.and_then(|copy| put_ns.checked_sub(copy.allocated_ns?)),
            own: self.cores[reader].doing(),
            // A queue that long was being worked through all the while.
            ahead: (ahead, if ahead == RECENT - 1 { *put_ns } else { first_ns }),
            signal_ns: signals.since(*put_ns).last(),
            expiry_ns: expiries.since(*put_ns).last(),
            wait: *wait,
            has_signals: channel.notified != 0,
            is_struck: *struck != 0 && channel.received.saturating_sub(ahead as u64) <= *struck,
        }
    }

    /// A signal that follows a put counts from that put.
    #[inline(always)]
    pub(in crate::state) fn note_signal(&mut self, core: usize, channel: ChannelId) {
        let time_ns = match self.cores[core].last_event {
            Some((put_ns, Kind::Put, Subject::Channel(id))) if id == channel => put_ns,
            _ => self.now_ns,
        };
        self.channels[channel.index()].pace.signals.push(time_ns);
    }

    /// Call it while the core still waits.
    #[inline(never)]
    pub(in crate::state) fn note_resume(&mut self, core: usize, slot: Slot) {
        let wait = self.cores[core].waits.iter().find(|wait| wait.0 == slot);
        let Some(&(_, Subject::Channel(id), since_ns)) = wait else { return };
        let channel = &mut self.channels[id.index()];
        let is_for_room = self.points[core][usize::from(slot)].binding.traits & Binding::FOR_ROOM;
        if is_for_room == 0 && !channel.is_only_written_by(core) {
            channel.pace.wait = (since_ns.max(0) as u64, self.now_ns);
        }
    }
}
