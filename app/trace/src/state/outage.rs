//! The times when the host could not see the target.

use std::time::Duration;

use ipcscope_model::Outage;
use ipcscope_wire::command::Lease;
use serde::{Deserialize, Serialize};

use super::State;

/// After this long an agent's lease may have lapsed, since it was last renewed a little earlier.
const LAPSE: Duration = Duration::from_millis(Lease::SECONDS as u64 * 1000 - 500);

/// A core that has not been read again this long after an outage is not coming back from it.
const RECOVERY: Duration = Duration::from_secs(5);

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

impl Outages {
    /// Whether one lasts, or a core may still be on its way back from one.
    pub(super) fn is_recent(&self, host_time: Duration) -> bool {
        self.present.is_some() || host_time.saturating_sub(self.changed_at) < RECOVERY
    }
}

impl State {
    /// Events wait in the rings, whose loss is counted. But nothing counts the lines of a log, nor
    /// says when an agent with no lease began to leave sleep and tasks out.
    pub(super) fn learn_outage(&mut self, outage: Option<Outage>) {
        let (now, before) = (self.link.host_time, self.outages.present);
        let cores = 0..self.cores.len();
        if outage == Some(Outage::Firmware) {
            let seen = Vec::from_iter(cores.clone().filter(|&core| self.is_seen(core)));
            seen.into_iter().for_each(|core| self.expect_boot(core));
        }
        let since_ns = before.map_or(self.now_ns, |(_, since_ns)| since_ns);
        self.outages.present = outage.map(|outage| (outage, since_ns));
        if before.is_some() == outage.is_some() {
            return;
        }
        let lasted = now.saturating_sub(std::mem::replace(&mut self.outages.changed_at, now));
        if outage.is_some() {
            self.outages.count += 1;
            cores.for_each(|core| self.begin_outage(core));
        } else {
            self.outages.total = self.outages.total.saturating_add(lasted);
            // One that had yet to be seen may have had a whole run meanwhile.
            let unleased = Vec::from_iter(cores.filter(|&it| lasted > LAPSE || !self.is_seen(it)));
            unleased.into_iter().for_each(|core| self.begin_unleased(core));
        }
    }

    /// Whether its tables have ever been read.
    fn is_seen(&self, core: usize) -> bool {
        self.cores[core].clock_hz.is_some()
    }

    /// A reading that was made after the outages ends them for its core, and for those that are off.
    pub(super) fn end_outages_at_reading(&mut self, core: usize, read_at: Duration) {
        let Outages { present, count, changed_at, .. } = self.outages;
        if count != 0 && present.is_none() && read_at >= changed_at {
            let cores = (0..self.cores.len()).filter(|&it| it == core || !self.is_seen(it));
            Vec::from_iter(cores).into_iter().for_each(|core| self.end_outage(core));
        }
    }
}
