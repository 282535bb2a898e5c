//! `min`, `max`, `mean` and percentiles.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use ipcscope_model::counted;
use ipcscope_verdict::Verdict;

use super::distribution::Distribution;
use super::doubt::{COUNTLESS, Hidden, Unknowns};
use super::ranks::{ByOrders, Ranks, WHOLE, rank};
use super::terms::{Terms, figure};
use super::witness::{SHOWN, Sighting, Witness};
use crate::datum::{Datum, Selector};
use crate::measure::Measure;
use crate::number::{Dimension, Number};
use crate::truth::{Reading, Truth};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aggregate {
    Mean,
    /// The least value that this share of all are at or below. 0 gives the least of all.
    Percentile(u64),
}

#[derive(Clone, Debug)]
pub struct Statistic {
    /// As it was written, such as `p99 of latency`.
    title: String,
    aggregate: Aggregate,
    pub selector: Selector,
    dimension: Dimension,
    terms: Terms,
    limit: f64,
    offends: ByOrders<bool>,
    ranks: Ranks,
    /// These are of the values that are known, of the events that surely match.
    known: u64,
    sum: f64,
    /// How far below and above `sum` the true one may be.
    errors: [f64; 2],
    extremes: [f64; 2],
    distribution: Distribution,
    first_offence_ns: Option<u64>,
    /// Of those on the wrong side of the limit, the ones that weigh most, with their weights.
    worst: Vec<(f64, Witness)>,
    pub unknowns: Unknowns,
}

impl Statistic {
    pub fn new(
        title: String,
        aggregate: Aggregate,
        (selector, dimension): (Selector, Dimension),
        terms: Terms,
    ) -> Self {
        let offends = ByOrders::new(|orders| terms.judge_orders(orders.map(Some)) == Verdict::Fail);
        let (ranks, distribution, worst, unknowns, first_offence_ns) = Default::default();
        let (known, sum, errors, extremes) = (0, 0.0, [0.0; 2], [f64::INFINITY, -f64::INFINITY]);
        Self {
            title,
            aggregate,
            selector,
            dimension,
            terms,
            limit: terms.limit.to_f64(),
            offends,
            first_offence_ns,
            ranks,
            known,
            sum,
            errors,
            extremes,
            distribution,
            worst,
            unknowns,
        }
    }

    #[inline(always)]
    pub fn see(&mut self, sighting: &Sighting<'_>, truth: Truth) {
        let case = &sighting.case;
        // The commonest fields have arms of their own, which spares them a `Datum`.
        let (reading, error) = match self.selector {
            Selector::Measure(Measure::Latency) => {
                (Measure::Latency.read(case), case.event.latency.map_or(0, |it| it.uncertainty_ns))
            }
            Selector::Measure(Measure::Depth) => (Measure::Depth.read(case), 0),
            Selector::Measure(Measure::Len) => (Measure::Len.read(case), 0),
            _ => return self.see_datum(sighting, truth),
        };
        match reading.map(|value| value as i64 as f64) {
            Reading::Known(value) if truth == Truth::Yes && error == 0 => {
                // An arm for each order has its counters' places worked out.
                match value.partial_cmp(&self.limit) {
                    Some(Less) => self.take_sure(sighting, value, [Less; 3]),
                    Some(Greater) => self.take_sure(sighting, value, [Greater; 3]),
                    _ => self.take_sure(sighting, value, [Equal; 3]),
                }
            }
            Reading::Known(value) => self.take(
                sighting,
                truth,
                Some((value, value.total_cmp(&self.limit))),
                error.into(),
            ),
            Reading::Unknown => self.take(sighting, truth, None, 0.0),
            Reading::Absent => {}
        }
    }

    #[inline(never)]
    fn see_datum(&mut self, sighting: &Sighting<'_>, truth: Truth) {
        let (value, order) = match self.selector.read(&sighting.case) {
            Reading::Absent => return,
            Reading::Known(Datum::Number(it)) => (it.to_f64(), it.partial_cmp(&self.terms.limit)),
            Reading::Known(Datum::Single(it)) => (it.into(), it.partial_cmp(&(self.limit as f32))),
            Reading::Known(Datum::Bytes(_)) | Reading::Unknown => (f64::NAN, None),
        };
        self.take(sighting, truth, order.map(|order| (value, order)), 0.0);
    }

