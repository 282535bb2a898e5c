//! A live trace. Three threads keep a slow disk or terminal from costing events: the `probe`
//! thread only drains, the `session` records and analyses, and the first thread draws. A fourth
//! serves the firmware's files and console.

mod deadline;
mod debugger;
mod ending;
mod host;
mod images;
mod inject;
mod labels;
mod logs;
mod narrator;
mod outages;
mod past;
mod probe;
mod recorder;
mod roll_call;
pub mod rules;
pub mod script;
mod service;
mod session;
mod settings;
mod stacks;
mod typing;
mod until;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;

use anyhow::Result;
use ipcscope_dashboards::{Mode, Request, Scene};

use crate::firmware::{Connection, Firmware};
use crate::output::{Destination, Progress, Relay, file_name, tell};
use crate::project::{Project, interface};
use crate::screen;
use crate::stop::Stop;
use deadline::Deadline;
pub use ending::Ending;
use host::{Folder, Host, Keyboard};
use inject::Injector;
use narrator::Narrator;
use probe::Probe;
use recorder::Recorder;
pub use service::{Bench, Service};
use session::Session;
pub use typing::channel_and_type;

/// How many rounds may wait for the session. Beyond that the rings fill, and the loss is counted.
const QUEUED_ROUNDS: usize = 16_384;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Record the trace to this .mcap file
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,

    /// Record only a rolling window: at least this much of the target's time, and up to twice as much
    #[arg(long, value_name = "DURATION", requires = "record", value_parser = recorder::window)]
    keep: Option<Duration>,

    /// Replace the files to be written if they exist
    #[arg(long)]
    pub force: bool,

    /// Print a report at the end instead of showing the terminal interface
    #[arg(long)]
    pub headless: bool,

    /// Stop after this much of the target's time, such as 500ms or 5s
    #[arg(long, value_parser = humantime::parse_duration)]
    pub duration: Option<Duration>,

    /// How long to wait for a probe that has gone away, or for the ELF of new firmware
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = humantime::parse_duration)]
    reconnect: Duration,

    /// Let the firmware read and write the files inside this folder
    #[arg(long, value_name = "DIR")]
    host_dir: Option<PathBuf>,

    #[command(flatten)]
    past: past::Options,

    #[command(flatten)]
    labels: labels::Options,

    #[command(flatten)]
    until: until::Options,

    #[command(flatten)]
    logs: logs::Options,

    #[command(flatten, next_help_heading = "Injection")]
    inject: inject::Options,

    #[command(flatten, next_help_heading = "Channels")]
    typing: typing::Options,

    #[command(flatten, next_help_heading = "Channels")]
    pub settings: settings::Options,

    #[command(flatten, next_help_heading = "Debugging")]
    debugger: debugger::Options,

    #[command(flatten, next_help_heading = "Interface")]
    pub interface: interface::Options,
}

impl Options {
    /// The first option given that only a live target can serve.
    pub fn needs_target(&self) -> Option<&'static str> {
        let given = [
            self.record.as_ref().map(|_| "--record"),
            self.host_dir.as_ref().map(|_| "--host-dir"),
            self.past.any_given(),
            self.labels.any_given(),
            self.until.any_given(),
            self.logs.any_given(),
            self.inject.any_given(),
            self.typing.any_given(),
            self.settings.any_given(),
            self.debugger.any_given(),
        ];
        given.into_iter().flatten().next()
    }

    pub fn is_headless(&self) -> bool {
        self.headless || !screen::is_available()
    }
}

/// Traces `firmware`, which was read from `inputs`, on the target that `connect` reaches, and
/// tells how that went.
pub fn trace(
    options: Options,
    rules: rules::Options,
    project: &Project,
    inputs: &[PathBuf],
    firmware: Firmware,
    connect: impl FnOnce(&Firmware) -> Result<Connection>,
) -> Result<()> {
    let inputs = &Vec::from_iter(inputs.iter().chain(&rules.rules).cloned());
    let mut referee = rules.prepare(&options, inputs)?;
    let ending =
        run(options, project, inputs, firmware, connect, referee.as_mut().map(|it| it as _))?;
    match referee {
        Some(referee) => referee.conclude(ending),
        None => ending.sum_up(true).and(ending.result),
    }
}

