//! Times, which are whole nanoseconds.

use std::rc::Rc;

use rhai::{Dynamic, Engine, FLOAT, INT, NativeCallContext, Position};

use super::text::shown;
use super::with;
use crate::run::{Answer, Run};

const UNITS: [(&str, INT); 6] = [
    ("ns", 1),
    ("us", 1_000),
    ("\u{b5}s", 1_000),
    ("\u{3bc}s", 1_000),
    ("ms", 1_000_000),
    ("seconds", 1_000_000_000),
];

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    for (name, scale) in UNITS {
        engine.register_fn(name, move |count: INT| count.saturating_mul(scale));
        engine.register_fn(name, move |count: FLOAT| (count * scale as FLOAT).round() as INT);
    }
    let time = with!(run, move |call: NativeCallContext, time: Dynamic| {
        duration(&run, call.call_position(), &time).map(|ns| ns as INT)
    });
    engine.register_fn("time", time);
}

/// A number, or text with a unit. An error is a message and its help.
pub fn nanos(time: &Dynamic) -> Result<INT, (String, String)> {
    match (time.as_int(), time.as_immutable_string_ref()) {
        (Ok(ns), _) => Ok(ns),
        (_, Ok(text)) => match ipcscope_query::parse_time(&text) {
            Ok(ns) => Ok(ns.min(INT::MAX as u64) as INT),
            Err(error) => Err((error.message, error.help)),
        },
        _ => Err((format!("{} is not a time", shown(time)), "write it as in `ms(10)`".into())),
    }
}

/// An argument of the call at `at`.
pub fn duration(run: &Run, at: Position, time: &Dynamic) -> Answer<u64> {
    let ns = nanos(time).map_err(|(message, help)| run.mistake(at, &message, &help))?;
    u64::try_from(ns).map_err(|_| run.mistake(at, "this time is negative", "give one from 0"))
}
