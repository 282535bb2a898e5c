//! `ipcscope inspect`.

mod board;
mod dumps;
mod images;
mod json;
mod text;
mod tricore;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use ipcscope_dashboards::Scene;
use ipcscope_inspect::{Inspection, Located, Ring, Snapshot, Sureness};
use ipcscope_link::ProbeOptions;

use self::board::Board;
use self::images::Image;
use crate::cut::INTERRUPTED;
use crate::input::unreadable;
use crate::live::channel_and_type;
use crate::output::{Destination, Progress, emit, tell};
use crate::project::{Project, Purpose, interface};
use crate::screen;
use crate::stop::Stop;

#[derive(clap::Args)]
pub struct Args {
    /// A snapshot that --save wrote
    #[arg(conflicts_with = "dump")]
    file: Option<PathBuf>,

    /// A file of raw memory, and the address of its first byte; repeatable
    #[arg(long, value_name = "FILE@ADDRESS", value_parser = dumps::parser(), num_args = 1..)]
    dump: Vec<dumps::Placed>,

    /// Where a ring is; repeatable [default: those that can be found]
    ///
    /// rpmsg:vring0=ADDRESS,vring1=ADDRESS,entries=8,align=16,dialect=rpmsg-lite|openamp
    /// icmsg:base=ADDRESS,size=1024,align=4
    #[arg(long, value_name = "SPEC", verbatim_doc_comment)]
    ring: Vec<Ring>,

    /// The firmware, for what only its symbols and types can tell; repeatable
    #[arg(long)]
    elf: Vec<PathBuf>,

    /// Show the items of a FreeRTOS queue as a type from the ELF, such as `orders=order_t`
    #[arg(long = "type", value_name = "QUEUE=TYPE", value_parser = channel_and_type)]
    types: Vec<(String, String)>,

    /// Write JSON instead of text
    #[arg(long)]
    json: bool,

    /// Write text even on a terminal
    #[arg(long)]
    headless: bool,

    /// Keep a snapshot, which opens with no board, dump or ELF
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,

    /// Let --save replace a file
    #[arg(long, requires = "save")]
    force: bool,

    #[command(flatten, next_help_heading = "TriCore")]
    tricore: tricore::Options,

    #[command(flatten, next_help_heading = "Probe")]
    probe: ProbeOptions,

    #[command(flatten, next_help_heading = "Interface")]
    interface: interface::Options,
}

pub fn run(mut args: Args) -> Result<()> {
    let project = Project::find()?;
    let is_live = args.file.is_none() && args.dump.is_empty() && !args.tricore.is_given();
    if is_live {
        project.complete(&mut args.probe, Purpose::Attach)?;
        args.elf = project.elfs(args.elf);
    }
    check(&args, is_live)?;
    let dumps = args.dump.iter().map(|dump| &dump.path);
    let others = args.file.iter().chain(&args.elf).chain(&args.tricore.registers);
    let inputs = Vec::from_iter(dumps.chain(others).cloned());
    let destination = args.save.as_ref().map(|path| Destination::check(path, args.force, &inputs));
    let destination = destination.transpose()?;
    let has_screen = screen::is_available() && !args.json && !args.headless;
    let preferences = Some(project.preferences(&args.interface)?).filter(|_| has_screen);
    let snapshot = take(&args, is_live)?;
    destination.iter().try_for_each(|destination| save(&snapshot, destination))?;
    Stop::stand_down();
    let progress = Progress::new("Reading the queues");
    let mut inspection = Inspection::of(&snapshot);
    inspection.silence(&project.diagnosis);
    if args.json {
        let json = json::of(&inspection)?;
        drop(progress);
        return emit(json);
    }
    let text = text::Text(&inspection).to_string();
    drop(progress);
    // A TriCore's report alone has nothing to browse.
    let has_more = inspection.tricore.is_none() || !inspection.queues.is_empty();
    if let Some(preferences) = preferences.filter(|_| has_more) {
        let (scene, stop) = (Mutex::new(Scene::of_snapshot(inspection)), Stop::on_signal()?);
        let shown = ipcscope_dashboards::show(&scene, preferences, drop, || stop.is_set());
        shown.context("the terminal failed")?;
    }
    // It outlasts the screen, as a trace's report does.
    emit(text)
}

