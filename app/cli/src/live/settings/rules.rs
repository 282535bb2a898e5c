//! What the user has asked to have captured or muted, and what that means for each named thing.

use ipcscope_model::setting::{Capture, CaptureRule, Group, Setting};
use ipcscope_model::{ChannelId, Command, ContextId, PoolId, printable};
use ipcscope_trace::{Channel, State, Subject};
use ipcscope_wire::setting::MAX_TUNINGS;
use ipcscope_wire::vocabulary::Class;
use wildmatch::WildMatch;

use super::Obstacle;

/// A later rule wins over an earlier one.
#[derive(Default)]
pub struct Rules(Vec<Rule>);

#[derive(Clone)]
pub struct Rule {
    name: String,
    glob: WildMatch,
    change: Change,
}

#[derive(Clone, Copy)]
enum Change {
    Capture(Option<Capture>),
    Mute(bool),
}

impl Rule {
    /// `None` for a fault.
    pub fn of(setting: &Setting) -> Option<Self> {
        let (name, change) = match setting {
            Setting::Capture(CaptureRule { channel, capture }) => {
                (channel, Change::Capture(*capture))
            }
            Setting::Mute(name) => (name, Change::Mute(true)),
            Setting::Unmute(name) => (name, Change::Mute(false)),
            Setting::Fault(_) => return None,
        };
        let name = printable(name);
        Some(Self { glob: WildMatch::new(&name), name, change })
    }

    /// Whether it is about anything that the firmware has made.
    pub fn check(&self, state: &State) -> Result<(), Obstacle> {
        if self.group().is_some() || subjects(state).any(|subject| self.covers(state, subject)) {
            return Ok(());
        }
        let is_spared = |channel: &Channel| channel.name == self.name;
        if state.channels.iter().any(is_spared) {
            let cause = "carries files or the console, which are read from its whole messages";
            return Err(Obstacle::Lasting(format!("`{}` {cause}", self.name)));
        }
        let candidates = subjects(state).filter(|&subject| self.fits(state, subject));
        let is_meant =
            |group: &&str| self.name.starts_with('@') || group[1..].starts_with(&self.name);
        let groups = Group::ALL.map(Group::name).into_iter().filter(is_meant);
        let groups = groups.filter(|_| matches!(self.change, Change::Mute(_)));
        let names = candidates.map(|it| state.name(it)).chain(groups.map(|name| name as &str));
        Err(Obstacle::unknown("channel", &self.name, names))
    }

    fn group(&self) -> Option<Group> {
        let named = Group::ALL.into_iter().find(|group| group.name() == self.name);
        named.filter(|_| matches!(self.change, Change::Mute(_)))
    }

    /// Only channels are found by a glob, or through the queue that carries them.
    fn covers(&self, state: &State, subject: Subject) -> bool {
        let is_named = match subject {
            Subject::Channel(id) => {
                let mut names =
                    [Some(id), state.channels[id.index()].carrier].into_iter().flatten();
                names.any(|id| self.glob.matches(&state.channels[id.index()].name))
            }
            _ if let Some(group) = self.group() => group_of(state, subject) == Some(group),
            _ => state.name(subject) == self.name,
        };
        is_named && self.fits(state, subject)
    }

    fn fits(&self, state: &State, subject: Subject) -> bool {
        match (subject, self.change) {
            (Subject::Channel(_), Change::Capture(None | Some(Capture::All))) => true,
            (Subject::Channel(id), Change::Capture(_) | Change::Mute(true)) => {
                !state.channels[id.index()].needs_whole_messages()
            }
            (Subject::Context(id), Change::Capture(_)) => {
                state.contexts[id.index()].class == Class::Call
            }
            (_, change) => matches!(change, Change::Mute(_)),
        }
    }
}

impl Rules {
    pub fn add(&mut self, rule: Rule) {
        let kind = |rule: &Rule| std::mem::discriminant(&rule.change);
        self.0.retain(|old| (&old.name, kind(old)) != (&rule.name, kind(&rule)));
        self.0.push(rule);
    }

    /// All the tunings that the agents should hold.
    pub fn commands(&self, state: &State) -> Vec<Command> {
        if self.0.is_empty() {
            return Vec::new();
        }
        let is_deleted = |subject: &_| matches!(subject, Subject::Channel(id) if state.channels[id.index()].deleted);
        let (deleted, live): (Vec<_>, Vec<_>) = subjects(state).partition(is_deleted);
        let tuning = |subject| Some(self.tuning(state, subject)).filter(|it| !it.is_empty());
        let groups = Group::ALL.into_iter().filter(|&group| self.mutes(group));
        let groups = groups.map(|group| state.muting(group));
        let mut all: Vec<_> = groups.chain(live.into_iter().filter_map(tuning)).collect();
        // While there is room, a deleted channel's stays, to hold from the moment it is made anew.
        let room = MAX_TUNINGS.saturating_sub(all.len());
        all.extend(deleted.into_iter().rev().filter_map(tuning).take(room));
        all.concat()
    }

    fn tuning(&self, state: &State, subject: Subject) -> Vec<Command> {
        let (mut capture, mut muted) = (None, false);
        for rule in self.0.iter().filter(|rule| rule.covers(state, subject)) {
            match rule.change {
                Change::Capture(new) => capture = new,
                Change::Mute(new) => muted = new,
            }
        }
        match (muted, group_of(state, subject).is_some_and(|group| self.mutes(group))) {
            (true, true) => Vec::new(),
            (false, true) => state.exempting(subject),
            (false, false) if capture.is_none() => Vec::new(),
            (_, false) => state.tuning(subject, capture, muted),
        }
    }

    pub fn mutes(&self, group: Group) -> bool {
        let latest = self.0.iter().rfind(|rule| rule.group() == Some(group));
        latest.is_some_and(|rule| matches!(rule.change, Change::Mute(true)))
    }
}

fn group_of(state: &State, subject: Subject) -> Option<Group> {
    let Subject::Context(id) = subject else { return None };
    Group::ALL.into_iter().find(|group| group.class() == state.contexts[id.index()].class)
}

fn subjects(state: &State) -> impl Iterator<Item = Subject> {
    let channels = ChannelId::all().take(state.channels.len()).map(Subject::Channel);
    let pools = PoolId::all().take(state.pools.len()).map(Subject::Pool);
    channels.chain(pools).chain(ContextId::all().take(state.contexts.len()).map(Subject::Context))
}
