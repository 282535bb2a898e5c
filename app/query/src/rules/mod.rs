//! Rules: what must hold of a whole trace. All are judged in one pass, in bounded memory.
//!
//! Each rule keeps what it has seen for sure apart from what it may have missed, and its verdict is
//! the one that holds however the latter turns out.

mod after;
mod before;
mod dispatch;
mod distribution;
mod doubt;
mod grammar;
mod key;
mod operands;
mod pairs;
mod ranks;
mod rule;
mod statistic;
mod tally;
mod terms;
mod waitlist;
mod witness;

use ipcscope_model::Event;
use ipcscope_trace::State;
use ipcscope_verdict::{Outcome, Source, Verdict};

use crate::Error;
use crate::check::Ripeness;
use crate::finding::{Arrival, Arrivals, stand_in};
use crate::kinds::Kinds;
use crate::node::Case;
use dispatch::Dispatch;
use doubt::End;
pub use grammar::MAX_RULES;
use rule::Rule;
use witness::Sighting;

/// The rules of one file, and what they have seen of one trace. Each trace needs its own clone.
#[derive(Clone, Debug)]
pub struct Rules {
    source: Source,
    rules: Vec<Rule>,
    dispatch: Dispatch,
    events: u64,
    /// After this many events, the rules are searched for mistakes again.
    next_review: u64,
    findings: Arrivals,
    blind_spots: u64,
    mistake: Option<Error>,
    is_violated: bool,
}

/// How a rule stands while the trace still grows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Standing {
    /// What it would be if the trace ended here.
    pub outcome: Outcome,
    /// Whether no later event can change its verdict.
    pub is_settled: bool,
}

impl Rules {
    /// Finds every mistake that can be found without a trace.
    pub fn parse(source: &Source) -> Result<Self, Error> {
        Ok(Self {
            rules: grammar::parse(&source.text).map_err(|error| error.in_file(source))?,
            source: source.clone(),
            dispatch: Dispatch::default(),
            events: 0,
            next_review: 1,
            findings: Arrivals::default(),
            blind_spots: 0,
            mistake: None,
            is_violated: false,
        })
    }

    /// Sees each event of a trace, from its first, with the state after it.
    #[inline(always)]
    pub fn observe(&mut self, state: &State, event: &Event) {
        self.events += 1;
        let is_due = self.events == self.next_review;
        let has_news =
            self.blind_spots != state.blind_spots.ended() || self.findings.are_due(state);
        // Where this is inlined, the kind is a constant, and only these copies need be built.
        if is_due || has_news || state.pauses.any() {
            self.observe_with_news(state, &event.clone(), is_due);
        } else if !self.dispatch.ignores(Kinds::of(event)) {
            self.hand_out(&Sighting::of(state, &event.clone(), self.events));
        }
    }

    #[inline(always)]
    fn hand_out(&mut self, sighting: &Sighting<'_>) {
        let rules = &mut self.rules[..];
        for concern in self.dispatch.concerns(rules, &sighting.case) {
            (concern.see)(&mut rules[concern.rule as usize], sighting, &concern.rests);
        }
    }

    #[cold]
    fn observe_with_news(&mut self, state: &State, event: &Event, is_due: bool) {
        if is_due {
            let mistake = self.mistakes(state, Ripeness::Certain).next();
            // Often at first, when most channels are made, and at no cost to a long trace.
            (self.mistake, self.next_review) = (mistake, 2 * self.events);
        }
        let sighting = Sighting::of(state, event, self.events);
        let may_be_finding = self.findings.are_due(state);
        self.take_news(state, Some(event));
        if may_be_finding {
            return self.rules.iter_mut().for_each(|rule| rule.see_anew(&sighting));
        }
        for concern in self.dispatch.concerns(&self.rules, &sighting.case) {
            self.rules[concern.rule as usize].see_anew(&sighting);
        }
    }

