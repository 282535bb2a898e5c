//! The lints on what cores must agree on: names, layouts and the indices of their queues.

mod difference;
mod layout_mismatch;
mod name_clash;
mod ring_corrupt;
mod unbound_send;

use std::collections::BTreeMap;

use ipcscope_model::{ChannelId, Event, SourceId, Tables};
use ipcscope_wire::vocabulary::{Class, Namespace, Outcome, Refusal};
use serde::{Deserialize, Serialize};

use super::{Clue, Severity, Topic};
use crate::state::registry::name;
use crate::state::{State, Subject};

/// How long a failure may stand before it is more than the order in which cores start.
const PATIENCE_NS: u64 = 1_000_000_000;

/// A trap this soon after a failure is taken to be over it.
const AT_ONCE_NS: u64 = 5_000_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Peers {
    /// By core, namespace and name, as the latest tables have them.
    attempts: BTreeMap<(usize, u8, String), Attempt>,
    /// By core: the instance of its latest failed attempts, and when each failed.
    failures: BTreeMap<usize, Vec<(u32, u64)>>,
    layouts: layout_mismatch::Layouts,
    rings: ring_corrupt::Rings,
    strays: unbound_send::Strays,
}

/// How a core's latest use of a name went.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Attempt {
    core: usize,
    among: Namespace,
    name: String,
    outcome: Outcome,
    detail: u32,
    anchor: u32,
    instance: u32,
    source: Option<SourceId>,
    /// When it failed, or else when the tables first showed it.
    time_ns: u64,
    /// Whether its core trapped straight after.
    is_fatal: bool,
    /// For how long it has failed while no debugger held a core.
    held_ns: u64,
    /// What has been said of it.
    said: Option<(Topic, Severity)>,
    /// What it was last judged by, if its name is missing.
    grounds: Option<unbound_send::Grounds>,
}

impl Attempt {
    /// Keeps apart the findings of names that one line uses.
    fn case(&self) -> u32 {
        self.name.bytes().fold(0, |case: u32, byte| case.wrapping_mul(31).wrapping_add(byte.into()))
    }

    fn clue(&self, text: String) -> Clue {
        Clue { source: self.source, ..Clue::of_core(self.time_ns as i64, self.core, text) }
    }

    fn is_overdue(&self) -> bool {
        self.is_fatal || self.held_ns >= PATIENCE_NS
    }

    /// A core that polls goes back and forth between waiting and giving up.
    fn standing(&self) -> Outcome {
        if self.outcome == Outcome::Awaited { Outcome::Missing } else { self.outcome }
    }
}

impl State {
    /// Takes in what a core's tables say of the names that it has used and the channels that it shares.
    pub(in crate::state) fn note_attempts(&mut self, core: usize, tables: &Tables) {
        self.note_declarations(core, tables);
        self.diagnosis.peers.rings.note_boots(core, tables.status.boot);
        let attempts = &mut self.diagnosis.peers.attempts;
        let mut old = BTreeMap::from_iter(attempts.extract_if(.., |key, _| key.0 == core));
        for object in tables.objects.iter().filter(|it| it.class == Class::Attempt as u8) {
            let among = u8::try_from(object.key).ok().and_then(Namespace::from_code);
            let (Some(among), Some(outcome)) = (among, Outcome::from_code(object.kind)) else {
                continue;
            };
            let name = name(tables, object).unwrap_or_default();
            let key = (core, among as u8, name.clone());
            // A failure that ended its core's run stands until it has been judged.
            let is_pending = old.get(&key).is_some_and(|it| it.is_fatal && it.said.is_none());
            if !object.is_from_boot(tables.status.boot) && !is_pending {
                continue;
            }
            let mut attempt = Attempt {
                core,
                among,
                name,
                outcome,
                detail: object.capacity,
                anchor: object.type_anchor,
                instance: object.instance,
                source: self.source_at(tables, object.site),
                time_ns: self.now_ns,
                is_fatal: false,
                held_ns: 0,
                said: None,
                grounds: None,
            };
            match old.remove(&key) {
                Some(last) if last.instance == attempt.instance => attempt = last,
                Some(last) if last.standing() == attempt.standing() && outcome != Outcome::Done => {
                    (attempt.held_ns, attempt.said) = (last.held_ns, last.said);
                }
                Some(last) if outcome == Outcome::Done && last.outcome != outcome => {
                    self.pardon(&last)
                }
                _ => {}
            }
            self.diagnosis.peers.attempts.insert(key, attempt);
        }
    }