fn check(args: &Args, is_live: bool) -> Result<()> {
    let chip = &args.probe.chip;
    ensure!(
        !is_live || chip.is_some(),
        "there is nothing to inspect; pass --chip CHIP, --dump FILE@ADDRESS or a saved snapshot"
    );
    // The variable may be set for other commands' sake.
    ensure!(
        is_live || chip.is_none() || *chip == std::env::var("PROBE_RS_CHIP").ok(),
        "--chip reads a board, and a file is given too; leave one of them out"
    );
    ensure!(args.types.is_empty() || !args.elf.is_empty(), "--type needs the firmware; pass --elf");
    let most = Snapshot::MAX_RINGS;
    ensure!(args.ring.len() <= most, "--ring is given more than {most} times; name fewer");
    let mut named = HashSet::new();
    for address in args.ring.iter().flat_map(Ring::addresses) {
        ensure!(named.insert(address), "--ring names {address:#010x} twice; leave one out");
    }
    Ok(())
}

fn take(args: &Args, is_live: bool) -> Result<Snapshot> {
    let progress = Progress::new("Reading the firmware");
    let images: Vec<_> = args.elf.iter().map(|path| Image::read(path)).collect::<Result<_>>()?;
    drop(progress);
    let mut board = is_live.then(|| Board::attach(&args.probe)).transpose()?;
    let _progress = Progress::new("Looking for queues");
    let mut snapshot = match (&mut board, &args.file) {
        (Some(board), _) => board.cores(),
        (None, Some(path)) => open(path)?,
        (None, None) => dumps::read(&args.dump)?,
    };
    for image in &images {
        match &mut board {
            Some(board) => image.compare(board),
            None => image.compare(&mut &snapshot.memory),
        }
    }
    let searches = args.ring.is_empty();
    if searches {
        images.iter().for_each(|image| image.find_rings(&mut snapshot, board.as_mut()));
    } else {
        let given = |&ring| Located::new(ring, Sureness::Given, "--ring");
        snapshot.rings = args.ring.iter().map(given).collect();
    }
    let files = Vec::from_iter(images.iter().map(Image::file));
    args.tricore.add_to(&mut snapshot, &files)?;
    if !files.is_empty() {
        let warnings =
            snapshot.add_statics(board.as_mut().map(|it| it as _), &files, &args.types)?;
        warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
    }
    // A board's scan is slow, and of no use if its firmware has only other kinds of queue.
    let may_have_rings = snapshot.statics.is_empty() || images.iter().any(Image::has_ring_library);
    match &mut board {
        Some(board) if searches && snapshot.rings.is_empty() && may_have_rings => {
            board.copy_ram(&mut snapshot.memory);
            snapshot.scan();
        }
        None if searches && args.file.is_none() => snapshot.scan(),
        _ => {}
    }
    if let Some(board) = &mut board {
        board.finish(|target| snapshot.settle_rings(target))?;
        board.watch_cursors(&mut snapshot);
    }
    Ok(snapshot)
}

fn open(path: &Path) -> Result<Snapshot> {
    let shown = path.display();
    ensure!(
        path.exists() || !shown.to_string().contains("@0x"),
        "there is no snapshot {shown}; for raw memory, pass --dump before it"
    );
    let file = File::open(path).map_err(|error| unreadable(path, error))?;
    Snapshot::open(file).with_context(|| format!("cannot open {shown}"))
}

fn save(snapshot: &Snapshot, destination: &Destination) -> Result<()> {
    let (_progress, stop) = (Progress::new("Saving the snapshot"), Stop::on_signal()?);
    let staged = destination.stage()?;
    let file = BufWriter::new(Interruptible(staged.file()?, stop));
    snapshot.save(file).with_context(|| destination.failure())?;
    staged.complete()?;
    tell(format_args!("Saved {}.", destination.path().display()));
    Ok(())
}

/// A file whose writes fail once there has been a signal.
struct Interruptible(File, Stop);

impl Write for Interruptible {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match self.1.is_set() {
            true => Err(io::Error::other(INTERRUPTED)),
            false => self.0.write(bytes),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
