//! Opens the probe that the options ask for. Only here do real and emulated boards differ.

use std::io::{self, IsTerminal};

use ipcscope_qemu::{Board, BoardOptions, Clock, Machine, QemuProbe, is_emulator};
use probe_rs::probe::list::{Accessibility, Lister, ProbeListItem};
use probe_rs::probe::{DebugProbeSelector, Probe};

use crate::error::cause;
use crate::{Error, ProbeOptions};

/// Opens a probe that is plugged into a board which already exists.
pub(crate) fn open(options: &ProbeOptions, chip: &str) -> Result<Probe, Error> {
    let probe = match (Machine::named(chip), &options.probe) {
        (None, _) => open_usb(options, chip)?,
        (Some(_), None) => return Err(Error::NoBoard(chip.to_owned())),
        (Some(machine), Some(selector)) => {
            if let Some(option) = options.emulation.given_for_start() {
                return Err(Error::AlreadyStarted(option));
            }
            Probe::new(QemuProbe::connect(machine, selector, options.emulation.link)?)
        }
    };
    configure(probe, options)
}

/// Starts an emulated board and plugs a probe into it.
pub(crate) fn start_board(
    options: &ProbeOptions,
    machine: &'static Machine,
) -> Result<(Board, Probe), Error> {
    let clock = match options.emulation.parallel {
        true => Clock::Parallel,
        false => Clock::Counted,
    };
    let (link, uart) = (options.emulation.link, options.emulation.uart.clone());
    let board = Board::start(machine, BoardOptions { clock, link, uart })?;
    let probe = configure(Probe::new(board.probe()), options)?;
    Ok((board, probe))
}

fn configure(mut probe: Probe, options: &ProbeOptions) -> Result<Probe, Error> {
    let refused = |option, error| Error::ProbeSetting { option, cause: cause(&error) };
    if let Some(protocol) = options.protocol {
        let result = probe.select_protocol(protocol);
        result.map_err(|error| refused("--protocol", error))?;
    }
    if let Some(khz) = options.speed {
        let result = probe.set_speed(khz);
        result.map_err(|error| refused("--speed", error))?;
    }
    Ok(probe)
}

fn open_usb(options: &ProbeOptions, chip: &str) -> Result<Probe, Error> {
    let selector = options.probe.as_ref();
    let emulated_probe = selector.is_some_and(is_emulator).then_some("that --probe");
    if let Some(option) = options.emulation.any_given().or(emulated_probe) {
        let chip = chip.to_owned();
        return Err(Error::NotEmulated { option, chip });
    }

    let probes = Lister::new().list_with_access(selector);
    let probe = match (&probes[..], selector) {
        ([], None) => return Err(Error::NoProbe),
        ([], Some(selector)) => return Err(Error::NoSuchProbe(selector.to_string())),
        ([only], _) => only,
        (several, _) => {
            let labels: Vec<_> = several.iter().map(label).collect();
            let terminal = io::stdin().is_terminal() && io::stderr().is_terminal();
            let choice = (terminal && !options.non_interactive).then(|| ask(&labels));
            &several[choice.flatten().ok_or(Error::SeveralProbes(labels))?]
        }
    };
    probe.info.open().map_err(|error| match probe.accessibility {
        Accessibility::PermissionDenied => Error::ProbeNotPermitted(label(probe)),
        Accessibility::Accessible => {
            Error::ProbeUnavailable { probe: label(probe), cause: cause(&error) }
        }
    })
}

/// A device chooses its own name and serial number, so they are escaped.
pub(crate) fn label(probe: &ProbeListItem) -> String {
    let selector = DebugProbeSelector::from(&probe.info);
    let label = format!("{selector} ({})", probe.info.identifier);
    label.escape_debug().to_string()
}

/// The index of the label that the user picks.
fn ask(labels: &[String]) -> Option<usize> {
    for (number, label) in (1..).zip(labels) {
        eprintln!("{number}: {label}");
    }
    eprint!("Which probe? ");
    let answer = io::stdin().lines().next()?.ok()?;
    let index = answer.trim().parse::<usize>().ok()?.checked_sub(1)?;
    (index < labels.len()).then_some(index)
}
