//! What one core's stream says, before it is merged with the others.

use ipcscope_model::setting::{Checksum, Fault};
use ipcscope_model::{Note, Piece, Place, RunState};
use ipcscope_wire::record::{LineNote, Tally};
use ipcscope_wire::setting::Tuning;
use ipcscope_wire::tables::Trap;
use ipcscope_wire::vocabulary::Class;
use serde::{Deserialize, Serialize};

/// A point's place in its core's table.
pub(crate) type Slot = u16;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Item {
    /// In the core's ticks as it is decoded; in nanoseconds once the timeline has placed it.
    pub time: i64,
    pub what: What,
}

#[derive(Clone, Serialize, Deserialize)]
// A tag of its own is quicker to test than one that hides in a field.
#[repr(u8)]
pub(crate) enum What {
    Point {
        slot: Slot,
        a: u32,
        b: u32,
    },
    /// Some bytes of the message in the point's next event. They are inline, since allocating on
    /// one thread and freeing on another would cost more than all the rest.
    Payload {
        len: u8,
        slot: Slot,
        piece: Piece,
    },
    /// The bytes that follow those.
    MorePayload {
        len: u8,
        slot: Slot,
        piece: Piece,
    },
    /// The point's next event is of a message from the host.
    Injected(Slot),
    /// Of the message in the point's next event.
    Checksum(Slot, Checksum),
    /// Of the point's events from here on.
    Line(Slot, LineNote),
    /// Nothing but the time.
    Tick,
    Rare(Box<Rare>),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Rare {
    Retract(Slot),
    Create(Identity),
    Delete(Identity),
    Fault(Fault, Identity),
    /// What the host has said of the objects with this key now holds.
    Tuned(u32, Tuning),
    /// Nothing that it has said holds any more.
    Forgot,
    /// An event from a newer agent.
    Unknown,
    /// What follows is from a new boot.
    Boot,
    /// Events are missing until the [`Rare::GapEnd`]. If the agent dropped them it restates the
    /// counters that moved; if it does not know of the gap, they are `forgotten`.
    GapStart {
        lost: u32,
        forgotten: bool,
    },
    GapEnd,
    Tally(Statement),
    Reading(Census),
    /// What the tables keep of some points' latest events. It follows their tallies.
    Details(Vec<Detail>),
    Trap {
        trap: Trap,
        place: Option<Place>,
        is_of_this_boot: bool,
        /// How many before it were replaced in the table before the host could read them.
        unread: u32,
    },
    Run(RunState),
    Note(Note),
    /// The core was halted to be read. One that `is_repeat` ends with the one before.
    Pause {
        most_us: u32,
        is_repeat: bool,
    },
    /// The latest such halt has taken none of the trace's time up to here.
    PauseUnfelt,
    /// The oldest such halt was over by this long ago, and took at most this much of the trace's time.
    PauseEnd {
        cost_ns: u64,
        ago_ns: u64,
    },
    /// The counter that a [`Note::Frozen`] was about counts again.
    Thaw,
}

/// What the tables said here, apart from their counters.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Census {
    pub live: Vec<Identity>,
    pub gone: Vec<Identity>,
    /// Whether nothing was made during the reading, so that whatever is not `live` is gone.
    pub is_complete: bool,
    /// By slot, the instance that each point traced.
    pub instances: Vec<u32>,
    /// For each wait that is under way, how long before this item's time it began.
    pub waits: Vec<(Slot, Option<i64>)>,
    /// The host's time as the reading ended.
    pub read_at: std::time::Duration,
}

/// A point's latest value, or the time of its latest event. Its operation says which.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Detail {
    pub slot: Slot,
    pub value: u32,
    /// How long before this item's time.
    pub age_ns: Option<i64>,
}

/// A point's counters, as they stand here.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Statement {
    pub slot: Slot,
    pub tally: Tally,
    /// Whether they moved since the point's previous event only by events that are in the stream.
    pub unbroken: bool,
    /// Whether its events are left out from here on.
    pub filtered: bool,
    /// Whether they were read from the table, which also lists points that are no longer in use.
    pub read: bool,
}

const _: () = assert!(size_of::<Item>() <= 24);

/// One object, apart from all others that ever had its key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Identity {
    pub class: Class,
    pub key: u32,
    pub instance: u32,
}

impl Identity {
    /// `None` for a class from a newer agent.
    pub fn new(class: u8, key: u32, instance: u32) -> Option<Self> {
        Some(Self { class: Class::from_code(class)?, key, instance })
    }
}

impl Item {
    pub fn rare(time: i64, rare: Rare) -> Self {
        Self { time, what: What::Rare(Box::new(rare)) }
    }

    #[inline]
    pub fn as_rare(&self) -> Option<&Rare> {
        match &self.what {
            What::Rare(rare) => Some(rare),
            _ => None,
        }
    }

    /// The point and field `a`, if this is one of a point's events.
    #[inline]
    pub fn point(&self) -> Option<(Slot, u32)> {
        if let What::Point { slot, a, .. } = self.what { Some((slot, a)) } else { None }
    }

    #[inline]
    pub fn is_boot(&self) -> bool {
        matches!(self.as_rare(), Some(Rare::Boot))
    }

    /// How far it moves the core's count of events.
    pub fn events(&self) -> u32 {
        match self.as_rare() {
            None => matches!(self.what, What::Point { .. }).into(),
            Some(Rare::Retract(_) | Rare::Create(_) | Rare::Delete(_) | Rare::Unknown) => 1,
            Some(Rare::Fault(..)) => 1,
            Some(&Rare::GapStart { lost, .. }) => lost,
            Some(_) => 0,
        }
    }
}
