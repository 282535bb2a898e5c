//! A live trace. Three threads keep a slow disk or terminal from costing events: the `probe`
//! thread only drains, the `session` records and analyses, and the first thread draws. A fourth
//! serves the firmware's files and console.

mod deadline;
mod debugger;
mod host;
mod images;
mod inject;
mod logs;
mod narrator;
mod probe;
mod service;
mod session;
mod settings;
mod stacks;
mod typing;
mod until;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use ipcscope_dashboards::{Mode, Request, Scene};
use ipcscope_recording::Writer;

use crate::failure;
use crate::firmware::{Connection, Firmware};
use crate::output::{Destination, file_name, tell};
use crate::screen::{self, lock};
use crate::stop::Stop;
use deadline::Deadline;
use host::{Folder, Host, Keyboard};
use inject::Injector;
use narrator::Narrator;
use probe::Probe;
use service::{Bench, Service};
use session::Session;

/// How many rounds may wait for the session. Beyond that the rings fill, and the loss is counted.
const QUEUED_ROUNDS: usize = 16_384;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Record the trace to this .mcap file
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,

    /// Replace the recording if it exists
    #[arg(long)]
    force: bool,

    /// Print a report at the end instead of showing the terminal interface
    #[arg(long)]
    headless: bool,

    /// Stop after this much of the target's time, such as 500ms or 5s
    #[arg(long, value_parser = humantime::parse_duration)]
    pub duration: Option<Duration>,

    /// Let the firmware read and write the files inside this folder
    #[arg(long, value_name = "DIR")]
    host_dir: Option<PathBuf>,

    #[command(flatten)]
    until: until::Options,

    #[command(flatten)]
    logs: logs::Options,

    #[command(flatten, next_help_heading = "Injection")]
    inject: inject::Options,

    #[command(flatten, next_help_heading = "Channels")]
    typing: typing::Options,

    #[command(flatten, next_help_heading = "Channels")]
    settings: settings::Options,

    #[command(flatten, next_help_heading = "Debugging")]
    debugger: debugger::Options,
}

impl Options {
    /// The first option given that only a live target can serve.
    pub fn needs_target(&self) -> Option<&'static str> {
        let given = [
            self.record.as_ref().map(|_| "--record"),
            self.host_dir.as_ref().map(|_| "--host-dir"),
            self.until.any_given(),
            self.logs.any_given(),
            self.inject.any_given(),
            self.typing.any_given(),
            self.settings.any_given(),
            self.debugger.any_given(),
        ];
        given.into_iter().flatten().next()
    }

    /// What ends a headless trace.
    fn end(&self) -> String {
        let event = self.until.text().map(|filter| format!("`{filter}` matches"));
        let time = self.duration.map(|it| format!("{} has passed", humantime::format_duration(it)));
        match (event, time) {
            (Some(event), Some(time)) => format!("{event} or {time}"),
            (event, time) => event.or(time).unwrap_or("Ctrl-C".into()),
        }
    }

    pub fn is_headless(&self) -> bool {
        self.headless || !screen::is_available()
    }
}

/// Traces `firmware`, which was read from `inputs`, on the target that `connect` reaches.
pub fn trace(
    options: Options,
    inputs: &[PathBuf],
    firmware: Firmware,
    connect: impl FnOnce(&Firmware) -> Result<Connection>,
) -> Result<()> {
    let headless = options.is_headless();
    let end = options.end();
    let stimulus = options.inject.stimulus().map(PathBuf::from);
    let inputs = &Vec::from_iter(inputs.iter().cloned().chain(stimulus));
    let destination = options
        .record
        .as_ref()
        .map(|path| Destination::check(path, options.force, inputs))
        .transpose()?;
    let in_use = inputs.iter().chain(&options.record).cloned().collect();
    let folder = options.host_dir.as_ref().map(|path| Folder::open(path, in_use)).transpose()?;
    let prelude = Arc::default();
    let mut services: Vec<Box<dyn Service + Send>> = vec![
        Box::new(typing::Typist::new(options.typing, &firmware)?),
        Box::new(images::Surveyor::new(&firmware)?),
        Box::new(stacks::Stacks::new(&firmware)?),
        Box::new(logs::Logs::new(options.logs, &firmware)?),
        Box::new(settings::Settings::new(options.settings, Arc::clone(&prelude))),
        Box::new(debugger::Debugger::new(options.debugger, &firmware)?),
        Box::new(Injector::new(options.inject, prelude)?),
        Box::new(until::Until::new(options.until, options.duration)?),
    ];
    let stop = Stop::on_signal()?;
    let Connection { link, drain, manifest } = connect(&firmware)?;

    let (send_update, updates) = mpsc::sync_channel(QUEUED_ROUNDS);
    let (send_request, requests) = mpsc::channel();
    let (send_line, lines) = mpsc::channel();
    let keyboard = if headless { Keyboard::standard_input() } else { Keyboard::typed(lines) };
    let largest_messages = drain.largest_messages();
    let (probe, owner) = Probe::new(link, drain);
    services.push(Box::new(Host::start(folder, keyboard, largest_messages, probe.mailbox())));
    if headless {
        services.push(Box::<Narrator>::default());
    }
    let mode = Mode::Live(destination.as_ref().map(|to| file_name(to.path())));
    let scene = Mutex::new(Scene::new(manifest.clone(), mode));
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
            conclusions: &conclusions,
        };
        // First, since the rings may be filling already.
        scope.spawn(|| owner.run(send_update, stop));
        let record = |to: Destination| {
            anyhow::Ok((Writer::new(to.create()?, &manifest).with_context(|| to.failure())?, to))
        };
        let recorder = destination.map(record).transpose()?;
        let session =
            Session { bench, services, recorder, deadline: Deadline::new(options.duration) };
        if headless {
            tell(format_args!("Tracing {} until {end}.", manifest.chip));
            return session.run(updates, requests);
        }
        let request = |request| match request {
            Request::Type(line) => _ = send_line.send(line),
            request => _ = send_request.send(request),
        };
        screen::show_while(scene, stop, request, || session.run(updates, requests))
    });
    if result.as_ref().is_err_and(|error| failure::status(error).is_none()) {
        return result;
    }
    let scene = lock(&scene);
    if headless {
        screen::print_report(&scene, false)?;
    } else {
        // The screen has gone, and these should outlast it.
        scene.trace().state().findings.iter().for_each(|finding| tell(&finding.message));
        options
            .record
            .iter()
            .for_each(|path| tell(format_args!("Recorded to {}.", path.display())));
    }
    lock(&conclusions).iter().for_each(tell);
    result
}
