//! A recording of a trace from some round on.

use std::collections::HashMap;
use std::fs::File;

use anyhow::Result;
use ipcscope_model::{Manifest, Note, Round};
use ipcscope_recording::Writer;
use ipcscope_trace::{Finding, Opening, Severity, State};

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
    /// How grave each was when it was noted, by its place in the state's list.
    noted: HashMap<usize, Severity>,
    finding_changes: u64,
}

/// With the label of a part of a trace, which begins this far into that of `manifest`.
pub fn as_part(manifest: &Manifest, offset_ns: u64) -> Manifest {
    let mut manifest = manifest.clone();
    let label = manifest.labels.entry(Opening::LABEL.into()).or_default();
    *label = offset_ns.saturating_add(label.parse().unwrap_or(0)).to_string();
    manifest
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
        let manifest = Manifest { from_reset: false, ..as_part(manifest, opening.offset_ns) };
        let mut writer = Writer::new(file, &manifest)?;
        opening.rounds.iter().try_for_each(|round| writer.push(round))?;
        let noted = HashMap::new();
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
        let is_recent = |finding: &&Finding| finding.held_ns >= *since_ns;
        let topic = |it: &Finding| (it.kind, it.core, state.name(it.subject), it.source);
        for (place, finding) in state.findings.iter().enumerate() {
            if is_recent(&finding)
                && noted.insert(place, finding.severity) != Some(finding.severity)
            {
                // A note replaces any earlier one on its topic, so it is of the gravest there is.
                let alike =
                    state.findings.iter().filter(|it| is_recent(it) && topic(it) == topic(finding));
                let gravest = alike.min_by_key(|it| it.severity);
                let note = gravest.and_then(|it| it.recalled(state, opening.offset_ns));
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
