//! Shifts in latency and depth.

use ipcscope_model::{Nanos, grouped};

use super::{BY_CHANCE, LATE_HOST, Pair, Side, TOO_FEW};
use crate::profile::{Bound, FEWEST, Flow, Moment, Slices, Spread};
use crate::results::Judgement;
use crate::settings::Tolerance;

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
        let change = self.change(&old, &new);
        if let Some(limit) = self.risen(&old, &new) {
            let [before, after] = [&old, &new].map(|spread| {
                let above = spread.above(limit, Bound::Measured);
                format!("{} of {}", grouped(above), grouped(spread.seen))
            });
            let (tolerance, limit) = (self.tolerance.show(self.show), (self.show)(limit));
            let detail = format!(
                "{change}, beyond the tolerance of {tolerance}: {after} are above {limit}, and {before} were"
            );
            return Judgement::Worse(detail, self.worst.map(|it| pair.new.run.evidence(it)));
        }
        if let Some(rest) = pair.rest().map(|rest| (self.spread)(pair.new, rest))
            && self.risen(&old, &rest).is_some()
        {
            // Healthy firmware has phases, which a short baseline may not reach.
            let reason = "it rose only after the baseline's end, so record a longer one";
            return Judgement::NotCompared(reason, self.change(&old, &rest));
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
        } else if !is_within(Bound::Most, Bound::Least) {
            Judgement::NotCompared(BY_CHANCE, change)
        } else if [pair.old, pair.new].iter().any(has_doubtful_clocks) {
            Judgement::NotCompared("separate clocks leave too much doubt", change)
        } else {
            Judgement::NotCompared(LATE_HOST, change)
        }
    }

    fn limit(&self, value: u64) -> u64 {
        let allowed = self.tolerance.of(value as f64) as u64;
        value.saturating_add(allowed.max(self.grain))
    }

    /// The limit that `to` has surely passed, with more values above it than chance explains.
    fn risen(&self, from: &Spread, to: &Spread) -> Option<u64> {
        let limit = self.limit(from.quantile(self.share, Bound::Most));
        let after = (to.above(limit, Bound::Least), to.total());
        let before = (from.above(limit, Bound::Most), from.total());
        let is_beyond = to.quantile(self.share, Bound::Least) > limit;
        // The baseline's batches count, since a regression may itself make messages pile up.
        let chance = self.pair.chance.in_batches(self.pair.old.flow.batch_size());
        (is_beyond && chance.is_greater(after, before)).then_some(limit)
    }

    fn change(&self, old: &Spread, new: &Spread) -> String {
        let values = [old, new].map(|spread| spread.quantile(self.share, Bound::Measured));
        match [old.seen, new.seen] {
            [0, _] | [_, 0] => "nothing to compare".into(),
            _ => super::rate::change(values.map(|it| it as f64), |it| (self.show)(it as u64)),
        }
    }
}

fn has_doubtful_clocks(side: &Side<'_>) -> bool {
    side.run.channel(side.flow).is_some_and(|channel| channel.latencies.uncertainty_ns() > 0)
}
