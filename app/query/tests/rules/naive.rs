//! Rules at random, with what they plainly mean when every fact is known.

use std::fmt;
use std::ops::Range;

use fastrand::Rng;
use ipcscope_verdict::Verdict;

use crate::world::{Act, Fact, TRAFFIC_US};

type Filter = (&'static str, fn(&Fact) -> bool);
type Operator = (&'static str, fn(&f64, &f64) -> bool);
type Field = (&'static str, fn(&Fact) -> Option<u64>);

/// The first few need nothing but the event itself.
const FILTERS: [Filter; 12] = [
    ("put", |it| it.act == Act::Put),
    ("get and channel == ask", |it| it.act == Act::Get && it.channel == Some(0)),
    ("put and channel == ask", |it| it.act == Act::Put && it.channel == Some(0)),
    ("put and channel != ask", |it| it.act == Act::Put && it.channel != Some(0)),
    ("put and core == 1 and len > 14", |it| it.act == Act::Put && it.core == 1 && it.len > 14),
    ("mark and value >= 97", |it| it.act == Act::Mark && it.id >= 97),
    ("mark or get", |it| matches!(it.act, Act::Mark | Act::Get)),
    ("put and channel ~ \"s*\" and not len < 9", |it| {
        it.act == Act::Put && it.channel == Some(2) && it.len >= 9
    }),
    ("channel == side and payload[0] == 3", |it| it.channel == Some(2) && it.id == 3),
    ("get and latency > 12ms", |it| it.act == Act::Get && it.us - it.put_us > 12_000),
    ("get and len == 16 and payload[0] == 0", |it| {
        it.act == Act::Get && (it.len, it.id) == (16, 0)
    }),
    ("put and depth >= 7", |it| it.act == Act::Put && it.depth >= 7),
];
const PLAIN_FILTERS: usize = 8;

const FIELDS: [Field; 5] = [
    ("value", |it| (it.act == Act::Mark).then_some(it.id.into())),
    ("latency", |it| (it.act == Act::Get).then(|| 1000 * (it.us - it.put_us))),
    ("depth", |it| it.channel.map(|_| it.depth)),
    ("len", |it| it.channel.map(|_| it.len.into())),
    ("payload[0]", |it| it.channel.map(|_| it.id.into())),
];

const KEYS: [Field; 5] = [
    ("", |_| Some(0)),
    ("by core", |it| Some(it.core as u64)),
    ("by channel", |it| it.channel.map(|channel| channel as u64)),
    ("by message", |it| it.channel.map(|_| it.put_us)),
    ("by payload[0], channel", |it| {
        it.channel.map(|channel| 4 * channel as u64 + u64::from(it.id))
    }),
];
const PLAIN_KEYS: usize = 3;

const OPERATORS: [Operator; 6] = [
    ("<", f64::lt),
    ("<=", f64::le),
    (">", f64::gt),
    (">=", f64::ge),
    ("==", f64::eq),
    ("!=", f64::ne),
];

/// With the thousandths of the values that are at or below it.
const PERCENTILES: [(&str, usize); 6] =
    [("min", 0), ("median", 500), ("p90", 900), ("p99", 990), ("p99.9", 999), ("max", 1000)];

#[derive(Clone, Copy, Debug)]
enum Figure {
    Count,
    Rate,
    Mean { field: usize },
    Percentile { field: usize, which: usize },
}

#[derive(Clone, Copy, Debug)]
enum Form {
    Never,
    Compare { figure: Figure, operator: usize, limit: f64 },
    Pair { is_after: bool, expected: usize, within_us: Option<u64>, key: usize },
}

#[derive(Clone, Debug)]
pub struct Rule {
    subject: usize,
    form: Form,
    pub window: Option<Range<u64>>,
}

impl Rule {
    /// Its limit is at or near the figure that `facts` have, where a mistake would show.
    pub fn new(rng: &mut Rng, facts: &[Fact]) -> Self {
        let start = rng.u64(..TRAFFIC_US - 10_000);
        let window = start..(start + rng.u64(1000..200_000)).min(TRAFFIC_US);
        let (field, form) = (rng.usize(..FIELDS.len()), rng.u8(..12));
        let window = (form == 3 || rng.u8(..3) != 0).then_some(window);
        let mut rule = Self { subject: rng.usize(..FILTERS.len()), form: Form::Never, window };
        let figure = match form {
            0 | 1 => return rule,
            2 => Figure::Count,
            3 => Figure::Rate,
            4 => Figure::Mean { field },
            5..8 => Figure::Percentile { field, which: rng.usize(..PERCENTILES.len()) },
            _ => {
                let (is_after, expected) = (form < 10, rng.usize(..FILTERS.len()));
                let within_us = (is_after || rng.bool()).then(|| rng.u64(1..40) * rng.u64(1..1000));
                let key = rng.usize(..KEYS.len());
                return Self { form: Form::Pair { is_after, expected, within_us, key }, ..rule };
            }
        };
        let near = rule.figure(figure, facts).unwrap_or(1.0)
            * [0.5, 0.9, 1.0, 1.0, 1.0, 1.1, 2.0][rng.usize(..7)];
        let limit = (near.round() + f64::from(rng.i8(-1..=1) * rng.i8(0..=1))).max(0.0);
        rule.form = Form::Compare { figure, operator: rng.usize(..OPERATORS.len()), limit };
        rule
    }

    pub fn within(self, window: Range<u64>) -> Self {
        Self { window: Some(window), ..self }
    }

    fn subjects<'a>(&'a self, facts: &'a [Fact]) -> impl Iterator<Item = &'a Fact> {
        let is_inside = |fact: &&Fact| self.window.as_ref().is_none_or(|it| it.contains(&fact.us));
        facts.iter().filter(is_inside).filter(|fact| FILTERS[self.subject].1(fact))
    }

    fn figure(&self, figure: Figure, facts: &[Fact]) -> Option<f64> {
        let values =
            |field: usize| Vec::from_iter(self.subjects(facts).filter_map(FIELDS[field].1));
        let count = self.subjects(facts).count() as f64;
        match figure {
            Figure::Count => Some(count),
            Figure::Rate => self.window.as_ref().map(|it| count * 1e6 / (it.end - it.start) as f64),
            Figure::Mean { field } => Some(values(field))
                .filter(|values| !values.is_empty())
                .map(|values| values.iter().sum::<u64>() as f64 / values.len() as f64),
            Figure::Percentile { field, which } => {
                let mut values = values(field);
                values.sort_unstable();
                let rank = (values.len() * PERCENTILES[which].1).div_ceil(1000).max(1);
                values.get(rank - 1).map(|&value| value as f64)
            }
        }
    }

    pub fn verdict(&self, facts: &[Fact]) -> Verdict {
        let holds = match self.form {
            Form::Never => Some(self.subjects(facts).next().is_none()),
            Form::Compare { figure, operator, limit } => {
                self.figure(figure, facts).map(|value| OPERATORS[operator].1(&value, &limit))
            }
            Form::Pair { is_after, expected, within_us, key } => {
                let key = KEYS[key].1;
                let has_partner = |fact: &Fact| {
                    let at = facts.partition_point(|other| other.us < fact.us);
                    let is_near =
                        |it: &&Fact| within_us.is_none_or(|us| it.us.abs_diff(fact.us) <= us);
                    let fits = |it: &Fact| FILTERS[expected].1(it) && key(it) == key(fact);
                    match is_after {
                        true => facts[at + 1..].iter().take_while(is_near).any(fits),
                        false => facts[..at].iter().rev().take_while(is_near).any(fits),
                    }
                };
                let keyed = || self.subjects(facts).filter(|fact| key(fact).is_some());
                let is_judged = keyed().next().is_some() || self.subjects(facts).next().is_none();
                is_judged.then(|| keyed().all(has_partner))
            }
        };
        holds.map_or(
            Verdict::Inconclusive,
            |holds| if holds { Verdict::Pass } else { Verdict::Fail },
        )
    }

    /// Whether one event can break it for good.
    pub fn is_broken_by_one(&self) -> bool {
        let is_ceiling = |figure, operator: usize| {
            matches!(figure, Figure::Percentile { which, .. } if PERCENTILES[which].0 == "max")
                && OPERATORS[operator].0.starts_with('<')
        };
        match self.form {
            Form::Compare { figure, operator, .. } => is_ceiling(figure, operator),
            Form::Never | Form::Pair { .. } => true,
        }
    }

    /// Whether what came long before an event cannot matter to it.
    pub fn is_local(&self) -> bool {
        self.subject < PLAIN_FILTERS
            && match self.form {
                Form::Never | Form::Compare { figure: Figure::Count | Figure::Rate, .. } => true,
                Form::Compare {
                    figure: Figure::Mean { field } | Figure::Percentile { field, .. },
                    ..
                } => field == 0,
                Form::Pair { expected, within_us, key, .. } => {
                    expected < PLAIN_FILTERS && within_us.is_some() && key < PLAIN_KEYS
                }
            }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let subject = FILTERS[self.subject].0;
        match self.form {
            Form::Never => write!(f, "never {subject}"),
            Form::Compare { figure, operator, limit } => {
                let (name, field) = match figure {
                    Figure::Count => ("count", None),
                    Figure::Rate => ("rate", None),
                    Figure::Mean { field } => ("mean", Some(FIELDS[field].0)),
                    Figure::Percentile { field, which } => {
                        (PERCENTILES[which].0, Some(FIELDS[field].0))
                    }
                };
                let unit = if field == Some("latency") { "ns" } else { "" };
                let field = field.map(|field| format!("{field}, ")).unwrap_or_default();
                write!(f, "{name}({field}{subject}) {} {limit}{unit}", OPERATORS[operator].0)
            }
            Form::Pair { is_after, expected, within_us, key } => {
                let word = if is_after { "after" } else { "before" };
                let within = within_us.map(|us| format!("within {us}us")).unwrap_or_default();
                write!(
                    f,
                    "{word} {subject} expect {} {within} {}",
                    FILTERS[expected].0, KEYS[key].0
                )
            }
        }?;
        self.window.iter().try_for_each(|it| write!(f, " from {}us until {}us", it.start, it.end))
    }
}
