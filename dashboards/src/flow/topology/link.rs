//! The arrows of the graph: one for each way that a channel goes, or for a bundle of those.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use ipcscope_model::ChannelId;
use ipcscope_trace::{Channel, CoreSet, State};

use super::trouble::{Gravity, Trouble};

/// The indexes of a writer and a reader. Neither is known before its first use of the channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Ends {
    pub from: Option<usize>,
    pub to: Option<usize>,
    pub is_both_ways: bool,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub ends: Ends,
    /// Worst first, and never empty.
    pub channels: Vec<ChannelId>,
    /// That of the first.
    pub trouble: Option<Trouble>,
}

impl Link {
    /// An arrow for each pair of cores that each channel joins, worst first.
    pub fn all(state: &State, is_wanted: impl Fn(ChannelId, Ends) -> bool) -> Vec<Self> {
        let (troubles, mut links) = (Trouble::of_channels(state), Vec::new());
        for id in state.channel_order() {
            let (channel, trouble) = (&state.channels[id.index()], &troubles[id.index()]);
            let is_unused = channel.writers.iter().chain(channel.readers.iter()).next().is_none();
            if trouble.is_some() || !(channel.deleted || is_unused) {
                let wanted = ends(channel).into_iter().filter(|&ends| is_wanted(id, ends));
                let link = |ends| Self { ends, channels: vec![id], trouble: trouble.clone() };
                links.extend(wanted.map(link));
            }
        }
        links.sort_by_cached_key(|link| link.rank(state));
        links
    }

    /// One for all of `links` that have the same ends.
    pub fn bundled(state: &State, links: Vec<Self>) -> Vec<Self> {
        let mut bundles = BTreeMap::<Ends, Self>::new();
        for link in links {
            match bundles.get_mut(&link.ends) {
                Some(bundle) => bundle.channels.extend(link.channels),
                None => _ = bundles.insert(link.ends, link),
            }
        }
        let mut bundles = Vec::from_iter(bundles.into_values());
        bundles.sort_by_cached_key(|link| link.rank(state));
        bundles
    }

    /// Among those that are as bad, the busier come first. That goes by the magnitude of their
    /// totals, so that they do not jump about.
    fn rank(&self, state: &State) -> impl Ord + use<> {
        let gravity: Option<Gravity> = self.trouble.as_ref().map(|it| it.gravity);
        let is_between_two = self.ends.from.zip(self.ends.to).is_some_and(|(from, to)| from != to);
        let sent: u64 = self.summands(state).map(|channel| channel.sent).sum();
        (gravity.is_none(), gravity, !is_between_two, Reverse(sent.checked_ilog(4)), self.ends)
    }

    /// Those of its channels whose figures add up to its own: a carrier's include its riders'.
    pub fn summands<'a>(&'a self, state: &'a State) -> impl Iterator<Item = &'a Channel> {
        let channels = self.channels.iter().map(|id| &state.channels[id.index()]);
        channels.filter(|it| it.carrier.is_none_or(|carrier| !self.channels.contains(&carrier)))
    }

    /// Messages a second.
    pub fn rate(&self, state: &State) -> f64 {
        self.summands(state).map(|channel| channel.rate(state.now_ns)).sum()
    }

    /// Whether its figures include traffic between other cores, as a channel counts all as one.
    pub fn is_shared(&self, state: &State) -> bool {
        self.summands(state).any(|channel| ends(channel).len() > 1)
    }
}

fn ends(channel: &Channel) -> Vec<Ends> {
    let cores = |set: CoreSet| {
        let unknown = set.iter().next().is_none().then_some(None);
        set.iter().map(Some).chain(unknown)
    };
    let mut all = Vec::new();
    for from in cores(channel.writers) {
        all.extend(cores(channel.readers).map(|to| Ends { from, to, is_both_ways: false }));
    }
    match all[..] {
        [ends @ Ends { from: None, to: None, .. }] => {
            vec![Ends { from: channel.creator.or(Some(0)), ..ends }]
        }
        // Each end of a port reads only what the other writes.
        [_, ends, _, _] if channel.kind_name() == "port" => {
            vec![Ends { is_both_ways: true, ..ends }]
        }
        [_, _] if channel.kind_name() == "port" => {
            all.into_iter().filter(|ends| ends.from != ends.to).collect()
        }
        _ => all,
    }
}
