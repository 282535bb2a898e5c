//! Descriptors, as far as the trace still knows them.

use ipcscope_model::PoolId;
use ipcscope_trace::{Custody, Descriptor, Pool, State};

/// One descriptor of one pool.
#[derive(Clone, Copy)]
pub struct Slot {
    pub pool: PoolId,
    pub index: u16,
    /// Unknown in every way if a gap has come since it was last seen.
    pub known: Descriptor,
}

/// The pools that exist.
pub fn pools(state: &State) -> impl Iterator<Item = (PoolId, &Pool)> {
    PoolId::all().zip(&state.pools).filter(|(_, pool)| !pool.deleted)
}

/// One pool's descriptors, by index.
pub fn of_pool(state: &State, id: PoolId) -> impl Iterator<Item = Slot> {
    let pool = &state.pools[id.index()];
    pool.descriptors().enumerate().map(move |(index, seen)| {
        let known = if state.is_followed(pool, seen) { *seen } else { Descriptor::default() };
        Slot { pool: id, index: index as u16, known }
    })
}

/// Every descriptor. Those in use come first, the oldest at the top, where a leak would be.
pub fn listed(state: &State) -> Vec<Slot> {
    let mut slots: Vec<_> = pools(state).flat_map(|(id, _)| of_pool(state, id)).collect();
    slots.sort_by_key(|Slot { known, .. }| {
        (known.custody == Custody::Free, known.custody == Custody::Unknown, known.allocated_ns)
    });
    slots
}
