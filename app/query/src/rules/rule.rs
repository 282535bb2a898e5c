//! One rule, of any form: which events it sees, and its outcome in words.

use ipcscope_model::{Kind, Nanos};
use ipcscope_trace::{BlindSpot, State};
use ipcscope_verdict::{Outcome, Source, Verdict};

use super::after::After;
use super::before::Before;
use super::dispatch::Rest;
use super::doubt::{End, Hidden, Unknowns, Window};
use super::pairs::Pairs;
use super::statistic::Statistic;
use super::tally::Tally;
use super::witness::{Sighting, Witness};
use crate::Filter;
use crate::check::{Ripeness, check, check_carriers};
use crate::datum::Selector;
use crate::error::{Error, Span};
use crate::measure::{Measure, MeasureTest};
use crate::node::{Case, Node};
use crate::truth::Truth;

/// Shows a rule an event, given what is left to test of each of its filters.
pub type See = fn(&mut Rule, &Sighting<'_>, &[Rest; 2]);

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    span: Span,
    window: Window,
    /// The events that it is about.
    subject: Filter,
    form: Form,
    hidden: Hidden,
    /// Each filter, with the payload's parts that are read of its matches, to check the names in.
    names: Vec<Node>,
    pub is_about_findings: bool,
    is_about_depth: bool,
}

#[derive(Clone, Debug)]
pub enum Form {
    Tally(Box<Tally>),
    Statistic(Box<Statistic>),
    After(Box<After>),
    Before(Box<Before>),
}

impl Form {
    fn pairs(&self) -> Option<&Pairs> {
        match self {
            Self::After(after) => Some(&after.pairs),
            Self::Before(before) => Some(&before.pairs),
            Self::Tally(_) | Self::Statistic(_) => None,
        }
    }

    fn selectors(&self) -> [&[Selector]; 2] {
        match (self, self.pairs()) {
            (Self::Statistic(it), _) => [std::slice::from_ref(&it.selector), &[]],
            (_, pairs) => pairs.map_or([&[]; 2], |pairs| [&pairs.keys[0], &pairs.keys[1]]),
        }
    }

    /// The events to blame, and those that could not be judged.
    fn witnesses(&self) -> (Vec<Witness>, &Unknowns) {
        match self {
            Self::Tally(tally) => (tally.offenders(), &tally.unknowns),
            Self::Statistic(statistic) => (statistic.offenders(), &statistic.unknowns),
            Self::After(after) => (after.pairs.offenders(), &after.pairs.unknowns),
            Self::Before(before) => (before.pairs.offenders(), &before.pairs.unknowns),
        }
    }
}

impl Rule {
    pub fn new(name: String, span: Span, window: Window, subject: Filter, form: Form) -> Self {
        let filters = [Some(&subject), form.pairs().map(|pairs| &pairs.expected)];
        let with_parts = |(filter, selectors): (&Filter, &[Selector])| {
            let parts = selectors.iter().filter_map(|selector| match selector {
                Selector::Payload(part) => Some(Node::Payload(part.clone())),
                _ => None,
            });
            Node::All([filter.root.clone()].into_iter().chain(parts).collect())
        };
        let names =
            Vec::from_iter(filters.into_iter().flatten().zip(form.selectors()).map(with_parts));
        let is_about_findings = names.iter().any(Node::is_about_findings);
        let is_about_depth = matches!(form.selectors()[0], [Selector::Measure(Measure::Depth)])
            || subject
                .root
                .has(|it| matches!(it, Node::Measure(MeasureTest { measure: Measure::Depth, .. })));
        let hidden = Hidden::default();
        Self { name, span, window, subject, form, hidden, names, is_about_findings, is_about_depth }
    }

    /// The subject's, and the expected event's.
    pub fn filters(&self) -> [Option<&Filter>; 2] {
        [Some(&self.subject), self.form.pairs().map(|pairs| &pairs.expected)]
    }

    /// Whether its window opens after `since_ns`, and by `until_ns`.
    pub fn opens_within(&self, since_ns: u64, until_ns: u64) -> bool {
        since_ns < self.window.start && self.window.start <= until_ns
    }

    /// Sees an event of which nothing has been worked out.
    #[inline(never)]
    pub fn see_anew(&mut self, sighting: &Sighting<'_>) {
        let truth = match self.test(sighting, &Rest::All) {
            Truth::Yes if self.is_crowded(sighting) => Truth::Unknown,
            truth => truth,
        };
        self.take(sighting, truth, &Rest::All);
    }

