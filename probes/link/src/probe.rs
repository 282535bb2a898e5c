//! Opens the probe that the options ask for. Only here do real and emulated boards differ.

use std::io::{self, IsTerminal};

use ipcscope_qemu::{Board, BoardOptions, Clock, Machine, QemuProbe, is_emulator};
use probe_rs::probe::list::{Accessibility, Lister, ProbeListItem};
use probe_rs::probe::{DebugProbeSelector, Probe};

use crate::error::cause;
use crate::{Error, ProbeOptions};

/// A probe that has been chosen, and can be opened more than once.
pub(crate) enum Source {
    /// With whether another was plugged in that nothing tells from it.
    Usb(ProbeListItem, bool),
    /// An emulated board that another process owns.
    Served(&'static Machine, DebugProbeSelector),
    Started(Board),
}

impl Source {
    /// One that is plugged into a board which already exists.
    pub fn find(options: &ProbeOptions, chip: &str) -> Result<Self, Error> {
        match (Machine::named(chip), &options.probe) {
            (None, _) => {
                let probe = choose_usb(options, chip)?;
                let has_twin = likes(&probe).len() > 1;
                Ok(Self::Usb(probe, has_twin))
            }
            (Some(_), None) => Err(Error::NoBoard(chip.to_owned())),
            (Some(machine), Some(selector)) => match options.emulation.given_for_start() {
                Some(option) => Err(Error::AlreadyStarted(option)),
                None => Ok(Self::Served(machine, selector.clone())),
            },
        }
    }

    /// The same, but an emulated chip with no `--probe` gets a board of its own.
    pub fn find_or_start(options: &ProbeOptions, chip: &str) -> Result<Self, Error> {
        let Some(machine) = Machine::named(chip).filter(|_| options.probe.is_none()) else {
            return Self::find(options, chip);
        };
        let clock = match options.emulation.parallel {
            true => Clock::Parallel,
            false => Clock::Counted,
        };
        let (link, uart) = (options.emulation.link, options.emulation.uart.clone());
        Ok(Self::Started(Board::start(machine, BoardOptions { clock, link, uart })?))
    }

    pub fn open(&self, options: &ProbeOptions) -> Result<Probe, Error> {
        let probe = match self {
            Self::Usb(probe, _) => open_usb(probe)?,
            Self::Served(machine, selector) => {
                Probe::new(QemuProbe::connect(machine, selector, options.emulation.link)?)
            }
            Self::Started(board) => Probe::new(board.probe()),
        };
        configure(probe, options)
    }

    /// Opens the very same probe again, or none.
    pub fn reopen(&self, options: &ProbeOptions) -> Result<Probe, Error> {
        match self {
            Self::Usb(probe, has_twin) => match &likes(probe)[..] {
                [same] if !has_twin => return configure(open_usb(same)?, options),
                [] if !has_twin => return Err(Error::NoSuchProbe(label(probe))),
                _ => return Err(Error::Twins(label(probe))),
            },
            Self::Started(board) => board.check()?,
            Self::Served(..) => {}
        }
        self.open(options)
    }
}

/// The probes that are plugged in and have this one's ids and serial number, or its lack of one.
fn likes(probe: &ProbeListItem) -> Vec<ProbeListItem> {
    let mut likes = Lister::new().list_with_access(Some(&DebugProbeSelector::from(&probe.info)));
    likes.retain(|like| like.info == probe.info);
    likes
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

fn choose_usb(options: &ProbeOptions, chip: &str) -> Result<ProbeListItem, Error> {
    let selector = options.probe.as_ref();
    let emulated_probe = selector.is_some_and(is_emulator).then_some("that --probe");
    if let Some(option) = options.emulation.any_given().or(emulated_probe) {
        let chip = chip.to_owned();
        return Err(Error::NotEmulated { option, chip });
    }

    let mut probes = Lister::new().list_with_access(selector);
    let index = match (&probes[..], selector) {
        ([], None) => return Err(Error::NoProbe),
        ([], Some(selector)) => return Err(Error::NoSuchProbe(selector.to_string())),
        ([_], _) => 0,
        (several, _) => {
            let labels: Vec<_> = several.iter().map(label).collect();
            let terminal = io::stdin().is_terminal() && io::stderr().is_terminal();
            let choice = (terminal && !options.non_interactive).then(|| ask(&labels));
            choice.flatten().ok_or(Error::SeveralProbes(labels))?
        }
    };
    Ok(probes.swap_remove(index))
}

fn open_usb(probe: &ProbeListItem) -> Result<Probe, Error> {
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
