//! The lints about buffers: who has them, and what is in them.

mod charges;
mod double_free;
mod early_reuse;
mod holders;
mod leak;
mod padding;
mod pool_exhausted;
mod stale_data;
mod use_after_free;

use std::collections::BTreeMap;

use ipcscope_model::PoolId;
use serde::{Deserialize, Serialize};

use super::{Clue, Deed};
use crate::state::State;
pub(crate) use use_after_free::Act;

/// What these lints remember.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Buffers {
    /// How long the firmware has been seen to run, less any jumps.
    steady_ns: u64,
    /// By pool.
    spells: Vec<pool_exhausted::Spell>,
    /// Likewise.
    growths: Vec<leak::Growths>,
    /// Likewise.
    surpluses: Vec<double_free::Surplus>,
    charges: charges::Charges,
    misuses: Vec<use_after_free::Misuse>,
    /// Until when each pool's allocs and frees may be out of order.
    disordered_ns: BTreeMap<PoolId, u64>,
    freed_in_flight: use_after_free::FreedInFlight,
    sums: stale_data::Sums,
    sends: early_reuse::Sends,
}

impl State {
    /// Follows the review of waits, which measures the time since the last.
    pub(super) fn review_buffers(&mut self) {
        self.judge_misuses();
        self.judge_garbled();
        let is_halted = self.is_debugger_holding();
        let memory = &mut self.diagnosis.buffers;
        memory.steady_ns += self.diagnosis.vigil.step_ns;
        memory.spells.resize_with(self.pools.len(), Default::default);
        memory.growths.resize_with(self.pools.len(), Default::default);
        memory.surpluses.resize_with(self.pools.len(), Default::default);
        for id in PoolId::all().take(self.pools.len()) {
            if is_halted {
                self.diagnosis.buffers.spells[id.index()].note_halt(self.pools[id.index()].frees);
                self.diagnosis.buffers.growths[id.index()].clear();
                continue;
            }
            self.check_surplus(id);
            let starved = self.follow_spell(id);
            self.check_leak(id, starved);
            starved.into_iter().for_each(|refused| self.name_exhaustion(id, refused));
        }
    }
}

fn buffer(state: &State, pool: PoolId, index: u16) -> String {
    format!("buffer {index} of `{}`", state.pools[pool.index()].name)
}
