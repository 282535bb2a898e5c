//! Finds a channel's slowest messages in the history.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use ipcscope_history::{Error, History};
use ipcscope_model::ChannelId;
use ipcscope_trace::{Explanation, Journey, State};

use super::is_timed_in;
use crate::At;
use crate::inquiry::{Errand, Question};
use crate::words;

const KEPT: usize = 10;
/// A blind spot may be noticed late, so explanations wait for up to this many more events.
const HINDSIGHT: u64 = 1000;

#[derive(Clone, PartialEq)]
pub struct Ranking {
    pub channel: ChannelId,
    pub edition: u64,
}

pub struct Slowest {
    pub channel: ChannelId,
    /// Slowest first.
    pub messages: Vec<Slow>,
}

#[derive(Clone)]
pub struct Slow {
    pub journey: Journey,
    /// What most of its time went on. Empty until it is explained.
    pub cause: String,
}

impl Slow {
    pub fn new(state: &State, Explanation { journey, parts }: &Explanation) -> Self {
        let part = parts.first().map(|part| {
            let share = words::percent(part.ns as f64 / journey.total_ns() as f64);
            format!("{share:>4} {}", part.reason.words(state, journey))
        });
        Self { journey: *journey, cause: part.unwrap_or_else(|| "got as it was put".into()) }
    }
}

impl Question for Ranking {
    type Answer = Slowest;

    /// The slowest few can only be in the few stretches that have the longest latencies.
    fn answer(&self, history: &History, errand: &Errand) -> Result<Slowest, Error> {
        let mut stretches = Vec::new();
        for stretch in history.stretches() {
            let summary = stretch.summary()?;
            let spread = summary.latencies.iter().find(|it| it.channel == self.channel);
            stretches
                .extend(spread.map(|it| (it.max_ns, stretch.start.events, stretch.end.events)));
        }
        stretches.sort_by_key(|&(max_ns, ..)| Reverse(max_ns));
        let mut messages = Vec::<Slow>::new();
        let earns_place = |messages: &[Slow], ns| {
            messages.get(KEPT - 1).is_none_or(|last| ns > last.journey.total_ns())
        };
        for (max_ns, before, last) in stretches {
            if !earns_place(&messages, max_ns) {
                break;
            }
            history.scan(At::Event(before + 1), 0, errand.cancel(), |state, event| {
                let is_slow = event.latency.is_some_and(|it| earns_place(&messages, it.ns));
                if is_slow
                    && is_timed_in(state, event, self.channel)
                    && let Some(journey) = state.journey(event)
                {
                    let place =
                        messages.partition_point(|it| it.journey.total_ns() >= journey.total_ns());
                    messages.insert(place, Slow { journey, cause: String::new() });
                    messages.truncate(KEPT);
                }
                let number = state.events();
                if number.is_multiple_of(HINDSIGHT) || number >= last {
                    let new = messages.iter_mut().filter(|slow| slow.cause.is_empty());
                    new.for_each(|slow| *slow = Slow::new(state, &state.explain(&slow.journey)));
                }
                if number < last { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            })?;
        }
        Ok(Slowest { channel: self.channel, messages })
    }

    fn outdates(&self, running: &Self) -> bool {
        self.channel != running.channel
    }
}
