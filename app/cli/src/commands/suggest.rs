//! `ipcscope check --suggest`.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use ipcscope_diff::Suggestion;
use ipcscope_query::Rules;
use ipcscope_verdict::{Source, Verdict};

use super::check::check;
use super::diff::profile;
use crate::output::{Destination, emit, file_name};
use crate::playback::Recording;

pub fn run(path: &Path, output: Option<&Path>, force: bool) -> Result<()> {
    let output = output.map(|to| Destination::check(to, force, &[path.into()])).transpose()?;
    let suggestion = Suggestion::new(&file_name(path), &profile(Recording::open(path)?, 0)?);
    // Only the rules' own engine can promise that the run passes them.
    let rules = Rules::parse(&Source::new("the suggestion", &suggestion.text(&[])))?;
    let outcomes = check(path, rules)?.outcomes;
    ensure!(
        outcomes.iter().any(|outcome| outcome.verdict == Verdict::Pass),
        "{} shows too little to suggest a rule from; record a longer run, with no gap",
        path.display()
    );
    let text = suggestion.text(&outcomes);
    match output {
        Some(to) => to.create()?.write_all(text.as_bytes()).with_context(|| to.failure()),
        None => emit(text),
    }
}