    /// A value comes with its order to the limit, and may be off by `error`.
    #[inline(never)]
    fn take(
        &mut self,
        sighting: &Sighting<'_>,
        truth: Truth,
        value: Option<(f64, Ordering)>,
        error: f64,
    ) {
        let [least, most] = match value {
            None => [Less, Greater],
            Some((_, order)) if error == 0.0 => [order; 2],
            Some((value, _)) => {
                [(value - error).max(0.0), value + error].map(|it| it.total_cmp(&self.limit))
            }
        };
        let is_sure = truth == Truth::Yes;
        if !is_sure
            || self.terms.operator.holds_between([Some(least), Some(most)]) == Truth::Unknown
        {
            self.unknowns.add(sighting);
        }
        match value.filter(|_| is_sure) {
            Some((value, order)) => {
                self.errors = [self.errors[0] + error.min(value.abs()), self.errors[1] + error];
                self.take_sure(sighting, value, [least, order, most]);
            }
            None if is_sure => *self.ranks.sure.at([least, most]) += 1,
            None => *self.ranks.unsure.at([least, most]) += 1,
        }
    }

    #[inline(always)]
    fn take_sure(
        &mut self,
        sighting: &Sighting<'_>,
        value: f64,
        [least, order, most]: [Ordering; 3],
    ) {
        *self.ranks.sure.at([least, most]) += 1;
        self.known += 1;
        match self.aggregate {
            Aggregate::Mean => self.sum += value,
            Aggregate::Percentile(0) if value < self.extremes[0] => self.extremes[0] = value,
            Aggregate::Percentile(WHOLE) if value > self.extremes[1] => self.extremes[1] = value,
            Aggregate::Percentile(0 | WHOLE) => {}
            Aggregate::Percentile(_) => self.distribution.record(value, order),
        }
        if *self.offends.at([least, most]) {
            self.blame(sighting, value);
        }
    }

    #[inline(never)]
    fn blame(&mut self, sighting: &Sighting<'_>, value: f64) {
        self.first_offence_ns.get_or_insert(sighting.time_ns());
        let weight = match self.aggregate {
            Aggregate::Percentile(0) => -value,
            Aggregate::Percentile(WHOLE) => value,
            _ => (value - self.limit).abs(),
        };
        if self.worst.get(SHOWN - 1).is_none_or(|mildest| weight > mildest.0) {
            let index = self.worst.partition_point(|worse| worse.0 >= weight);
            self.worst.insert(index, (weight, sighting.witness()));
            self.worst.truncate(SHOWN);
        }
    }

    /// When it failed, if one value can decide that.
    pub fn failed_ns(&self) -> Option<u64> {
        self.first_offence_ns.filter(|_| self.aggregate == Aggregate::Percentile(WHOLE))
    }

    pub fn verdict(&self, hidden: &Hidden) -> Verdict {
        match self.aggregate {
            _ if self.known == 0 => Verdict::Inconclusive,
            Aggregate::Mean => self.terms.judge(self.bounds_of_mean(hidden).map(Number::Float)),
            Aggregate::Percentile(share) => {
                self.terms.judge_orders(self.ranks.percentile(share, hidden.events).map(Some))
            }
        }
    }

    fn bounds_of_mean(&self, hidden: &Hidden) -> [f64; 2] {
        let open = self.ranks.total() - self.known + hidden.events;
        let [least, most] = [self.sum - self.errors[0], self.sum + self.errors[1]];
        let may_be_negative =
            matches!(self.selector, Selector::Payload(_) | Selector::Measure(Measure::Value));
        match open {
            0 => [least, most].map(|sum| sum / self.known as f64),
            _ if may_be_negative => [-f64::INFINITY, f64::INFINITY],
            COUNTLESS.. => [0.0, f64::INFINITY],
            _ => [least / (self.known + open) as f64, f64::INFINITY],
        }
    }

    pub fn measured(&self) -> String {
        let value = match self.aggregate {
            _ if self.known == 0 => None,
            Aggregate::Mean => Some(self.sum / self.known as f64),
            Aggregate::Percentile(0) => Some(self.extremes[0]),
            Aggregate::Percentile(WHOLE) => Some(self.extremes[1]),
            Aggregate::Percentile(share) => self.distribution.at(rank(share, self.known)),
        };
        let Self { title, known, dimension, .. } = self;
        value.map_or(format!("there is no event to take the {title} from"), |value| {
            format!("{title} is {}, over {}", figure(value, *dimension), counted(*known, "event"))
        })
    }

    pub fn offenders(&self) -> Vec<Witness> {
        self.worst.iter().map(|(_, witness)| witness.clone()).collect()
    }
}