    /// Only for a trace with no halts for reading. Every way does the same, but each is compiled
    /// for one form and for what is known of its filters.
    pub fn way_to_see(&self, rests: [Rest; 2]) -> See {
        const YES: Rest = Rest::Nothing(Truth::Yes);
        const NO: Rest = Rest::Nothing(Truth::No);
        macro_rules! way {
            ($form:ident $(, $known:expr)?) => {
                |rule, sighting, _rests| {
                    $(let _rests = &$known;)?
                    if let Form::$form(_) = rule.form {
                        let truth = rule.test(sighting, &_rests[0]);
                        rule.take(sighting, truth, &_rests[1]);
                    }
                }
            };
        }
        match (&self.form, rests) {
            (Form::Tally(_), [YES, NO]) => way!(Tally, [YES, NO]),
            (Form::Tally(_), _) => way!(Tally),
            (Form::Statistic(_), [YES, NO]) => way!(Statistic, [YES, NO]),
            (Form::Statistic(_), _) => way!(Statistic),
            (Form::After(_), [YES, NO]) => way!(After, [YES, NO]),
            (Form::After(_), [NO, YES]) => way!(After, [NO, YES]),
            (Form::After(_), _) => way!(After),
            (Form::Before(_), [YES, NO]) => way!(Before, [YES, NO]),
            (Form::Before(_), _) => way!(Before),
        }
    }

    #[inline(always)]
    fn test(&mut self, sighting: &Sighting<'_>, subject: &Rest) -> Truth {
        match self.window.contains(&sighting.time_ns()) {
            true => subject.test(&mut self.subject, &sighting.case),
            false => Truth::No,
        }
    }

    /// `truth` is whether it is of the subject.
    #[inline(always)]
    fn take(&mut self, sighting: &Sighting<'_>, truth: Truth, expected: &Rest) {
        let case = &sighting.case;
        match &mut self.form {
            Form::Tally(_) | Form::Statistic(_) if truth == Truth::No => {}
            Form::Tally(tally) => tally.see(sighting, truth),
            Form::Statistic(statistic) => statistic.see(sighting, truth),
            // An event may be both: the answer to an earlier one, and a call for a later one.
            Form::After(after) => {
                after.expire(case.state, sighting.time_ns());
                if let met @ (Truth::Yes | Truth::Unknown) =
                    expected.test(&mut after.pairs.expected, case)
                {
                    after.see_expected(sighting, met);
                }
                if truth != Truth::No {
                    after.see_trigger(sighting, truth);
                }
            }
            Form::Before(before) => {
                if truth != Truth::No {
                    before.see_trigger(sighting, truth);
                }
                if let met @ (Truth::Yes | Truth::Unknown) =
                    expected.test(&mut before.pairs.expected, case)
                {
                    before.see_expected(sighting, met);
                }
            }
        }
    }

    pub fn has_counted(&self, finding: u32) -> bool {
        matches!(&self.form, Form::Tally(tally) if tally.has_counted(finding))
    }

    /// Sees again a finding that has been lowered, so that the verdict agrees with the report.
    pub fn reconsider(&mut self, sighting: &Sighting<'_>) {
        let Some(finding) = sighting.finding else { return };
        let is_subject = Rest::All.test(&mut self.subject, &sighting.case) != Truth::No;
        match &mut self.form {
            Form::Tally(tally) if !is_subject => tally.withdraw(finding),
            Form::Tally(tally) if !tally.has_counted(finding) => self.see_anew(sighting),
            Form::Tally(_) | Form::Statistic(_) => {}
            Form::After(after) => {
                after.pairs.reconsider(sighting, is_subject);
                if !is_subject {
                    after.withdraw(finding);
                }
            }
            Form::Before(before) => before.pairs.reconsider(sighting, is_subject),
        }
    }

    /// Whether the event is of a fullness that a halt for reading may have caused.
    fn is_crowded(&self, sighting: &Sighting<'_>) -> bool {
        let Case { state, event, .. } = sighting.case;
        state.pauses.any()
            && (self.is_about_depth || matches!(event.kind, Kind::Refuse(_)))
            && state.pauses.may_crowd(event.channel, event.time_ns)
    }

    pub fn expire(&mut self, state: &State, now_ns: u64) {
        if let Form::After(after) = &mut self.form {
            after.expire(state, now_ns);
        }
    }

    /// `spots` have just ended.
    pub fn take_spots(&mut self, state: &State, spots: &[BlindSpot]) {
        self.expire(state, spots.iter().map(|spot| spot.since_ns).min().unwrap_or(0));
        for spot in spots {
            self.hidden.add(state, &self.subject, &self.window, spot);
            match &mut self.form {
                Form::After(after) => after.pairs.take_spot(state, spot),
                Form::Before(before) => before.pairs.take_spot(state, spot),
                Form::Tally(_) | Form::Statistic(_) => {}
            }
        }
    }

