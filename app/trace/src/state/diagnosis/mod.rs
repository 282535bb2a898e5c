//! The lints, each of which names one kind of bug.
//!
//! A lint hears of an event from a cold path of the state, or looks at the whole state in a review.
//! Neither costs a healthy message anything. No finding rests on an event's absence from a blind
//! spot, nor on what the host itself did.

mod accumulator_stall;
mod bench;
mod buffers;
mod causes;
mod config;
mod core_never_started;
mod deadlock;
mod deed;
mod finding;
mod kind;
mod life;
mod long_atomic;
mod lost_tell;
mod lost_wakeup;
mod outline;
mod over_subscribed;
mod peer_reset;
mod peers;
mod queue_overflow;
mod race;
mod recalled;
mod restart;
mod silence;
mod tasks;
mod trap;
mod unanswered_ask;
mod unexpected_reset;
mod users;
mod vigil;

use std::collections::HashMap;
use std::sync::Arc;

use ipcscope_model::{ChannelId, Recalled, SourceId};
use serde::{Deserialize, Serialize};

use super::{State, Subject};
pub(crate) use buffers::Act;
pub use config::{Config, Limits};
pub use deadlock::Knot;
pub(crate) use deed::Deed;
pub use finding::{Clue, Finding};
pub use kind::{FindingKind, Severity};
pub use silence::Silence;

/// The most of the target's time between two reviews.
const REVIEW_NS: u64 = 50_000_000;

/// Of one kind. Any further ones are counted with the last.
const MAX_FINDINGS: usize = 200;

/// What the lints remember.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Diagnosis {
    /// Each finding's place in the state's list.
    places: HashMap<Topic, usize>,
    by_kind: HashMap<FindingKind, Vec<usize>>,
    bench: bench::Bench,
    is_excerpt: bool,
    meddled_ns: Option<u64>,
    holds: long_atomic::Holds,
    inquiries: unanswered_ask::Inquiries,
    races: Option<Box<race::Races>>,
    tells: lost_tell::Tells,
    review_due_ns: u64,
    restarts: restart::Restarts,
    /// The severity of each finding when it was last tried as a cause and as a consequence.
    linked: Vec<Severity>,
    /// No part of a checkpoint, which may be passed on in a recording.
    #[serde(skip)]
    config: Arc<Config>,
    silenced: silence::Silenced,
    changes: u64,
    last_ns: u64,
    vigil: vigil::Vigil,
    users: users::Users,
    knots: Vec<Knot>,
    wakeups: lost_wakeup::Wakeups,
    overflows: queue_overflow::Overflows,
    buffers: buffers::Buffers,
    peers: peers::Peers,
    /// With their cores.
    recalled: Vec<(usize, Recalled)>,
}

/// What a finding is about. Repeats of one fold together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Topic {
    pub kind: FindingKind,
    pub core: usize,
    pub subject: Subject,
    pub source: Option<SourceId>,
    /// Keeps apart findings that are alike in all the rest.
    pub case: u32,
}

/// What a lint has to say; see [`Finding`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Wording {
    pub message: String,
    pub fix: String,
    pub evidence: Vec<Clue>,
    pub figure: Vec<String>,
    /// If it is not that of its kind.
    pub severity: Option<Severity>,
    /// If its subject is none.
    pub channel: Option<ChannelId>,
}

impl FindingKind {
    pub(super) fn on(self, core: usize) -> Topic {
        Topic { kind: self, core, subject: Subject::None, source: None, case: 0 }
    }
}

impl Topic {
    pub fn about(self, subject: Subject) -> Self {
        Self { subject, ..self }
    }

    pub fn at(self, source: Option<SourceId>) -> Self {
        Self { source, ..self }
    }

    pub fn case(self, case: u32) -> Self {
        Self { case, ..self }
    }
}

impl From<String> for Wording {
    fn from(message: String) -> Self {
        Self { message, ..Self::default() }
    }
}

impl Wording {
    /// From a text that other commands show whole: what is wrong, a semicolon, and the cure.
    pub fn of_advice(text: &str) -> Self {
        let (message, fix) = text.split_once("; ").unwrap_or((text, ""));
        Self { message: message.into(), fix: fix.into(), ..Self::default() }
    }
}

impl State {
    /// How much the lints let pass.
    pub fn limits(&self) -> &Limits {
        &self.diagnosis.config.limits
    }

    /// What the project has told the lints.
    pub fn config(&self) -> &Arc<Config> {
        &self.diagnosis.config
    }

    pub(crate) fn configure(&mut self, config: Arc<Config>) {
        self.diagnosis.config = config;
    }

    /// Rises whenever a finding comes, comes again or is found to last.
    #[inline]
    pub fn finding_changes(&self) -> u64 {
        self.diagnosis.changes
    }

