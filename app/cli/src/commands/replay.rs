//! `ipcscope replay`.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use ipcscope_dashboards::{At, Opening, parse_at};
use ipcscope_export::Report;
use ipcscope_query::Rules;
use ipcscope_verdict::Evidence;

use super::report;
use crate::input::read_source;
use crate::output::emit;
use crate::playback::{Recording, Replay};
use crate::project::{Project, interface};
use crate::screen;

#[derive(clap::Args)]
pub struct Args {
    /// The recording. With no terminal, its report is printed instead
    file: PathBuf,

    /// Open paused at the event with this number, or the first from this time on: 812, 1.5ms
    #[arg(long, value_name = "WHEN")]
    at: Option<String>,

    /// Show how the rules in this file stand as it plays
    #[arg(long, value_name = "RULES")]
    rules: Option<PathBuf>,

    #[command(flatten, next_help_heading = "Interface")]
    interface: interface::Options,
}

pub fn run(args: Args) -> Result<()> {
    let at = args.at.as_deref().map(moment).transpose()?;
    let rules =
        args.rules.map(|path| anyhow::Ok(Rules::parse(&read_source(&path)?)?)).transpose()?;
    let project = Project::find()?;
    let preferences = project.preferences(&args.interface)?;
    let has_screen = screen::is_available();
    ensure!(
        has_screen || rules.is_none(),
        "`replay --rules` needs a terminal; use `ipcscope check FILE --rules RULES`"
    );
    if !has_screen && at.is_none() {
        return report::print(Recording::open(&args.file)?, false);
    }
    let replay = Replay::open(&args.file, &project, rules)?;
    let Some(at) = at.filter(|_| !has_screen) else {
        return replay
            .show(at.map_or(Opening::Playing, Opening::Paused), None, preferences)
            .map(drop);
    };
    let (state, event) = replay.state_at(at)?;
    emit(format!("{}\n\n", Evidence::of_event(&state, state.events(), &event)))?;
    emit(Report::new(replay.manifest(), &state, false).to_string())
}

pub fn moment(text: &str) -> Result<At> {
    parse_at(text).map_err(anyhow::Error::msg)
}
