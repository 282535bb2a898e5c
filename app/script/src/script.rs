//! A script, from its text to its verdicts.

use std::rc::Rc;
use std::sync::Arc;

use ipcscope_query::Error;
use ipcscope_trace::State;
use ipcscope_verdict::{Outcome, Source, Verdict};
use rhai::{AST, Engine};

use crate::feed::{Feed, Live, Recorded, Recording, Target};
use crate::ledger::{Key, Tally};
use crate::run::{Run, Stop};
use crate::survey::{Survey, Written};
use crate::watchdog::{Timeout, Watchdog};
use crate::{engine, mistake, place};

/// What is inconclusive if a script is cut short.
const TO_THE_END: &str = "the script runs to its end";

/// A script in which nothing is wrong that shows without a trace.
pub struct Script {
    source: Source,
    survey: Survey,
}

/// Whoever runs a script.
pub struct Console {
    /// Shows a line, which is safe to print.
    pub print: Box<dyn Fn(&str) + Send>,
    /// Whether the script should stop. It is asked often.
    pub is_interrupted: Box<dyn Fn() -> bool + Send>,
}

impl Default for Console {
    fn default() -> Self {
        Self { print: Box::new(|_| {}), is_interrupted: Box::new(|| false) }
    }
}

/// How a script's assertions went, which the whole trace is needed to put in words.
pub struct Verdicts {
    source: Source,
    tallies: Vec<Tally>,
    filters: Vec<Written>,
}

impl Script {
    /// Finds every mistake that can be found without a trace. `is_live` if it is for a target.
    pub fn parse(source: &Source, is_live: bool) -> Result<Self, Error> {
        let survey = engine::with_stack(|| {
            let watchdog = Watchdog::new(Console::default(), None);
            let run = Run::new(source.clone(), Survey::default(), Feed::None, watchdog);
            let engine = engine::new(&Rc::new(run));
            Survey::new(&source.text, &compile(&engine, source)?, &engine, is_live)
        });
        Ok(Self { source: source.clone(), survey: survey.map_err(|it| it.in_file(source))? })
    }

    /// The channels that it spells out in injections.
    pub fn recipients(&self) -> Vec<String> {
        self.survey.recipients.clone()
    }

    /// Runs it over a recording.
    pub fn check(
        &self,
        recording: Arc<dyn Recording>,
        console: Console,
        timeout: Option<Timeout>,
    ) -> Result<Vec<Outcome>, Error> {
        let outcomes = engine::with_stack(|| {
            let run = self.prepare(Feed::Recorded(Recorded::new(recording)), console, timeout);
            let verdicts = execute(&run)?;
            match run.feed.last_state(&run.watchdog) {
                Ok(state) => verdicts.outcomes(&state),
                Err(Stop::Mistake(error)) => Err(error),
                Err(_) => Ok(verdicts.unfinished(None)),
            }
        });
        outcomes.map_err(|error| error.in_file(&self.source))
    }

    /// Runs it against a target, which it lets go of when it ends.
    pub fn drive(
        &self,
        target: Target,
        console: Console,
        timeout: Option<Timeout>,
    ) -> Result<Verdicts, Error> {
        engine::with_stack(|| {
            execute(&self.prepare(Feed::Live(Live::new(target)), console, timeout))
        })
        .map_err(|error| error.in_file(&self.source))
    }

    fn prepare(&self, feed: Feed, console: Console, timeout: Option<Timeout>) -> Rc<Run> {
        let watchdog = Watchdog::new(console, timeout);
        Rc::new(Run::new(self.source.clone(), self.survey.clone(), feed, watchdog))
    }
}

fn compile(engine: &Engine, source: &Source) -> Result<AST, Error> {
    engine.compile(&*source.text).map_err(|error| mistake::of_parsing(&source.text, error))
}

fn execute(run: &Rc<Run>) -> Result<Verdicts, Error> {
    let engine = engine::new(run);
    let ast = compile(&engine, &run.source)?;
    let begun = run.feed.begin(&run.watchdog).map_err(|stop| run.cut_short(stop));
    run.watchdog.begin();
    let result = begun.and_then(|()| engine.run_ast(&ast));
    let stop = result.err().map(|error| mistake::of_running(run, &error));
    let mut ledger = run.ledger.take();
    match stop {
        Some((Stop::Mistake(error), _)) => return Err(error),
        Some((Stop::Unsure(why) | Stop::Ended(why), at)) => {
            ledger.doubt(&why);
            let index =
                ledger.tally(Key::Check(String::new()), || (TO_THE_END.into(), run.span(at)));
            ledger.tallies[index].put_in_doubt(why);
        }
        Some(_) => ledger.doubt("the script stopped at a wait that was in vain"),
        None => {}
    }
    let start = place::token(&run.source.text, ast.statements()[0].position());
    ledger.balance(&run.survey.assertions, start);
    let filters = run.filters.take().into_values().collect();
    Ok(Verdicts { source: run.source.clone(), tallies: ledger.tallies, filters })
}

impl Verdicts {
    /// `state` ends the trace. An error is a name that never appeared.
    pub fn outcomes(&self, state: &State) -> Result<Vec<Outcome>, Error> {
        let check = |filter: &Written| filter.check(&self.source.text, state);
        self.filters.iter().try_for_each(check).map_err(|error| error.in_file(&self.source))?;
        Ok(self.tallies.iter().map(|tally| tally.outcome(&self.source, Some(state))).collect())
    }

    /// The same for a trace that was interrupted, in which no name can be missed yet.
    pub fn unfinished(&self, state: Option<&State>) -> Vec<Outcome> {
        let outcomes = self.tallies.iter().map(|tally| tally.outcome(&self.source, state));
        let mut outcomes = Vec::from_iter(outcomes);
        if outcomes.iter().all(|outcome| outcome.verdict == Verdict::Pass) {
            outcomes.push(Outcome::new(TO_THE_END, Verdict::Inconclusive, "it was interrupted"));
        }
        outcomes
    }
}
