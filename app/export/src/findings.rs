//! A report's findings, and what the project has silenced.

use std::fmt;

use ipcscope_model::{Nanos, SourceId, counted, printable};
use ipcscope_trace::{Clue, Silence, State, Subject};
use serde::Serialize;

/// Consequences of consequences are indented no further than this.
const MAX_DEPTH: usize = 4;

#[derive(Debug, Serialize)]
pub(crate) struct Findings<'a> {
    findings: Vec<Finding<'a>>,
    /// The project's file, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    config: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    silenced: Vec<Silenced>,
    /// Those that the project has changed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    limits: Vec<Limit>,
    #[serde(skip)]
    by_cause: Vec<(usize, usize)>,
}

#[derive(Debug, Serialize)]
struct Finding<'a> {
    kind: &'static str,
    severity: &'static str,
    message: &'a str,
    time_ns: u64,
    core: u8,
    channel: Option<&'a str>,
    source: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    backtrace: Vec<String>,
    pool: Option<&'a str>,
    count: u64,
    last_ns: u64,
    fix: Option<&'a str>,
    /// By its place among the findings.
    cause: Option<usize>,
    evidence: Vec<Evidence<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    figure: &'a [String],
}

#[derive(Debug, Serialize)]
struct Evidence<'a> {
    time_ns: i64,
    core: u8,
    text: &'a str,
    message: Option<u64>,
    source: Option<String>,
    #[serde(skip)]
    words: String,
}

/// One of the project's silences, as reports have it.
#[derive(Debug, Serialize)]
pub struct Silenced {
    kind: &'static str,
    channel: Option<String>,
    pool: Option<String>,
    name: Option<String>,
    reason: Option<String>,
    findings: u64,
}

#[derive(Debug, Serialize)]
struct Limit {
    name: &'static str,
    ns: u64,
}

impl<'a> Findings<'a> {
    pub fn of(state: &'a State) -> Self {
        let source = |id: SourceId| state.sources[id.index()].to_string();
        let evidence = |clue: &'a Clue| Evidence {
            time_ns: clue.time_ns,
            core: state.cores[clue.core].id,
            text: &clue.text,
            message: clue.message.map(|id| id.get()),
            source: clue.source.map(source),
            words: clue.words(state),
        };
        let findings = state.findings.iter().map(|finding| Finding {
            kind: finding.kind.name(),
            severity: finding.severity.name(),
            message: &finding.message,
            time_ns: finding.time_ns,
            core: state.cores[finding.core].id,
            channel: finding.channel.map(|id| &*state.channels[id.index()].name),
            source: finding.source.map(source),
            backtrace: finding.backtrace(state),
            pool: matches!(finding.subject, Subject::Pool(_)).then(|| state.name(finding.subject)),
            count: finding.count,
            last_ns: finding.last_ns,
            fix: Some(&*finding.fix).filter(|fix| !fix.is_empty()),
            cause: finding.cause,
            evidence: finding.evidence.iter().map(evidence).collect(),
            figure: &finding.figure,
        });
        let limit =
            |(name, time): (_, std::time::Duration)| Limit { name, ns: time.as_nanos() as u64 };
        Self {
            findings: findings.collect(),
            config: state.config().file.as_deref(),
            silenced: state.silenced().map(|(it, count)| Silenced::new(it, count)).collect(),
            limits: state.limits().changed().into_iter().map(limit).collect(),
            by_cause: state.findings_by_cause(),
        }
    }
}

impl fmt::Display for Findings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (row, &(place, depth)) in self.by_cause.iter().enumerate() {
            if row != 0 && depth == 0 {
                writeln!(f)?;
            }
            self.findings[place].write(f, depth)?;
        }
        let file = self.config.unwrap_or_default();
        let is_configured = !self.silenced.is_empty() || !self.limits.is_empty();
        if self.findings.is_empty() {
            writeln!(f, "No findings.")?;
        } else if is_configured {
            writeln!(f)?;
        }
        self.silenced.iter().try_for_each(|it| writeln!(f, "{file} silences {it}"))?;
        let mut limits = self.limits.iter();
        limits.try_for_each(|it| {
            writeln!(f, "{file} sets the limit `{}` to {}", it.name, Nanos(it.ns))
        })
    }
}

impl Finding<'_> {
    /// A consequence goes with its cause, so it needs no evidence and no fix.
    fn write(&self, f: &mut fmt::Formatter<'_>, depth: usize) -> fmt::Result {
        let Self { severity, kind, message, count, .. } = self;
        let margin = "    ".repeat(depth.min(MAX_DEPTH));
        let lead = if depth == 0 { "" } else { "as a result, " };
        writeln!(f, "{margin}{lead}{severity} [{kind}] at {}: {message}", Nanos(self.time_ns))?;
        let mut row = |text: &str| writeln!(f, "{margin}    {text}");
        self.backtrace.iter().try_for_each(|line| row(line))?;
        if *count > 1 {
            row(&format!("{count} times, the last at {}", Nanos(self.last_ns)))?;
        }
        if depth != 0 {
            return Ok(());
        }
        self.figure.iter().try_for_each(|line| row(line))?;
        let mut unsaid = self.source.iter().filter(|source| !message.contains(*source));
        unsaid.try_for_each(|source| row(&format!("source    {source}")))?;
        for (index, clue) in self.evidence.iter().enumerate() {
            row(&format!("{:10}{}", if index == 0 { "evidence" } else { "" }, clue.words))?;
        }
        self.fix.iter().try_for_each(|fix| row(&format!("fix       {fix}")))
    }
}

impl Silenced {
    /// `silence`, which has kept back so many `findings`.
    pub fn new(silence: &Silence, findings: u64) -> Self {
        let Silence { kind, channel, pool, name, reason } = silence;
        let [channel, pool, name, reason] =
            [channel, pool, name, reason].map(|text| text.as_deref().map(printable));
        Self { kind: kind.name(), channel, pool, name, reason, findings }
    }
}

impl fmt::Display for Silenced {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`", self.kind)?;
        for (noun, glob) in [("channel ", &self.channel), ("pool ", &self.pool), ("", &self.name)] {
            glob.iter().try_for_each(|glob| write!(f, " on {noun}`{glob}`"))?;
        }
        self.reason.iter().try_for_each(|reason| write!(f, " ({reason})"))?;
        match self.findings {
            0 => f.write_str(": none came"),
            count => write!(f, ": {} left out", counted(count, "finding")),
        }
    }
}
