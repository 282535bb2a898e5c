//! Shifts in latency and depth.

use ipcscope_model::{Nanos, grouped};

use super::{BY_CHANCE, Chance, Pair, Side, TOO_FEW};
use crate::profile::{Bound, FEWEST, Flow, Moment, Slices, Spread};
use crate::results::Judgement;
use crate::settings::Tolerance;

/// With so many messages, the baseline has probably seen each of the firmware's phases.
const PLENTY: u64 = 200;

/// A long tail may go on beyond the greatest value, for this many times its distance from p99.
const TAIL_WIDTHS: u64 = 5;

/// Values, and which reading of them is meant.
type Read<'a> = (&'a Spread, Bound);

/// One quantile of one measure.
struct Shift<'a> {
    pair: Pair<'a>,
    share: f64,
    tolerance: Tolerance,
    /// A rise of this much may be only rounding.
    grain: u64,
    /// With fewer values, the quantile says too little to pass.
    fewest: u64,
    spread: fn(Side<'_>, Slices) -> Spread,
    lacking: fn(&Flow) -> u64,
    show: fn(u64) -> String,
    worst: Option<&'a Moment>,
}

pub fn latency(pair: Pair<'_>, share: f64, tolerance: Tolerance) -> Judgement {
    let cores = pair.old.run.state.cores.iter().chain(&pair.new.run.state.cores);
    let slowest_hz = cores.filter_map(|core| core.clock_hz).min().unwrap_or(u32::MAX).max(1);
    Shift {
        pair,
        share,
        tolerance,
        grain: 1_000_000_000_u64.div_ceil(slowest_hz.into()),
        fewest: FEWEST.max((1.0 / (1.0 - share)).round() as u64),
        spread: |side, slices| side.flow.latencies(slices),
        lacking: |flow| flow.totals.untimed(),
        show: |ns| Nanos(ns).to_string(),
        worst: pair.new.flow.slowest.as_ref().map(|(_, moment)| moment),
    }
    .judge()
}

pub fn depth(pair: Pair<'_>, tolerance: Tolerance) -> Judgement {
    Shift {
        pair,
        share: 1.0,
        tolerance,
        grain: matches!(tolerance, Tolerance::Share(_)).into(),
        fewest: 1,
        spread: |Side { run, flow, .. }, slices| {
            flow.depths(slices, run.channel(flow).and_then(|channel| channel.capacity()))
        },
        lacking: |flow| flow.totals.ungauged(),
        show: grouped,
        worst: pair.new.flow.deepest.as_ref().map(|(_, moment)| moment),
    }
    .judge()
}