    pub fn check(&self, state: &State, ripeness: Ripeness) -> Result<(), Error> {
        self.names.iter().try_for_each(|names| check(names, state, ripeness))?;
        let mut filters =
            self.filters().into_iter().flatten().filter(|_| ripeness == Ripeness::SoFar);
        filters.try_for_each(|filter| check_carriers(filter, state))
    }

    pub fn verdict(&self, state: &State, end: End) -> Verdict {
        let hidden = &self.hidden.in_all(state, &self.subject, &self.window, end);
        let verdict = match &self.form {
            Form::Tally(tally) => tally.verdict(state, &self.window, hidden),
            Form::Statistic(statistic) => statistic.verdict(hidden),
            Form::After(after) => after.pairs.verdict(state, hidden, end, after.open()),
            Form::Before(before) => before.pairs.verdict(state, hidden, end, 0),
        };
        let is_excused = verdict == Verdict::Fail && self.crowding_halt(state).is_some();
        if is_excused { Verdict::Inconclusive } else { verdict }
    }

    /// A queue fills while a debugger holds its reader, which is not the firmware's fault.
    fn crowding_halt<'a>(&self, state: &'a State) -> Option<&'a BlindSpot> {
        let halt = state.blind_spots.first_halt().filter(|it| it.since_ns < self.window.end)?;
        let offenders = self.form.witnesses().0;
        let is_refusal = |witness: &Witness| matches!(witness.event.kind, Kind::Refuse(_));
        let failed_ns = match &self.form {
            Form::Statistic(statistic) => statistic.failed_ns(),
            _ => offenders.first().map(|first| first.event.time_ns),
        };
        let is_of_crowding = self.is_about_depth || offenders.iter().any(is_refusal);
        (is_of_crowding && failed_ns.is_none_or(|ns| ns > halt.since_ns)).then_some(halt)
    }

    pub fn outcome(&self, state: &State, end: End, source: &Source) -> Outcome {
        let (verdict, missing) = (self.verdict(state, end), self.check(state, Ripeness::SoFar));
        // A name that has not appeared may be misspelt, and that must never pass.
        let verdict = match missing {
            Err(_) if self.verdict(state, End::Cut) != Verdict::Fail => Verdict::Inconclusive,
            _ => verdict,
        };
        let measured = match &self.form {
            Form::Tally(tally) => tally.measured(state, &self.window),
            Form::Statistic(statistic) => statistic.measured(),
            Form::After(after) => after.measured(verdict == Verdict::Pass),
            Form::Before(before) => before.measured(),
        };
        let (offenders, unknowns) = self.form.witnesses();
        let (detail, witnesses) = match verdict {
            Verdict::Pass => (measured, Vec::new()),
            Verdict::Fail => (measured, offenders),
            Verdict::Inconclusive => {
                let missing = missing.err().map(|error| format!("so far {error}"));
                let cause = missing.or_else(|| self.cause_of_doubt(state, end));
                let cause = cause.map(|cause| format!(", but {cause}")).unwrap_or_default();
                (measured + &cause, unknowns.first.iter().cloned().collect())
            }
        };
        Outcome {
            quote: Some(source.quote(self.span.clone())),
            evidence: witnesses.iter().map(|witness| witness.evidence(state)).collect(),
            ..Outcome::new(&self.name, verdict, &detail)
        }
    }

    fn cause_of_doubt(&self, state: &State, end: End) -> Option<String> {
        let hidden = self.hidden.in_all(state, &self.subject, &self.window, end);
        let reads_payload = self.names.iter().any(|it| it.has(|it| matches!(it, Node::Payload(_))));
        let cut = || format!("the recording is cut short at {}", Nanos(state.now_ns));
        let pauses = || state.pauses.any().then(|| state.pauses.to_string());
        let lacks_payload = || self.form.witnesses().1.cause(state, true).filter(|_| reads_payload);
        (hidden.cause(state))
            .or_else(|| self.form.pairs()?.cause(state))
            .or_else(lacks_payload)
            .or_else(|| pauses().filter(|_| !state.blind_spots.has_halted()))
            .or_else(|| self.form.witnesses().1.cause(state, reads_payload))
            .or_else(|| Some(hidden.halt.as_ref().or(self.crowding_halt(state))?.words(state)))
            .or_else(|| (end == End::Cut).then(cut))
            .or_else(|| state.is_excerpt().then(|| "it is only a part of its trace".into()))
    }
}