    /// When a finding last came, or came again.
    #[inline]
    pub fn last_finding_ns(&self) -> u64 {
        self.diagnosis.last_ns
    }

    /// Counts one more time that something has happened. Only the first is put in words.
    #[cold]
    pub(super) fn raise(&mut self, topic: Topic, wording: impl FnOnce(&Self) -> Wording) {
        match self.place_of(topic) {
            _ if self.diagnosis.silenced.topics.contains(&topic) => {}
            Some(place) => self.count_finding(place, 1),
            None => self.add_finding(topic, wording(self)),
        }
    }

    /// Says that something holds, in words that replace any earlier ones.
    #[cold]
    pub(super) fn affirm(&mut self, topic: Topic, wording: Wording) {
        match self.diagnosis.places.get(&topic) {
            Some(&place) => {
                let finding = &mut self.findings[place];
                (finding.message, finding.fix) = (wording.message, wording.fix);
                (finding.evidence, finding.figure) = (wording.evidence, wording.figure);
                finding.held_ns = self.now_ns;
                self.diagnosis.changes += 1;
            }
            None if self.place_of(topic).is_none() => self.add_finding(topic, wording),
            None => {}
        }
    }

    /// As [`State::affirm`], for a finding whose severity may change.
    fn declare(&mut self, topic: Topic, wording: Wording) {
        let severity = wording.severity.unwrap_or(topic.kind.severity());
        self.affirm(topic, wording);
        if let Some(&place) = self.diagnosis.places.get(&topic) {
            self.regrade(place, severity);
        }
    }

    /// ` at decoder.rs:88`, or nothing.
    fn at_line(&self, source: Option<SourceId>) -> String {
        source.map(|id| format!(" at {}", self.sources[id.index()])).unwrap_or_default()
    }

    pub(super) fn has_found(&self, kind: FindingKind) -> bool {
        self.diagnosis.by_kind.contains_key(&kind)
    }

    /// Changes how much a finding matters, and so what may follow from it.
    fn regrade(&mut self, place: usize, severity: Severity) {
        if std::mem::replace(&mut self.findings[place].severity, severity) != severity {
            self.findings[place].held_ns = self.now_ns;
            self.diagnosis.changes += 1;
        }
    }

    fn place_of(&self, topic: Topic) -> Option<usize> {
        let Diagnosis { places, by_kind, .. } = &self.diagnosis;
        places.get(&topic).or_else(|| by_kind.get(&topic.kind)?.get(MAX_FINDINGS - 1)).copied()
    }

    /// Raises a finding's count to what a counter on the target says.
    fn recount(&mut self, place: usize, count: u64) {
        if let times @ 1.. = count.saturating_sub(self.findings[place].count) {
            self.count_finding(place, times);
        }
    }

    fn count_finding(&mut self, place: usize, times: u64) {
        let (finding, now_ns) = (&mut self.findings[place], self.now_ns);
        (finding.count, finding.last_ns, finding.held_ns) = (finding.count + times, now_ns, now_ns);
        (self.diagnosis.changes, self.diagnosis.last_ns) = (self.diagnosis.changes + 1, now_ns);
    }

    fn add_finding(&mut self, topic: Topic, wording: Wording) {
        if self.silence(topic, &wording) {
            return;
        }
        let Topic { kind, core, subject, source, .. } = topic;
        let Wording { message, fix, evidence, figure, severity, channel } = wording;
        self.diagnosis.places.insert(topic, self.findings.len());
        self.diagnosis.by_kind.entry(kind).or_default().push(self.findings.len());
        self.findings.push(Finding {
            kind,
            severity: severity.unwrap_or(kind.severity()),
            message,
            fix,
            evidence,
            figure,
            time_ns: self.now_ns,
            last_ns: self.now_ns,
            held_ns: self.now_ns,
            count: 0,
            core,
            subject,
            channel: if let Subject::Channel(id) = subject { Some(id) } else { channel },
            source,
            cause: None,
        });
        self.count_finding(self.findings.len() - 1, 1);
    }

    /// Has the next round end in a review, even if the target's time stands still.
    pub(crate) fn hasten_review(&mut self) {
        self.diagnosis.review_due_ns = 0;
    }

    /// Between two rounds, reviews if that is due, and puts each new finding under its cause.
    pub(crate) fn diagnose(&mut self) {
        self.review();
        self.link_causes();
    }

    /// Runs the lints that look for what has lasted too long.
    pub(crate) fn review(&mut self) {
        if self.now_ns < self.diagnosis.review_due_ns {
            return;
        }
        self.diagnosis.review_due_ns = self.now_ns.saturating_add(REVIEW_NS);
        self.review_tasks();
        self.review_restarts();
        self.review_starts();
        self.review_waits();
        self.review_peers();
        self.review_buffers();
        self.explain_slowest();
    }
}
