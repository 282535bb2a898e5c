//! TOML files, with each mistake shown where it is.

use ipcscope_verdict::Source;
use serde::de::DeserializeOwned;

use crate::Error;

/// Reads `source` as a `T`. A misspelt key or variant gets a suggestion, and other mistakes `help`.
pub fn from_toml<T: DeserializeOwned>(source: &Source, help: &str) -> Result<T, Error> {
    toml::from_str(&source.text).map_err(|error| explain(&error, help).in_file(source))
}

/// serde's words for an unknown name list the known ones, each between backticks.
fn explain(error: &toml::de::Error, help: &str) -> Error {
    let (span, message) = (error.span().unwrap_or_default(), error.message());
    let unknown = |prefix, what| {
        let (name, known) = message.strip_prefix(prefix)?.split_once("`, ")?;
        Some(Error::unknown(&span, name, what, known.split('`').skip(1).step_by(2)))
    };
    unknown("unknown field `", "a key here")
        .or_else(|| unknown("unknown variant `", "a choice here"))
        .unwrap_or_else(|| Error::new(&span, message, help))
}
