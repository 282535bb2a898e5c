//! What the prompt needs of each thing that can be written at it.

use std::ops::Range;

use ipcscope_model::printable;
use ipcscope_query::Filter;

use super::{command, inject, search};
use crate::Request;
use crate::moment::Moment;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Inject,
    Search,
    Command,
    Type,
    /// A filter on the names in a table.
    Rows,
}

pub(crate) enum Meaning {
    Request(Request),
    Travel(super::travel::Command),
    /// `None` ends the search.
    Search(Option<Filter>),
    /// It has had its effect while it was typed.
    Done,
}

pub(crate) struct Problem {
    /// Safe to print.
    pub message: String,
    /// The bytes of the text that are wrong, if it is about some.
    pub span: Option<Range<usize>>,
}

/// What can stand in place of some bytes of the text.
#[derive(Default)]
pub(crate) struct Menu {
    pub span: Range<usize>,
    pub candidates: Vec<Candidate>,
}

pub(crate) struct Candidate {
    pub label: String,
    pub insert: String,
    /// Its type, or what it does.
    pub about: String,
}

impl Purpose {
    pub fn read(self, text: &str, moment: &Moment) -> Result<Meaning, Problem> {
        match self {
            Self::Inject => inject::read(text, &moment.state).map(Meaning::Request),
            Self::Search => search::read(text, &moment.state).map(Meaning::Search),
            Self::Command => command::read(text, moment),
            Self::Rows => Ok(Meaning::Done),
            Self::Type => Ok(Meaning::Request(Request::Type(text.into()))),
        }
    }

    /// `cursor` is in bytes.
    pub fn complete(
        self,
        text: &str,
        cursor: usize,
        bookmarks: &[String],
        moment: &Moment,
    ) -> Menu {
        match self {
            Self::Inject => inject::complete(text, cursor, &moment.state),
            Self::Search => search::complete(text, cursor, &moment.state),
            Self::Command => command::complete(text, cursor, bookmarks, moment),
            Self::Type | Self::Rows => Menu::default(),
        }
    }
}

impl Problem {
    pub fn new(message: impl ToString, span: Option<Range<usize>>) -> Self {
        Self { message: printable(&message.to_string()), span }
    }

    /// The same in a text that has `bytes` more before it.
    pub fn after(self, bytes: usize) -> Self {
        Self { span: self.span.map(|span| span.start + bytes..span.end + bytes), ..self }
    }
}

impl Menu {
    /// Those of `all` that fit the end of `before` from `start`. The best are those whose label, or
    /// the last part of its path, begins so. Any that have it elsewhere are offered only for want
    /// of those.
    pub fn of(before: &str, start: usize, all: impl IntoIterator<Item = Candidate>) -> Self {
        let typed = before[start..].trim_start();
        let (span, typed) = (before.len() - typed.len()..before.len(), typed.to_lowercase());
        let (mut candidates, mut others) = (Vec::new(), Vec::new());
        for candidate in all {
            let label = candidate.label.to_lowercase();
            let last = label.rsplit([':', '/']).next().unwrap_or(&label);
            if label.starts_with(&typed) || last.starts_with(&typed) {
                candidates.push(candidate);
            } else if label.contains(&typed) {
                others.push(candidate);
            }
        }
        Self { span, candidates: if candidates.is_empty() { others } else { candidates } }
    }

    /// The same in a text that has `bytes` more before it.
    pub fn after(self, bytes: usize) -> Self {
        Self { span: self.span.start + bytes..self.span.end + bytes, ..self }
    }
}

impl Candidate {
    pub fn new(label: impl Into<String>, about: impl Into<String>) -> Self {
        let label = label.into();
        Self { insert: label.clone(), label, about: about.into() }
    }

    /// Has `text` put in after it.
    pub fn then(self, text: &str) -> Self {
        Self { insert: self.insert + text, ..self }
    }
}
