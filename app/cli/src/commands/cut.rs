//! `ipcscope cut`.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use ipcscope_history::{At, Cancel, History};

use super::replay::moment;
use crate::cut::{self, INTERRUPTED};
use crate::output::{Destination, Progress, file_name, tell};
use crate::playback::Replay;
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
    let (replay, stop) = (Replay::open(&args.file, &project, None)?, Stop::on_signal()?);
    replay.heed(&stop);
    let check = || {
        ensure!(!stop.is_set(), INTERRUPTED);
        Ok(())
    };
    let time = |at: At| -> Result<u64> {
        replay.approach(at, check)?;
        // An interruption may be what has ended the trace.
        check()?;
        time_of(replay.history(), at)
    };
    let from_ns = from.map_or(Ok(0), time)?;
    // The index need not reach the range's end, unless it must tell its time.
    let to_ns = match to {
        Some(At::Time(ns)) => ns,
        to => to.map_or(Ok(u64::MAX), time)?,
    };
    let progress = Progress::new(format!("Saving {}", file_name(&args.output)));
    tell(cut::save(replay.history(), from_ns..=to_ns, &destination, |share| {
        progress.set_share(share);
        check()
    })?);
    Ok(())
}

fn time_of(history: &History, at: At) -> Result<u64> {
    match at {
        At::Time(ns) => Ok(ns),
        At::Event(number) => match history.seek(at, &Cancel::default())? {
            Some(moment) => Ok(moment.event.time_ns),
            None => {
                let last = history.extent().end.events;
                ensure!(last != 0, "the trace has no events; choose another recording");
                bail!("the trace ends before event {number}; give a number from 1 to {last}")
            }
        },
    }
}
