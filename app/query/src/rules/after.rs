//! `after A expect B within T`. A B meets every A before it that has its key.

use std::mem::replace;

use ipcscope_model::Nanos;
use ipcscope_trace::State;

use super::key::{Key, may_be_equal};
use super::pairs::{MAX_KEPT, Pairs};
use super::waitlist::Waitlist;
use super::witness::{Glimpse, Sighting, Witness};
use crate::Filter;
use crate::datum::Selector;
use crate::node::Node;
use crate::truth::Truth;

#[derive(Clone, Debug)]
pub struct After {
    pub pairs: Pairs,
    within_ns: u64,
    reads_payload: bool,
    waiters: Waitlist<Waiter>,
    /// No waiter is overdue until after this.
    due_ns: u64,
    /// The serial number of the next waiter.
    serial: u64,
    /// The waiters below these numbers have had a B of any key, and one of an unknown key.
    had_any: u64,
    had_vague: u64,
    /// The latest B's time, core and key.
    latest: Option<(u64, u8, Option<Key>)>,
    slowest_ns: u64,
    /// The first offender's key, and then when its B came.
    overdue: Option<Key>,
    late_ns: Option<u64>,
}

#[derive(Clone, Debug)]
struct Waiter {
    serial: u64,
    /// The state's, as it came.
    skew_ns: u64,
    is_sure: bool,
    /// Whether an event of its key has come that may have been a B.
    may_be_met: bool,
    glimpse: Glimpse,
    /// Only if the rule reads the payload, which its evidence should then show.
    whole: Option<Box<Witness>>,
}

impl Waiter {
    fn deadline_ns(&self, within_ns: u64) -> u64 {
        self.glimpse.time_ns.saturating_add(within_ns).saturating_add(self.skew_ns)
    }

    /// Whether a B is in time, whatever the clocks and any halts for reading have done.
    #[cold]
    fn is_surely_met(&self, sighting: &Sighting<'_>, within_ns: u64) -> bool {
        let (state, since_ns) = (sighting.case.state, self.glimpse.time_ns);
        let skew_ns = self.skew_ns.max(state.skew_ns);
        let error_ns = if self.glimpse.core == sighting.case.event.core { 0 } else { skew_ns };
        sighting.time_ns().saturating_sub(since_ns) + error_ns <= within_ns
    }
}

impl After {
    pub fn new(subject: &Filter, pairs: Pairs, within_ns: u64) -> Self {
        let reads_payload = subject.root.has(|leaf| matches!(leaf, Node::Payload(_)))
            || pairs.keys[0].iter().any(|key| matches!(key, Selector::Payload(_)));
        let (latest, overdue, late_ns) = Default::default();
        let [due_ns, serial, had_any, had_vague, slowest_ns] = [0; 5];
        Self {
            pairs,
            within_ns,
            reads_payload,
            waiters: Waitlist::new(),
            due_ns,
            serial,
            had_any,
            had_vague,
            latest,
            slowest_ns,
            overdue,
            late_ns,
        }
    }

    /// How many have not been met.
    pub fn open(&self) -> u64 {
        self.waiters.len() as u64
    }

    #[inline(always)]
    pub fn see_trigger(&mut self, sighting: &Sighting<'_>, truth: Truth) {
        let Some(key) = self.pairs.key_of_trigger(&sighting.case) else { return };
        let (state, core) = (sighting.case.state, sighting.case.event.core);
        if self.waiters.len() == MAX_KEPT {
            self.pairs.has_overflowed = true;
            self.judge_oldest(state, false);
        }
        // Another core's B that is shown just before it may have come just after.
        let may_be_early = self.latest.as_ref().is_some_and(|(then_ns, other, its_key)| {
            then_ns + state.skew_ns >= sighting.time_ns()
                && *other != core
                && may_be_equal(key, *its_key)
        });
        let waiter = Waiter {
            whole: self.reads_payload.then(|| sighting.witness().into()),
            serial: self.serial,
            skew_ns: state.skew_ns,
            is_sure: truth == Truth::Yes && !may_be_early,
            may_be_met: false,
            glimpse: sighting.glimpse(),
        };
        self.waiters.push(key, waiter);
        self.serial += 1;
        self.due_ns = self.due_ns.min(sighting.time_ns().saturating_add(self.within_ns));
    }

