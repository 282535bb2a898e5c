//! The events that are kept in memory to be shown.

use std::collections::VecDeque;
use std::sync::Arc;

use ipcscope_model::{ChannelId, Event, Kind};
use ipcscope_trace::Custody;

use crate::slot::Slot;

const LOG_LEN: usize = 20_000;
/// How many of each channel's events outlast the log.
const CHANNEL_LEN: usize = 400;
/// How many landmarks do.
const LANDMARKS: usize = 400;

/// The newest events, and older ones that busy traffic would otherwise soon push out of sight.
#[derive(Clone, Default)]
pub struct Kept {
    /// Oldest first.
    pub log: VecDeque<Event>,
    /// How many there have been.
    pub count: u64,
    /// How many of them it was given.
    seen: u64,
    /// By channel, the last to have left the log. A copy shares those that do not change.
    older: Vec<Arc<VecDeque<Event>>>,
    /// The last landmarks to have left it.
    landmarks: Arc<VecDeque<Event>>,
}

impl Kept {
    /// One that begins after `count` events.
    pub fn after(count: u64) -> Self {
        Self { count, ..Self::default() }
    }

    pub fn push(&mut self, event: &Event) {
        (self.count, self.seen) = (self.count + 1, self.seen + 1);
        if let Some(oldest) = keep_newest(&mut self.log, LOG_LEN, event.clone()) {
            if let Some(channel) = oldest.channel {
                let channels = self.older.len().max(channel.index() + 1);
                self.older.resize_with(channels, Arc::default);
                keep_newest(Arc::make_mut(&mut self.older[channel.index()]), CHANNEL_LEN, oldest);
            } else if is_landmark(&oldest) {
                keep_newest(Arc::make_mut(&mut self.landmarks), LANDMARKS, oldest);
            }
        }
    }

    /// The event with this number, if it is still in the log.
    pub fn get(&self, number: u64) -> Option<&Event> {
        self.log.iter().nth_back(usize::try_from(self.count.checked_sub(number)?).ok()?)
    }

    /// Whether it has seen every event from the trace's first.
    pub fn is_whole(&self) -> bool {
        self.seen == self.count
    }

    /// The newest event that has the bytes of the message in `slot`.
    pub fn message_in(&self, slot: Slot) -> Option<&Event> {
        let (Custody::Queued(id) | Custody::Received(_, id)) = slot.known.custody else {
            return None;
        };
        let message = Some(slot.known.message?);
        self.of_channel(id).rfind(|event| event.message == message && event.payload.is_some())
    }

    /// A channel's events, oldest first, with those gaps among them that are still in the log.
    pub fn of_channel(&self, id: ChannelId) -> impl DoubleEndedIterator<Item = &Event> {
        let older = self.older.get(id.index()).into_iter().flat_map(|events| events.iter());
        older.chain(self.log.iter().filter(move |event| event.channel == Some(id) || is_gap(event)))
    }

    /// The log, after the older events that started, stopped, made or deleted something.
    pub fn with_landmarks(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.landmarks.iter().chain(&self.log)
    }
}

pub fn is_gap(event: &Event) -> bool {
    matches!(event.kind, Kind::Gap(_))
}

fn is_landmark(event: &Event) -> bool {
    use Kind::{Alarm, Boot, Continue, Create, Delete, Finish, Halt, Launch, Main, Trap};
    matches!(
        event.kind,
        Launch(_)
            | Boot
            | Main
            | Trap(_)
            | Alarm(_)
            | Finish(..)
            | Create
            | Delete
            | Halt
            | Continue
    )
}

/// Adds `item`, and gives back the one that it pushes out.
fn keep_newest<T>(queue: &mut VecDeque<T>, most: usize, item: T) -> Option<T> {
    let oldest = (queue.len() == most).then(|| queue.pop_front()).flatten();
    queue.push_back(item);
    oldest
}
