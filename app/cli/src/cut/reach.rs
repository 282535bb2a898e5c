//! How far back the events of a range reach: a get to its put, and an answer to its ask.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use ipcscope_history::History;
use ipcscope_model::{Event, Kind, MessageId, PoolId};
use ipcscope_trace::{Custody, State};

use super::reel::Reel;

pub struct Reach {
    /// When the oldest thing began that the range has an event of.
    pub oldest_ns: u64,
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
    /// When each buffer that is in use was first sent or chained, unless that was before the search.
    sent: HashMap<(PoolId, u16), Option<u64>>,
    /// Whether the range has an event of such a buffer.
    began_too_late: bool,
}

impl Reach {
    /// It begins at the last checkpoint before the range, and if need be ever further back.
    pub fn find(
        history: &History,
        range: &RangeInclusive<u64>,
        watch: impl Fn(&State) -> Result<()>,
    ) -> Result<Self> {
        let mut back = 1;
        loop {
            let stretches = history.kept();
            let before = stretches.partition_point(|it| it.start.now_ns < *range.start());
            let mut reel = Reel::new(history, &stretches[before.saturating_sub(back)])?;
            let mut search = Search::new(range, reel.state());
            let is_in_vain = |search: &Search| search.began_too_late && back < before;
            while !reel.has_passed(*range.end()) && !is_in_vain(&search) {
                watch(reel.state())?;
                // A round's events are given out only with the next, so none of the range has been.
                if reel.horizon_ns() >= Some(*range.start()) {
                    search.approach(reel.state());
                }
                if reel.play(|_, event| search.observe(event))?.is_none() {
                    break;
                }
            }
            if !is_in_vain(&search) {
                let Search { oldest_ns, events, .. } = search;
                return Ok(Self { oldest_ns, events, end_ns: reel.state().now_ns });
            }
            back *= 2;
        }
    }
}

impl<'a> Search<'a> {
    fn new(range: &'a RangeInclusive<u64>, state: &State) -> Self {
        let mut sent = HashMap::new();
        for (pool, its) in PoolId::all().zip(&state.pools) {
            for (index, descriptor) in (0..=u16::MAX).zip(its.descriptors()) {
                if matches!(descriptor.custody, Custody::Queued(_) | Custody::Received(..))
                    || state.chained_after(pool, index).is_some()
                {
                    sent.insert((pool, index), None);
                }
            }
        }
        let oldest_ns = *range.start();
        Self { range, events: 0, oldest_ns, waiting: None, sent, began_too_late: false }
    }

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
                    self.sent.entry(buffer).or_insert(Some(time_ns));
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
                _ => {
                    let sent = event.channel.and(buffer).and_then(|it| self.sent.get(&it).copied());
                    self.began_too_late |= sent == Some(None);
                    sent.flatten()
                }
            };
            self.oldest_ns = self.oldest_ns.min(began_ns.unwrap_or(u64::MAX));
            if let (Kind::Free, Some(buffer)) = (event.kind, buffer) {
                self.sent.remove(&buffer);
            }
        }
    }
}
