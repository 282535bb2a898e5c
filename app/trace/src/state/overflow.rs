//! What follows when one of an agent's tables is full.

use ipcscope_model::{ChannelId, PoolId, Tables};
use ipcscope_wire::tables::Status;

use super::balance::Flow;
use super::diagnosis::Wording;
use super::{FindingKind, State, Subject};
use crate::stream::Slot;

impl State {
    /// Whether some core has events that no point counts. They may be of anything, so any total may
    /// be short.
    pub fn has_uncounted_events(&self) -> bool {
        self.overflows.iter().any(|full| full & Status::POINTS_FULL != 0)
    }

    pub(super) fn note_overflows(&mut self, core: usize, tables: &Tables) {
        let new = tables.status.overflows & !self.overflows[core];
        self.overflows[core] |= new;
        for (bit, size, what, parameter) in [
            (
                Status::POINTS_FULL,
                tables.status.points,
                "trace points, so some events are lost",
                "POINTS",
            ),
            (
                Status::OBJECTS_FULL,
                tables.status.objects,
                "names, so some things have none",
                "OBJECTS",
            ),
        ] {
            if new & bit != 0 {
                let label = self.core_label(core);
                let message = format!("{label} has no room for more than {size} {what}");
                let fix = format!(
                    "raise {parameter} in its Agent<CORES, RING, POINTS, OBJECTS>, or in C \
                     IPCSCOPE_{parameter}, to {} for a start",
                    2 * u32::from(size)
                );
                let topic = FindingKind::TableFull.on(core).case(bit.into());
                self.affirm(topic, Wording { fix, ..message.into() });
            }
        }
        if new & Status::RTOS_FULL != 0 {
            let message = format!(
                "{} has no room to follow all its queues and buffers, so some are not traced",
                self.core_label(core)
            );
            let case = FindingKind::TableFull.on(core).case(Status::RTOS_FULL.into());
            let fix = "raise IPCSCOPE_FREERTOS_MEMORY in FreeRTOSConfig.h".into();
            self.affirm(case, Wording { fix, ..message.into() });
        }
        if new & Status::POINTS_FULL != 0 {
            self.begin_uncounted(core);
            let channels = ChannelId::all().take(self.channels.len()).map(Subject::Channel);
            let pools = PoolId::all().take(self.pools.len()).map(Subject::Pool);
            channels.chain(pools).for_each(|subject| self.doubt_uncounted(subject));
        }
    }

    /// Leaves its balance in doubt of a point that will never state its counters.
    pub(super) fn doubt_uncounted(&mut self, subject: Subject) {
        match subject {
            _ if !self.has_uncounted_events() => {}
            Subject::Channel(id) => {
                self.channels[id.index()].partial = true;
                self.channels[id.index()].balance.doubt(0, Slot::MAX, Flow::Out);
            }
            Subject::Pool(id) => {
                self.pools[id.index()].filtered = true;
                self.pools[id.index()].balance.doubt(0, Slot::MAX, Flow::Out);
            }
            Subject::Context(_) | Subject::None => {}
        }
    }
}
