//! Rules, as they stand while a scene grows.

use std::sync::Arc;
use std::time::Duration;

use ipcscope_history::Passenger;
use ipcscope_model::Event;
use ipcscope_query::{Error, Rules, Standing};
use ipcscope_trace::State;
use ipcscope_verdict::{Outcome, Verdict};

/// How often the standings are worked out, by the host's clock in the rounds.
const REFRESH: Duration = Duration::from_millis(250);

#[derive(Clone)]
pub(crate) struct Judge {
    pub rules: Rules,
    pub standings: Arc<[Standing]>,
    refreshed_at: Duration,
    was_violated: bool,
}

impl Judge {
    pub fn new(rules: Rules, state: &State) -> Self {
        let standings = rules.standings(state).into();
        Self { rules, standings, refreshed_at: Duration::ZERO, was_violated: false }
    }

    /// Follows each round. The first violation does not wait for its turn, as it may halt the cores.
    pub fn catch_up(&mut self, state: &State) {
        // The rules keep a mistake, for whoever asks.
        _ = self.rules.catch_up(state);
        let is_due = state.link.host_time.saturating_sub(self.refreshed_at) >= REFRESH;
        if is_due || self.was_violated != self.rules.is_violated() {
            self.refresh(state);
        }
    }

    pub fn refresh(&mut self, state: &State) {
        self.standings = self.rules.standings(state).into();
        (self.refreshed_at, self.was_violated) = (state.link.host_time, self.rules.is_violated());
    }

    /// The verdicts on a finished trace, which settle the standings.
    pub fn finish(&mut self, state: &State, is_truncated: bool) -> Result<Vec<Outcome>, Error> {
        let finished = self.rules.finish(state, is_truncated);
        let outcomes = self.rules.outcomes(state, is_truncated);
        let settled = |outcome| Standing { outcome, is_settled: true };
        self.standings = outcomes.iter().cloned().map(settled).collect();
        finished.map(|()| outcomes)
    }
}

impl Passenger for Judge {
    fn observe(&mut self, state: &State, event: &Event) {
        self.rules.observe(state, event);
    }

    fn end_round(&mut self, state: &State) {
        self.catch_up(state);
    }

    fn fork(&self) -> Box<dyn Passenger> {
        Box::new(self.clone())
    }
}

/// Whether the rule has failed for good.
pub fn is_violated(standing: &Standing) -> bool {
    standing.is_settled && standing.outcome.verdict == Verdict::Fail
}

/// The number of the event that is most to blame.
pub(crate) fn blamed(standing: &Standing) -> Option<u64> {
    standing.outcome.evidence.iter().find_map(|evidence| evidence.event)
}
