//! Holds a run against its baseline.
//!
//! A difference fails only if it is beyond the tolerance, beyond all that either trace leaves in
//! doubt, and beyond chance. What is within the tolerance despite every doubt passes. Between the
//! two, what a trace lacks and a probable rise in latency are inconclusive, and the rest is not
//! compared.

mod chance;
mod habits;
mod layout;
mod order;
mod presence;
mod rate;
mod run;
mod shift;

use std::collections::BTreeSet;

use ipcscope_model::Nanos;
use ipcscope_query::Error;

use self::chance::Chance;
pub(crate) use self::rate::per_second;
use crate::profile::{Flow, Key, Profile, Slices, Sort};
use crate::results::{Diff, Judgement};
use crate::settings::{Aspect, Settings, Tolerance};

const TOO_FEW: &str = "too few messages";
pub(crate) const BY_CHANCE: &str = "the difference may be chance";
pub(crate) const LATE_HOST: &str = "the emulator's host was late";
pub(crate) const HALTED: &str = "the chip was halted to be read";

/// One flow in one run.
#[derive(Clone, Copy)]
struct Side<'a> {
    /// `the baseline` or `this run`.
    title: &'static str,
    run: &'a Profile,
    flow: &'a Flow,
}

/// One flow in both runs.
#[derive(Clone, Copy)]
struct Pair<'a> {
    key: &'a Key,
    old: Side<'a>,
    new: Side<'a>,
    chance: Chance,
}

const TITLES: [&str; 2] = ["the baseline", "this run"];

/// An error is a name in `settings` that neither run has.
pub fn compare(old: &Profile, new: &Profile, settings: &Settings) -> Result<Diff, Error> {
    let keys = BTreeSet::from_iter(old.flows.keys().chain(new.flows.keys()));
    settings.check_names(&Vec::from_iter(keys.iter().map(|key| &*key.name)))?;
    let chance = Chance::among(old.flows.values().filter(|flow| flow.totals.sent() > 0).count());
    let mut diff = Diff::default();
    run::findings(old, new, &mut diff);
    let mut has_measured = false;
    for key in keys.into_iter().filter(|key| !settings.ignores(&key.name)) {
        let [old_side, new_side] = [(TITLES[0], old), (TITLES[1], new)]
            .map(|(title, run)| Some(Side { title, run, flow: run.flows.get(key)? }));
        let judgements = match (old_side, new_side) {
            (Some(old), Some(new)) => Pair { key, old, new, chance }.judge(settings),
            (Some(side), None) => Vec::from_iter(presence::only_in(key, side, TITLES[1], new)),
            (None, Some(side)) => Vec::from_iter(presence::only_in(key, side, TITLES[0], old)),
            (None, None) => continue,
        };
        for (aspect, judgement) in judgements {
            has_measured |=
                aspect.is_measured() && !matches!(judgement, Judgement::NotCompared(TOO_FEW, _));
            let judgement = match judgement {
                Judgement::Worse(detail, _)
                | Judgement::Same(detail)
                | Judgement::Better(detail)
                    if aspect != Aspect::Type && run::is_uncounted(old, new) =>
                {
                    Judgement::NotCompared("a table of trace points is full", detail)
                }
                judgement => judgement,
            };
            diff.add(&key.label(), aspect.title(), judgement);
        }
    }
    run::coverage(old, new, has_measured, &mut diff);
    Ok(diff)
}

impl Pair<'_> {
    fn judge(self, settings: &Settings) -> Vec<(Aspect, Judgement)> {
        let Self { key, old, new, .. } = self;
        let silence = presence::silence(self);
        let is_idle = old.flow.totals.sent() == 0 || new.flow.totals.sent() == 0;
        let has_events = !is_idle && !old.run.is_carrier(old.flow) && !new.run.is_carrier(new.flow);
        let is_queue =
            has_events && old.run.is_queue(key, old.flow) && new.run.is_queue(key, new.flow);
        let judge = |aspect| {
            let tolerance = settings.tolerance(&key.name, aspect);
            let judgement = match aspect {
                _ if tolerance == Tolerance::Off => None,
                Aspect::Type if key.sort != Sort::Asks => layout::compare(self),
                Aspect::Cores if has_events => Some(habits::cores(self)),
                Aspect::Failures if has_events => habits::failures(self),
                Aspect::Order if is_queue => Some(order::compare(self)),
                Aspect::Rate if !is_idle => Some(rate::compare(self, tolerance)),
                Aspect::Depth if is_queue => Some(shift::depth(self, tolerance)),
                Aspect::P50 if has_events => Some(shift::latency(self, 0.5, tolerance)),
                Aspect::P99 if has_events => Some(shift::latency(self, 0.99, tolerance)),
                _ => None,
            };
            Some((aspect, judgement?))
        };
        let others = Aspect::TUNABLE.into_iter().filter_map(judge);
        [(Aspect::Presence, silence)].into_iter().chain(others).collect()
    }

    /// The same time from the start of each run, as nearly as slices allow. Start-up then weighs as
    /// much in one as in the other.
    fn common(self) -> [Slices; 2] {
        [self.old.run.shared_with(self.new.run), self.new.run.shared_with(self.old.run)]
    }

    /// What the new run has beyond that, if it is worth a look.
    fn rest(self) -> Option<Slices> {
        let rest = self.common()[1].end..self.new.run.all().end;
        (self.new.run.time_ns(rest.clone()) > self.old.run.length_ns() / 4).then_some(rest)
    }

    fn was_halted_to_be_read(self) -> bool {
        [self.old, self.new].iter().any(|side| side.run.state.pauses.any())
    }

    /// Why time was lost that is not the firmware's.
    fn why_late(self) -> &'static str {
        if self.was_halted_to_be_read() { HALTED } else { LATE_HOST }
    }

    /// For a change that came only in [`rest`](Self::rest), where the firmware may be right to.
    fn beyond_the_baseline(self, change: &str) -> Judgement {
        let length = Nanos(self.old.run.length_ns());
        Judgement::Open(format!("{change}, which the baseline's {length} is too short to rule out"))
    }

    /// Says which run lacks how many, if either does.
    fn lack(self, lacking: impl Fn(&Flow) -> u64) -> Option<String> {
        let side = [self.new, self.old].into_iter().find(|side| lacking(side.flow) > 0)?;
        let count = ipcscope_model::counted(lacking(side.flow), "message");
        Some(format!("a gap or a mute hides up to {count} of {}", side.title))
    }
}

impl Profile {
    /// The time in this run by which `other` has surely come as far. What this one does only later
    /// may be missing from `other` just because that ended.
    fn matched_by(&self, other: &Self) -> u64 {
        self.start_ns() + other.reach_ns() / 5 * 4
    }
}
