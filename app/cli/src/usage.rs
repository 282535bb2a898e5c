//! Better tips than clap's for two common slips on the command line.

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, Command, Error};

use crate::live;

/// `error`, with a tip that fits it if there is one.
pub fn with_tip(mut error: Error) -> Error {
    if error.kind() == ErrorKind::UnknownArgument
        && let Some(ContextValue::String(argument)) = error.get(ContextKind::InvalidArg)
        && let Some(tip) = tip(argument)
    {
        error.remove(ContextKind::SuggestedArg);
        error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
    }
    error
}

fn tip(argument: &str) -> Option<&'static str> {
    if !argument.starts_with('-') {
        return Some("a value or a filter that has spaces goes in 'single quotes'");
    }
    let name = argument.strip_prefix("--")?;
    let live = live::Options::augment_args(Command::new("live"));
    let is_live = name == "filter" || live.get_arguments().any(|it| it.get_long() == Some(name));
    is_live.then_some(
        "`demo`, `run` and `attach` take --until and the other live options; `export` takes --filter",
    )
}
