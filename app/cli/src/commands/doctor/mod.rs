//! `ipcscope doctor`.

mod checkup;
mod cores;
mod image;
mod link;

use std::path::PathBuf;

use anyhow::{Result, bail};
use ipcscope_link::{Chip, Error, Link, Machine, ProbeOptions};
use ipcscope_model::counted;

use crate::failure::Failure;
use crate::firmware::Firmware;
use crate::output::{Progress, emit_if_read};
use crate::project::{Project, Purpose};
use checkup::{Checkup, Level};

#[derive(clap::Args)]
pub struct Args {
    /// The firmware to check: one ELF for all cores, or one for each, in the cores' order [default: the project's]
    #[arg(value_name = "ELF")]
    elfs: Vec<PathBuf>,

    /// Write JSON instead of text
    #[arg(long)]
    json: bool,

    #[command(flatten, next_help_heading = "Probe")]
    probe: ProbeOptions,
}

pub fn run(mut args: Args) -> Result<()> {
    let project = Project::find()?;
    args.elfs = project.elfs(args.elfs);
    project.complete(&mut args.probe, Purpose::Examine)?;
    let mut checkup = Checkup::default();
    let chip = check_chip(&mut checkup, &args.probe);
    check_qemu(&mut checkup, chip.as_ref());
    let can_connect = chip.as_ref().is_some_and(Chip::is_emulated)
        || check_probes(&mut checkup, args.probe.chip.is_some());
    let firmware = image::check(&mut checkup, &args.elfs, chip.as_ref());
    if let Some(chip) = chip.filter(|_| can_connect) {
        check_target(&mut checkup, &chip, &args.probe, firmware.as_ref());
    }
    emit_if_read(if args.json {
        serde_json::to_string_pretty(&checkup)? + "\n"
    } else {
        checkup.to_string()
    })?;
    match checkup.errors() {
        0 => Ok(()),
        errors => bail!(Failure(format!("Found {} to put right.", counted(errors, "error")))),
    }
}

fn check_chip(checkup: &mut Checkup, options: &ProbeOptions) -> Option<Chip> {
    if options.chip.is_none() {
        checkup.add(Level::Note, "chip", "pass --chip to check it and to measure the link");
        return None;
    }
    let chip = checkup.attempt("chip", Chip::find(options))?;
    let cores = chip.cores();
    let count = counted(cores.len() as u64, "core");
    checkup.add(Level::Ok, "chip", format!("{} with {count}: {}", chip.name(), cores.join(", ")));
    Some(chip)
}

fn check_qemu(checkup: &mut Checkup, chip: Option<&Chip>) {
    let machine = chip.and_then(|chip| Machine::named(chip.name()));
    match machine.unwrap_or(Machine::AN521).qemu_version() {
        Ok(version) => checkup.add(Level::Ok, "QEMU", version),
        Err(error) if machine.is_some() => checkup.add(Level::Error, "QEMU", error),
        Err(error) => checkup.add(Level::Note, "QEMU", error),
    }
}

/// Says whether any can be used.
fn check_probes(checkup: &mut Checkup, is_needed: bool) -> bool {
    let probes = ipcscope_link::probes();
    let is_any_usable = probes.iter().any(Result::is_ok);
    if probes.is_empty() {
        checkup.add(if is_needed { Level::Error } else { Level::Note }, "probe", Error::NoProbe);
    }
    for probe in probes {
        match probe {
            Ok(label) => checkup.add(Level::Ok, "probe", label),
            Err(error) if is_any_usable => checkup.add(Level::Warning, "probe", error),
            Err(error) => checkup.add(Level::Error, "probe", error),
        }
    }
    is_any_usable
}

/// A board that exists is only read. An emulated one that does not is started for the purpose.
fn check_target(
    checkup: &mut Checkup,
    chip: &Chip,
    options: &ProbeOptions,
    firmware: Option<&Firmware>,
) {
    let _progress = Progress::with_probe("Measuring the link", options);
    let link = match firmware {
        _ if !chip.is_emulated() || options.probe.is_some() => Link::attach(options),
        _ if checkup.errors() != 0 => return,
        Some(firmware) => start(firmware, options),
        None => return checkup.add(Level::Note, "link", "pass an ELF to start a board with"),
    };
    let Some(mut link) = checkup.attempt("target", link) else { return };
    checkup.add(Level::Ok, "target", format!("answers through {}", link.describe().probe));
    // A board that counts instructions keeps a time of its own, and a halt may stop a counter.
    let keeps_host_time =
        (!chip.is_emulated() || options.emulation.parallel) && !link.halts_to_read();
    let activity = firmware.map(|it| cores::check(checkup, &mut link, it, keeps_host_time));
    if activity.is_none() {
        cores::check_others(checkup, &mut link, &[]);
    }
    link::check(checkup, &mut link, chip, options, activity.unwrap_or_default());
}

fn start(firmware: &Firmware, options: &ProbeOptions) -> Result<Link, Error> {
    // Nothing drains the rings, so a lease would only have the agents drop their events.
    let mut link = Link::load(options, &firmware.images(), |_| Ok(()))?;
    link.start().map(|()| link)
}
