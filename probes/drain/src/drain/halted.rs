//! Draining a chip that must be halted to be read, in as few halts as its traffic allows.

use std::time::Duration;

use ipcscope_model::{Note, Pause, Target};
use ipcscope_wire::layout::MAX_CORES;

use super::Drain;
use crate::Error;
use crate::core::Started;
use crate::ring::MAX_COPY;

/// The least and the most time that the cores run between two halts.
pub(crate) const RESTS: (Duration, Duration) =
    (Duration::from_millis(5), Duration::from_millis(100));

/// A halt is due when the fullest ring is expected to be this full, which leaves room for bursts.
pub(crate) const FILL: f32 = 1.0 / 3.0;

/// Visits in a halt, beyond those that a full ring takes. The tables need a few.
const SPARE_VISITS: u64 = 16;

#[derive(Default)]
pub(super) struct Cadence {
    /// What each ring has given since the previous halt.
    bytes: [usize; MAX_CORES],
    /// The time until a command is next due.
    pub until_due: Duration,
    rest: Duration,
}

impl Cadence {
    pub fn count(&mut self, core: usize, bytes: usize) {
        self.bytes[core] = self.bytes[core].saturating_add(bytes);
    }
}

impl Drain {
    /// Visits until the halted cores have nothing more, so that the halt's place in their streams is
    /// known. Follow it with [`Drain::note_pauses`].
    pub fn visit_halted(
        &mut self,
        target: &mut impl Target,
        clock: impl Fn() -> Duration,
    ) -> Result<(), Error> {
        self.just_polled = None;
        for _ in 0..self.copies_of_largest_ring() + SPARE_VISITS {
            self.visit(target, &clock)?;
            let mut halted = self.images.iter().map(|(_, cores)| &self.cores[cores.start]);
            let is_behind = halted
                .any(|core| core.is_traced() && core.started.iter().any(|it| it.ring.is_behind()));
            if !is_behind && !self.backlog.awaiting_any() {
                break;
            }
        }
        Ok(())
    }

    /// Marks the halts that have just ended, by their cores' numbers, and gives the time until the next.
    pub fn note_pauses(&mut self, pauses: &[(usize, Pause)]) -> Duration {
        for &(id, pause) in pauses {
            let has_id = |core: &Option<Started>| core.as_ref().is_some_and(|core| core.id == id);
            if let Some(core) = self.cores.iter().position(|core| has_id(&core.started)) {
                self.backlog.add_note(core, Note::Pause(pause));
            }
        }
        let bytes = std::mem::take(&mut self.cadence.bytes);
        let fills = self
            .cores
            .iter()
            .zip(bytes)
            .map(|(core, bytes)| bytes as f32 / core.map.ring.len as f32);
        // It at most doubles, since one quiet stretch says little.
        let factor = FILL / fills.fold(FILL / 2.0, f32::max);
        let is_wanted = pauses.is_empty() || self.cores.iter().any(|core| !core.outbox.is_empty());
        let most = if is_wanted { Duration::ZERO } else { self.cadence.until_due };
        // The firmware has at least half of the time, even if that loses events.
        let took = pauses.iter().map(|(_, pause)| Duration::from_micros(pause.1.into())).max();
        let rest = self.cadence.rest.mul_f32(factor).min(most).max(took.unwrap_or_default());
        self.cadence.rest = rest.clamp(RESTS.0, RESTS.1);
        self.cadence.rest
    }

    pub(super) fn copies_of_largest_ring(&self) -> u64 {
        let largest = self.cores.iter().map(|core| core.map.ring.len).max().unwrap_or_default();
        u64::from(largest) / MAX_COPY
    }
}
