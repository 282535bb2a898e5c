//! `name-clash`: a name is made twice, or databases disagree on it.

use ipcscope_wire::vocabulary::{Class, Namespace};

use super::{Attempt, PATIENCE_NS, subject};
use crate::state::diagnosis::FindingKind::NameClash;
use crate::state::diagnosis::{Clue, Topic, Wording};
use crate::state::{Context, State, Subject};

/// A core that has been silent for longer may have been stopped, and so cannot keep its copy.
const SILENCE_NS: u64 = 500_000_000;

impl State {
    pub(super) fn judge_taken(&self, attempt: &Attempt) -> Option<(Topic, Wording)> {
        let name = &attempt.name;
        let channel = self.namesake(name).filter(|_| attempt.among == Namespace::Channels);
        let made = channel.and_then(|id| self.making(id, attempt.time_ns));
        let owner = match attempt.among {
            Namespace::Channels => made.as_ref().map(|it| it.core),
            _ => self
                .names()
                .iter()
                .find(|it| it.name == name)
                .and_then(|it| self.core_with_id(it.owner)),
        };
        let owner = owner.map_or("another core".into(), |core| self.core_label(core));
        let place = made.as_ref().and_then(|it| it.source);
        let place = self.at_line(place);
        let core = self.core_label(attempt.core);
        let wording = Wording {
            message: format!("{core} could not make `{name}`, since {owner} had made it{place}"),
            fix: "give each a name of its own, or delete the first before making it again".into(),
            evidence: made
                .into_iter()
                .chain([attempt.clue(format!("was refused `{name}`"))])
                .collect(),
            ..Wording::default()
        };
        let topic = NameClash.on(attempt.core).about(subject(channel)).at(attempt.source);
        Some((topic.case(attempt.case()), wording))
    }

    /// Looks for copies of a name that have had different owners or values for too long.
    pub(super) fn review_databases(&mut self) {
        let is_running = |core: usize| {
            self.cores[core].trap.is_none() && self.alive_ns(core) + SILENCE_NS >= self.now_ns
        };
        let entries = self.contexts_of(Class::Entry).filter(|(_, it)| !it.deleted);
        let entries =
            entries.filter_map(|(id, it)| Some((it, id, it.creator?, it.variable.value?)));
        let mut entries = Vec::from_iter(entries.filter(|it| is_running(it.2)));
        let is_copy = |it: &Context, core: usize| it.capacity != u32::from(self.cores[core].id);
        entries.sort_by_key(|&(it, _, core, _)| (&it.name, is_copy(it, core), core));
        let mut clashes = Vec::new();
        for namesakes in entries.chunk_by(|one, other| one.0.name == other.0.name) {
            let (first, _, keeper, value) = namesakes[0];
            let odd = namesakes.iter().find(|it| (it.0.capacity, it.3) != (first.capacity, value));
            let Some(&(odd, id, core, own)) = odd else { continue };
            let (name, cores) = (&odd.name, [keeper, core].map(|it| self.core_label(it)));
            let (message, fix) = match odd.capacity == first.capacity {
                true => (
                    format!(
                        "`{name}` is {value} on {}, and has stayed {own} on {}",
                        cores[0], cores[1]
                    ),
                    "have both cores run their database's agent and serve its handler",
                ),
                false => (
                    format!(
                        "cores {} and {} have both made the name `{name}`",
                        first.capacity, odd.capacity
                    ),
                    "let one core own it, or give each a name of its own",
                ),
            };
            let clue = |core, value| {
                Clue::of_core(self.now_ns as i64, core, format!("has `{name}` as {value}"))
            };
            let evidence = vec![clue(keeper, value), clue(core, own)];
            let topic = NameClash.on(core).about(Subject::Context(id));
            // This rises while a copy follows, even if it is behind at every review.
            let progress = odd.variable.writes;
            clashes.push((
                topic,
                progress,
                Wording { fix: fix.into(), evidence, ..message.into() },
            ));
        }
        for (topic, progress, wording) in clashes {
            if self.diagnosis.vigil.has_lasted(topic, progress, PATIENCE_NS) {
                self.affirm(topic, wording);
            }
        }
    }
}
