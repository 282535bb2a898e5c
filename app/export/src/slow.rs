//! Why messages were slow: each channel's slowest in a report, and any one on its own.

use std::fmt::{self, Display};

use ipcscope_model::Nanos;
use ipcscope_trace::{Explanation, Hop, Lineage, Reason, Relation, State, Subject};
use serde::Serialize;

use crate::report::{Report, is_default};
use crate::summary::{table, text};

/// A line of the report names further parts until they cover this percentage.
const COVERED: u128 = 80;
const MOST_NAMED: usize = 2;

/// How many times the median it takes for any but the slowest to get a line.
const OUTLIER: u64 = 4;

/// A message, and where its time went.
#[derive(Debug, Serialize)]
pub(crate) struct Explained<'a> {
    message: u64,
    writer: u8,
    reader: u8,
    put_ns: u64,
    get_ns: u64,
    latency_ns: u64,
    /// The sum of the parts, which is more by any copy.
    #[serde(skip)]
    total_ns: u64,
    #[serde(skip_serializing_if = "is_default")]
    uncertainty_ns: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    copy_ns: Option<u64>,
    parts: Vec<Part<'a>>,
    #[serde(skip)]
    remarks: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Part<'a> {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    ns: u64,
    text: String,
}

impl<'a> Explained<'a> {
    pub(crate) fn of(state: &'a State, explanation: &Explanation) -> Self {
        let journey = &explanation.journey;
        let parts = explanation.parts.iter().map(|part| {
            let (name, source) = match part.reason {
                Reason::Busy(context, source) => (Some(Subject::Context(context)), source),
                _ => (None, None),
            };
            Part {
                kind: part.reason.name(state),
                name: name.map(|context| state.name(context)),
                source: source.map(|source| state.sources[source.index()].to_string()),
                ns: part.ns,
                text: part.reason.words(state, journey),
            }
        });
        Self {
            message: journey.message.get(),
            writer: state.cores[journey.writer].id,
            reader: state.cores[journey.reader].id,
            put_ns: journey.put_ns,
            get_ns: journey.got_ns,
            latency_ns: journey.latency_ns(),
            total_ns: journey.total_ns(),
            uncertainty_ns: journey.latency.map_or(0, |latency| latency.uncertainty_ns),
            copy_ns: journey.copy_ns,
            parts: parts.collect(),
            remarks: explanation.remarks().collect(),
        }
    }

    fn chief(&self) -> Option<(&str, Option<&str>)> {
        self.parts.first().map(|part| (part.kind, part.name))
    }

    fn briefly(&self) -> String {
        let mut named_ns = 0;
        let parts = self.parts.iter().take(MOST_NAMED).take_while(|part| {
            named_ns += part.ns;
            u128::from(named_ns - part.ns) * 100 < u128::from(self.total_ns) * COVERED
        });
        Vec::from_iter(parts.map(|part| format!("{} {}", Nanos(part.ns), part.text))).join("; ")
    }
}

impl Report<'_> {
    /// Each channel's slowest message, and any further outliers with another chief reason.
    pub(crate) fn write_slowest(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.channels.iter().flat_map(|channel| {
            let is_news = |&(place, it): &(usize, &Explained)| {
                let usual_ns = channel.latency_ns.map_or(0, |latency| latency.p50);
                it.latency_ns > if place == 0 { 0 } else { usual_ns.saturating_mul(OUTLIER) }
                    && channel.slowest[..place].iter().all(|other| other.chief() != it.chief())
            };
            channel.slowest.iter().enumerate().filter(is_news).map(|(_, it)| {
                let latency = format!("{:>7}", Nanos(it.latency_ns));
                [text(channel.name), format!("#{}", it.message), latency, it.briefly()]
            })
        });
        table(f, ["slowest on", "message", "latency", "mostly"], 4, rows)
    }
}

/// All about one message. Serialised, it is `report --message N --json`.
#[derive(Debug, Serialize)]
pub struct Story<'a> {
    channel: &'a str,
    #[serde(flatten)]
    explained: Explained<'a>,
    /// The earliest first.
    causes: Vec<Step<'a>>,
    effects: Vec<Step<'a>>,
    #[serde(skip)]
    ends: [String; 2],
    #[serde(skip)]
    lines: Vec<(&'static str, String)>,
}

#[derive(Debug, Serialize)]
struct Step<'a> {
    message: u64,
    channel: &'a str,
    cause: Option<u64>,
    writer: u8,
    put_ns: u64,
    reader: Option<u8>,
    get_ns: Option<u64>,
}

impl<'a> Story<'a> {
    /// `state` is from after both were made.
    pub fn new(state: &'a State, explanation: &Explanation, lineage: &Lineage) -> Self {
        let (journey, hops) = (&explanation.journey, lineage.hops());
        let step = |(_, hop): &(Relation, Hop)| Step {
            message: hop.message.get(),
            channel: state.name(Subject::Channel(hop.channel)),
            cause: hop.cause.map(u64::from),
            writer: state.cores[hop.put.0].id,
            put_ns: hop.put.1,
            reader: hop.get.map(|(core, _)| state.cores[core].id),
            get_ns: hop.get.map(|(_, ns)| ns),
        };
        let effects = hops.iter().filter(|it| matches!(it.0, Relation::Effect(_)));
        Self {
            channel: state.name(Subject::Channel(journey.channel)),
            explained: Explained::of(state, explanation),
            causes: hops.iter().filter(|it| it.0 == Relation::Cause).map(step).collect(),
            effects: effects.map(step).collect(),
            ends: [journey.writer, journey.reader].map(|core| state.core_label(core)),
            lines: lineage.lines(state),
        }
    }
}

impl Display for Story<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { channel, explained, ends: [writer, reader], .. } = self;
        let Explained { message, put_ns, total_ns, .. } = *explained;
        let (took, at) = (Nanos(total_ns), Nanos(put_ns));
        writeln!(f, "Message #{message} on `{channel}` took {took}.")?;
        writeln!(f, "It was put by {writer} at {at}, and got by {reader}.")?;
        let parts = explained.parts.iter().map(|part| {
            let percent = part.ns as f64 * 100.0 / total_ns as f64;
            [part.text.clone(), text(Nanos(part.ns)), format!("{percent:.0}%")]
        });
        table(f, ["spent on", "time", "share"], 1, parts)?;
        explained.remarks.iter().try_for_each(|remark| writeln!(f, "{remark}"))?;
        writeln!(f)?;
        if self.lines.is_empty() {
            writeln!(f, "No other message was seen to cause it or to follow from it.")?;
        }
        self.lines.iter().try_for_each(|(label, line)| writeln!(f, "{label:6}  {line}"))
    }
}
