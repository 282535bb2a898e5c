//! Findings that a part of a trace is told of, since their evidence may be older than it.

use ipcscope_model::{ChannelId, ContextId, Place, PoolId, Recalled, printable};

use super::{Clue, Finding, FindingKind, MAX_FINDINGS, Severity, Wording};
use crate::state::{State, Subject};

const ORIGIN: &str = "; found in the whole trace, from evidence that this part of it lacks";

impl Finding {
    /// As a note for a part of the trace whose times are less by `offset_ns`. `None` for the kinds
    /// that a limit decides, as whoever reads the part has limits of their own.
    pub fn recalled(&self, state: &State, offset_ns: u64) -> Option<Recalled> {
        if let FindingKind::LongAtomic | FindingKind::CoreNeverStarted = self.kind {
            return None;
        }
        let clue = |it: &Clue| (it.time_ns - offset_ns as i64, it.core as u8, it.text.clone());
        let place = self.source.map(|id| &state.sources[id.index()]);
        Some(Recalled {
            kind: self.kind.name().into(),
            severity: self.severity.name().into(),
            message: self.message.trim_end_matches(ORIGIN).into(),
            fix: self.fix.clone(),
            subject: state.name(self.subject).into(),
            channel: self.channel.map(|id| state.name(Subject::Channel(id)).into()),
            source: place.map(|place| (place.file.clone(), place.line)),
            evidence: self.evidence.iter().map(clue).collect(),
        })
    }
}

impl State {
    /// Whether it is of a range that was saved from a longer trace.
    pub fn is_excerpt(&self) -> bool {
        self.diagnosis.is_excerpt
    }

    /// It replaces an earlier one on its topic, which a lint has since raised or lowered.
    pub(in crate::state) fn learn_finding(&mut self, core: usize, finding: Recalled) {
        let topic = (core, &finding.kind, &finding.subject, &finding.source);
        self.diagnosis
            .recalled
            .retain(|(core, it)| (*core, &it.kind, &it.subject, &it.source) != topic);
        if self.diagnosis.recalled.len() < MAX_FINDINGS * FindingKind::ALL.len() {
            self.diagnosis.recalled.push((core, finding));
        }
    }

    /// At the end of the trace, raises those that no lint has found again.
    pub(crate) fn recall_findings(&mut self) {
        for (case, (core, it)) in (1 << 31..).zip(std::mem::take(&mut self.diagnosis.recalled)) {
            let kind = FindingKind::ALL.iter().find(|kind| kind.name() == it.kind);
            let severity = Severity::ALL.into_iter().find(|known| known.name() == it.severity);
            let Some((&kind, severity)) = kind.zip(severity) else { continue };
            let subject = self.subject_named(&it.subject);
            let is_it = |found: &Finding| {
                let is_about = match subject {
                    Subject::None => found.core == core,
                    _ => self.name(found.subject) == it.subject,
                };
                found.kind == kind && is_about
            };
            let alike = self.findings.iter().enumerate().filter(|(_, found)| is_it(found));
            let gravest = alike.map(|(place, found)| (found.severity, place)).min();
            if gravest.is_some_and(|(found, _)| found <= severity) {
                continue;
            }
            let clues = it.evidence.iter().filter(|clue| usize::from(clue.1) < self.cores.len());
            let clue = |(ns, core, text): &(i64, u8, String)| {
                Clue::of_core(*ns, usize::from(*core), printable(text))
            };
            let wording = Wording {
                message: printable(&it.message) + ORIGIN,
                fix: printable(&it.fix),
                evidence: clues.map(clue).collect(),
                figure: Vec::new(),
                severity: Some(severity),
                channel: it.channel.and_then(|name| self.channel_called(&name)),
            };
            let place = it.source.map(|(file, line)| Place { file, line, function: None });
            let source = place.map(|place| self.intern(&place));
            let topic = kind.on(core).about(subject).at(source).case(case);
            // A lint that saw less may have made less of it.
            self.diagnosis.places.extend(gravest.map(|(_, place)| (topic, place)));
            self.declare(topic, wording);
        }
        self.link_causes();
    }

    fn channel_called(&self, name: &str) -> Option<ChannelId> {
        self.channels.iter().rposition(|it| it.name == name).map(ChannelId::at)
    }

    fn subject_named(&self, name: &str) -> Subject {
        let pool = self.pools.iter().rposition(|it| it.name == name);
        let context = self.contexts.iter().rposition(|it| it.name == name);
        (self.channel_called(name).map(Subject::Channel))
            .or(pool.map(|at| Subject::Pool(PoolId::at(at))))
            .or(context.map(|at| Subject::Context(ContextId::at(at))))
            .unwrap_or(Subject::None)
    }
}
