//! `unbound-send`: a send or a find is for a name that nobody made.

use std::collections::BTreeMap;

use ipcscope_model::{ChannelId, ContextId, SourceId};
use ipcscope_values::closest;
use ipcscope_wire::vocabulary::{Class, Namespace, Outcome};
use serde::{Deserialize, Serialize};

use super::{Attempt, PATIENCE_NS};
use crate::state::diagnosis::FindingKind::UnboundSend;
use crate::state::diagnosis::{Clue, Severity, Topic, Wording};
use crate::state::{Channel, State, Subject};

/// A wait this long for a name is a warning, even if no other name is like it.
const LONG_WAIT_NS: u64 = 10_000_000_000;

/// The refused sends to deleted channels that are yet to be judged, by core and channel.
pub(super) type Strays = BTreeMap<(usize, ChannelId), Stray>;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(in crate::state::diagnosis) struct Stray {
    first_ns: u64,
    last_ns: u64,
    count: u32,
    instance: u32,
    source: Option<SourceId>,
}

/// All that can change the verdict on a missing name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Grounds {
    /// That of the registry.
    revision: u64,
    is_fatal: bool,
    is_long: bool,
}

/// `uart0` is no misspelling of `uart1`.
fn are_siblings(one: &str, other: &str) -> bool {
    let letters = |name: &str| name.replace(|it: char| it.is_ascii_digit(), "");
    letters(one) == letters(other)
}

impl State {
    pub(super) fn judge_missing(&mut self, attempt: &mut Attempt) -> Option<(Topic, Wording)> {
        let is_long = attempt.held_ns >= LONG_WAIT_NS;
        let grounds =
            Grounds { revision: self.registry.revision, is_fatal: attempt.is_fatal, is_long };
        if attempt.grounds.replace(grounds) == Some(grounds) {
            return None;
        }
        let (name, is_pool) = (&attempt.name, attempt.among == Namespace::Pools);
        // With a full registry, what has the name may be unlisted.
        let is_unlisted = attempt.outcome == Outcome::Missing
            && self.channels.iter().any(|it| it.creator.is_none());
        if !attempt.is_fatal && !is_pool && (self.namesake(name).is_some() || is_unlisted) {
            self.pardon(attempt);
            attempt.said = None;
            return None;
        }
        // A channel that another core made, and that nobody has found, is one that was meant.
        let is_unfound = |it: &&Channel| {
            it.creator != Some(attempt.core)
                && it.writers.is_empty()
                && !are_siblings(&it.name, name)
        };
        let others = || self.channels.iter().filter(|it| !it.deleted && it.name != *name);
        let meant = match is_pool {
            true => closest(name, self.pools.iter().map(|it| &*it.name)),
            false => closest(name, others().filter(is_unfound).map(|it| &*it.name)),
        };
        let severity = match attempt.outcome {
            _ if attempt.is_fatal || meant.is_some() => Severity::Error,
            Outcome::Awaited if is_long => Severity::Warning,
            _ => Severity::Note,
        };
        if attempt.said.is_some_and(|(_, said)| said <= severity) {
            return None;
        }
        let nearest =
            meant.or_else(|| closest(name, others().map(|it| &*it.name)).filter(|_| !is_pool));
        let verb = if attempt.outcome == Outcome::Awaited { "waits for" } else { "looked for" };
        let deed = format!("{verb} {}`{name}`", if is_pool { "the pool " } else { "" });
        let hint = nearest.map(|it| format!("; the nearest name is `{it}`")).unwrap_or_default();
        let is_made_since = !is_pool && self.namesake(name).is_some();
        let (why, fix) = match nearest {
            _ if is_made_since => ("did not exist then", "wait for it with a timeout".into()),
            Some(it) => {
                ("nobody has made", format!("if `{it}` is meant, spell it alike on both cores"))
            }
            None => ("nobody has made", "make it before it is needed, or correct the name".into()),
        };
        let channel = meant.filter(|_| !is_pool).and_then(|it| self.namesake(it));
        let made = channel.and_then(|id| self.making(id, attempt.time_ns));
        let wording = Wording {
            message: format!("{} {deed}, which {why}{hint}", self.core_label(attempt.core)),
            fix,
            evidence: made.into_iter().chain([attempt.clue(deed)]).collect(),
            severity: Some(severity),
            channel,
            ..Wording::default()
        };
        Some((UnboundSend.on(attempt.core).at(attempt.source).case(attempt.case()), wording))
    }

