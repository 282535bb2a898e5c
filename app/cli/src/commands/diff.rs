//! `ipcscope diff`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use ipcscope_diff::{Identity, Profile, Profiler, Settings, compare};
use ipcscope_export::ascii_json;
use ipcscope_verdict::Suite;
use serde_json::json;

use crate::input::read_source;
use crate::output::Progress;
use crate::playback::Recording;
use crate::results;

#[derive(clap::Args)]
pub struct Args {
    /// The recording of a good run
    baseline: PathBuf,

    /// The recording to hold against it
    file: PathBuf,

    /// Measure nothing in this much of each run's start, such as 100ms
    #[arg(long, value_name = "TIME")]
    skip: Option<String>,

    /// How far a measure may shift, as in latency=50%, 'ctl.*:depth=4' or audio:order=off
    ///
    /// The measures are rate, depth, p50, p99 and latency, which is both. Each may shift by 20%
    /// unless this says otherwise. type, cores, failures and order can only be off.
    #[arg(long, value_name = "[CHANNEL:]MEASURE=AMOUNT")]
    tolerance: Vec<String>,

    /// Leave out the channels, ports and calls that match this glob
    #[arg(long, value_name = "CHANNEL")]
    ignore: Vec<String>,

    /// Read those three settings from the [diff] table of a TOML file
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Show every comparison, with its figures
    #[arg(long, short)]
    verbose: bool,

    #[command(flatten)]
    results: results::Options,

    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<()> {
    let settings = args.settings()?;
    let paths = [&args.baseline, &args.file];
    let inputs = Vec::from_iter(paths.into_iter().chain(&args.config).cloned());
    let delivery = args.results.prepare(args.force, &inputs)?;
    let (old, new) = (Recording::open(&args.baseline)?, Recording::open(&args.file)?);
    let (old, new) = (profile(old, settings.skip_ns)?, profile(new, settings.skip_ns)?);
    let progress = Progress::new("Comparing");
    let diff = compare(&old, &new, &settings)?;
    drop(progress);

    let shown = |path: &Path| path.display().to_string();
    let runs =
        [Identity::new(&shown(paths[0]), &old, &new), Identity::new(&shown(paths[1]), &new, &old)];
    let suites = [Suite { file: Some(shown(&args.file)), outcomes: diff.outcomes.clone() }];
    if !delivery.is_json {
        return delivery.deliver_as(&suites, diff.text(&runs, &suites[0], args.verbose));
    }
    let mut all = serde_json::to_value(ipcscope_verdict::json(&suites))?;
    (all["baseline"], all["run"]) = (json!(runs[0]), json!(runs[1]));
    (all["improved"], all["not_compared"]) = (json!(diff.improved), json!(diff.not_compared));
    delivery.deliver_as(&suites, ascii_json(&all)?)
}

impl Args {
    fn settings(&self) -> Result<Settings> {
        let mut settings = match &self.config {
            Some(path) => Settings::parse(&read_source(path)?)?,
            None => Settings::default(),
        };
        self.skip.iter().try_for_each(|time| settings.skip(time))?;
        self.tolerance.iter().try_for_each(|option| settings.tolerate(option))?;
        self.ignore.iter().for_each(|glob| settings.ignore(glob));
        Ok(settings)
    }
}

pub fn profile(mut recording: Recording, skip_ns: u64) -> Result<Profile> {
    let mut profiler = Profiler::new(recording.manifest(), skip_ns);
    let trace = recording.analyse(&mut profiler, Profiler::observe, |_| Ok(()))?;
    Ok(profiler.finish(trace.state(), recording.is_truncated()))
}
