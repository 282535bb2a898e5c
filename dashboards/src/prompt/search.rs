//! A filter, as it is written at the prompt.

use ipcscope_query::{Error, Filter};
use ipcscope_trace::State;

use super::{Candidate, Menu, Problem};

pub fn read(text: &str, state: &State) -> Result<Option<Filter>, Problem> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    let filter: Filter = text.parse()?;
    filter.check(state)?;
    Ok(Some(filter))
}

pub fn complete(text: &str, cursor: usize, state: &State) -> Menu {
    let completion = ipcscope_query::complete(text, cursor, state);
    let candidates = completion.candidates.into_iter().map(|word| Candidate::new(word, ""));
    Menu { span: completion.span, candidates: candidates.collect() }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        Self::new(&error, Some(error.span.clone()))
    }
}