/// The same with a service of the caller's, which comes after the others, and with nothing told at
/// the end. An error is from before the trace began.
pub fn run(
    options: Options,
    project: &Project,
    inputs: &[PathBuf],
    firmware: Firmware,
    connect: impl FnOnce(&Firmware) -> Result<Connection>,
    guest: Option<&mut (dyn Service + Send)>,
) -> Result<Ending> {
    let (headless, progress) = (options.is_headless(), Progress::new("Getting ready"));
    let (labels, preferences) = (options.labels.parse()?, project.preferences(&options.interface)?);
    let stimulus = options.inject.stimulus().map(PathBuf::from);
    let inputs = &Vec::from_iter(inputs.iter().cloned().chain(stimulus));
    let destination = options
        .record
        .as_ref()
        .map(|path| Destination::check(path, options.force, inputs))
        .transpose()?;
    if let Some(to) = destination.as_ref().filter(|_| options.keep.is_some()) {
        // Its folder must take new files, which is better found out now than a window later.
        to.stage()?;
    }
    let in_use = Vec::from_iter(inputs.iter().chain(&options.record).cloned());
    let folder =
        options.host_dir.as_ref().map(|path| Folder::open(path, in_use.clone())).transpose()?;
    let prelude = Arc::default();
    let mut services: Vec<Box<dyn Service + Send>> = vec![
        Box::new(outages::Outages::new(options.reconnect)),
        Box::new(typing::Typist::new(options.typing, &firmware)?),
        Box::new(images::Surveyor::new(&firmware)?),
        Box::<roll_call::RollCall>::default(),
        Box::new(stacks::Stacks::new(&firmware)?),
        Box::new(logs::Logs::new(options.logs, &firmware)?),
        Box::new(settings::Settings::new(options.settings, Arc::clone(&prelude))),
        Box::new(debugger::Debugger::new(options.debugger, &firmware)?),
        Box::new(Injector::new(options.inject, prelude)?),
        Box::new(until::Until::new(options.until, options.duration)?),
    ];
    drop(progress);
    for name in firmware.untraced() {
        tell(format_args!("{name} has no ipcscope agent, so its core is not traced."));
    }
    let stop = Stop::on_signal()?;
    let _relay = headless.then(Relay::start);
    let Connection { link, drain, mut manifest } = connect(&firmware)?;
    manifest.labels = labels;
    if link.halts_to_read() {
        stop.insist_on_winding_up();
    }

    let (send_update, updates) = mpsc::sync_channel(QUEUED_ROUNDS);
    let (send_request, requests) = mpsc::channel();
    let (send_line, lines) = mpsc::channel();
    let keyboard = if headless { Keyboard::standard_input() } else { Keyboard::typed(lines) };
    let largest_messages = drain.largest_messages();
    let (probe, owner) = Probe::new(link, drain, options.reconnect);
    services.push(Box::new(Host::start(folder, keyboard, largest_messages, probe.mailbox())));
    if headless {
        services.push(Box::<Narrator>::default());
    }
    let own = services.iter_mut().map(|service| &mut **service as &mut (dyn Service + Send));
    let services = Vec::from_iter(own.chain(guest.map(|guest| guest as _)));
    let end = end(&services, options.duration);
    let mode = Mode::Live(destination.as_ref().map(|to| file_name(to.path())));
    let mut scene = Scene::new(manifest.clone(), mode);
    scene.configure(project.diagnosis.clone());
    let scene = Mutex::new(scene);
    let conclusions = Mutex::default();
    let result = std::thread::scope(|scope| {
        let _stop = stop.when_dropped();
        let (scene, stop) = (&scene, &stop);
        let bench = Bench {
            firmware,
            probe,
            scene,
            stop,
            is_headless: headless,
            is_overdue: false,
            is_paused: false,
            is_resuming: false,
            is_away: false,
            asked: Vec::new(),
            desk: Default::default(),
            conclusions: &conclusions,
        };
        // First, since the rings may be filling already.
        scope.spawn(|| owner.run(send_update, stop));
        let record = |to| Recorder::new(to, &manifest, options.keep);
        let recorder = destination.map(record).transpose()?;
        let (spill, deadline) = (options.past.spill(headless), Deadline::new(options.duration));
        let session = Session { bench, services, recorder, spill, scribe: None, deadline };
        if headless {
            tell(format_args!("Tracing {} until {end}.", manifest.chip));
            return Ok(session.run(updates, requests));
        }
        let request = |request| match request {
            Request::Type(line) => _ = send_line.send(line),
            request => _ = send_request.send(request),
        };
        anyhow::Ok(screen::show_while(scene, preferences, &in_use, stop, request, || {
            session.run(updates, requests)
        }))
    })?;
    Ok(Ending {
        scene: scene.into_inner().unwrap_or_else(PoisonError::into_inner),
        result,
        record: options.record,
        is_headless: headless,
        conclusions: conclusions.into_inner().unwrap_or_else(PoisonError::into_inner),
    })
}

/// What ends a headless trace.
fn end(services: &[&mut (dyn Service + Send)], duration: Option<Duration>) -> String {
    let time = duration.map(|it| format!("{} has passed", humantime::format_duration(it)));
    let ends = Vec::from_iter(services.iter().filter_map(|service| service.end()).chain(time));
    if ends.is_empty() { "Ctrl-C".into() } else { ends.join(" or ") }
}
