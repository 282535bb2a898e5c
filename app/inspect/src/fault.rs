//! Why a ring could not be read to its end.

use ipcscope_trace::FindingKind;

use crate::{Finding, Missing, Queue, Sureness};

const DOUBT: &str = "First make sure that the ring is described rightly, and that no core ran while a dump was taken.";

#[derive(Debug)]
pub(crate) enum Fault {
    /// Which proves nothing about the ring.
    Missing(Missing),
    /// A broken invariant, as a clause about "it", and what to look for.
    Corrupt { what: String, fix: String },
}

impl From<Missing> for Fault {
    fn from(missing: Missing) -> Self {
        Self::Missing(missing)
    }
}

impl Fault {
    pub fn overwritten(what: String) -> Self {
        let fix = "Look for a stray write into the shared memory, a cache that is not maintained, or two images that disagree on its layout.";
        Self::Corrupt { what, fix: fix.into() }
    }

    pub fn released_twice(what: String, side: &str) -> Self {
        let fix = format!(
            "Look for a buffer that the {side} releases twice, or releases without having held it."
        );
        Self::Corrupt { what, fix }
    }

    /// Gives a finding, or adds a note to `queue` if nothing is proved.
    pub fn report(self, queue: &mut Queue, sureness: Sureness) -> Option<Finding> {
        let note = match self {
            Self::Missing(missing) => format!("It is not all there: {missing}."),
            // A torn reading can look like anything.
            Self::Corrupt { .. } if queue.is_moving => return None,
            Self::Corrupt { what, .. } if sureness == Sureness::Possible => {
                format!("It may be no ring, or not set up yet: {what}.")
            }
            Self::Corrupt { what, fix } => {
                let message = format!("`{}` is corrupt: {what}", queue.name);
                let finding =
                    Finding::new(FindingKind::RingCorrupt, message, format!("{fix} {DOUBT}"));
                return Some(Finding { queue: Some(queue.name.clone()), ..finding });
            }
        };
        queue.notes.push(note);
        None
    }
}
