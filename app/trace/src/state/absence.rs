//! The cores that give no events, and why.

use std::collections::{BTreeMap, BTreeSet};

use ipcscope_model::{Absence, printable};
use serde::{Deserialize, Serialize};

use super::diagnosis::Wording;
use super::{Activity, FindingKind, State};

/// The most that is kept of a file's name from a recording.
const MAX_NAME: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Absences {
    /// By index.
    traced: BTreeMap<usize, Absence>,
    /// The numbers of the cores that run an image whose ELF was not given.
    untraced: BTreeSet<u8>,
}

impl State {
    /// Why the core at this index gives no events, if the host has said. It is safe to print.
    pub fn absence(&self, core: usize) -> Option<&Absence> {
        let absence = self.absences.traced.get(&core)?;
        (hides_events(absence) || self.cores[core].activity() == Activity::NotStarted)
            .then_some(absence)
    }

    /// Whether a core may be running although no event of it has been seen.
    pub(super) fn runs_unseen(&self, core: usize) -> bool {
        !self.cores[core].started && self.absence(core).map_or(self.from_reset, hides_events)
    }

    /// A sentence for each core that is missing from the trace, unless a finding names it.
    pub fn missing_cores(&self) -> Vec<String> {
        let traced = (0..self.cores.len()).filter_map(|core| {
            let absence = self.absence(core).filter(|absence| finding_for(absence).is_none())?;
            Some(format!("Core {} {absence}.", self.cores[core].id))
        });
        let untraced = self.absences.untraced.iter().map(|id| {
            format!("Core {id} runs an image whose ELF was not given, or has no agent; pass one that has, to trace it.")
        });
        traced.chain(untraced).collect()
    }

    pub(super) fn learn_absence(&mut self, core: usize, mut absence: Absence) {
        if let Absence::NotLoaded(name) = &mut absence {
            *name = printable(&name[..name.floor_char_boundary(MAX_NAME)]);
        }
        if let Some(kind) = finding_for(&absence) {
            let message = format!("core {} {absence}", self.cores[core].id);
            self.affirm(kind.on(core), Wording::of_advice(&message));
        }
        if hides_events(&absence) && self.absence(core) != Some(&absence) {
            self.begin_absence(core);
        }
        self.absences.traced.insert(core, absence);
    }

    pub(super) fn learn_untraced(&mut self, id: u8) {
        self.absences.untraced.insert(id);
    }

    /// A reading of its tables shows that a core is there.
    pub(super) fn note_presence(&mut self, core: usize) {
        if self.absences.traced.remove(&core).is_some() {
            self.end_absence(core);
        }
    }
}

/// These come and go, so a finding keeps them in sight.
fn finding_for(absence: &Absence) -> Option<FindingKind> {
    match absence {
        Absence::ReadsZero => Some(FindingKind::ReadsZero),
        Absence::Garbled => Some(FindingKind::RingGarbled),
        _ => None,
    }
}

/// Whether the core may run on, so that its events are missing.
fn hides_events(absence: &Absence) -> bool {
    use Absence::{Overwritten, ReadsZero, Unreachable, Wiped};
    matches!(absence, Unreachable | ReadsZero | Wiped | Overwritten)
}
