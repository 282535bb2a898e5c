//! A recording of a trace from some round on.

use std::collections::HashSet;
use std::fs::File;

use anyhow::Result;
use ipcscope_model::{Manifest, Note, Round};
use ipcscope_recording::Writer;
use ipcscope_trace::{Opening, State};

pub struct Excerpt {
    pub writer: Writer,
    /// `None` if it has the trace from its start.
    late: Option<Late>,
}

struct Late {
    opening: Opening,
    /// The latest round, which waits for notes of what it led to.
    held: Option<Round>,
    /// Findings that last held before this are not its concern.
    since_ns: u64,
    /// By their places in the state's list.
    noted: HashSet<usize>,
    finding_changes: u64,
}

impl Excerpt {
    /// `file` must be empty. It is told of the findings from `since_ns` on.
    pub fn new(
        file: File,
        manifest: &Manifest,
        opening: Option<Opening>,
        since_ns: u64,
    ) -> Result<Self> {
        let Some(opening) = opening else {
            return Ok(Self { writer: Writer::new(file, manifest)?, late: None });
        };
        let mut manifest = Manifest { from_reset: false, ..manifest.clone() };
        let earlier_ns =
            manifest.labels.get(Opening::LABEL).and_then(|ns| ns.parse().ok()).unwrap_or(0);
        manifest.labels.insert(
            Opening::LABEL.into(),
            opening.offset_ns.saturating_add(earlier_ns).to_string(),
        );
        let mut writer = Writer::new(file, &manifest)?;
        opening.rounds.iter().try_for_each(|round| writer.push(round))?;
        let noted = HashSet::new();
        let late = Late { opening, held: None, since_ns, noted, finding_changes: 0 };
        Ok(Self { writer, late: Some(late) })
    }

    pub fn push(&mut self, round: &Round) -> Result<()> {
        let Some(late) = &mut self.late else { return Ok(self.writer.push(round)?) };
        let mut round = round.clone();
        late.opening.fit(&mut round);
        Ok(late.held.replace(round).iter().try_for_each(|round| self.writer.push(round))?)
    }

    /// Notes what the whole trace has found by the latest round, as that may rest on older events.
    pub fn note_findings(&mut self, state: &State) {
        let Some(Late { opening, held: Some(round), since_ns, noted, finding_changes }) =
            &mut self.late
        else {
            return;
        };
        if std::mem::replace(finding_changes, state.finding_changes()) == state.finding_changes() {
            return;
        }
        for (place, finding) in state.findings.iter().enumerate() {
            if finding.held_ns >= *since_ns && noted.insert(place) {
                let note = finding.recalled(state, opening.offset_ns);
                round.cores[finding.core].notes.extend(note.map(|it| Note::Finding(it.into())));
            }
        }
    }

    /// The whole trace's time at its zero, and from when it has every core. `None` if it has all.
    pub fn start_ns(&self) -> Option<(u64, u64)> {
        self.late.as_ref().map(|late| (late.opening.offset_ns, late.since_ns))
    }

    pub fn finish(mut self, is_truncated: bool) -> Result<()> {
        let held = self.late.and_then(|late| late.held);
        let pushed = held.iter().try_for_each(|round| self.writer.push(round));
        let marked = if is_truncated { self.writer.cut_short() } else { Ok(()) };
        Ok(pushed.and(marked).and(self.writer.finish())?)
    }
}
