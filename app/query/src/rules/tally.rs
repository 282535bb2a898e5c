//! `never`, `count` and `rate`.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use ipcscope_model::{Nanos, counted};
use ipcscope_trace::State;
use ipcscope_verdict::Verdict;

use super::doubt::{COUNTLESS, Hidden, Unknowns, Window};
use super::terms::{Terms, figure};
use super::witness::{Glimpse, SHOWN, Sighting, Witness};
use crate::number::{Dimension, Number};
use crate::truth::Truth;

const SECOND_NS: f64 = 1e9;

#[derive(Clone, Debug)]
pub struct Tally {
    terms: Terms,
    is_rate: bool,
    count: u64,
    pub unknowns: Unknowns,
    /// How many matches come before the first that is one too many.
    allowed: u64,
    excess: Vec<Witness>,
    /// The latest match while there may be too few, which shows where they stopped.
    latest: Option<Glimpse>,
    /// How much of the count is of each finding.
    findings: BTreeMap<u32, u64>,
}

impl Tally {
    pub fn count(terms: Terms) -> Self {
        let holds = |order| terms.operator.holds(Some(order));
        let limit = terms.limit.to_f64() as u64;
        let allowed = if holds(Ordering::Equal) { limit } else { limit.saturating_sub(1) };
        let (unknowns, excess, latest, findings) = Default::default();
        Self { terms, is_rate: false, count: 0, unknowns, allowed, excess, latest, findings }
    }

    /// The limit is in events a second.
    pub fn rate(terms: Terms) -> Self {
        Self { is_rate: true, allowed: u64::MAX, ..Self::count(terms) }
    }

    #[inline(always)]
    pub fn see(&mut self, sighting: &Sighting<'_>, truth: Truth) {
        // Each core's ring reaches back a different way, so there is no one time to divide by.
        if self.is_rate && sighting.time_ns() < sighting.case.state.attached_ns {
            return;
        }
        if truth == Truth::Unknown {
            return self.unknowns.add(sighting);
        }
        self.count += sighting.times;
        if let Some(finding) = sighting.finding {
            self.count_finding(finding, sighting.times);
        }
        if self.count <= self.allowed {
            self.latest = Some(sighting.glimpse());
        } else if self.excess.len() < SHOWN {
            self.excess.push(sighting.witness());
        }
    }

    #[cold]
    fn count_finding(&mut self, finding: u32, times: u64) {
        *self.findings.entry(finding).or_default() += times;
    }

    pub fn has_counted(&self, finding: u32) -> bool {
        self.findings.contains_key(&finding)
    }

    /// Takes back what it has counted of a finding.
    pub fn withdraw(&mut self, finding: u32) {
        self.count -= self.findings.remove(&finding).unwrap_or(0);
        self.excess.retain(|it| self.count > self.allowed && it.finding != Some(finding));
        self.latest.take_if(|it| it.finding == Some(finding));
    }

    pub fn verdict(&self, state: &State, window: &Window, hidden: &Hidden) -> Verdict {
        let (least, most) = (self.count, self.count + self.unknowns.count + hidden.events);
        let endless = Number::Float(f64::INFINITY);
        if !self.is_rate {
            let [least, most] = [least, most].map(|count| Number::Integer(count.into()));
            return match self.terms.judge([least, most]) {
                // Too few may be the debugger's doing, or the rest may have been cut away.
                Verdict::Fail if hidden.halt.is_some() || state.is_excerpt() => {
                    self.terms.judge([least, endless])
                }
                Verdict::Fail if state.pauses.any() => {
                    self.terms.judge([least, unpaused(state, window, most)])
                }
                verdict => verdict,
            };
        }
        let until_ns = if hidden.end.is_some() { window.end } else { state.now_ns };
        let rate = |count| Number::Float(per_second(count, span_ns(state, window, until_ns)));
        let is_endless = hidden.events >= COUNTLESS || hidden.halt.is_some();
        match span_ns(state, window, state.now_ns) {
            0 => Verdict::Inconclusive,
            _ if until_ns == u64::MAX => self.terms.judge([Number::Integer(0), endless]),
            _ if is_endless => self.terms.judge([rate(least), endless]),
            _ => self.terms.judge([rate(least), unpaused(state, window, rate(most))]),
        }
    }

    pub fn measured(&self, state: &State, window: &Window) -> String {
        let events = counted(self.count, "event");
        match (self.is_rate, span_ns(state, window, state.now_ns), self.count) {
            (true, 0, _) => "no time passes".into(),
            (true, span_ns, _) => {
                let rate = figure(per_second(self.count, span_ns), Dimension::Plain);
                format!("{rate} a second, from {events} in {}", Nanos(span_ns))
            }
            (false, _, 0) => "no event matches".into(),
            (false, _, 1) => "1 event matches".into(),
            (false, ..) => format!("{events} match"),
        }
    }

    pub fn offenders(&self) -> Vec<Witness> {
        let latest = self.latest.filter(|_| self.excess.is_empty());
        self.excess.iter().cloned().chain(latest.map(Witness::from)).collect()
    }
}

fn span_ns(state: &State, window: &Window, until_ns: u64) -> u64 {
    until_ns.min(window.end).saturating_sub(window.start.max(state.attached_ns))
}

/// The most that `figure` would have come to, had no time gone to halts for reading.
fn unpaused(state: &State, window: &Window, figure: Number) -> Number {
    let span_ns = span_ns(state, window, state.now_ns);
    let since_ns = window.start.max(state.attached_ns);
    match state.pauses.cost_ns(since_ns, state.now_ns) {
        0 => figure,
        cost_ns if cost_ns >= span_ns => Number::Float(f64::INFINITY),
        cost_ns => Number::Float(figure.to_f64() * span_ns as f64 / (span_ns - cost_ns) as f64),
    }
}

fn per_second(count: u64, span_ns: u64) -> f64 {
    count as f64 * SECOND_NS / span_ns as f64
}
