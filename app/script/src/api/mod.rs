//! The functions and types that scripts have.

mod assert;
mod compare;
mod event;
mod growth;
mod loops;
mod state;
mod target;
mod text;
mod time;
mod unknown;
mod value;
mod waits;

use std::rc::Rc;

use ipcscope_values::suggestion;
use rhai::Engine;

use crate::feed::SORTS;
use crate::run::Run;
pub use compare::Comparison;
pub use event::{EVENT, EXPORTED};
pub use target::{LIVE, REFUSAL, action, cause_and_help};
pub use unknown::UNKNOWN;
pub use value::Decoded;

type Call<'a> = rhai::NativeCallContext<'a>;

/// A closure that has its own handle on `run`.
macro_rules! with {
    ($run:ident, $closure:expr) => {{
        let $run = $run.clone();
        $closure
    }};
}
use with;

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    assert::register(engine, run);
    compare::register(engine, run);
    event::register(engine, run);
    growth::register(engine, run);
    loops::register(engine, run);
    state::register(engine, run);
    target::register(engine, run);
    text::register(engine);
    time::register(engine, run);
    unknown::register(engine, run);
    value::register(engine);
    waits::register(engine, run);
}

/// Whether an event, a channel or the like has a property. An error is a message and its help.
pub fn check_property(noun: &str, name: &str) -> Result<(), (String, String)> {
    let known = match SORTS.iter().find(|sort| sort.noun == noun) {
        Some(sort) => Vec::from_iter(sort.properties.iter().map(|(name, _)| *name)),
        None if noun == EVENT => event::properties().collect(),
        None => return Ok(()),
    };
    if known.contains(&name) {
        return Ok(());
    }
    Err((format!("no {noun} has a `{name}`"), suggestion(name, known).unwrap_or_default()))
}
