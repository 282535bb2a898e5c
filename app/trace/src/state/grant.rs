//! The resource table: what was asked for, in turn, and what did not fit.

use std::collections::HashMap;

use ipcscope_model::ContextId;
use ipcscope_wire::vocabulary::Resource;

use super::State;

/// More than any registry holds.
const MAX_GRANTS: usize = 1024;

/// A request for some of a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grant<'a> {
    /// What its events are about.
    pub context: ContextId,
    /// What it wants, as reports name it.
    pub resource: &'static str,
    /// Safe to print.
    pub name: &'a str,
    /// How much earlier requests had taken, which is where its range starts.
    pub start: u64,
    /// How much it wants.
    pub amount: u64,
    /// How much exists.
    pub limit: u64,
}

impl Grant<'_> {
    /// Whether it fitted.
    pub fn is_granted(&self) -> bool {
        self.start + self.amount <= self.limit
    }

    /// How much was taken once it had been granted or refused.
    pub fn used(&self) -> u64 {
        self.start + if self.is_granted() { self.amount } else { 0 }
    }
}

fn resource_name(code: u8) -> &'static str {
    match Resource::from_code(code) {
        Some(Resource::Queue) => "queue",
        Some(Resource::Accumulator) => "accumulator",
        Some(Resource::Semaphore) => "semaphore",
        Some(Resource::Interrupt) => "interrupt",
        Some(Resource::Memory) => "memory",
        None => "unknown",
    }
}

impl State {
    /// Every request, by resource and then by turn.
    pub fn grants(&self) -> Vec<Grant<'_>> {
        let requests = self.grants.values().map(|&id| (id, &self.contexts[id.index()]));
        let mut requests: Vec<_> =
            requests.filter(|(_, request)| !request.deleted && request.creator.is_some()).collect();
        requests.sort_by_key(|(_, request)| request.kind);
        let mut used = HashMap::<u8, u64>::new();
        let grants = requests.into_iter().map(|(context, request)| {
            let used = used.entry(request.kind).or_default();
            let grant = Grant {
                context,
                resource: resource_name(request.kind),
                name: &request.name,
                start: *used,
                amount: request.capacity.into(),
                limit: request.item_size.into(),
            };
            *used = grant.used();
            grant
        });
        grants.collect()
    }

    pub(super) fn list_grant(&mut self, turn: u32, id: ContextId) {
        self.grants.insert(turn, id);
        if self.grants.len() > MAX_GRANTS {
            self.grants.pop_last();
        }
    }
}
