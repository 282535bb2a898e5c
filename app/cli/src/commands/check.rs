//! `ipcscope check`.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use ipcscope_query::{Error, Rules};
use ipcscope_verdict::Suite;

use crate::input::read_source;
use crate::output::Progress;
use crate::playback::Recording;
use crate::project::Project;
use crate::results;

#[derive(clap::Args)]
pub struct Args {
    /// The recordings
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,

    /// The rules that each must follow [default: the project's]
    #[arg(long, value_name = "RULES")]
    rules: Option<PathBuf>,

    /// Write a starting rules file, which this good run passes
    #[arg(long, conflicts_with_all = ["rules", "junit", "json"])]
    suggest: bool,

    /// Write the suggestion to this file instead of standard output
    #[arg(long, short, value_name = "RULES", conflicts_with = "rules")]
    output: Option<PathBuf>,

    #[command(flatten)]
    results: results::Options,

    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(mut args: Args) -> Result<()> {
    if !args.suggest && args.output.is_none() {
        args.rules = Project::find()?.rules(args.rules)?;
    }
    let Some(path) = &args.rules else {
        ensure!(args.suggest, "no rules are given; add --rules FILE, or --suggest to make some");
        ensure!(args.files.len() == 1, "--suggest takes one recording; name the longest good run");
        return super::suggest::run(&args.files[0], args.output.as_deref(), args.force);
    };
    let rules = Rules::parse(&read_source(path)?)?;
    let inputs = Vec::from_iter(args.files.iter().chain([path]).cloned());
    let delivery = args.results.prepare(args.force, &inputs)?;
    // Each file shows its own, but may be too short for that.
    let progress = Progress::new("Checking");
    let judged = args.files.iter().map(|path| judge(path, rules.clone()));
    let (suites, mistakes): (Vec<_>, Vec<_>) = judged.collect::<Result<_>>()?;
    drop(progress);
    let delivered = delivery.deliver(&suites);
    mistakes.into_iter().flatten().next().map_or(delivered, |mistake| Err(mistake.into()))
}

pub fn check(path: &Path, rules: Rules) -> Result<Suite> {
    let (suite, mistake) = judge(path, rules)?;
    mistake.map_or(Ok(suite), |mistake| Err(mistake.into()))
}

/// Also gives a mistake that only the whole recording shows, such as a name that never appeared.
fn judge(path: &Path, mut rules: Rules) -> Result<(Suite, Option<Error>)> {
    let file = path.display().to_string();
    let in_recording = |error: Error| error.about(&file);
    let mut recording = Recording::open(path)?;
    let trace = recording.analyse(
        &mut rules,
        // Passed by name, it would be called through a shim that is too large to inline.
        #[inline(always)]
        |rules, state, event| rules.observe(state, event),
        |rules| Ok(rules.check().map_err(in_recording)?),
    )?;
    let (state, is_truncated) = (trace.state(), recording.is_truncated());
    let mistake = rules.finish(state, is_truncated).err().map(in_recording);
    Ok((Suite { file: Some(file), outcomes: rules.outcomes(state, is_truncated) }, mistake))
}
