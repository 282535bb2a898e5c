//! Counts how each assertion went, and keeps doubts about the trace from becoming verdicts.
//!
//! A script can carry anything that it reads to any later assertion. So once it has read past a
//! blind spot, no assertion passes or fails, until the end of a scope that nothing can leave. What
//! has passed in a loop is in doubt too, since the loop may have missed the event that fails it.

use foldhash::{HashMap, HashSet};
use ipcscope_model::{Event, counted, grouped};
use ipcscope_query::Span;
use ipcscope_trace::State;
use ipcscope_verdict::{Evidence, Outcome, Source, Verdict};
use rhai::Position;

use crate::feed::Seen;
use crate::survey::{Assertion, Reach};

const MAX_EVIDENCE: usize = 3;

#[derive(Default)]
pub struct Ledger {
    pub tallies: Vec<Tally>,
    indexes: HashMap<Key, usize>,
    /// The innermost named check, which takes all assertions.
    pub check: Option<usize>,
    pub reached: HashSet<Position>,
    /// The open loops and checks.
    scopes: Vec<Scope>,
    /// Why what the script now holds may be wrong.
    doubt: Option<String>,
    first_doubt: Option<String>,
    /// Orders runs of assertions among the starts of scopes.
    clock: u64,
    /// By their calls of `events`, the loops that have ever come into doubt.
    doubted_loops: HashMap<Position, String>,
    pub has_read: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Key {
    Call(Position),
    Check(String),
}

struct Scope {
    at: Position,
    began: u64,
    /// Nothing that it reads outlives it, or a turn of it.
    is_sealed: bool,
    before: Option<String>,
    within: Option<String>,
}

/// One assertion or named check.
#[derive(Default)]
pub struct Tally {
    pub name: String,
    span: Span,
    runs: u64,
    last_run: u64,
    failures: u64,
    /// Where it first failed, and how.
    failure: Option<(Span, String)>,
    evidence: Vec<(u64, Event)>,
    doubt: Option<String>,
    /// What to say of a pass, in place of the count.
    pub note: Option<String>,
}

impl Ledger {
    /// `describe` gives the name and the place of a new one.
    pub fn tally(&mut self, key: Key, describe: impl FnOnce() -> (String, Span)) -> usize {
        *self.indexes.entry(key).or_insert_with(|| {
            let (name, span) = describe();
            self.tallies.push(Tally { name, span, ..Tally::default() });
            self.tallies.len() - 1
        })
    }

    /// The tally that takes the assertion at `at`.
    pub fn assertion(&mut self, at: Position, describe: impl FnOnce() -> (String, Span)) -> usize {
        self.reached.insert(at);
        self.check.unwrap_or_else(|| self.tally(Key::Call(at), describe))
    }

    pub fn pass(&mut self, index: usize) {
        self.touch(index);
        self.tallies[index].runs += 1;
    }

    /// `explain` gives the assertion's place and what was found.
    pub fn fail(
        &mut self,
        index: usize,
        event: Option<&Seen>,
        explain: impl FnOnce() -> (Span, String),
    ) {
        self.pass(index);
        let tally = &mut self.tallies[index];
        if self.doubt.is_none() {
            tally.failures += 1;
            tally.failure.get_or_insert_with(explain);
            let event = event.filter(|_| tally.evidence.len() < MAX_EVIDENCE);
            tally.evidence.extend(event.map(|it| (it.number, it.event.clone())));
            tally.evidence.dedup_by_key(|(number, _)| *number);
        }
    }

    /// Makes a tally share the doubts of the present, and of the scopes that are open.
    pub fn touch(&mut self, index: usize) {
        let tally = &mut self.tallies[index];
        tally.last_run = self.clock;
        if tally.doubt.is_none() {
            tally.doubt.clone_from(&self.doubt);
        }
    }

    pub fn present_doubt(&self) -> Option<&str> {
        self.doubt.as_deref()
    }

    pub fn doubt(&mut self, why: &str) {
        let within = self.scopes.iter_mut().map(|scope| &mut scope.within);
        for doubt in within.chain([&mut self.doubt, &mut self.first_doubt]) {
            doubt.get_or_insert_with(|| why.into());
        }
    }

    pub fn open(&mut self, at: Position, is_sealed: bool) {
        self.clock += 1;
        let before = self.doubt.clone();
        self.scopes.push(Scope { at, began: self.clock, is_sealed, before, within: None });
    }

