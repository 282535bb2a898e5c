//! Brings a script the events that it asks for. They are filtered on other threads.

mod facts;
mod follower;
mod live;
mod recorded;
mod seen;
mod sifter;
mod snapshot;

use std::rc::Rc;

use ipcscope_trace::State;

use crate::run::Stop;
use crate::watchdog::Watchdog;
pub use facts::{Fact, SORTS, Sort};
pub use follower::Order;
pub use live::{Backlog, Done, Errand, Live, Target};
pub use recorded::{Pass, Recorded, Recording, Tap};
pub use seen::{Match, Seen};
pub use sifter::{End, Item, Sifter};
pub use snapshot::{Needs, Snapshot, Table};

pub enum Feed {
    /// The script is only surveyed.
    None,
    Recorded(Recorded),
    Live(Live),
}

impl Feed {
    /// Waits until there is something for a script to work with.
    pub fn begin(&self, watchdog: &Watchdog) -> Result<(), Stop> {
        match self {
            Self::Live(live) => live.begin(watchdog),
            _ => Ok(()),
        }
    }

    /// The state at a recording's end, or a target's present one.
    pub fn last_state(&self, watchdog: &Watchdog) -> Result<Rc<State>, Stop> {
        match self {
            Self::Recorded(recorded) => recorded.last_state(watchdog),
            Self::Live(live) => live.state(watchdog).map(Rc::new),
            Self::None => unreachable!("a script runs only with a trace"),
        }
    }

    pub fn is_truncated(&self) -> bool {
        matches!(self, Self::Recorded(recorded) if recorded.is_truncated())
    }
}