    /// A put was refused, since its channel has been deleted.
    pub(super) fn note_stray(
        &mut self,
        id: ChannelId,
        instance: u32,
        core: usize,
        source: Option<SourceId>,
    ) {
        let now_ns = self.now_ns;
        let new = Stray { first_ns: now_ns, last_ns: now_ns, count: 0, source, instance };
        let stray = self.diagnosis.peers.strays.entry((core, id)).or_insert(new);
        // A writer that meets each of many deletions once has done nothing wrong.
        if stray.instance != instance {
            *stray = new;
        }
        (stray.last_ns, stray.count) = (now_ns, stray.count.saturating_add(1));
    }

    /// One refusal is how a writer learns of the deletion, so only those that go on count.
    pub(super) fn review_strays(&mut self) {
        let mut strays = std::mem::take(&mut self.diagnosis.peers.strays);
        strays.retain(|&(core, id), stray| {
            let Stray { first_ns, last_ns, count, source, .. } = *stray;
            let channel = &self.channels[id.index()];
            let goes_on = count >= 4 && last_ns - first_ns >= PATIENCE_NS / 2;
            if !goes_on && !self.has_trapped_after(core, last_ns) {
                return self.now_ns - last_ns < PATIENCE_NS;
            }
            let deed = format!("sent to `{}` after it was deleted", channel.name);
            let clue =
                |time_ns: u64| Clue { source, ..Clue::of_core(time_ns as i64, core, deed.clone()) };
            let mut evidence = vec![clue(first_ns), clue(last_ns)];
            evidence.dedup();
            let fix =
                "stop at the first refusal, and find the channel again once it is remade".into();
            let message = format!("{} {deed}", self.core_label(core));
            let topic = UnboundSend.on(core).about(Subject::Channel(id)).at(source);
            self.raise(topic, |_| Wording { fix, evidence, ..message.into() });
            false
        });
        self.diagnosis.peers.strays = strays;
    }

    /// A call or an active message came back from a core that has no handler for it.
    pub(super) fn note_unhandled(&mut self, id: ContextId, core: usize, source: Option<SourceId>) {
        self.raise(UnboundSend.on(core).about(Subject::Context(id)).at(source), |state| {
            let name = &state.contexts[id.index()].name;
            let served = state.contexts_of(Class::Handler).map(|(_, it)| &*it.name);
            let nearest = closest(name, served.filter(|it| it != name));
            let hint = nearest.map(|it| format!("; the nearest is `{it}`")).unwrap_or_default();
            let deed = format!("called `{name}` on a core that has no handler for it");
            Wording {
                message: format!("{} {deed}{hint}", state.core_label(core)),
                fix: "add its handler to that core's server, or correct the name or the core"
                    .into(),
                evidence: vec![Clue { source, ..Clue::of_core(state.now_ns as i64, core, deed) }],
                ..Wording::default()
            }
        });
    }

    /// A library has dropped a message for an address at which nothing receives.
    pub(in crate::state) fn note_undelivered(&mut self, id: ChannelId, core: usize, address: u32) {
        let topic = UnboundSend.on(core).about(Subject::Channel(id));
        if self.diagnosis.places.contains_key(&topic) {
            return;
        }
        let name = &self.channels[id.index()].name;
        let deed =
            format!("dropped a message of `{name}`, since it has no endpoint at address {address}");
        let wording = Wording {
            message: format!("{} {deed}", self.core_label(core)),
            fix: "the sender is not told, so create the endpoint first or correct the address"
                .into(),
            evidence: vec![Clue::of_core(self.now_ns as i64, core, deed)],
            ..Wording::default()
        };
        self.affirm(topic, wording);
    }
}
