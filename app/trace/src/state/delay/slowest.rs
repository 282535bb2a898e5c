//! Each channel's slowest messages.

use std::sync::Arc;

use ipcscope_model::ChannelId;
use serde::{Deserialize, Serialize};

use super::{Arrival, Explanation, Journey};
use crate::state::State;

const KEPT: usize = 3;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Slowest {
    /// The least latency that earns a place.
    pub bar_ns: u64,
    /// Slowest first. A queue that grows makes every message the slowest, so each is explained only
    /// at the next review.
    #[serde(with = "crate::stored")]
    messages: Vec<(Journey, Option<Arc<Explanation>>)>,
}

crate::stored::as_is!(Journey, Explanation);

impl State {
    /// The messages of a channel that had its longest latencies, slowest first.
    pub fn slowest(&self, id: ChannelId) -> impl Iterator<Item = Arc<Explanation>> {
        self.channels[id.index()].slowest.messages.iter().map(|(journey, explanation)| {
            explanation.clone().unwrap_or_else(|| self.explain(journey).into())
        })
    }

    #[cold]
    #[inline(never)]
    pub(in crate::state) fn rank(&mut self, arrival: Arrival) {
        let journey = self.journey_of(arrival);
        let Slowest { bar_ns, messages } = &mut self.channels[arrival.channel.index()].slowest;
        if messages.iter().all(|(_, explanation)| explanation.is_some()) {
            self.unexplained.push(arrival.channel);
        }
        let place =
            messages.partition_point(|(other, _)| other.latency_ns() >= journey.latency_ns());
        messages.insert(place, (journey, None));
        messages.truncate(KEPT);
        *bar_ns = messages.get(KEPT - 1).map_or(0, |(last, _)| last.latency_ns().saturating_add(1));
    }

    /// Explains the new ones while their readers' trails still reach back to them.
    pub(in crate::state) fn explain_slowest(&mut self) {
        for id in std::mem::take(&mut self.unexplained) {
            let channel = id.index();
            for place in 0..self.channels[channel].slowest.messages.len() {
                if let (journey, None) = &self.channels[channel].slowest.messages[place] {
                    let explanation = self.explain(journey).into();
                    self.channels[channel].slowest.messages[place].1 = Some(explanation);
                }
            }
        }
    }
}
