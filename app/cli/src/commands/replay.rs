//! `ipcscope replay`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use ipcscope_dashboards::At;
use ipcscope_query::{Rules, parse_time};
use ipcscope_verdict::Evidence;

use super::report;
use crate::input::read_source;
use crate::output::emit;
use crate::playback::Recording;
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
    let preferences = Project::find()?.preferences(&args.interface)?;
    let has_screen = screen::is_available();
    ensure!(
        has_screen || rules.is_none(),
        "`replay --rules` needs a terminal; use `ipcscope check FILE --rules RULES`"
    );
    let mut recording = Recording::open(&args.file)?;
    let mut scene = recording.scene(rules);
    match at {
        Some(at) => recording.seek(&mut scene, at)?,
        None if !has_screen => return report::print(recording, false),
        None => {}
    }
    if has_screen {
        return recording.show(scene, preferences).map(drop);
    }
    let state = scene.state();
    if let Some(event) = scene.log().back() {
        emit(format!("{}\n\n", Evidence::of_event(state, state.events(), event)))?;
    }
    screen::print_report(&scene)
}

/// Digits may be grouped, as the interface shows them.
pub fn moment(text: &str) -> Result<At> {
    let hint = "give an event's number, from 1, or a time with its unit, such as 812 or 1.5ms";
    match text.replace([',', '_'], "").trim().parse() {
        Ok(0) => Err(anyhow!("there is no event 0; {hint}")),
        Ok(number) => Ok(At::Event(number)),
        Err(_) => {
            parse_time(text).map(At::Time).map_err(|_| anyhow!("`{text}` is no moment; {hint}"))
        }
    }
}
