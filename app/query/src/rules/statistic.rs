//! `min`, `max`, `mean` and percentiles.
//!
//! Whether a percentile is within a limit depends only on how many values are. So verdicts come
//! from exact counts, and a distribution is kept only to show the figure.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use ipcscope_model::counted;
use ipcscope_verdict::Verdict;

use super::distribution::Distribution;
use super::doubt::{COUNTLESS, Hidden, Unknowns};
use super::terms::{Terms, figure};
use super::witness::{SHOWN, Sighting, Witness};
use crate::datum::{Datum, Selector};
use crate::measure::Measure;
use crate::number::{Dimension, Number};
use crate::truth::{Reading, Truth};

/// Percentiles are in these parts of the whole.
pub const WHOLE: u64 = 1_000_000_000;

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
    /// By whether the event surely matches, and the least and the most that its value's order to
    /// the limit may be.
    counts: [[[u64; 3]; 3]; 2],
    /// These are of the values that are known, of the events that surely match.
    known: u64,
    sum: f64,
    /// How far below and above `sum` the true one may be.
    errors: [f64; 2],
    extremes: [f64; 2],
    distribution: Distribution,
    /// Those furthest on the wrong side of the limit, the worst first, with how far.
    worst: Vec<(f64, Witness)>,
    pub unknowns: Unknowns,
}

fn place(order: Ordering) -> usize {
    (order as i8 + 1) as usize
}

impl Statistic {
    pub fn new(
        title: String,
        aggregate: Aggregate,
        (selector, dimension): (Selector, Dimension),
        terms: Terms,
    ) -> Self {
        let (counts, distribution, worst, unknowns) = Default::default();
        let (known, sum, errors, extremes) = (0, 0.0, [0.0; 2], [f64::INFINITY, -f64::INFINITY]);
        Self {
            title,
            aggregate,
            selector,
            dimension,
            terms,
            counts,
            known,
            sum,
            errors,
            extremes,
            distribution,
            worst,
            unknowns,
        }
    }

    /// If it `is_inflated`, the value may be higher than the firmware would have made it.
    #[inline]
    pub fn see(&mut self, sighting: &Sighting<'_>, truth: Truth, is_inflated: bool) {
        let limit = self.terms.limit;
        let is_latency = matches!(self.selector, Selector::Measure(Measure::Latency));
        let (value, order) = match self.selector.read(&sighting.case) {
            Reading::Absent => return,
            Reading::Known(Datum::Number(Number::Integer(value)))
                if let Ok(small) = i64::try_from(value) =>
            {
                (small as f64, Number::Integer(value).partial_cmp(&limit))
            }
            Reading::Known(Datum::Number(value)) => (value.to_f64(), value.partial_cmp(&limit)),
            Reading::Known(Datum::Single(value)) => {
                (value.into(), value.partial_cmp(&(limit.to_f64() as f32)))
            }
            Reading::Known(Datum::Bytes(_)) | Reading::Unknown => (f64::NAN, None),
        };
        let is_sure = truth == Truth::Yes;
        let Some(order) = order else {
            self.counts[usize::from(is_sure)][place(Less)][place(Greater)] += 1;
            return self.unknowns.add(sighting);
        };
        let latency = sighting.case.event.latency.filter(|_| is_latency);
        let error = f64::from(latency.map_or(0, |latency| latency.uncertainty_ns));
        let errors = [if is_inflated { value } else { error.min(value.abs()) }, error];
        let [least, most] = if errors == [0.0; 2] {
            [order; 2]
        } else {
            [value - errors[0], value + errors[1]].map(|end| end.total_cmp(&limit.to_f64()))
        };
        self.counts[usize::from(is_sure)][place(least)][place(most)] += 1;
        let holds = self.terms.operator.holds_between([Some(least), Some(most)]);
        if !is_sure || holds == Truth::Unknown {
            self.unknowns.add(sighting);
        }
        if is_sure {
            self.record(value, errors, order);
            if holds == Truth::No {
                self.blame(sighting, (value - limit.to_f64()).abs());
            }
        }
    }

    #[inline]
    fn record(&mut self, value: f64, errors: [f64; 2], order: Ordering) {
        self.known += 1;
        match self.aggregate {
            Aggregate::Mean => {
                self.sum += value;
                self.errors = [self.errors[0] + errors[0], self.errors[1] + errors[1]];
            }
            Aggregate::Percentile(0 | WHOLE) => {
                self.extremes = [self.extremes[0].min(value), self.extremes[1].max(value)]
            }
            Aggregate::Percentile(_) => self.distribution.record(value, order),
        }
    }

    #[inline]
    fn blame(&mut self, sighting: &Sighting<'_>, distance: f64) {
        if self.worst.get(SHOWN - 1).is_none_or(|mildest| distance > mildest.0) {
            let index = self.worst.partition_point(|worse| worse.0 >= distance);
            self.worst.insert(index, (distance, sighting.witness()));
            self.worst.truncate(SHOWN);
        }
    }

    /// How many events there are of which `is_counted` holds, given whether they surely match and
    /// the bounds of their order.
    fn count(&self, is_counted: impl Fn(bool, Ordering, Ordering) -> bool) -> u64 {
        let orders = [Less, Equal, Greater];
        let bounds = orders.into_iter().flat_map(|least| orders.map(|most| (least, most)));
        let all = bounds.flat_map(|(least, most)| [(false, least, most), (true, least, most)]);
        all.filter(|&(is_sure, least, most)| is_counted(is_sure, least, most))
            .map(|(is_sure, least, most)| {
                self.counts[usize::from(is_sure)][place(least)][place(most)]
            })
            .sum()
    }

    pub fn verdict(&self, hidden: &Hidden) -> Verdict {
        match self.aggregate {
            _ if self.known == 0 => Verdict::Inconclusive,
            Aggregate::Mean => self.terms.judge(self.bounds_of_mean(hidden).map(Number::Float)),
            Aggregate::Percentile(share) => {
                // Whether it is at or below `order` when all that is open goes that way, or not.
                let reaches = |order: Ordering, is_lucky: bool| {
                    let end = |least, most| if is_lucky { least } else { most };
                    let low = self.count(|is_sure, least, most| {
                        (is_sure || is_lucky) && end(least, most) <= order
                    });
                    let high = self.count(|is_sure, least, most| {
                        (is_sure || !is_lucky) && end(least, most) > order
                    });
                    low + u64::from(is_lucky) * hidden.events
                        >= rank(share, low + high + hidden.events)
                };
                self.terms.judge_orders([true, false].map(|is_lucky| {
                    [Less, Equal]
                        .into_iter()
                        .find(|&order| reaches(order, is_lucky))
                        .or(Some(Greater))
                }))
            }
        }
    }

    fn bounds_of_mean(&self, hidden: &Hidden) -> [f64; 2] {
        let open = self.count(|_, _, _| true) - self.known + hidden.events;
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

    pub fn offenders(&self) -> Vec<&Witness> {
        self.worst.iter().map(|(_, witness)| witness).collect()
    }
}

/// The place, from 1, of the percentile among `count` values in order.
fn rank(share: u64, count: u64) -> u64 {
    ((u128::from(share) * u128::from(count)).div_ceil(WHOLE.into()) as u64).max(1)
}
