//! A filter in a script, whose mistakes point into the script.

use ipcscope_query::{Error, Filter, Span};
use ipcscope_trace::State;
use rhai::Position;

use crate::place;

#[derive(Clone, Debug)]
pub struct Written {
    pub text: String,
    /// The expression that gave it.
    pub span: Span,
}

impl Written {
    /// `text` is the first argument of the call at `at`.
    pub fn argument(script: &str, at: Position, text: &str) -> Self {
        let call = place::call(script, at);
        Self { text: text.into(), span: call.arguments.into_iter().next().unwrap_or(call.span) }
    }

    pub fn parse(&self, script: &str) -> Result<Filter, Error> {
        self.text.parse().map_err(|error| self.locate(script, error))
    }

    /// Finds a name that the trace never had.
    pub fn check(&self, script: &str, state: &State) -> Result<(), Error> {
        self.parse(script)?.check(state).map_err(|error| self.locate(script, error))
    }

    fn locate(&self, script: &str, Error { message, help, span, .. }: Error) -> Error {
        match place::within(script, &self.span, &self.text, &span) {
            Some(span) => Error::new(&span, message, help),
            None => Error::new(&self.span, format!("{message}, in `{}`", self.text), help),
        }
    }
}
