//! The command line, with examples, and better tips than clap's for two common slips.

pub mod examples;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, Command, Error, Parser};

use crate::live;

/// It exits after a mistake, or after the help.
pub fn parse<T: Parser>() -> T {
    let matches = T::command().mut_subcommands(examples::add).try_get_matches();
    let parsed = matches.and_then(|matches| T::from_arg_matches(&matches));
    parsed.unwrap_or_else(|error| with_tip(error).exit())
}

/// Whether there are no arguments, or the first is an option of a trace.
pub fn has_no_command() -> bool {
    std::env::args_os().nth(1).is_none_or(|first| {
        first.as_encoded_bytes().starts_with(b"--") && first != "--help" && first != "--version"
    })
}

/// `error`, with a tip that fits it if there is one.
fn with_tip(mut error: Error) -> Error {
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