    /// Ends a turn of the innermost scope.
    pub fn turn(&mut self) {
        if let Some(scope) = self.scopes.last().filter(|scope| scope.is_sealed) {
            self.doubt.clone_from(&scope.before);
        }
    }

    /// Ends the innermost scope. Unless it has had its last [`turn`](Self::turn), doubts leave it.
    pub fn close(&mut self) {
        let Some(Scope { at, began, within: Some(why), .. }) = self.scopes.pop() else { return };
        for tally in self.tallies.iter_mut().filter(|tally| tally.last_run >= began) {
            tally.doubt.get_or_insert_with(|| why.clone());
        }
        self.doubted_loops.entry(at).or_insert(why);
    }

    /// Accounts for the `assertions` that never ran, and for a doubt that no outcome shows.
    pub fn balance(&mut self, assertions: &[Assertion], whole: Span) {
        // One may have run in its loop only on another occasion, as with another filter.
        for Assertion { at, loops, .. } in assertions {
            let why = loops.iter().find_map(|at| self.doubted_loops.get(at));
            if let (Some(why), Some(&index)) = (why, self.indexes.get(&Key::Call(*at))) {
                self.tallies[index].doubt.get_or_insert_with(|| why.clone());
            }
        }
        let unreached = assertions.iter().filter(|it| !self.reached.contains(&it.at));
        for Assertion { name, span, reach, .. } in Vec::from_iter(unreached) {
            let doubt = self.first_doubt.clone();
            let (doubt, note) = match reach {
                Reach::Never if self.has_read => (doubt, Some("it was never reached".into())),
                Reach::Always => (doubt.or(Some(format!("`{name}` never ran"))), None),
                _ if doubt.is_some() => (doubt, None),
                _ => continue,
            };
            let is_around = |it: &&mut Tally| it.span.start < span.start && span.end <= it.span.end;
            let mut checks = Vec::from_iter(self.tallies.iter_mut().filter(is_around));
            // A check has had the doubts that bear on it.
            for check in &mut checks {
                match reach {
                    Reach::Never => check.note = note.clone().filter(|_| check.runs == 0),
                    Reach::Always => check.doubt = check.doubt.take().or(doubt.clone()),
                    Reach::Sometimes => {}
                }
            }
            if checks.is_empty() {
                let (name, span) = (name.clone(), span.clone());
                self.tallies.push(Tally { name, span, doubt, note, ..Tally::default() });
            }
        }
        let is_unshown = self.tallies.iter().all(|tally| tally.verdict() == Verdict::Pass);
        if self.tallies.is_empty() || self.doubt.is_some() && is_unshown {
            let (name, doubt) = ("the script".into(), self.doubt.clone());
            self.tallies.push(Tally { name, span: whole, doubt, ..Tally::default() });
        }
        self.tallies.sort_by_key(|tally| tally.span.start);
    }
}

impl Tally {
    fn verdict(&self) -> Verdict {
        match self {
            Self { failure: Some(_), .. } => Verdict::Fail,
            Self { doubt: Some(_), .. } | Self { runs: 0, note: None, .. } => Verdict::Inconclusive,
            _ => Verdict::Pass,
        }
    }

    pub fn put_in_doubt(&mut self, why: String) {
        self.doubt = Some(why);
    }

    /// It has evidence only if there is a `state` to name things.
    pub fn outcome(&self, source: &Source, state: Option<&State>) -> Outcome {
        let Self { runs, failures, .. } = *self;
        let detail = match (&self.failure, &self.doubt, &self.note) {
            (Some((_, found)), ..) if runs == 1 => found.clone(),
            (Some((_, found)), doubt, _) => {
                let least = if doubt.is_some() { "at least " } else { "" };
                let (failures, runs) = (grouped(failures), grouped(runs));
                format!("{found}; it failed {least}{failures} of {runs} times")
            }
            (_, Some(why), _) => why.clone(),
            (.., Some(note)) if runs <= 1 => note.clone(),
            _ if runs == 0 => "it asserted nothing".into(),
            _ => format!("it held {}", counted(runs, "time")),
        };
        let span = self.failure.as_ref().map_or(&self.span, |(span, _)| span);
        let evidence = self.evidence.iter();
        Outcome {
            quote: Some(source.quote(span.clone())),
            evidence: evidence
                .filter_map(|(at, it)| Some(Evidence::of_event(state?, *at, it)))
                .collect(),
            ..Outcome::new(&self.name, self.verdict(), &detail)
        }
    }
}
