//! The findings that a project has said it does not want.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use super::{FindingKind, Topic, Wording};
use crate::{State, Subject};

/// Beyond this many, silenced findings are still silent, but no longer counted.
const MAX_SILENCED: usize = 10_000;

/// Keeps one kind of finding from being raised.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Silence {
    /// Which.
    pub kind: FindingKind,
    /// Only on the channels that match this glob.
    pub channel: Option<String>,
    /// Only on the pools that match this one.
    pub pool: Option<String>,
    /// Only on the tasks, variables and other named things that match this one.
    pub name: Option<String>,
    /// Why.
    pub reason: Option<String>,
}

impl Silence {
    /// Whether it keeps back a finding of `kind` about a channel, a pool and a named thing.
    pub fn covers(&self, kind: FindingKind, subjects: [Option<&str>; 3]) -> bool {
        let fits = |(glob, subject): (&Option<String>, Option<&str>)| {
            let matches = |glob| subject.is_some_and(|it| WildMatch::new(glob).matches(it));
            glob.as_deref().is_none_or(matches)
        };
        let globs = [&self.channel, &self.pool, &self.name];
        self.kind == kind && globs.into_iter().zip(subjects).all(fits)
    }
}

/// What has been silenced so far.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Silenced {
    pub topics: HashSet<Topic>,
    /// By the silence's place in the configuration.
    counts: Vec<u64>,
}

impl State {
    /// Each of the project's silences, and how many findings it has kept back.
    pub fn silenced(&self) -> impl Iterator<Item = (&Silence, u64)> {
        let counts = self.diagnosis.silenced.counts.iter().copied().chain(std::iter::repeat(0));
        self.config().silences.iter().zip(counts)
    }

    /// Says whether the project does not want this finding, and if so counts it.
    pub(super) fn silence(&mut self, topic: Topic, wording: &Wording) -> bool {
        let (mut channel, mut pool, mut name) = (wording.channel.map(Subject::Channel), None, None);
        match topic.subject {
            Subject::Channel(_) => channel = Some(topic.subject),
            Subject::Pool(_) => pool = Some(topic.subject),
            Subject::Context(_) => name = Some(topic.subject),
            Subject::None => {}
        }
        let subjects = [channel, pool, name].map(|it| it.map(|subject| self.name(subject)));
        let silences = &self.config().silences;
        let Some(place) = silences.iter().position(|it| it.covers(topic.kind, subjects)) else {
            return false;
        };
        let Silenced { topics, counts } = &mut self.diagnosis.silenced;
        if topics.len() < MAX_SILENCED && topics.insert(topic) {
            counts.resize(counts.len().max(place + 1), 0);
            counts[place] += 1;
        }
        true
    }
}
