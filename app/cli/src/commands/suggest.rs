//! `ipcscope check --suggest`.

use std::path::Path;

use anyhow::{Result, ensure};
use ipcscope_diff::Suggestion;
use ipcscope_query::Rules;
use ipcscope_verdict::{Source, Verdict};

use super::check::check;
use super::diff::profile;
use crate::output::{Destination, emit, file_name};
use crate::playback::Recording;

pub fn run(path: &Path, output: Option<&Path>, force: bool) -> Result<()> {
    let output = output.map(|to| Destination::check(to, force, &[path.into()])).transpose()?;
    let recording = Recording::open(path)?;
    ensure!(
        path.is_file(),
        "{} is not a plain file, and --suggest reads the recording twice; save it first",
        path.display()
    );
    let suggestion = Suggestion::new(&file_name(path), &profile(recording, 0)?);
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
        Some(to) => to.write(text.as_bytes()),
        None => emit(text),
    }
}
