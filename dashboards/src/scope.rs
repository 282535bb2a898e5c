//! What a layout has narrowed one panel to.

use std::sync::{Mutex, PoisonError};

use ipcscope_model::{ChannelId, Event, PoolId};
use ipcscope_query::{Filter, Truth};
use ipcscope_trace::{Channel, State};
use wildmatch::WildMatch;

use crate::Dashboard;
use crate::kept::is_gap;

/// An empty list of names admits all.
#[derive(Debug)]
pub struct Scope {
    pub cores: Vec<WildMatch>,
    pub channels: Vec<WildMatch>,
    pub pools: Vec<WildMatch>,
    /// It caches what it learns of each channel.
    pub filter: Option<Mutex<Filter>>,
}

pub static EVERYTHING: Scope =
    Scope { cores: Vec::new(), channels: Vec::new(), pools: Vec::new(), filter: None };

impl Scope {
    pub fn is_everything(&self) -> bool {
        self.filter.is_none() && self.lists().iter().all(|(_, names)| names.is_empty())
    }

    /// By its name or its id.
    pub fn has_core(&self, state: &State, index: usize) -> bool {
        self.cores.is_empty()
            || state.cores.get(index).is_some_and(|core| {
                admits(&self.cores, &core.name) || admits(&self.cores, &core.id.to_string())
            })
    }

    pub fn has_channel(&self, state: &State, id: ChannelId) -> bool {
        state.channels.get(id.index()).is_some_and(|channel| admits(&self.channels, &channel.name))
    }

    pub fn has_pool(&self, state: &State, id: PoolId) -> bool {
        state.pools.get(id.index()).is_some_and(|pool| admits(&self.pools, &pool.name))
    }

    /// A gap is always admitted, as it may hide events that would be.
    pub fn has_event(&self, state: &State, event: &Event) -> bool {
        let is_named = self.has_core(state, event.core.into())
            && (self.channels.is_empty()
                || event.channel.is_some_and(|id| self.has_channel(state, id)))
            && (self.pools.is_empty() || event.pool.is_some_and(|id| self.has_pool(state, id)));
        let matches = || self.with_filter(|filter| filter.test_kept(state, event) == Truth::Yes);
        is_gap(event) || is_named && matches().unwrap_or(true)
    }

    /// What it is narrowed to, as it was written.
    pub fn words(&self) -> String {
        let names = self.lists().into_iter().flat_map(|(_, names)| names).map(|it| it.to_string());
        let filter = self.with_filter(|filter| filter.to_string());
        ipcscope_model::printable(&Vec::from_iter(names.chain(filter)).join(", "))
    }

    /// A name that nothing in the trace has so far, and that may be misspelt.
    pub fn stray(&self, state: &State) -> Option<String> {
        let cores = state.cores.iter().flat_map(|core| [core.name.clone(), core.id.to_string()]);
        let known: [Vec<String>; 3] = [
            cores.collect(),
            state.channels.iter().map(|channel| channel.name.clone()).collect(),
            state.pools.iter().map(|pool| pool.name.clone()).collect(),
        ];
        let name = self.lists().into_iter().zip(known).find_map(|((what, globs), known)| {
            let glob = globs.iter().find(|glob| !known.iter().any(|name| glob.matches(name)))?;
            let name = ipcscope_model::printable(&glob.to_string());
            let near = ipcscope_values::closest(&name, known.iter().map(|it| &**it));
            let help = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            Some(format!("no {what} `{name}`{help}"))
        });
        name.or_else(|| {
            Some(self.with_filter(|filter| filter.check_kept(state))?.err()?.to_string())
        })
    }

    fn lists(&self) -> [(&str, &[WildMatch]); 3] {
        [("core", &self.cores), ("channel", &self.channels), ("pool", &self.pools)]
    }

    fn with_filter<T>(&self, then: impl FnOnce(&mut Filter) -> T) -> Option<T> {
        Some(then(&mut self.filter.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Dashboard {
    /// The selected core, or if `scope` leaves that out, the first that it has.
    pub(crate) fn core_in(&self, scope: &Scope) -> Option<usize> {
        let mut cores = [self.selection.core].into_iter().chain(0..self.state().cores.len());
        cores.find(|&core| core < self.state().cores.len() && scope.has_core(self.state(), core))
    }

    /// Likewise.
    pub(crate) fn channel_in(&self, scope: &Scope) -> Option<(ChannelId, &Channel)> {
        let state = self.state();
        self.channel().filter(|&(id, _)| scope.has_channel(state, id)).or_else(|| {
            let id = state.channel_order().into_iter().find(|&id| scope.has_channel(state, id))?;
            Some((id, &state.channels[id.index()]))
        })
    }

    /// Moves the selection into what the focused panel shows.
    pub(crate) fn select_in_scope(&mut self) {
        let (core, channel) = (self.core_in(self.scope()), self.channel_in(self.scope()));
        self.selection.channel = channel.map_or(self.selection.channel, |(id, _)| id.index());
        self.selection.core = core.unwrap_or(self.selection.core);
    }
}

impl Clone for Scope {
    fn clone(&self) -> Self {
        Self {
            cores: self.cores.clone(),
            channels: self.channels.clone(),
            pools: self.pools.clone(),
            filter: self.with_filter(|filter| filter.clone().into()),
        }
    }
}

/// Two that are written alike admit the same, so a question that holds one can be compared.
impl PartialEq for Scope {
    fn eq(&self, other: &Self) -> bool {
        self.lists() == other.lists() && self.words() == other.words()
    }
}

fn admits(globs: &[WildMatch], name: &str) -> bool {
    globs.is_empty() || globs.iter().any(|glob| glob.matches(name))
}
