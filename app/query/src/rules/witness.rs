//! Events as rules see them, and as they keep the few that they may have to show.

use ipcscope_model::{ChannelId, ContextId, Event, Kind, MessageId, Payload, PoolId, SourceId};
use ipcscope_trace::State;
use ipcscope_verdict::Evidence;

use crate::node::Case;

/// How many offending events a rule shows.
pub const SHOWN: usize = 3;

/// More of a payload than any evidence shows.
const KEPT_BYTES: usize = 64;

/// An event as it goes by.
pub struct Sighting<'a> {
    pub case: Case<'a>,
    pub number: u64,
    /// The index of the finding that it stands in for.
    pub finding: Option<u32>,
    /// How many repeats of that it stands for.
    pub times: u64,
}

/// Enough to name an event, and cheap enough to keep of every one.
#[derive(Clone, Copy, Debug)]
pub struct Glimpse {
    pub time_ns: u64,
    number: u64,
    pub finding: Option<u32>,
    pub core: u8,
    kind: Kind,
    message: Option<MessageId>,
    channel: Option<ChannelId>,
    pool: Option<PoolId>,
    context: Option<ContextId>,
    source: Option<SourceId>,
}

/// An event that is kept.
#[derive(Clone, Debug)]
pub struct Witness {
    pub event: Event,
    number: u64,
    pub finding: Option<u32>,
}

impl<'a> Sighting<'a> {
    #[inline(always)]
    pub fn of(state: &'a State, event: &'a Event, number: u64) -> Self {
        Self { case: Case::of(state, event), number, finding: None, times: 1 }
    }

    #[inline(always)]
    pub fn time_ns(&self) -> u64 {
        self.case.event.time_ns
    }

    #[inline(always)]
    pub fn glimpse(&self) -> Glimpse {
        let Event { time_ns, core, kind, message, channel, pool, context, source, .. } =
            *self.case.event;
        let Self { number, finding, .. } = *self;
        Glimpse { time_ns, number, finding, core, kind, message, channel, pool, context, source }
    }

    #[cold]
    pub fn witness(&self) -> Witness {
        let event = self.case.event;
        let first = |bytes: &[u8]| Payload::from(&bytes[..bytes.len().min(KEPT_BYTES)]);
        let event = Event { payload: event.payload.as_deref().map(first), ..*event };
        Witness { event, number: self.number, finding: self.finding }
    }
}

impl From<Glimpse> for Witness {
    fn from(glimpse: Glimpse) -> Self {
        let Glimpse { time_ns, core, kind, message, channel, pool, context, source, .. } = glimpse;
        let event =
            Event { message, channel, pool, context, source, ..Event::new(time_ns, core, kind) };
        Self { event, number: glimpse.number, finding: glimpse.finding }
    }
}

impl Witness {
    pub fn evidence(&self, state: &State) -> Evidence {
        match self.finding {
            Some(index) => Evidence {
                time_ns: self.event.time_ns,
                ..Evidence::of_finding(state, &state.findings[index as usize])
            },
            None => Evidence::of_event(state, self.number, &self.event),
        }
    }
}
