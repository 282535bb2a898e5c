//! Assertions and named checks.

use std::rc::Rc;

use ipcscope_query::Span;
use rhai::{Dynamic, Engine, FnPtr, Position};

use super::compare::Comparison;
use super::text::shown;
use super::unknown::Unknown;
use super::{Call, with};
use crate::ledger::Key;
use crate::run::{Answer, Run, Stop};
use crate::watchdog::runaway;
use crate::{mistake, place};

const MAX_OUTCOMES: usize = 10_000;

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    engine.register_fn(
        "assert",
        with!(run, move |call: Call, holds: Dynamic| {
            assert(&run, call.call_position(), &holds, "")
        }),
    );
    engine.register_fn(
        "assert",
        with!(run, move |call: Call, holds: Dynamic, message: &str| {
            assert(&run, call.call_position(), &holds, message)
        }),
    );
    for (name, wanted) in [("assert_eq", true), ("assert_ne", false)] {
        engine.register_fn(
            name,
            with!(run, move |call: Call, a: Dynamic, b: Dynamic| {
                assert_equality(&run, &call, [a, b], wanted, "")
            }),
        );
        engine.register_fn(
            name,
            with!(run, move |call: Call, a: Dynamic, b: Dynamic, message: &str| {
                assert_equality(&run, &call, [a, b], wanted, message)
            }),
        );
    }
    engine.register_fn(
        "fail",
        with!(run, move |call: Call, message: &str| {
            record(&run, call.call_position(), false, message, || "it was reached".into());
        }),
    );
    engine.register_fn(
        "check",
        with!(run, move |call: Call, name: &str, body: Dynamic| { check(&run, &call, name, body) }),
    );
}

fn assert(run: &Run, at: Position, holds: &Dynamic, message: &str) -> Answer<()> {
    if let Some(unknown) = holds.read_lock::<Unknown>() {
        run.doubt(&unknown.why);
    } else if !holds.is_bool() {
        let message = format!("{} is neither true nor false", shown(holds));
        return Err(run.mistake(at, &message, "compare it with something"));
    }
    let comparison = run.comparison.take();
    let holds = holds.as_bool() == Ok(true);
    if !holds {
        excuse_low_count(run, at, comparison.as_ref());
    }
    record(run, at, holds, message, || {
        comparison.filter(|it| is_in(run, at, it.at)).map_or("it is false".into(), |it| it.words())
    });
    Ok(())
}

/// Whether `part` is written in the call at `call`.
fn is_in(run: &Run, call: Position, part: Position) -> bool {
    run.span(call).contains(&place::offset(&run.source.text, part))
}

/// The assertion at `at` does not hold. If that is for a count that a halt kept low, it is in doubt.
fn excuse_low_count(run: &Run, at: Position, comparison: Option<&Comparison>) {
    let low = comparison.and_then(Comparison::too_low);
    for (&call, (count, halt)) in run.held_counts.borrow().iter() {
        if Some(*count) == low && is_in(run, at, call) {
            run.doubt(halt);
        }
    }
}

fn assert_equality(
    run: &Run,
    call: &Call,
    sides: [Dynamic; 2],
    wanted: bool,
    message: &str,
) -> Answer<()> {
    let is_equal: bool = call.call_native_fn("==", sides.clone())?;
    if wanted && !is_equal {
        excuse_low_count(run, call.call_position(), run.comparison.take().as_ref());
    }
    record(run, call.call_position(), is_equal == wanted, message, || {
        let [left, right] = sides.each_ref().map(shown);
        if wanted { format!("{left} is not {right}") } else { format!("both are {left}") }
    });
    Ok(())
}

/// Counts a run of the assertion at `at`, and gives its tally. `found` explains a failure.
pub fn record(
    run: &Run,
    at: Position,
    holds: bool,
    message: &str,
    found: impl FnOnce() -> String,
) -> usize {
    let mut ledger = run.ledger.borrow_mut();
    let index = ledger.assertion(at, || describe(run, at));
    if holds {
        ledger.pass(index);
    } else {
        let is_said = message.is_empty() || message == ledger.tallies[index].name;
        let found = || if is_said { found() } else { format!("{message}: {}", found()) };
        ledger.fail(index, run.event.borrow().as_deref(), || (run.span(at), found()));
    }
    index
}

/// One that is called through a pointer is not in the survey.
fn describe(run: &Run, at: Position) -> (String, Span) {
    let surveyed = run.survey.assertions.iter().find(|it| it.at == at);
    let name = || run.source.quote(run.span(at)).words();
    (surveyed.map_or_else(name, |it| it.name.clone()), run.span(at))
}

fn check(run: &Run, call: &Call, name: &str, body: Dynamic) -> Answer<()> {
    let (at, mut ledger) = (call.call_position(), run.ledger.borrow_mut());
    if ledger.tallies.len() >= MAX_OUTCOMES {
        let help = "give the checks in a loop one name";
        return Err(runaway("has more than 10,000 checks", help).into());
    }
    let index = ledger.tally(Key::Check(name.into()), || (name.into(), run.span(at)));
    let outer = ledger.check.replace(index);
    ledger.reached.insert(at);
    drop(ledger);
    let result = match body.try_cast_result::<FnPtr>() {
        Ok(body) => run_check(run, call, index, &body),
        Err(holds) => assert(run, at, &holds, ""),
    };
    run.ledger.borrow_mut().check = outer;
    result
}

/// A check that cannot go on does not end the script.
fn run_check(run: &Run, call: &Call, index: usize, body: &FnPtr) -> Answer<()> {
    let is_sealed = body.iter_curry().all(Dynamic::is_read_only);
    run.ledger.borrow_mut().open(call.call_position(), is_sealed);
    let ended = body.call_within_context::<Dynamic>(call, ()).map(Dynamic::flatten);
    let is_condition = |last: &Dynamic| last.is_bool() || last.is::<Unknown>();
    let error = match ended {
        Ok(last) if is_condition(&last) => assert(run, call.call_position(), &last, "").err(),
        ended => ended.err(),
    };
    let stop = error.as_ref().map(|error| mistake::of_running(run, error).0);
    let mut ledger = run.ledger.borrow_mut();
    match &stop {
        Some(Stop::Unsure(why)) => ledger.doubt(why),
        Some(Stop::Missed) if !is_sealed => ledger.doubt("an earlier check stopped half way"),
        _ => {}
    }
    ledger.touch(index);
    let goes_on = matches!(stop, None | Some(Stop::Unsure(_) | Stop::Missed));
    if goes_on {
        ledger.turn();
    }
    ledger.close();
    error.filter(|_| !goes_on).map_or(Ok(()), Err)
}
