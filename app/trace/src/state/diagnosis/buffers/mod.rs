//! The lints about buffers: who has them, and what is in them.

mod double_free;
mod early_reuse;
mod holders;
mod leak;
mod pool_exhausted;
mod stale_data;
mod use_after_free;

use std::collections::BTreeMap;

use ipcscope_model::{Event, PoolId, SourceId};
use serde::{Deserialize, Serialize};

use super::Clue;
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
        for id in (0..self.pools.len() as u32).map(PoolId) {
            if is_halted {
                self.diagnosis.buffers.spells[id.index()].forget();
                self.diagnosis.buffers.growths[id.index()].clear();
                continue;
            }
            let starved = self.follow_spell(id);
            self.check_leak(id, starved);
            starved.into_iter().for_each(|refused| self.name_exhaustion(id, refused));
        }
    }
}

fn buffer(state: &State, pool: PoolId, index: u16) -> String {
    format!("buffer {index} of `{}`", state.pools[pool.index()].name)
}

/// When, where and by whom something was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Deed {
    pub time_ns: u64,
    pub core: u8,
    pub source: Option<SourceId>,
}

impl Deed {
    #[inline(always)]
    pub fn of(event: &Event) -> Self {
        Self { time_ns: event.time_ns, core: event.core, source: event.source }
    }

    fn clue(self, text: impl Into<String>) -> Clue {
        let Self { time_ns, core, source } = self;
        Clue {
            time_ns: time_ns as i64,
            core: core.into(),
            text: text.into(),
            message: None,
            source,
        }
    }

    /// `core 1 (dsp) at decoder.rs:88`.
    fn by(self, state: &State) -> String {
        state.core_label(self.core.into()) + &state.at_line(self.source)
    }
}
