//! Shifts in the rate of messages, which the target's counters give across gaps and mutes.

use ipcscope_model::{Nanos, grouped};

use super::{BY_CHANCE, Pair, Side, TOO_FEW};
use crate::profile::{FEWEST, Slices};
use crate::results::Judgement;
use crate::settings::Tolerance;

/// A flow has stopped if it ends on a pause this many times its longest in the baseline.
const PAUSES: u64 = 4;
/// Nor may that pause be as short as the raggedness of a trace's end.
const SHORTEST_STOP_NS: u64 = 50_000_000;

/// Messages a second.
#[derive(Clone, Copy)]
struct Rate {
    count: u64,
    measured: f64,
    /// Were the counters, which may be behind, to have stood still since.
    least: f64,
    /// Had an emulator's host never been late.
    most: f64,
}

impl Rate {
    fn over(Side { run, flow, .. }: Side<'_>, slices: Slices) -> Self {
        let (counts, counted_ns) = flow.totals.over(slices.clone());
        let over = |ns: u64| counts.sent as f64 * 1e9 / ns.max(1) as f64;
        let on_time_ns = counted_ns.saturating_sub(run.late_ns(slices.clone()));
        Self {
            count: counts.sent,
            measured: over(counted_ns),
            least: over(run.time_ns(slices).max(counted_ns)),
            most: if on_time_ns == 0 { f64::INFINITY } else { over(on_time_ns) },
        }
    }

    /// The same, with bounds that hold wherever a run of nearly that length may end, such as just
    /// before a burst or just after it.
    fn around(side: Side<'_>, slices: Slices, reach_ns: u64) -> Self {
        let ends = side.run.first(reach_ns / 10 * 7).end..slices.end;
        ends.map(|end| Self::over(side, 0..end)).fold(Self::over(side, slices), |all, one| Self {
            least: all.least.min(one.least),
            most: all.most.max(one.most),
            ..all
        })
    }
}

pub fn compare(pair: Pair<'_>, tolerance: Tolerance) -> Judgement {
    let Pair { old: old_side, new: new_side, .. } = pair;
    let [old_slices, new_slices] = pair.common();
    let reach_ns = old_side.run.reach_ns().min(new_side.run.reach_ns());
    let (old, new) = (
        Rate::around(old_side, old_slices.clone(), reach_ns),
        Rate::around(new_side, new_slices.clone(), reach_ns),
    );
    let dispersion = old_side.flow.dispersion(old_side.run.length_ns(), old_side.run.end().time_ns);
    let has_shifted = |old: Rate, new: Rate, ns: u64| {
        let (shift, from) = match new.least > old.most {
            true => (new.least - old.most, old.most),
            false => (old.least - new.most, old.least),
        };
        let seconds = ns as f64 / 1e9;
        let variance = dispersion * 2.0 * old.measured.max(new.measured) * seconds;
        // Each end of a run may just include a message, or just miss it.
        shift > tolerance.of(from) && shift * seconds > pair.chance.margin(variance) + 2.0
    };
    let common_ns = old_side.run.length_ns().min(new_side.run.length_ns());
    let said = change([old.measured, new.measured], per_second);
    let stop = stop(pair);
    if let Some(stop @ Judgement::Worse(..)) = stop {
        return stop;
    } else if has_shifted(old, new, common_ns) {
        let tolerance = tolerance.show(per_second);
        let last = new_side.flow.last_put.as_ref().map(|it| new_side.run.evidence(it));
        return Judgement::Worse(format!("{said}, beyond the tolerance of {tolerance}"), last);
    } else if let Some(stop) = stop {
        return stop;
    }
    if let Some(rest) = pair.rest() {
        // The baseline's later half has less of start-up in it.
        let half = old_side.run.first(common_ns / 2).end.min(old_slices.end - 1)..old_slices.end;
        let ns = new_side.run.time_ns(rest.clone()).min(common_ns / 2);
        let (half, rest) = (Rate::over(old_side, half), Rate::over(new_side, rest));
        if has_shifted(old, rest, ns) && has_shifted(half, rest, ns) {
            return pair.beyond_the_baseline(&change([old.measured, rest.measured], per_second));
        }
    }
    let (old, new) = (Rate::over(old_side, old_slices), Rate::over(new_side, new_slices));
    let is_within = |old: f64, new: f64| (new - old).abs() <= tolerance.of(old) && old.is_finite();
    let is_counted = |rate: Rate| rate.count > 0 && rate.least >= rate.measured / 2.0;
    let lack = pair.lack(|flow| flow.totals.unseen());
    if let Some(lack) = lack.filter(|_| !is_counted(old) || !is_counted(new)) {
        Judgement::Open(format!("{lack}, and its counters were not read in time"))
    } else if old.count.min(new.count) < FEWEST {
        Judgement::NotCompared(
            TOO_FEW,
            format!("{} and {}, of {FEWEST} needed", old.count, new.count),
        )
    } else if is_within(old.measured, new.measured) && is_within(old.most, new.most) {
        Judgement::Same(said)
    } else if [old, new].iter().any(|rate| rate.most > rate.measured * 1.05) {
        Judgement::NotCompared(pair.why_late(), said)
    } else {
        Judgement::NotCompared(BY_CHANCE, said)
    }
}

/// A steady flow that ends early may do so too late to move its rate by much.
fn stop(pair: Pair<'_>) -> Option<Judgement> {
    let Pair { old, new, .. } = pair;
    let (last_ns, _, late_ns) = new.flow.last?;
    let end = new.run.end();
    let silence_ns = (end.time_ns - last_ns).saturating_sub(end.late_ns - late_ns);
    let usual_ns = old.flow.longest_pause_ns.max(old.run.end().time_ns - old.flow.last?.0);
    let is_steady = old.flow.totals.seen.sent >= FEWEST && usual_ns <= old.run.length_ns() / 8;
    let has_stopped = silence_ns > SHORTEST_STOP_NS.max(usual_ns.saturating_mul(PAUSES));
    if !is_steady || !has_stopped || pair.lack(|flow| flow.totals.unseen()).is_some() {
        return None;
    }
    let said = format!("it stopped at {}", Nanos(last_ns));
    let due_ns = last_ns - new.run.start_ns() + 2 * usual_ns;
    Some(if due_ns.saturating_add(due_ns / 20) < old.run.reach_ns() {
        let said =
            format!("{said}, and never paused for more than {} in the baseline", Nanos(usual_ns));
        Judgement::Worse(said, new.flow.last_put.as_ref().map(|it| new.run.evidence(it)))
    } else {
        pair.beyond_the_baseline(&said)
    })
}

pub fn per_second(rate: f64) -> String {
    if rate < 99.95 {
        format!("{rate:.1}/s")
    } else {
        format!("{}/s", grouped(rate.round() as u64))
    }
}

/// `100 µs -> 130 µs (+30%)`.
pub fn change([old, new]: [f64; 2], show: impl Fn(f64) -> String) -> String {
    let percent = (100.0 * (new - old) / old).round();
    let share = if percent.is_normal() { format!(" ({percent:+}%)") } else { String::new() };
    format!("{} -> {}{share}", show(old), show(new))
}
