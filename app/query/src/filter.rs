//! A filter, ready for a trace's events.

use std::fmt;
use std::str::FromStr;

use ipcscope_model::{ChannelId, Event, Kind};
use ipcscope_trace::{BlindSpot, Finding, Severity, State};

use crate::check::{Ripeness, check, on_channel};
use crate::compile::compile;
use crate::error::Error;
use crate::finding::{Arrival, raised_by, stand_in};
use crate::kinds::Kinds;
use crate::measure::{Measure, MeasureTest};
use crate::node::{Case, Node};
use crate::outline::Outline;
use crate::parse::{check_len, parse};
use crate::syntax::{Expr, Spanned};
use crate::truth::Truth;

/// A condition on events, made with [`str::parse`]. It remembers what it learns of channels and
/// other things by their ids, so each trace needs its own.
#[derive(Clone, Debug)]
pub struct Filter {
    /// Empty if it is part of a rule.
    text: String,
    pub(crate) root: Node,
    pub(crate) possible: Kinds,
}

impl FromStr for Filter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let filter = parse(text).and_then(|expr| Self::compiled(&expr, text));
        Ok(Self { text: text.into(), ..filter.map_err(|error| error.within(text))? })
    }
}

/// As it was written, and safe to print.
impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&ipcscope_model::printable(self.text.trim()))
    }
}

impl Filter {
    /// `expr` is a part of `text`.
    pub(crate) fn compiled(expr: &Spanned<Expr>, text: &str) -> Result<Self, Error> {
        check_len(text, &expr.span)?;
        let compiled = compile(expr)?;
        Ok(Self { text: String::new(), root: compiled.node, possible: compiled.possible })
    }

    pub(crate) fn kinds(kinds: Kinds) -> Self {
        Self { text: String::new(), root: Node::Kinds(kinds), possible: kinds }
    }

    /// The same, for events of `kinds` alone, if any can match.
    pub(crate) fn of_kinds(self, kinds: Kinds) -> Option<Self> {
        self.possible.meets(kinds).then_some(Self { possible: self.possible & kinds, ..self })
    }

    /// Whether `event` is known to match. `state` is the one just after it.
    #[inline]
    pub fn matches(&mut self, state: &State, event: &Event) -> bool {
        self.test(state, event) == Truth::Yes
    }

    /// The same, with "cannot tell" as a third answer.
    #[inline]
    pub fn test(&mut self, state: &State, event: &Event) -> Truth {
        self.test_case(&Case::of(state, event))
    }

    /// The same for an earlier event than `state`. Only `depth` differs: it is not known.
    pub fn test_kept(&mut self, state: &State, event: &Event) -> Truth {
        self.test_case(&Case { is_kept: true, ..Case::of(state, event) })
    }

    /// Tests a finding by itself, since not all come with an event. It has a time, a core, and
    /// perhaps a channel and a source, and matches only a filter that says `finding`.
    pub fn test_finding(&mut self, state: &State, finding: &Finding) -> Truth {
        self.test_stand_in(state, finding, &stand_in(finding, finding.time_ns))
    }

    /// The same, for one of the times that it was raised.
    pub fn test_arrival(&mut self, state: &State, arrival: &Arrival) -> Truth {
        self.test_arrival_as(state, arrival, state.findings[arrival.place].severity)
    }

    /// The same, for a finding that is to end up with `severity`.
    pub fn test_arrival_as(&mut self, state: &State, it: &Arrival, severity: Severity) -> Truth {
        let finding = &state.findings[it.place];
        match it.lasted_since_ns {
            Some(_) => Truth::No,
            None if severity == finding.severity => self.test_stand_in(state, finding, &it.event),
            None => self.test_stand_in(state, &Finding { severity, ..finding.clone() }, &it.event),
        }
    }

    fn test_stand_in(&mut self, state: &State, finding: &Finding, event: &Event) -> Truth {
        if !self.is_about_findings() {
            return Truth::No;
        }
        self.test_case(&Case::of_finding(state, finding, event))
    }

    /// Whether it says `finding` or `severity`.
    pub fn is_about_findings(&self) -> bool {
        self.root.is_about_findings()
    }

    #[inline]
    pub(crate) fn test_case(&mut self, case: &Case<'_>) -> Truth {
        match case.event.kind {
            _ if !self.possible.meets(case.kind) => Truth::No,
            Kind::Trap(_) => self.test_trap(case),
            _ => self.root.test(case),
        }
    }

    /// As a finding, a trap has the channel of the message that its core was handling.
    #[cold]
    fn test_trap(&mut self, case: &Case<'_>) -> Truth {
        let finding = raised_by(case.state, case.event).filter(|_| self.is_about_findings());
        let channel = finding.and_then(|place| case.state.findings[place].channel);
        let event = Event { channel: channel.or(case.event.channel), ..case.event.clone() };
        self.root.test(&Case { event: &event, ..*case })
    }

    /// The channels whose puts or gets can match, so that muting one may hide a match.
    pub fn channels(&self, state: &State) -> impl Iterator<Item = ChannelId> {
        let has_messages = self.possible.meets(Kinds::one(Kind::Put) | Kinds::one(Kind::Get));
        let all = ChannelId::all().take(state.channels.len());
        all.filter(move |&id| has_messages && on_channel(&self.root, state, Some(id)) != Truth::No)
    }

    /// Whether any of the events that `spot` hides, or a finding from them, could match.
    pub fn may_hide(&self, state: &State, spot: &BlindSpot) -> bool {
        let events = Outline::of_hidden(spot, state);
        let may_match = |outline: Outline| self.test_outline(state, &outline) != Truth::No;
        may_match(events)
            || self.is_about_findings() && Outline::of_missed_findings(spot).is_some_and(may_match)
    }

    pub(crate) fn test_outline(&self, state: &State, outline: &Outline) -> Truth {
        if self.possible.meets(outline.kinds) { outline.test(&self.root, state) } else { Truth::No }
    }

    /// Finds a name or a payload's field that nothing in `state` has, and so is likely misspelt.
    /// While the trace grows it may yet appear.
    pub fn check(&self, state: &State) -> Result<(), Error> {
        check(&self.root, state, Ripeness::SoFar).map_err(|error| error.within(&self.text))
    }

    /// The same, but only for what no later event can put right.
    pub fn check_certain(&self, state: &State) -> Result<(), Error> {
        check(&self.root, state, Ripeness::Certain).map_err(|error| error.within(&self.text))
    }

    /// [`check`](Self::check) for a search with [`test_kept`](Self::test_kept), which also
    /// refuses `depth`.
    pub fn check_kept(&self, state: &State) -> Result<(), Error> {
        for leaf in self.root.leaves() {
            if let Node::Measure(MeasureTest { measure: Measure::Depth, span, .. }) = leaf {
                let message = "`depth` is known only as events happen";
                let help = "use it in a breakpoint, `--until` or `export --filter`";
                return Err(Error::new(span, message, help).within(&self.text));
            }
        }
        self.check(state)
    }
}
