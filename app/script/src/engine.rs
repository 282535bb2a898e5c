//! Rhai, with its limits, and with nothing that reaches outside.
//!
//! It is built without modules and clocks, and its own library has no files or processes.

use std::rc::Rc;

use rhai::{Dynamic, Engine, OptimizationLevel};

use crate::api;
use crate::run::{Run, Stop};

pub const MAX_CALL_DEPTH: usize = 64;
pub const MAX_NESTING: usize = 128;

/// Enough for those depths, and to drop a chain of closures that fills a script's memory.
const STACK_BYTES: usize = 512 << 20;

pub fn new(run: &Rc<Run>) -> Engine {
    let mut engine = Engine::new();
    engine
        .set_max_call_levels(MAX_CALL_DEPTH)
        .set_max_expr_depths(MAX_NESTING, MAX_NESTING)
        .set_strict_variables(true)
        .set_fail_on_invalid_map_property(true)
        // The survey must see all that is written, and comparisons must be the API's.
        .set_optimization_level(OptimizationLevel::None)
        .set_fast_operators(false)
        .disable_symbol("eval");
    let (watched, printing, debugging) = (run.clone(), run.clone(), run.clone());
    engine.on_progress(move |_| {
        let stop = watched.watchdog.check().err()?;
        if let Stop::Ended(why) = &stop {
            watched.doubt(why);
        }
        Some(Dynamic::from(stop))
    });
    engine.on_print(move |text| printing.watchdog.print(text));
    engine.on_debug(move |text, _, _| debugging.watchdog.print(text));
    api::register(&mut engine, run);
    engine
}

/// Runs `work` on a thread that has the stack which an engine needs.
pub fn with_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let ended = thread.expect("a thread can be started").join();
        ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}
