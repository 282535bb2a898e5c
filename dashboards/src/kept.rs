//! The events that are kept in memory to be shown.

use std::collections::VecDeque;
use std::sync::Arc;

use ipcscope_model::{ChannelId, Event, Kind};

const LOG_LEN: usize = 20_000;
/// How many of each channel's events outlast the log.
const CHANNEL_LEN: usize = 400;
/// How many landmarks do.
const LANDMARKS: usize = 400;
/// How many events are kept from before a trap, and for how many of the newest traps.
const LEAD_UP_LEN: usize = 500;
const LEAD_UPS: usize = 16;

/// The newest events, and older ones that busy traffic would otherwise soon push out of sight.
#[derive(Clone, Default)]
pub struct Kept {
    /// Oldest first.
    pub log: VecDeque<Event>,
    /// By channel, the last to have left the log. A copy shares those that do not change.
    older: Vec<Arc<VecDeque<Event>>>,
    /// The last landmarks to have left it.
    landmarks: Arc<VecDeque<Event>>,
    /// A trap's index, and the events up to it.
    lead_ups: VecDeque<(usize, Arc<[Event]>)>,
}

impl Kept {
    pub fn push(&mut self, event: &Event) {
        if let Some(oldest) = keep_newest(&mut self.log, LOG_LEN, event.clone()) {
            if let Some(channel) = oldest.channel {
                let channels = self.older.len().max(channel.index() + 1);
                self.older.resize_with(channels, Arc::default);
                keep_newest(Arc::make_mut(&mut self.older[channel.index()]), CHANNEL_LEN, oldest);
            } else if is_landmark(&oldest) {
                keep_newest(Arc::make_mut(&mut self.landmarks), LANDMARKS, oldest);
            }
        }
        if let Kind::Trap(trap) = event.kind {
            let events = self.log.range(self.log.len().saturating_sub(LEAD_UP_LEN)..).cloned();
            keep_newest(&mut self.lead_ups, LEAD_UPS, (trap as usize, events.collect()));
        }
    }

    /// A channel's events, oldest first, with those gaps among them that are still in the log.
    pub fn of_channel(&self, id: ChannelId) -> impl DoubleEndedIterator<Item = &Event> {
        let older = self.older.get(id.index()).into_iter().flat_map(|events| events.iter());
        older.chain(self.log.iter().filter(move |event| event.channel == Some(id) || is_gap(event)))
    }

    /// The log, after the older events that started, ended, made or deleted something.
    pub fn with_landmarks(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.landmarks.iter().chain(&self.log)
    }

    /// The events up to a trap, or none if too many traps have come since.
    pub fn before_trap(&self, index: usize) -> &[Event] {
        self.lead_ups.iter().find(|(trap, _)| *trap == index).map_or(&[], |(_, events)| events)
    }
}

pub fn is_gap(event: &Event) -> bool {
    matches!(event.kind, Kind::Gap(_))
}

fn is_landmark(event: &Event) -> bool {
    use Kind::{Alarm, Boot, Create, Delete, Finish, Launch, Main, Trap};
    matches!(
        event.kind,
        Launch(_) | Boot | Main | Trap(_) | Alarm(_) | Finish(..) | Create | Delete
    )
}

/// Adds `item`, and gives back the one that it pushes out.
fn keep_newest<T>(queue: &mut VecDeque<T>, most: usize, item: T) -> Option<T> {
    let oldest = (queue.len() == most).then(|| queue.pop_front()).flatten();
    queue.push_back(item);
    oldest
}
