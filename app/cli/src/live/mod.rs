//! A live trace. Three threads keep a slow disk or terminal from costing events: the `probe`
//! thread only drains, the `session` records and analyses, and the first thread draws. A fourth
//! serves the firmware's files and console.

mod deadline;
mod host;
mod injector;
mod narrator;
mod probe;
mod session;

use std::path::PathBuf;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use anyhow::{Context, Result};
use ipcscope_dashboards::{Mode, Request, Scene};
use ipcscope_model::Message;
use ipcscope_recording::Writer;

use crate::firmware::{Connection, Firmware};
use crate::output::{Destination, file_name, tell};
use crate::screen::{self, lock};
use crate::stop::Stop;
use deadline::Deadline;
use host::{Folder, Host, Keyboard};
use injector::Injector;
use narrator::Narrator;
use session::Session;

/// How many rounds may wait for the session. Beyond that the rings fill, and the loss is counted.
const QUEUED_ROUNDS: usize = 16_384;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Record the trace to this .mcap file
    #[arg(long, value_name = "FILE")]
    pub record: Option<PathBuf>,

    /// Replace the recording if it exists
    #[arg(long)]
    force: bool,

    /// Print a report at the end instead of showing the terminal interface
    #[arg(long)]
    headless: bool,

    /// Stop after this much of the target's time, such as 500ms or 5s
    #[arg(long, value_parser = humantime::parse_duration)]
    pub duration: Option<Duration>,

    /// Put a message on a channel once it exists, as CHANNEL=hex:c0ffee or CHANNEL=text:hello
    #[arg(long, value_name = "CHANNEL=VALUE")]
    pub inject: Vec<Message>,

    /// Let the firmware read and write the files inside this folder
    #[arg(long, value_name = "DIR")]
    pub host_dir: Option<PathBuf>,
}

impl Options {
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
    let destination = options
        .record
        .as_ref()
        .map(|path| Destination::check(path, options.force, inputs))
        .transpose()?;
    let in_use = inputs.iter().chain(&options.record).cloned().collect();
    let folder = options.host_dir.as_ref().map(|path| Folder::open(path, in_use)).transpose()?;
    let stop = Stop::on_signal()?;
    let Connection { link, drain, manifest } = connect(&firmware)?;

    let (send_update, updates) = mpsc::sync_channel(QUEUED_ROUNDS);
    let (send_order, orders) = mpsc::channel();
    let (send_message, messages) = mpsc::channel();
    let (send_line, lines) = mpsc::channel();
    let keyboard = if headless { Keyboard::standard_input() } else { Keyboard::typed(lines) };
    let host = Host::start(folder, keyboard, drain.largest_messages(), send_order.clone());
    let mode = Mode::Live(destination.as_ref().map(|to| file_name(to.path())));
    let scene = Mutex::new(Scene::new(manifest.clone(), mode));
    std::thread::scope(|scope| {
        let _stop = stop.when_dropped();
        // First, since the rings are already filling.
        scope.spawn(|| probe::drain(link, drain, orders, send_update, &stop));
        let record = |to: Destination| {
            anyhow::Ok((Writer::new(to.create()?, &manifest).with_context(|| to.failure())?, to))
        };
        let session = Session {
            firmware,
            recorder: destination.map(record).transpose()?,
            injector: Injector::new(options.inject, messages, send_order),
            host,
            deadline: Deadline::new(options.duration),
            scene: &scene,
            stop: &stop,
            narrator: headless.then(Narrator::default),
        };
        if headless {
            let until = options.duration.map_or("Ctrl-C".into(), |duration| {
                format!("{} have passed", humantime::format_duration(duration))
            });
            tell(format_args!("Tracing {} until {until}.", manifest.chip));
            return session.run(updates);
        }
        let request = |request| match request {
            Request::Inject(message) => _ = send_message.send(message),
            Request::Type(line) => _ = send_line.send(line),
            Request::SkipToEnd => {}
        };
        screen::show_while(&scene, &stop, request, || session.run(updates))
    })?;
    let scene = lock(&scene);
    if headless {
        return screen::print_report(&scene, false);
    }
    // The screen has gone, and these should outlast it.
    scene.trace().state().findings.iter().for_each(|finding| tell(&finding.message));
    options.record.iter().for_each(|path| tell(format_args!("Recorded to {}.", path.display())));
    Ok(())
}
