//! Mistakes in what a user typed.

use std::collections::BTreeSet;
use std::ops::Range;

/// The most names that a message lists.
const MAX_LISTED: usize = 12;

/// What is wrong with a typed value or a field path.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// The bytes of the text that it is about. Empty where something is missing.
    pub span: Range<usize>,
    /// The cause, and what to do.
    pub message: String,
}

impl Error {
    pub(crate) fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    /// `owner` has no `what` called `name`, only those in `known`.
    pub(crate) fn unknown(
        span: Range<usize>,
        owner: &str,
        what: &str,
        name: &str,
        known: &[&str],
    ) -> Self {
        let advice = match closest(name, known.iter().copied()) {
            Some(near) => format!("; did you mean `{near}`?"),
            None if known.is_empty() => String::new(),
            None => format!("; it has {}", listed(known)),
        };
        Self::new(span, format!("`{owner}` has no {what} `{name}`{advice}"))
    }
}

/// The one of `known` that `name` is most likely a misspelling of.
pub fn closest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let distance = |known: &str| strsim::osa_distance(&name, &known.to_lowercase());
    let near = known.into_iter().map(|known| (distance(known), known));
    near.min().filter(|&(distance, _)| distance <= (name.len() + 1) / 3).map(|(_, known)| known)
}

/// A clause that helps with a `name` which is not among `known`, unless there are none.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let known = Vec::from_iter(BTreeSet::from_iter(known));
    match closest(name, known.iter().copied()) {
        Some(near) => Some(format!("did you mean `{near}`?")),
        None => (!known.is_empty()).then(|| format!("choose from {}", listed(&known))),
    }
}

pub(crate) fn listed(names: &[&str]) -> String {
    let shown: Vec<_> = names.iter().take(MAX_LISTED).map(|name| format!("`{name}`")).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
