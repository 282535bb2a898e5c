//! What stands for a value that the trace lacks. Using one puts the script in doubt.

use std::rc::Rc;

use rhai::{Dynamic, Engine, INT};

use super::with;
use crate::run::Run;

/// Its type's name in scripts.
pub const UNKNOWN: &str = "Unknown";

#[derive(Clone)]
pub struct Unknown {
    /// As a clause.
    pub why: Rc<str>,
    /// The least and the most that it can be, which may settle a comparison.
    pub bounds: Option<(INT, INT)>,
}

impl Unknown {
    /// One that is read by itself, and so is surely used.
    pub fn read(run: &Run, why: &str) -> Dynamic {
        run.doubt(why);
        Dynamic::from(Self { why: why.into(), bounds: None })
    }

    /// One that may be passed over, or compared without doubt.
    pub fn lurking(run: &Run, why: &str, bounds: Option<(INT, INT)>) -> Dynamic {
        if run.survey.can_peek {
            run.doubt(why);
        }
        Dynamic::from(Self { why: why.into(), bounds })
    }

    /// `most` may be `u64::MAX`, for no bound.
    pub fn between(run: &Run, least: u64, most: u64, why: &str) -> Dynamic {
        let int = |bound| INT::try_from(bound).unwrap_or(INT::MAX);
        Self::lurking(run, why, Some((int(least), int(most))))
    }

    pub fn shown(&self) -> String {
        match self.bounds {
            Some((least, INT::MAX)) => format!("{least} or more"),
            Some((least, most)) => format!("{least} to {most}"),
            None => "?".into(),
        }
    }

    fn used(&self, run: &Run) -> Self {
        run.doubt(&self.why);
        Self { bounds: None, ..self.clone() }
    }
}

pub fn register(engine: &mut Engine, run: &Rc<Run>) {
    engine.register_type_with_name::<Unknown>(UNKNOWN);
    for name in ["+", "-", "*", "/", "%", "**", "&", "|", "^", "<<", ">>", "min", "max"] {
        engine.register_fn(name, with!(run, move |it: Unknown, _: Dynamic| it.used(&run)));
        engine.register_fn(name, with!(run, move |_: Dynamic, it: Unknown| it.used(&run)));
    }
    for name in ["-", "!", "abs", "len", "to_int", "to_float", "variant"] {
        engine.register_fn(name, with!(run, move |it: Unknown| it.used(&run)));
    }
    for name in ["to_string", "to_debug"] {
        let text = with!(run, move |it: Unknown| {
            it.used(&run);
            it.shown()
        });
        engine.register_fn(name, text);
    }
    engine.register_fn("print", |it: Unknown| it.shown());
    engine.register_fn(
        "contains",
        with!(run, move |it: Unknown, _: Dynamic| {
            it.used(&run);
            false
        }),
    );
    // Properties too.
    engine.register_indexer_get(with!(run, move |it: &mut Unknown, _: Dynamic| it.used(&run)));
}
