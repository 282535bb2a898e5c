//! Comparisons. Rhai's own are quietly false between different types, which would hide mistakes.

use std::cmp::Ordering;
use std::rc::Rc;

use rhai::{Dynamic, Engine, FLOAT, INT, ImmutableString, NativeCallContext, Position};

use super::text::shown;
use super::time::nanos;
use super::unknown::Unknown;
use super::with;
use crate::run::{Answer, Run};

type Test = fn(Ordering) -> bool;

const OPERATORS: [(&str, Test); 6] = [
    ("==", Ordering::is_eq),
    ("!=", Ordering::is_ne),
    ("<", Ordering::is_lt),
    ("<=", Ordering::is_le),
    (">", Ordering::is_gt),
    (">=", Ordering::is_ge),
];

/// One that was made.
pub struct Comparison {
    pub at: Position,
    sides: [Dynamic; 2],
    symbol: &'static str,
    holds: bool,
}

impl Comparison {
    pub fn words(&self) -> String {
        let [left, right] = self.sides.each_ref().map(shown);
        format!("{left} {} {right} is {}", self.symbol, self.holds)
    }

    /// The integer that was too low for it to hold.
    pub fn too_low(&self) -> Option<INT> {
        let [left, right] = self.sides.each_ref().map(|side| side.as_int().ok());
        match self.symbol {
            _ if self.holds => None,
            ">" | ">=" => left,
            "<" | "<=" => right,
            "==" => left.min(right),
            _ => None,
        }
    }
}

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    for (symbol, test) in OPERATORS {
        macro_rules! between {
            ($($left:ty, $right:ty;)*) => {$(
                let operator = with!(run, move |call: NativeCallContext, left: $left, right: $right| {
                    let sides = [Dynamic::from(left), Dynamic::from(right)];
                    compare(&run, call.call_position(), sides, symbol, test)
                });
                engine.register_fn(symbol, operator);
            )*};
        }
        between! {
            INT, INT;  FLOAT, FLOAT;  INT, FLOAT;  FLOAT, INT;  ImmutableString, ImmutableString;
            INT, ImmutableString;  ImmutableString, INT;  INT, bool;  bool, INT;
            Unknown, Dynamic;  Dynamic, Unknown;
        }
        if !["==", "!="].contains(&symbol) {
            between! { Dynamic, Dynamic; }
        }
    }
}

fn compare(
    run: &Run,
    at: Position,
    sides: [Dynamic; 2],
    symbol: &'static str,
    test: Test,
) -> Answer<bool> {
    let holds = match (&sides[0], &sides[1]) {
        (left, right) if let (Ok(a), Ok(b)) = (left.as_int(), right.as_int()) => test(a.cmp(&b)),
        _ => uncommon(run, &sides, symbol, test)?,
    };
    run.comparison.set(Some(Comparison { at, sides, symbol, holds }));
    Ok(holds)
}

fn uncommon(run: &Run, sides: &[Dynamic; 2], symbol: &str, test: Test) -> Answer<bool> {
    let [left, right] = sides;
    let float = |it: &Dynamic| it.as_float().ok().or_else(|| Some(nanos(it).ok()? as FLOAT));
    let bounds = |it: &Dynamic| match it.read_lock::<Unknown>() {
        Some(unknown) => unknown.bounds,
        None => nanos(it).ok().map(|it| (it, it)),
    };
    if sides.iter().any(Dynamic::is_float)
        && let (Some(left), Some(right)) = (float(left), float(right))
    {
        return Ok(left.partial_cmp(&right).map_or(symbol == "!=", test));
    }
    if left.type_id() == right.type_id() && (left.is_string() || left.is_char() || left.is_bool()) {
        return Ok(test(left.to_string().cmp(&right.to_string())));
    }
    if let (Some(left), Some(right)) = (bounds(left), bounds(right)) {
        let possible = left.0.cmp(&right.1)..=left.1.cmp(&right.0);
        let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater].into_iter();
        let mut answers = orders.filter(|it| possible.contains(it)).map(test);
        if let Some(first) = answers.next().filter(|&first| answers.all(|it| it == first)) {
            return Ok(first);
        }
    }
    if let Some(unknown) = sides.iter().find_map(|it| it.read_lock::<Unknown>()) {
        run.doubt(&unknown.why);
        return Ok(false);
    }
    let help = match sides.iter().any(Dynamic::is_unit) {
        true => "`()` is a field that this event lacks, or a value never set; narrow the filter",
        false => "compare like with like; a time in quotes needs its unit",
    };
    // After a gap it may be a consequence, so it is not yet a mistake.
    Err(format!("cannot compare {} with {}; {help}", shown(left), shown(right)).into())
}
