//! How far back the events of a range reach: a get to its put, and an answer to its ask.

use std::collections::HashMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use anyhow::Result;
use ipcscope_model::{Event, Kind, MessageId, PoolId};
use ipcscope_trace::{Keepsakes, Opening, State};

use super::{Reel, has_passed};

/// Nothing opens before this, as it would lack the depths of channels that are just being made.
const START_UP_NS: u64 = 100_000_000;

pub struct Reach {
    /// The host's times of the rounds after which a recording of the range could open, oldest first.
    pub starts: Vec<Duration>,
    /// How many events the range has.
    pub events: u64,
    /// How far the trace was played.
    pub end_ns: u64,
}

struct Search<'a> {
    range: &'a RangeInclusive<u64>,
    events: u64,
    oldest_ns: u64,
    /// When each message was put that waits as the range begins. `None` until that is near.
    waiting: Option<HashMap<MessageId, u64>>,
    /// When each buffer that is in use was first sent or chained.
    sent: HashMap<(PoolId, u16), u64>,
}

impl Reach {
    pub fn find(
        mut reel: impl Reel,
        mut keepsakes: Keepsakes,
        range: &RangeInclusive<u64>,
    ) -> Result<Self> {
        let from_ns = *range.start();
        let mut search =
            Search { range, events: 0, oldest_ns: from_ns, waiting: None, sent: HashMap::new() };
        let mut starts: Vec<(u64, Duration)> = Vec::new();
        while !has_passed(reel.trace().state(), range)
            && let Some(round) = reel.play(&mut |_, event| search.observe(event))?
        {
            keepsakes.gather(&round);
            // A round's events are given out only with the next, so none of the range has been.
            match reel.trace().horizon_ns() {
                Some(horizon_ns) if horizon_ns >= from_ns => search.approach(reel.trace().state()),
                Some(horizon_ns)
                    if Opening::is_possible(reel.decoder(), reel.trace(), &keepsakes) =>
                {
                    starts.pop_if(|(before_ns, _)| *before_ns == horizon_ns);
                    starts.push((horizon_ns, round.host_time));
                }
                _ => {}
            }
        }
        starts.retain(|(horizon_ns, _)| (START_UP_NS..search.oldest_ns).contains(horizon_ns));
        Ok(Self {
            starts: starts.into_iter().map(|(_, host_time)| host_time).collect(),
            events: search.events,
            end_ns: reel.trace().state().now_ns,
        })
    }
}

impl Search<'_> {
    fn approach(&mut self, state: &State) {
        self.waiting.get_or_insert_with(|| {
            let waiting = state.channels.iter().flat_map(|channel| channel.waiting());
            waiting.map(|it| (it.message, it.since_ns)).collect()
        });
    }

    fn observe(&mut self, event: &Event) {
        let (buffer, time_ns) = (event.pool.zip(event.descriptor), event.time_ns);
        if time_ns < *self.range.start() {
            match (event.kind, buffer) {
                (Kind::Put | Kind::Chain(..), Some(buffer)) => {
                    self.sent.entry(buffer).or_insert(time_ns);
                }
                (Kind::Alloc | Kind::Copy(..) | Kind::Free, Some(buffer)) => {
                    self.sent.remove(&buffer);
                }
                _ => {}
            }
            if let (Kind::Put, Some(waiting)) = (event.kind, &mut self.waiting) {
                waiting.extend(event.message.map(|message| (message, time_ns)));
            }
        } else if time_ns <= *self.range.end() {
            self.events += 1;
            let began_ns = match event.kind {
                Kind::Get | Kind::Retract => (self.waiting.as_ref().zip(event.message))
                    .and_then(|(all, it)| all.get(&it).copied()),
                Kind::Call(..) => event.latency.map(|took| time_ns.saturating_sub(took.ns)),
                Kind::Put | Kind::Alloc | Kind::Copy(..) => None,
                // These have a channel only from the put of their buffer.
                _ => event.channel.and(buffer).and_then(|buffer| self.sent.get(&buffer).copied()),
            };
            self.oldest_ns = self.oldest_ns.min(began_ns.unwrap_or(u64::MAX));
            if let (Kind::Free, Some(buffer)) = (event.kind, buffer) {
                self.sent.remove(&buffer);
            }
        }
    }
}