    #[inline(always)]
    pub fn see_expected(&mut self, sighting: &Sighting<'_>, truth: Truth) {
        let Some(key) = self.pairs.key_of_expected(sighting) else { return };
        self.had_any = self.serial;
        self.latest = Some((sighting.time_ns(), sighting.case.event.core, key));
        match key {
            None => self.had_vague = self.serial,
            Some(key) if truth == Truth::Yes => self.meet(sighting, key),
            Some(key) => self.waiters.visit(key, |it| !replace(&mut it.may_be_met, true)),
        }
    }

    #[inline(always)]
    fn meet(&mut self, sighting: &Sighting<'_>, key: Key) {
        if self.overdue == Some(key) {
            (self.overdue, self.late_ns) = (None, Some(sighting.time_ns()));
        }
        let state = sighting.case.state;
        self.waiters.dismiss(key, |waiter| {
            // With one clock, whatever is late has expired already, unless halts have put that off.
            let is_exact = waiter.skew_ns | state.skew_ns == 0 && !state.pauses.any();
            if is_exact || waiter.is_surely_met(sighting, self.within_ns) {
                let delay_ns = sighting.time_ns().saturating_sub(waiter.glimpse.time_ns);
                self.pairs.met += 1;
                self.slowest_ns = self.slowest_ns.max(delay_ns);
            } else {
                self.pairs.unknowns.add(sighting);
            }
        });
    }

    /// Stops waiting on behalf of a finding.
    pub fn withdraw(&mut self, finding: u32) {
        self.waiters.retain(|waiter| waiter.glimpse.finding != Some(finding));
    }

    /// Judges those whose deadline is before `now_ns`.
    #[inline(always)]
    pub fn expire(&mut self, state: &State, now_ns: u64) {
        if self.due_ns < now_ns {
            self.judge_overdue(state, now_ns);
        }
    }

    #[cold]
    fn judge_overdue(&mut self, state: &State, now_ns: u64) {
        while let Some(oldest) = self.waiters.oldest() {
            self.due_ns = oldest.deadline_ns(self.within_ns);
            // Halts for reading may account for its being late.
            let put_off_ns = state.pauses.cost_ns(oldest.glimpse.time_ns, now_ns);
            if now_ns.saturating_sub(self.due_ns) <= put_off_ns {
                return;
            }
            self.judge_oldest(state, true);
        }
        self.due_ns = u64::MAX;
    }

    #[cold]
    fn judge_oldest(&mut self, state: &State, has_expired: bool) {
        let Some((key, waiter)) = self.waiters.pop_oldest() else { return };
        let times = [waiter.glimpse.time_ns, waiter.deadline_ns(self.within_ns)];
        let Waiter { serial, is_sure, may_be_met, glimpse, whole, .. } = waiter;
        let may_be_met =
            may_be_met || serial < if key.is_some() { self.had_vague } else { self.had_any };
        let witness = whole.map_or(glimpse.into(), |whole| *whole);
        if self.pairs.miss(state, witness, times, has_expired && is_sure && !may_be_met) {
            (self.overdue, self.late_ns) = (key, None);
        }
    }

    pub fn measured(&self, has_passed: bool) -> String {
        let mut done = format!("followed within {}", Nanos(self.within_ns));
        if has_passed {
            done += &format!(", the slowest after {}", Nanos(self.slowest_ns));
        }
        let score = self.pairs.measured(&done, self.open());
        match (self.pairs.offenders().first(), self.late_ns) {
            (Some(first), Some(late_ns)) => {
                let delay = Nanos(late_ns.saturating_sub(first.event.time_ns));
                format!("{score}; the first was followed after {delay}")
            }
            _ => score,
        }
    }
}
