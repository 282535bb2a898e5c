//! `ipcscope demo`.

use anyhow::{Context, Result, bail};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use ipcscope_dashboards::{Notice, Opening};
use ipcscope_link::{Emulation, EmulatorError, ProbeOptions};

use crate::live::{self, Ending};
use crate::output::{emit, tell};
use crate::playback::Replay;
use crate::project::Project;
use crate::scenarios::Scenario;

#[derive(clap::Args)]
pub struct Args {
    /// What the firmware does, as --list names it
    #[arg(default_value = Scenario::DEFAULT, value_parser = scenario(), hide_possible_values = true)]
    scenario: Scenario,

    /// Run the scenario without its bug
    #[arg(long)]
    fixed: bool,

    /// Name the scenarios
    #[arg(long)]
    list: bool,

    #[command(flatten)]
    live: live::Options,

    #[command(flatten, next_help_heading = "Rules")]
    rules: live::rules::Options,

    #[command(flatten, next_help_heading = "Probe")]
    emulation: Emulation,
}

fn scenario() -> impl TypedValueParser<Value = Scenario> {
    let named = |name: String| Scenario::named(&name).ok_or("no such scenario");
    PossibleValuesParser::new(Scenario::all().map(|scenario| scenario.name)).try_map(named)
}

/// The healthy scenarios, and apart from them those with a bug.
fn list() -> String {
    let width = Scenario::all().map(|scenario| scenario.name.len()).max().unwrap_or(0);
    let lines = |has_bug: bool| {
        let chosen = Scenario::all().filter(|scenario| scenario.fixed().is_some() == has_bug);
        String::from_iter(chosen.map(|it| format!("{:width$}  {}\n", it.name, it.about)))
    };
    format!("{}\n  Each of these has a bug, which --fixed corrects:\n{}", lines(false), lines(true))
}

pub fn run(mut args: Args) -> Result<()> {
    if args.list {
        return emit(list());
    }
    let scenario = match (args.fixed, args.scenario.fixed()) {
        (false, _) => args.scenario,
        (true, Some(fixed)) => fixed,
        (true, None) => bail!("`{}` has no bug to fix; leave out --fixed", args.scenario.name),
    };
    let project = project(&args);
    if let Err(absent) = scenario.machine.qemu_version() {
        return replay(scenario, args, project, absent);
    }
    if scenario.needs_capture {
        args.live.settings.capture_all();
    }
    let probe =
        ProbeOptions { emulation: args.emulation, ..ProbeOptions::for_chip(scenario.machine.chip) };
    live::trace(args.live, args.rules, &project, &[], scenario.firmware()?, |firmware| {
        firmware.load(&probe)
    })
}

/// The demo runs in any project's folder, so a mistake in its file is only told of.
fn project(args: &Args) -> Project {
    let usable = Project::find().map(Project::without_layouts).and_then(|project| {
        project.preferences(&args.live.interface)?;
        Ok(project)
    });
    usable.unwrap_or_else(|error| {
        // A mistake in the options comes again.
        if Project::default().preferences(&args.live.interface).is_ok() {
            let mistake = error.downcast_ref::<ipcscope_query::Error>();
            let place = mistake.map(|it| format!("{}: ", it.source.quote(it.span.clone())));
            let place = place.unwrap_or_default();
            tell(format_args!("The demo runs with no configuration, since {place}{error}"));
        }
        Project::default()
    })
}

/// Plays the scenario's recording, unless the options ask for what only a live target can do.
fn replay(scenario: Scenario, args: Args, project: Project, absent: EmulatorError) -> Result<()> {
    let given = args.live.needs_target().or(args.rules.needs_target());
    if let Some(option) = given.or(args.emulation.any_given()) {
        return Err(absent).context(format!("{option} needs a live target"));
    }
    let referee = args.rules.prepare(&args.live, args.rules.rules.as_slice())?;
    let preferences = project.preferences(&args.live.interface)?;
    let rules = referee.as_ref().map(|referee| referee.rules.clone());
    let replay =
        Replay::bundled(scenario.name, scenario.recording()?, args.live.duration, &project, rules)?;
    let (text, is_headless) =
        (format!("This is a replay, since {absent}"), args.live.is_headless());
    let scene = if is_headless {
        tell(text);
        replay.end()?
    } else {
        replay.show(Opening::Playing, Some(Notice { text, is_error: false }), preferences)?
    };
    let ending = Ending::of_replay(scene, is_headless);
    match referee {
        Some(referee) => referee.conclude(ending),
        None => ending.sum_up(true),
    }
}
