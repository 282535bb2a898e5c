//! `ipcscope script`.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use ipcscope_link::ProbeOptions;
use ipcscope_script::{Console, Script, Tap, Timeout};
use ipcscope_trace::State;
use ipcscope_values::suggestion;
use ipcscope_verdict::Suite;

use crate::firmware::{Connection, Firmware};
use crate::live::script::Attendant;
use crate::output::{Closed, Progress, file_name, tell};
use crate::playback::Recording;
use crate::project::{Project, Purpose};
use crate::results::Delivery;
use crate::scenarios::Scenario;
use crate::stop::Stop;
use crate::{input, live, results, screen};

/// How long a live script may take, beside its share of `--duration`.
const TIMEOUT: Duration = Duration::from_secs(60);
/// An emulated board on a busy host can be this much slower than its own clock.
const SLOWNESS: u32 = 10;

#[derive(clap::Args)]
pub struct Args {
    /// The script, in Rhai
    script: PathBuf,

    /// A recording, or firmware: one ELF for all cores, or one for each
    #[arg(value_name = "FILE|ELF", required_unless_present = "demo", conflicts_with = "demo")]
    files: Vec<PathBuf>,

    /// Run against this scenario of `ipcscope demo`
    #[arg(long, value_name = "SCENARIO", value_parser = scenario)]
    demo: Option<Scenario>,

    /// Run against firmware that is already running, instead of loading it
    #[arg(long, conflicts_with = "demo")]
    attach: bool,

    /// Stop the script after this long by the host's clock, in place of its own limits of time
    #[arg(long, value_parser = humantime::parse_duration)]
    timeout: Option<Duration>,

    #[command(flatten)]
    results: results::Options,

    #[command(flatten, next_help_heading = "Live target")]
    live: live::Options,

    #[command(flatten, next_help_heading = "Probe")]
    probe: ProbeOptions,
}

fn scenario(name: &str) -> Result<Scenario, String> {
    let help =
        || suggestion(name, Scenario::all().map(|scenario| scenario.name)).unwrap_or_default();
    Scenario::named(name).ok_or_else(help)
}

pub fn run(args: Args) -> Result<()> {
    let source = input::read_source(&args.script)?;
    let is_live = args.demo.is_some() || is_firmware(&args.files[0]);
    if !is_live {
        check_recording(&args)?;
    }
    let script = Script::parse(&source, is_live)?;
    let inputs = Vec::from_iter(args.files.iter().chain([&args.script]).cloned());
    let in_use = Vec::from_iter(inputs.iter().chain(&args.live.record).cloned());
    let delivery = args.results.prepare(args.live.force, &in_use)?;
    if is_live {
        drive(&script, args, &inputs, &delivery)
    } else {
        replay(&script, args, &delivery)
    }
}

/// By its contents, since `PROBE_RS_CHIP` may be set whatever is meant.
fn is_firmware(path: &Path) -> bool {
    let mut magic = [0; 4];
    let mut read = || std::fs::File::open(path)?.read_exact(&mut magic);
    // A pipe would lose what is read of it.
    path.is_file() && read().is_ok() && magic == *b"\x7fELF"
}

fn console(stop: Stop) -> Console {
    Console { print: Box::new(|line| tell(line)), is_interrupted: Box::new(move || stop.is_set()) }
}

/// Finds out whether the arguments name a recording, and suit one.
fn check_recording(args: &Args) -> Result<()> {
    let path = &args.files[0];
    let shown = path.display();
    ensure!(
        !path.exists() || path.is_file(),
        "{shown} is not a plain file, and each loop reads the recording again; save it first"
    );
    Recording::open(path)?;
    ensure!(args.files.len() == 1, "a script checks one recording; run it once for each");
    let duration = args.live.duration.map(|_| "--duration");
    let option = args.live.needs_target().or(args.probe.emulation.any_given()).or(duration);
    if let Some(option) = option.or(args.attach.then_some("--attach")) {
        bail!("{option} needs a live target, and {shown} is a recording; give the firmware's ELF");
    }
    Ok(())
}

fn replay(script: &Script, args: Args, delivery: &Delivery) -> Result<()> {
    let (path, console) = (&args.files[0], console(Stop::on_signal()?));
    let progress = Progress::new(format!("Running {}", file_name(&args.script)));
    let outcomes =
        script.check(Arc::new(File(path.clone())), console, args.timeout.map(Timeout::Given))?;
    drop(progress);
    Stop::stand_down();
    delivery.deliver(&[Suite { file: Some(path.display().to_string()), outcomes }])
}

struct File(PathBuf);

impl ipcscope_script::Recording for File {
    fn play(&self, tap: &mut Tap) -> Result<(State, bool), String> {
        let played = Recording::open(&self.0).and_then(|mut recording| {
            let trace = recording.analyse(tap, Tap::see, |tap| {
                ensure!(tap.wants_more(), Closed);
                Ok(())
            })?;
            Ok((trace.state().clone(), recording.is_truncated()))
        });
        played.map_err(|error| format!("{error:#}"))
    }
}

fn drive(script: &Script, mut args: Args, inputs: &[PathBuf], delivery: &Delivery) -> Result<()> {
    let project = Project::find()?;
    let (firmware, probe) = match args.demo {
        Some(scenario) => {
            let board = ProbeOptions::for_chip(scenario.machine.chip);
            (scenario.firmware()?, ProbeOptions { emulation: args.probe.emulation, ..board })
        }
        None => {
            let purpose = if args.attach { Purpose::Attach } else { Purpose::Load };
            project.complete(&mut args.probe, purpose)?;
            (Firmware::open(&args.files)?, args.probe)
        }
    };
    let share = args.live.duration.unwrap_or_default().saturating_mul(SLOWNESS);
    let timeout =
        args.timeout.map_or(Timeout::Default(TIMEOUT.saturating_add(share)), Timeout::Given);
    let mut options = args.live;
    options.headless = true;
    let connect = |firmware: &Firmware| -> Result<Connection> {
        if args.attach { firmware.attach(&probe) } else { firmware.load(&probe) }
    };
    let stop = Stop::on_signal()?;
    // When a signal is first caught, and what a second one does, is for the trace to say.
    stop.insist_on_winding_up();
    Stop::stand_down();
    let (mut attendant, target) = Attendant::new(script.recipients());
    let (ending, verdicts) = std::thread::scope(|scope| {
        let running = scope.spawn(|| script.drive(target, console(stop.clone()), Some(timeout)));
        let ending = live::run(options, &project, inputs, firmware, connect, Some(&mut attendant));
        drop(attendant);
        (ending, screen::join(running))
    });
    Stop::stand_down();
    let ending = ending?;
    if ending.is_broken() {
        return ending.result;
    }
    ending.sum_up(false)?;
    let state = ending.scene.trace().state();
    let outcomes = verdicts.and_then(|verdicts| match stop.is_set() {
        true => Ok(verdicts.unfinished(Some(state))),
        false => verdicts.outcomes(state),
    });
    ending.deliver(delivery, outcomes.map_err(Into::into))
}
