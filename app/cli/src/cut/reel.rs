//! A history's rounds, played one at a time, with all that an opening between two of them needs.

use anyhow::Result;
use ipcscope_history::{History, Player, Stretch};
use ipcscope_model::{Event, Round};
use ipcscope_trace::{Keepsakes, Opening, State};

pub struct Reel {
    pub player: Player,
    keepsakes: Keepsakes,
}

impl Reel {
    pub fn new(history: &History, stretch: &Stretch) -> Result<Self> {
        let player = history.player_of(stretch)?;
        Ok(Self { keepsakes: player.keepsakes(), player })
    }

    /// Plays the next round and gives it, or else plays the trace's end.
    pub fn play(&mut self, sink: impl FnMut(&State, &Event)) -> Result<Option<Round>> {
        let round = self.player.peek()?.cloned();
        round.iter().for_each(|round| self.keepsakes.gather(round));
        // At a live trace's edge a round may arrive at any moment, and must not be played unseen.
        if round.is_some() || self.player.is_drained() {
            self.player.step(sink)?;
        }
        Ok(round)
    }

    pub fn state(&self) -> &State {
        self.player.state()
    }

    /// How many rounds of the trace lie behind it.
    pub fn rounds(&self) -> u64 {
        self.player.mark().rounds
    }

    /// No event of those is later than this, though some have yet to be given out.
    pub fn horizon_ns(&self) -> Option<u64> {
        self.player.trace().horizon_ns()
    }

    /// Whether all events up to `ns` have been given out, however another trace would align the clocks.
    pub fn has_passed(&self, ns: u64) -> bool {
        self.state().now_ns > ns.saturating_add(self.state().skew_ns)
    }

    pub fn may_open(&self) -> bool {
        Opening::is_possible(self.player.decoder(), self.player.trace(), &self.keepsakes)
    }

    pub fn opening(&self) -> Option<Opening> {
        Opening::new(self.player.decoder(), self.player.trace(), &self.keepsakes)
    }
}
