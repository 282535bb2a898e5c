//! Why a type or a static cannot be found.

use ipcscope_model::printable;
use ipcscope_model::types::Unsound;

use super::units::Entry;

/// The most names that a message lists.
const MAX_LISTED: usize = 8;

/// Why a type or a static cannot be found. Its text is safe to print.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The ELF has at most line tables for it.
    #[error("the ELF has no debug information on types; build with `debug = true`, or with `-g`")]
    NoTypes,
    /// An anchor is in none of the units that have types.
    #[error(
        "the ELF has no debug information on this type; build the code that names it with `debug = true`, or with `-g`"
    )]
    NoAnchor,
    /// An anchor shares its address with another function.
    #[error(
        "this type's anchor was merged with another function; link without `--icf=all`, or use --type"
    )]
    MergedAnchors,
    /// Nothing has the name.
    #[error("the ELF has no {what} called `{name}`{hint}")]
    Unknown {
        /// `type` or `static`.
        what: &'static str,
        /// As it was asked for.
        name: String,
        /// What to try.
        hint: String,
    },
    /// Several things have the name.
    #[error("`{name}` is ambiguous; write one of {}", .names.join(", "))]
    Ambiguous {
        /// As it was asked for.
        name: String,
        /// The first few that it may stand for.
        names: Vec<String>,
    },
    /// A static is not in memory as its type says.
    #[error(
        "`{0}` was optimised away or split up, or is another core's; mark it `#[used]`, or `volatile` in C"
    )]
    Optimised(String),
    /// A type is only declared.
    #[error("`{0}` is declared but never defined; build the file that defines it with `-g`")]
    Undefined(String),
    /// An entry lacks something.
    #[error("the debug information gives no {what} for `{name}`")]
    Lacking {
        /// What is missing.
        what: &'static str,
        /// The entry's.
        name: String,
    },
    /// A type contains itself, or nearly so.
    #[error("a type in the debug information nests or repeats without end")]
    Endless,
    /// A layout makes no sense.
    #[error(transparent)]
    Unsound(#[from] Unsound),
}

impl Error {
    pub(super) fn lacking(entry: &Entry<'_>, what: &'static str) -> Self {
        Self::Lacking { what, name: printable(&entry.name().unwrap_or(entry.tag().to_string())) }
    }

    pub(super) fn ambiguous<'a>(name: &str, names: impl Iterator<Item = &'a str>) -> Self {
        let names = names.take(MAX_LISTED).map(|name| format!("`{}`", printable(name))).collect();
        Self::Ambiguous { name: printable(name), names }
    }

    /// `known` has names without their modules.
    pub(super) fn unknown<'a>(
        what: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let near = ipcscope_values::closest(&super::convert::without_paths(name), known);
        let hint = near.map(|near| format!("; did you mean `{}`?", printable(near)));
        Self::Unknown { what, name: printable(name), hint: hint.unwrap_or_default() }
    }
}