impl Shift<'_> {
    fn judge(&self) -> Judgement {
        let (pair, share) = (self.pair, self.share);
        let [old, new] = pair.common();
        let (old, new) = ((self.spread)(pair.old, old), (self.spread)(pair.new, new));
        let change = self.change(&old, &new, Bound::Measured);
        if let Some(limit) = self.risen(&old, &new) {
            let worst = self.worst.map(|it| pair.new.run.evidence(it));
            return Judgement::Worse(self.excess(&old, &new, limit), worst);
        }
        if let Some(rest) = pair.rest().map(|rest| (self.spread)(pair.new, rest))
            && self.risen(&old, &rest).is_some()
        {
            // Healthy firmware has phases, which a short baseline may not reach.
            let reason = "it rose only after the baseline's end, so record a longer one";
            let change = self.change(&old, &rest, Bound::Measured);
            return match old.seen {
                ..PLENTY => Judgement::NotCompared(reason, change),
                PLENTY.. => pair.beyond_the_baseline(&change),
            };
        }
        let is_within =
            |of_old, of_new| new.quantile(share, of_new) <= self.limit(old.quantile(share, of_old));
        if self.risen(&new, &old).is_some() {
            Judgement::Better(change)
        } else if old.total().min(new.total()) < self.fewest {
            let counts = format!("{} and {}, of {} needed", old.seen, new.seen, self.fewest);
            Judgement::NotCompared(TOO_FEW, counts)
        } else if old.seen.min(new.seen) > 0 && is_within(Bound::Least, Bound::Most) {
            Judgement::Same(change)
        } else if let Some(lack) = pair.lack(self.lacking) {
            Judgement::Open(format!("{change} in what was seen, but {lack}"))
        } else if let Some(suspicion) = self.suspected(&old, &new) {
            Judgement::Open(suspicion)
        } else if !is_within(Bound::Most, Bound::Least) {
            Judgement::NotCompared(BY_CHANCE, change)
        } else if has_doubtful_clocks(pair) {
            Judgement::NotCompared("separate clocks leave too much doubt", change)
        } else {
            Judgement::NotCompared(pair.why_late(), change)
        }
    }

    fn limit(&self, value: u64) -> u64 {
        let allowed = self.tolerance.of(value as f64) as u64;
        value.saturating_add(allowed.max(self.grain))
    }

    /// The limit that `to` has surely passed.
    fn risen(&self, from: &Spread, to: &Spread) -> Option<u64> {
        self.passed((from, Bound::Most), (to, Bound::Least), self.pair.chance)
    }

    /// Tells of a percentile that has probably passed its limit, and why that is not sure.
    fn suspected(&self, old: &Spread, new: &Spread) -> Option<String> {
        let (pair, chance) = (self.pair, self.pair.chance.suspicious());
        let batches = old.seen as f64 / pair.old.flow.batch_size();
        if self.is_of_greatest() || batches < FEWEST as f64 {
            return None;
        }
        if let Some(limit) = self.passed((old, Bound::Most), (new, Bound::Least), chance) {
            let excess = self.excess(old, new, limit);
            let why = match pair.old.flow.batch_size() {
                ..1.05 => String::new(),
                size => format!(
                    ", since messages that wait together count as one, and the baseline's do so {size:.1} at a time"
                ),
            };
            return Some(format!("{excess}; that could be chance{why}; record both for longer"));
        }
        if has_doubtful_clocks(pair) || pair.was_halted_to_be_read() {
            return None;
        }
        let said = self.despite_the_host(old, new, chance)?;
        Some(format!("{said}; the emulator's host was late too, so record both on a quieter one"))
    }

    /// Tells of a rise for which a late host is a poor excuse.
    fn despite_the_host(&self, old: &Spread, new: &Spread, chance: Chance) -> Option<String> {
        let pair = self.pair;
        // The baseline's messages were out of the host's reach.
        if !pair.old.flow.waits_through_sleep() && pair.new.flow.waits_through_sleep() {
            let limit = self.passed((old, Bound::Most), (new, Bound::Measured), chance)?;
            return Some(self.excess(old, new, limit));
        }
        // The rise remains when both runs have had about as much taken off.
        self.passed((old, Bound::Least), (new, Bound::Least), chance)?;
        let is_alike = pair.old.run.late_share() <= pair.new.run.late_share() + 0.1;
        let is_beyond_all =
            new.quantile(self.share, Bound::Least) > self.limit(old.quantile(1.0, Bound::Least));
        (is_alike && is_beyond_all).then(|| {
            let [measured, least] =
                [Bound::Measured, Bound::Least].map(|bound| self.change(old, new, bound));
            format!("{measured}, or {least} without late timers")
        })
    }

    /// The limit that `to` has passed, with more values above it than chance explains.
    fn passed(&self, from: Read<'_>, to: Read<'_>, chance: Chance) -> Option<u64> {
        // The baseline's batches count, since a regression may itself make messages pile up.
        let chance = chance.in_batches(self.pair.old.flow.batch_size());
        let has_more_above = |limit, chance: Chance| {
            let [before, after] =
                [from, to].map(|(spread, bound)| (spread.above(limit, bound), spread.total()));
            chance.is_greater(after, before)
        };
        let [value, p99, greatest] = [self.share, 0.99, 1.0].map(|it| from.0.quantile(it, from.1));
        let limit = self.limit(value);
        let reach = greatest.saturating_add((greatest - p99).saturating_mul(TAIL_WIDTHS));
        let outlying = self.limit(greatest).max(reach);
        let is_telling = has_more_above(limit, chance)
            || !self.is_of_greatest() && has_more_above(outlying, chance.for_outliers());
        (to.0.quantile(self.share, to.1) > limit && is_telling).then_some(limit)
    }

    fn is_of_greatest(&self) -> bool {
        self.share == 1.0
    }

    fn excess(&self, old: &Spread, new: &Spread, limit: u64) -> String {
        let [before, after] = [old, new].map(|spread| {
            let above = spread.above(limit, Bound::Measured);
            format!("{} of {}", grouped(above), grouped(spread.seen))
        });
        format!(
            "{}, beyond the tolerance of {}: {after} are above {}, and {before} were",
            self.change(old, new, Bound::Measured),
            self.tolerance.show(|it| (self.show)(it as u64)),
            (self.show)(limit),
        )
    }

    fn change(&self, old: &Spread, new: &Spread, bound: Bound) -> String {
        let values = [old, new].map(|spread| spread.quantile(self.share, bound));
        match [old.seen, new.seen] {
            [0, _] | [_, 0] => "nothing to compare".into(),
            _ => super::rate::change(values.map(|it| it as f64), |it| (self.show)(it as u64)),
        }
    }
}

fn has_doubtful_clocks(pair: Pair<'_>) -> bool {
    let mut channels = [pair.old, pair.new].into_iter().filter_map(|it| it.run.channel(it.flow));
    channels.any(|channel| channel.latencies.uncertainty_ns() > 0)
}
