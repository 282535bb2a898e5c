//! The events that are kept in memory to be shown.

use std::collections::VecDeque;
use std::sync::Arc;

use ipcscope_model::{ChannelId, Event, Kind, MessageId};
use ipcscope_trace::{Custody, Journey};

use crate::slot::Slot;

const LOG_LEN: usize = 20_000;
/// How many of each channel's events outlast the log.
const CHANNEL_LEN: usize = 400;
/// How many landmarks do, and how many of the firmware's log lines.
const LANDMARKS: usize = 400;
const LINES: usize = 2000;
/// How many events are kept from before a trap, and for how many of the newest traps.
const LEAD_UP_LEN: usize = 500;
const LEAD_UPS: usize = 16;

/// Events, each with its place in the trace, counting from 1.
type Numbered = VecDeque<(u64, Event)>;

/// The newest events, and older ones that busy traffic would otherwise soon push out of sight.
#[derive(Clone, Default)]
pub struct Kept {
    /// Oldest first.
    pub log: VecDeque<Event>,
    /// How many there have been.
    pub count: u64,
    /// By channel, the last to have left the log. A copy shares those that do not change.
    older: Vec<Arc<Numbered>>,
    /// The last landmarks to have left it.
    landmarks: Arc<Numbered>,
    /// The last of the firmware's log lines to have left it.
    lines: Arc<Numbered>,
    /// A trap's index, and the events up to it.
    lead_ups: VecDeque<(usize, Arc<[Event]>)>,
    /// Those of the newest gets.
    journeys: VecDeque<Journey>,
}

impl Kept {
    pub fn push(&mut self, event: &Event) {
        self.count += 1;
        if let Some(oldest) = keep_newest(&mut self.log, LOG_LEN, event.clone()) {
            let oldest = (self.count - LOG_LEN as u64, oldest);
            if let Some(channel) = oldest.1.channel {
                let channels = self.older.len().max(channel.index() + 1);
                self.older.resize_with(channels, Arc::default);
                keep_newest(Arc::make_mut(&mut self.older[channel.index()]), CHANNEL_LEN, oldest);
            } else if is_landmark(&oldest.1) {
                keep_newest(Arc::make_mut(&mut self.landmarks), LANDMARKS, oldest);
            } else if matches!(oldest.1.kind, Kind::Log(_)) {
                keep_newest(Arc::make_mut(&mut self.lines), LINES, oldest);
            }
        }
        if let Kind::Trap(trap) = event.kind {
            let events = self.log.range(self.log.len().saturating_sub(LEAD_UP_LEN)..).cloned();
            keep_newest(&mut self.lead_ups, LEAD_UPS, (trap as usize, events.collect()));
        }
    }

    pub fn push_journey(&mut self, journey: Journey) {
        self.journeys.push_back(journey);
        let oldest_ns = self.log.front().map_or(0, |event| event.time_ns);
        while self.journeys.len() > LOG_LEN || self.journeys[0].got_ns < oldest_ns {
            self.journeys.pop_front();
        }
    }

    /// That of a message whose get is in the log.
    pub fn journey(&self, message: MessageId) -> Option<&Journey> {
        self.journeys.iter().rfind(|journey| journey.message == message)
    }

    /// The log, with each event's place in the trace.
    pub fn numbered(&self) -> impl DoubleEndedIterator<Item = (u64, &Event)> {
        let first = self.count + 1 - self.log.len() as u64;
        self.log.iter().enumerate().map(move |(index, event)| (first + index as u64, event))
    }

    /// The event with this number, if it is still in the log.
    pub fn get(&self, number: u64) -> Option<&Event> {
        self.log.iter().nth_back(usize::try_from(self.count.checked_sub(number)?).ok()?)
    }

    /// Those that have outlasted it, with their places, in no order.
    pub fn older(&self) -> impl Iterator<Item = (u64, &Event)> {
        let all = self
            .older
            .iter()
            .chain([&self.landmarks, &self.lines])
            .flat_map(|events| events.iter());
        all.map(|(number, event)| (*number, event))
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
        older
            .map(|(_, event)| event)
            .chain(self.log.iter().filter(move |event| event.channel == Some(id) || is_gap(event)))
    }

    /// The log, after the older events that started, stopped, made or deleted something.
    pub fn with_landmarks(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.landmarks.iter().map(|(_, event)| event).chain(&self.log)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_line_outlasts_the_log() {
        let mut kept = Kept::default();
        kept.push(&Event::new(0, 0, Kind::Log(None)));
        (0..2 * LOG_LEN).for_each(|_| kept.push(&Event::new(1, 0, Kind::Idle)));
        let older = kept.older().map(|(number, event)| (number, event.kind));
        assert_eq!(Vec::from_iter(older), [(1, Kind::Log(None))]);
    }
}
