//! `ipcscope cut`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use ipcscope_dashboards::At;
use ipcscope_trace::Keepsakes;

use super::replay::moment;
use crate::cut::{self, FileReel, Reel};
use crate::output::{Destination, tell};
use crate::project::Project;
use crate::stop::Stop;

#[derive(clap::Args)]
pub struct Args {
    /// The recording
    file: PathBuf,

    /// Where the range begins: an event's number or a time, such as 812 or 1.5s [default: the start]
    #[arg(long, value_name = "WHEN", required_unless_present = "to")]
    from: Option<String>,

    /// Where it ends [default: the end]
    #[arg(long, value_name = "WHEN")]
    to: Option<String>,

    /// The recording to write
    #[arg(long, short, value_name = "FILE")]
    output: PathBuf,

    /// Replace the output if it exists
    #[arg(long)]
    force: bool,
}

pub fn run(args: Args) -> Result<()> {
    let [from, to] = [&args.from, &args.to].map(|it| it.as_deref().map(moment).transpose());
    let (from, to, project) = (from?, to?, Project::find()?);
    let destination =
        Destination::check(&args.output, args.force, std::slice::from_ref(&args.file))?;
    let stop = Stop::on_signal()?;
    let open = || FileReel::open(&args.file, &project.diagnosis, &stop);
    let time = |at: Option<At>, otherwise| match at {
        None => Ok(otherwise),
        Some(At::Time(ns)) => Ok(ns),
        Some(At::Event(number)) => time_of(open()?, number),
    };
    let rewind = || {
        let reel = open()?;
        let keepsakes = Keepsakes::new(reel.manifest().cores());
        Ok((reel, keepsakes))
    };
    tell(cut::save(rewind, time(from, 0)?..=time(to, u64::MAX)?, &destination)?);
    Ok(())
}

fn time_of(mut reel: FileReel, number: u64) -> Result<u64> {
    let mut time_ns = None;
    loop {
        let round = reel.play(&mut |state, event| {
            time_ns = time_ns.or((state.events() == number).then_some(event.time_ns));
        })?;
        match (time_ns, round, reel.trace().state().events()) {
            (Some(time_ns), ..) => return Ok(time_ns),
            (None, None, last) => {
                bail!("the trace ends before event {number}; give a number from 1 to {last}")
            }
            _ => {}
        }
    }
}