    /// Takes in the blind spots that have ended, and the findings that are not of `event`.
    fn take_news(&mut self, state: &State, event: Option<&Event>) {
        let spots = state.blind_spots.ended_since(self.blind_spots);
        if !spots.is_empty() {
            self.rules.iter_mut().for_each(|rule| rule.take_spots(state, spots));
        }
        self.blind_spots = state.blind_spots.ended();
        for place in self.findings.lowered(state) {
            let finding = &state.findings[place];
            let event = stand_in(finding, finding.time_ns);
            let (case, times) = (Case::of_finding(state, finding, &event), finding.count);
            let sighting =
                Sighting { case, number: self.events, finding: Some(place as u32), times };
            let rules = self.rules.iter_mut().filter(|rule| rule.is_about_findings);
            rules.for_each(|rule| rule.reconsider(&sighting));
        }
        for arrival in self.findings.take(state, event) {
            let Arrival { place, event, times, lasted_since_ns, is_regraded } = arrival;
            let case = Case::of_finding(state, &state.findings[place], &event);
            let sighting =
                Sighting { case, number: self.events, finding: Some(place as u32), times };
            for rule in self.rules.iter_mut().filter(|rule| rule.is_about_findings) {
                // What lasts into a window is found in that window, once.
                if lasted_since_ns.is_none_or(|since_ns| rule.opens_within(since_ns, event.time_ns))
                    && !(is_regraded && rule.has_counted(place as u32))
                {
                    rule.see_anew(&sighting);
                }
            }
        }
    }

    /// A live trace calls it after each round, for what comes with no event, such as a deadline's
    /// passing. It then does as [`check`](Self::check) does.
    pub fn catch_up(&mut self, state: &State) -> Result<(), Error> {
        self.take_news(state, None);
        self.rules.iter_mut().for_each(|rule| rule.expire(state, state.now_ns));
        self.is_violated =
            self.rules.iter().any(|rule| rule.verdict(state, End::Cut) == Verdict::Fail);
        self.check()
    }

    /// A mistake in a rule that the trace has shown, and that no later event can put right.
    pub fn check(&self) -> Result<(), Error> {
        self.mistake.clone().map_or(Ok(()), Err)
    }

    fn mistakes(&self, state: &State, ripeness: Ripeness) -> impl Iterator<Item = Error> {
        let mistakes = self.rules.iter().filter_map(move |rule| rule.check(state, ripeness).err());
        mistakes.map(|error| error.in_file(&self.source))
    }

    /// Whether a rule had failed for good at the latest [`catch_up`](Self::catch_up).
    pub fn is_violated(&self) -> bool {
        self.is_violated
    }

    /// How each rule stands. It is meant to be called a few times a second.
    pub fn standings(&self, state: &State) -> Vec<Standing> {
        let standing = |rule: &Rule| {
            let outcome = rule.outcome(state, End::Clean, &self.source);
            let is_settled = outcome.verdict != Verdict::Inconclusive
                && outcome.verdict == rule.verdict(state, End::Cut);
            Standing { outcome, is_settled }
        };
        self.rules.iter().map(standing).collect()
    }

    /// Ends the trace. A name that never appeared is an error, unless the
    /// firmware or the trace may have been stopped before it could. Its rule is then inconclusive.
    pub fn finish(&mut self, state: &State, is_truncated: bool) -> Result<(), Error> {
        self.catch_up(state)?;
        let is_partial = is_truncated || state.blind_spots.is_damaged();
        let was_stopped = state.blind_spots.has_halted()
            || (0..state.cores.len()).any(|core| state.is_dead(core));
        let is_mistake = |error: &Error| !is_partial && (!was_stopped || error.is_near_miss());
        let missing = self.mistakes(state, Ripeness::SoFar).find(is_mistake);
        self.mistakes(state, Ripeness::Certain).next().or(missing).map_or(Ok(()), Err)
    }

    /// The verdicts after [`finish`](Self::finish), even if it found a mistake. A channel that a
    /// change has lost looks like a misspelling, and should not hide what the other rules say.
    pub fn outcomes(&self, state: &State, is_truncated: bool) -> Vec<Outcome> {
        let end = if is_truncated { End::Cut } else { End::Clean };
        self.rules.iter().map(|rule| rule.outcome(state, end, &self.source)).collect()
    }
}
