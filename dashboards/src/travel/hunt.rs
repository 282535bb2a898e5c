//! Looking through the history for the next event of some sort.

use std::ops::{ControlFlow, RangeInclusive};

use ipcscope_history::{At, Error, History};
use ipcscope_model::{ChannelId, Event, Kind, Stage};
use ipcscope_trace::State;

use super::{Position, Way};
use crate::inquiry::{Errand, Question};
use crate::log::is_sleep;
use crate::scope::Scope;

/// How many events pass between two reports of progress.
const REPORT: u64 = 1 << 16;

/// What a step stops at.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Quarry {
    Event {
        with_sleep: bool,
        scope: Box<Scope>,
    },
    /// The sending or receiving of a message, on one of these channels if any are given.
    Message(Vec<ChannelId>),
}

impl Quarry {
    pub fn is(&self, state: &State, event: &Event) -> bool {
        use Stage::{Answer, Ask, Send};
        match self {
            Self::Event { with_sleep, scope } => {
                (*with_sleep || !is_sleep(event)) && scope.has_event(state, event)
            }
            Self::Message(channels) => {
                matches!(event.kind, Kind::Put | Kind::Get | Kind::Call(Ask | Answer | Send, _))
                    && (channels.is_empty()
                        || event.channel.is_some_and(|id| channels.contains(&id)))
            }
        }
    }
}

/// The first of those events, or going back the last, that is the quarry.
#[derive(Clone, PartialEq)]
pub(crate) struct Hunt {
    pub quarry: Quarry,
    pub among: RangeInclusive<u64>,
    pub way: Way,
}

impl Question for Hunt {
    type Answer = Option<Position>;

    fn answer(&self, history: &History, errand: &Errand) -> Result<Option<Position>, Error> {
        let (first, last) = (*self.among.start(), *self.among.end());
        let stretches = history.stretches().into_iter();
        let parts = stretches.map(|it| first.max(it.start.events + 1)..=last.min(it.end.events));
        let mut parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
        if self.way == Way::Back {
            parts.reverse();
        }
        let (mut found, mut seen) = (None, 0);
        for part in parts {
            let mut number = *part.start();
            history.scan(At::Event(number), 0, errand.cancel(), |state, event| {
                if self.quarry.is(state, event) {
                    found = Some(Position { event: number, time_ns: event.time_ns });
                }
                (number, seen) = (number + 1, seen + 1);
                if seen % REPORT == 0 {
                    errand.report(seen as f64 / (last - first + 1) as f64);
                }
                let is_done = number > *part.end() || found.is_some() && self.way == Way::On;
                if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            })?;
            if found.is_some() {
                break;
            }
        }
        Ok(found)
    }

    fn outdates(&self, _: &Self) -> bool {
        true
    }
}
