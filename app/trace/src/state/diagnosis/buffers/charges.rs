//! Takes back a `leak` whose buffers are freed after all, as a batch's are.

use std::collections::HashMap;

use ipcscope_model::{PoolId, counted};
use serde::{Deserialize, Serialize};

use super::holders::latest_boot_ns;
use crate::state::diagnosis::{Severity, Topic};
use crate::state::{State, Subject};

/// The buffers that each finding is about.
pub(super) type Charges = HashMap<Topic, Charge>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Charge {
    size: usize,
    /// As a hoard has them. None if they were taken unseen.
    taken: Vec<(u64, u16)>,
    /// The pool's instance and the latest boot. What follows another is not the giving back.
    run: (u32, u64),
    is_proven: bool,
    has_come_back: bool,
}

impl State {
    /// Notes what a finding is about to name. Says whether that is news.
    pub(super) fn charge(
        &mut self,
        id: PoolId,
        topic: Topic,
        (size, taken): (usize, Vec<(u64, u16)>),
        is_proven: bool,
    ) -> bool {
        let run = (self.pools[id.index()].instance, latest_boot_ns(self));
        let charges = &mut self.diagnosis.buffers.charges;
        let is_news = charges.get(&topic).is_none_or(|old| match old.has_come_back {
            true => size > old.size,
            false => is_proven || !old.is_proven,
        });
        if is_news {
            charges.insert(topic, Charge { size, taken, run, is_proven, has_come_back: false });
        }
        is_news
    }

    pub(super) fn drop_charges(&mut self, id: PoolId, in_use: usize) {
        let pool = &self.pools[id.index()];
        let run = (pool.instance, latest_boot_ns(self));
        let is_back =
            |&(time_ns, index): &(u64, u16)| pool.get(index).allocated_ns != Some(time_ns);
        let mut dropped = Vec::new();
        for (topic, it) in &mut self.diagnosis.buffers.charges {
            let is_open =
                (topic.subject, it.run, it.has_come_back) == (Subject::Pool(id), run, false);
            let are_back = !it.taken.is_empty() && it.taken.iter().all(is_back);
            if is_open && !pool.deleted && (are_back || 2 * in_use < it.size) {
                it.has_come_back = true;
                dropped.push((*topic, counted(it.size as u64, "buffer")));
            }
        }
        for (topic, buffers) in dropped {
            let Some(&place) = self.diagnosis.places.get(&topic) else { continue };
            let taken = topic.source.map(|_| format!(", taken{},", self.at_line(topic.source)));
            let (core, taken) = (self.core_label(topic.core), taken.unwrap_or_default());
            let (name, finding) = (&self.pools[id.index()].name, &mut self.findings[place]);
            finding.message = format!(
                "{core} kept {buffers} of `{name}`{taken} for long, and then gave them back"
            );
            finding.fix = "if that is a batch, see that the pool has room beside it".into();
            self.regrade(place, Severity::Note);
        }
    }
}
