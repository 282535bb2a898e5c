//! What the functions of one run of a script share.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use ipcscope_query::{Error, Filter, Span};
use ipcscope_verdict::Source;
use rhai::{Dynamic, EvalAltResult, INT, Position};

use crate::api::{Comparison, Decoded};
use crate::feed::{Feed, Seen, Snapshot};
use crate::ledger::Ledger;
use crate::place;
use crate::survey::{Survey, Written};
use crate::watchdog::Watchdog;

/// What Rhai's functions give.
pub type Answer<T> = Result<T, Box<EvalAltResult>>;

/// Why a script does not go on. No `catch` catches it.
#[derive(Clone, Debug)]
pub enum Stop {
    Mistake(Error),
    /// A mistake that Rhai knows the place of: what is wrong, and the help.
    Runaway(String, String),
    /// The event that was waited for did not come, which the ledger has. It ends a check.
    Missed,
    /// The trace lacks what is needed, for this reason. It ends a check.
    Unsure(String),
    /// There is no more trace, for this reason.
    Ended(String),
}

impl From<Stop> for Box<EvalAltResult> {
    fn from(stop: Stop) -> Self {
        EvalAltResult::ErrorTerminated(Dynamic::from(stop), Position::NONE).into()
    }
}

pub struct Run {
    pub source: Source,
    pub survey: Survey,
    pub feed: Feed,
    pub watchdog: Watchdog,
    pub ledger: RefCell<Ledger>,
    /// The event of the innermost loop, or else of the latest wait.
    pub event: RefCell<Option<Rc<Seen>>>,
    /// The state just after the event of the innermost loop.
    pub snapshot: RefCell<Option<Snapshot>>,
    /// Each filter, whose names are checked once the trace is whole.
    pub filters: RefCell<BTreeMap<String, Written>>,
    /// The latest, for the values in a failure.
    pub comparison: Cell<Option<Comparison>>,
    /// By their calls, the counts that a recorded halt may have kept low, and that halt in words.
    pub held_counts: RefCell<BTreeMap<Position, (INT, String)>>,
    /// The latest, for the names in a suggestion.
    pub decoded: RefCell<Option<Decoded>>,
}

impl Run {
    pub fn new(source: Source, survey: Survey, feed: Feed, watchdog: Watchdog) -> Self {
        let filters = survey.filters.iter().map(|it| (it.text.clone(), it.clone())).collect();
        let (ledger, event, snapshot, comparison, decoded) = Default::default();
        let filters = RefCell::new(filters);
        Self {
            source,
            survey,
            feed,
            watchdog,
            ledger,
            event,
            snapshot,
            filters,
            comparison,
            held_counts: RefCell::default(),
            decoded,
        }
    }

    /// Whatever follows may rest on something that the trace lacks.
    pub fn doubt(&self, why: &str) {
        self.ledger.borrow_mut().doubt(why);
    }

    /// The same, and the script cannot go on.
    pub fn cut_short(&self, stop: Stop) -> Box<EvalAltResult> {
        if let Stop::Unsure(why) | Stop::Ended(why) = &stop {
            self.doubt(why);
        }
        stop.into()
    }

    pub fn span(&self, at: Position) -> Span {
        place::call(&self.source.text, at).span
    }

    /// A mistake in the call or the word at `at`.
    pub fn mistake(&self, at: Position, message: &str, help: &str) -> Box<EvalAltResult> {
        Stop::Mistake(Error::new(&self.span(at), message, help)).into()
    }

    /// A mistake in `word`, which is the first of its kind from `at` on.
    pub fn mistake_in(
        &self,
        at: Position,
        word: &str,
        message: &str,
        help: &str,
    ) -> Box<EvalAltResult> {
        let from = place::offset(&self.source.text, at);
        let line = self.source.text[from..].lines().next().unwrap_or_default();
        let span = line.find(word).map_or(self.span(at), |at| from + at..from + at + word.len());
        Stop::Mistake(Error::new(&span, message, help)).into()
    }

    /// The filter that is the first argument of the call at `at`.
    pub fn filter(&self, at: Position, text: &str) -> Answer<(Filter, Written)> {
        let written = Written::argument(&self.source.text, at, text);
        let filter = written.parse(&self.source.text).map_err(Stop::Mistake)?;
        self.filters.borrow_mut().insert(text.into(), written.clone());
        Ok((filter, written))
    }
}