    /// The event of a failed attempt, which gives only its time.
    pub(in crate::state) fn note_failure(&mut self, core: usize, instance: u32) {
        const KEPT: usize = 16;
        let failures = self.diagnosis.peers.failures.entry(core).or_default();
        failures.truncate(KEPT - 1);
        failures.insert(0, (instance, self.now_ns));
    }

    /// A put or a call of `instance` has been refused.
    #[cold]
    pub(in crate::state) fn note_refusal(
        &mut self,
        why: Option<Refusal>,
        subject: Subject,
        instance: u32,
        event: &Event,
    ) {
        let (core, source) = (usize::from(event.core), event.source);
        match (why.filter(|_| !event.injected), subject) {
            (Some(Refusal::NoChannel), Subject::Channel(id))
                if !self.channels[id.index()].is_current(instance) =>
            {
                self.note_stray(id, instance, core, source)
            }
            // The calls of the host, and of the runtime itself, have no line.
            _ if source.is_none() => {}
            (Some(Refusal::NoHandler), Subject::Context(id)) => {
                self.note_unhandled(id, core, source)
            }
            (Some(Refusal::OtherTypes), Subject::Context(id)) => {
                self.note_other_types(id, core, source)
            }
            _ => {}
        }
    }

    pub(super) fn review_peers(&mut self) {
        let step_ns = if self.is_debugger_holding() { 0 } else { self.diagnosis.vigil.step_ns };
        let mut attempts = std::mem::take(&mut self.diagnosis.peers.attempts);
        for attempt in attempts.values_mut() {
            attempt.held_ns += step_ns;
            self.judge(attempt);
        }
        self.diagnosis.peers.attempts = attempts;
        self.review_declarations();
        self.review_strays();
        if step_ns != 0 {
            self.review_databases();
            self.review_rings(step_ns);
        }
    }

    fn judge(&mut self, attempt: &mut Attempt) {
        let mut failures = self.diagnosis.peers.failures.get(&attempt.core).into_iter().flatten();
        if let Some(&(_, time_ns)) = failures.find(|it| it.0 == attempt.instance) {
            attempt.time_ns = time_ns;
            attempt.is_fatal = self.has_trapped_after(attempt.core, time_ns);
        }
        let verdict = match attempt.outcome {
            Outcome::Done => return self.compare_with_reader(attempt),
            Outcome::Overrun => self.judge_overrun(attempt),
            _ if !attempt.is_overdue() => None,
            Outcome::Awaited | Outcome::Missing => self.judge_missing(attempt),
            _ if attempt.said.is_some() => None,
            Outcome::Taken => self.judge_taken(attempt),
            Outcome::Mismatched => self.judge_refusal(attempt),
        };
        let Some((topic, wording)) = verdict else { return };
        let topic = attempt.said.map_or(topic, |said| said.0);
        attempt.said = Some((topic, wording.severity.unwrap_or(topic.kind.severity())));
        self.declare(topic, wording);
    }

    /// Makes a note of the finding on an attempt that has come right after all.
    fn pardon(&mut self, attempt: &Attempt) {
        let place = attempt.said.and_then(|(topic, _)| self.diagnosis.places.get(&topic));
        if let Some(&place) = place.filter(|_| !attempt.is_fatal) {
            const LATER: &str = "; that came right later";
            if !self.findings[place].message.ends_with(LATER) {
                self.findings[place].message += LATER;
            }
            self.regrade(place, Severity::Note);
        }
    }

    fn has_trapped_after(&self, core: usize, time_ns: u64) -> bool {
        let later = &self.traps[self.traps.partition_point(|trap| trap.time_ns < time_ns)..];
        later.iter().take_while(|it| it.time_ns - time_ns <= AT_ONCE_NS).any(|it| it.core == core)
    }

    /// The channel that has this name, or else one that had it.
    fn namesake(&self, name: &str) -> Option<ChannelId> {
        let all = ChannelId::all().zip(&self.channels).filter(|(_, it)| it.name == name);
        all.min_by_key(|(_, it)| it.deleted).map(|(id, _)| id)
    }

    /// That a channel was made. The tables do not say when, so it is put at `time_ns`.
    fn making(&self, id: ChannelId, time_ns: u64) -> Option<Clue> {
        let channel = &self.channels[id.index()];
        let text = format!("had made `{}`", channel.name);
        Some(Clue {
            source: channel.source,
            ..Clue::of_core(time_ns as i64, channel.creator?, text)
        })
    }
}

fn subject(channel: Option<ChannelId>) -> Subject {
    channel.map_or(Subject::None, Subject::Channel)
}
