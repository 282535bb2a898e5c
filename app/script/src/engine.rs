//! Rhai, with its limits, and with nothing that reaches outside.
//!
//! It is built without modules and clocks, and its own library has no files or processes.

use std::rc::Rc;

use rhai::{Dynamic, Engine, EvalAltResult, ImmutableString, OptimizationLevel, Position};

use crate::api;
use crate::run::{Answer, Run, Stop};

pub const MAX_CALL_DEPTH: usize = 64;
pub const MAX_NESTING: usize = 128;
pub const MAX_VARIABLES: usize = 256;
pub const MAX_ITEMS: usize = 100_000;
pub const MAX_STRING_BYTES: usize = 4 << 20;

/// Enough for those depths, and for values nested as deeply as they have items.
const STACK_BYTES: usize = 256 << 20;

/// The watchdog reads the clock once in this many steps.
const STEPS_UNWATCHED: u64 = 32;

pub fn new(run: &Rc<Run>) -> Engine {
    let mut engine = Engine::new();
    engine
        .set_max_call_levels(MAX_CALL_DEPTH)
        .set_max_expr_depths(MAX_NESTING, MAX_NESTING)
        .set_max_variables(MAX_VARIABLES)
        .set_max_array_size(MAX_ITEMS)
        .set_max_map_size(MAX_ITEMS)
        .set_max_string_size(MAX_STRING_BYTES)
        .set_strict_variables(true)
        .set_fail_on_invalid_map_property(true)
        // The survey must see all that is written, and comparisons must be the API's.
        .set_optimization_level(OptimizationLevel::None)
        .set_fast_operators(false)
        .disable_symbol("eval");
    let (watched, printing, debugging) = (run.clone(), run.clone(), run.clone());
    engine.on_progress(move |steps| {
        let stop = (steps % STEPS_UNWATCHED == 0).then(|| watched.watchdog.check())?.err()?;
        if let Stop::Ended(why) = &stop {
            watched.doubt(why);
        }
        Some(Dynamic::from(stop))
    });
    engine.on_print(move |text| printing.watchdog.print(text));
    engine.on_debug(move |text, _, _| debugging.watchdog.print(text));
    engine.register_fn("replace", replace);
    engine.register_fn("replace", |text: &mut ImmutableString, old: char, new: &str| {
        replace(text, &old.to_string(), new)
    });
    api::register(&mut engine, run);
    engine
}

/// Rhai's own measures the result only once it is made, which may take all the memory there is.
fn replace(text: &mut ImmutableString, old: &str, new: &str) -> Answer<()> {
    if text.matches(old).count().saturating_mul(new.len()) > MAX_STRING_BYTES {
        return Err(EvalAltResult::ErrorDataTooLarge(String::new(), Position::NONE).into());
    }
    *text = text.replace(old, new).into();
    Ok(())
}

/// Runs `work` on a thread that has the stack which an engine needs.
pub fn with_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let ended = thread.expect("a thread can be started").join();
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
