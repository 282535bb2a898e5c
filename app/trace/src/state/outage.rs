//! The times when the host could not see the target.

use std::time::Duration;

use ipcscope_model::Outage;
use ipcscope_wire::command::Lease;
use serde::{Deserialize, Serialize};

use super::State;

/// After this long an agent's lease may have lapsed, since it was last renewed a little earlier.
const LAPSE: Duration = Duration::from_millis(Lease::SECONDS as u64 * 1000 - 500);

/// The times when the host could not see the target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outages {
    /// The one that still lasts, and the trace's time when it began.
    pub present: Option<(Outage, u64)>,
    /// How many have begun.
    pub count: u64,
    /// How long those that are over lasted, by the host's clock.
    pub total: Duration,
    /// The host's time when the latest began or ended.
    changed_at: Duration,
}

impl State {
    /// Events wait in the rings, whose loss is counted. But nothing counts the lines of a log, nor
    /// says when an agent with no lease began to leave sleep and tasks out.
    pub(super) fn learn_outage(&mut self, outage: Option<Outage>) {
        let (now, before) = (self.link.host_time, self.outages.present);
        let started = Vec::from_iter((0..self.cores.len()).filter(|&it| self.cores[it].started));
        if outage == Some(Outage::Firmware) {
            started.iter().for_each(|&core| self.expect_boot(core));
        }
        let since_ns = before.map_or(self.now_ns, |(_, since_ns)| since_ns);
        self.outages.present = outage.map(|outage| (outage, since_ns));
        if before.is_some() == outage.is_some() {
            return;
        }
        let lasted = now.saturating_sub(std::mem::replace(&mut self.outages.changed_at, now));
        if outage.is_some() {
            self.outages.count += 1;
            started.into_iter().for_each(|core| self.begin_outage(core, false));
        } else {
            self.outages.total = self.outages.total.saturating_add(lasted);
            let unleased = started.into_iter().filter(|_| lasted > LAPSE);
            unleased.for_each(|core| self.begin_outage(core, true));
        }
    }

    /// Whether a reading that was made at this time of the host's follows every outage.
    pub(super) fn follows_outages(&self, read_at: Duration) -> bool {
        self.outages.present.is_none() && read_at >= self.outages.changed_at
    }
}
