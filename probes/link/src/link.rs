//! A connection to a chip whose cores are running.

use std::fmt;
use std::sync::Arc;

use ipcscope_model::{LinkError, Memory, RunState, Target};
use ipcscope_qemu::Board;
use probe_rs::architecture::arm::armv8m::Dhcsr;
use probe_rs::architecture::arm::sequences::ArmDebugSequence;
use probe_rs::architecture::arm::{ArmDebugInterface, ArmError};
use probe_rs::config::DebugSequence;
use probe_rs::probe::{Probe, WireProtocol};
use probe_rs::{CoreType, MemoryMappedRegister, Session};

use crate::control::{Pauses, Taken};
use crate::error::cause;
use crate::map::{MemoryMap, Visibility};
use crate::port::{self, Port};
use crate::ports::Ports;
use crate::quirks::Quirks;
use crate::{Error, ProbeOptions, chip, probe};

pub(crate) const DHCSR: u32 = Dhcsr::ADDRESS_OFFSET as u32;

/// A chip behind a probe. No core's debug state changes until it is halted, reset or given a
/// breakpoint, and dropping the link undoes that.
///
/// It reads only RAM, flash and core registers that are safe to read, and writes only RAM. Memory
/// is reached through the first core when the core that is asked for has no working access port.
pub struct Link {
    pub(crate) connection: Connection,
    ports: Ports,
    map: MemoryMap,
    description: Description,
    /// The emulated board that was started for this link, and ends with it.
    pub(crate) board: Option<Board>,
    /// Whether the cores wait for [`Link::start`].
    pub(crate) is_held: bool,
    /// The vector table of loaded firmware that a reset would not find.
    pub(crate) ram_start: Option<u32>,
    pub(crate) kinds: Vec<CoreType>,
    pub(crate) sequence: Arc<dyn ArmDebugSequence>,
    pub(crate) taken: Taken,
    pub(crate) pauses: Pauses,
    pub(crate) quirks: Quirks,
    /// What was set to keep the chip readable.
    quirk_bits: u32,
}

pub(crate) enum Connection {
    Attached(Box<dyn ArmDebugInterface>),
    /// A session cannot be made to give up its interface.
    Loaded(Box<Session>),
}

/// What a link leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Description {
    /// The chip's full name in probe-rs.
    pub chip: String,
    /// What kind of probe it is.
    pub probe: String,
}

impl Link {
    /// Connects to a chip without halting or resetting it, and without writing to any core. One that
    /// [halts to be read](Self::halts_to_read) says so on standard error.
    pub fn attach(options: &ProbeOptions) -> Result<Self, Error> {
        if options.connect_under_reset {
            return Err(Error::AttachUnderReset);
        }
        let target = chip::find(options)?;
        let probe = probe::open(options, &target.name)?;
        let probe_name = probe.get_name();
        let interface = connect(probe, &target).map_err(|error| Error::Connect(cause(&error)))?;
        let mut link = Self::new(Connection::Attached(interface), &target, probe_name);
        let quirks = link.quirks;
        // Without it the chip may do just as well, and what follows tells.
        link.quirk_bits =
            link.connection.interface().and_then(|it| quirks.stay_readable(it)).unwrap_or(0);
        // Find out now, and not at the first poll, whether a chip is there at all.
        let answer = link.dhcsr(0);
        answer.map_err(|error| Error::Connect(cause(&error)))?;
        link.choose_to_halt(options);
        link.check_readable()?;
        Ok(link)
    }

    pub(crate) fn new(connection: Connection, target: &probe_rs::Target, probe: String) -> Self {
        let chip = target.name.clone();
        let DebugSequence::Arm(sequence) = &target.debug_sequence else {
            unreachable!("only an Arm chip has an Arm debug interface")
        };
        Self {
            connection,
            ports: Ports::new(target),
            map: MemoryMap::new(&target.memory_map),
            description: Description { chip, probe },
            board: None,
            is_held: false,
            ram_start: None,
            kinds: target.cores.iter().map(|core| core.core_type).collect(),
            sequence: sequence.clone(),
            taken: Taken::new(),
            pauses: Pauses::default(),
            quirks: Quirks::of(target),
            quirk_bits: 0,
        }
    }

    /// The names of the chip and the probe.
    pub fn describe(&self) -> &Description {
        &self.description
    }

    pub(crate) fn dhcsr(&mut self, core: usize) -> Result<Dhcsr, ArmError> {
        self.pauses.found(core).map_or_else(|| self.word(core, DHCSR).map(Dhcsr), Ok)
    }

    pub(crate) fn is_memory(&self, address: u32) -> bool {
        self.map.check_read(address, 1) == Ok(Visibility::Shared)
    }

    pub(crate) fn first_ram(&self) -> Option<u32> {
        self.map.first_writable()
    }

    pub(crate) fn restore_quirks(&mut self) {
        let (quirks, bits) = (self.quirks, self.quirk_bits);
        _ = self.connection.interface().and_then(|it| quirks.restore(it, bits));
    }

    /// Reads one of a core's own registers.
    pub(crate) fn word(&mut self, core: usize, address: u32) -> Result<u32, ArmError> {
        let mut word = [0];
        self.transfer(core, Visibility::Private, |port, interface| {
            port.read(interface, address, &mut word)
        })?;
        Ok(word[0])
    }

    pub(crate) fn set_word(
        &mut self,
        core: usize,
        address: u32,
        word: u32,
    ) -> Result<(), ArmError> {
        self.transfer(core, Visibility::Private, |port, interface| {
            port.write(interface, address, &[word])
        })
    }

    pub(crate) fn transfer(
        &mut self,
        core: usize,
        visibility: Visibility,
        transfer: impl FnMut(&Port, &mut dyn ArmDebugInterface) -> Result<(), ArmError>,
    ) -> Result<(), ArmError> {
        self.ports.transfer(self.connection.interface()?, core, visibility, transfer)
    }

    /// Makes a transfer that the map has allowed. `transfer` is given the address to use.
    fn access(
        &mut self,
        core: usize,
        address: u32,
        visibility: Visibility,
        mut transfer: impl FnMut(&Port, &mut dyn ArmDebugInterface, u32) -> Result<(), ArmError>,
    ) -> Result<(), LinkError> {
        let common = self.quirks.common_address(address);
        let core = if visibility == Visibility::Shared { self.quirks.route(core) } else { core };
        let mut access = |link: &mut Self| {
            link.transfer(core, visibility, |port, interface| transfer(port, interface, common))
        };
        match visibility {
            Visibility::Private => access(self).map_err(|error| failure(address, &error)),
            Visibility::Shared => {
                self.paused(core, access).map_err(|error| failure(address, &*error))
            }
        }
    }
}

impl Connection {
    pub fn interface(&mut self) -> Result<&mut dyn ArmDebugInterface, ArmError> {
        match self {
            Self::Attached(interface) => Ok(interface.as_mut()),
            Self::Loaded(session) => session.get_arm_interface(),
        }
    }
}

/// Gets as far as the debug port. The chip's unlock sequence is left out: on some chips it starts
/// a core or erases the flash.
fn connect(
    mut probe: Probe,
    target: &probe_rs::Target,
) -> Result<Box<dyn ArmDebugInterface>, probe_rs::Error> {
    let DebugSequence::Arm(sequence) = target.debug_sequence.clone() else {
        return Err(ArmError::NoArmTarget.into());
    };
    if let Some(chain) = target.jtag.as_ref().and_then(|j| j.scan_chain.as_ref())
        && let Some(jtag) = probe.try_as_jtag_probe()
    {
        jtag.set_expected_scan_chain(chain)?;
    }
    probe.attach_to_unspecified()?;
    if probe.protocol() == Some(WireProtocol::Jtag)
        && let Some(jtag) = probe.try_as_jtag_probe()
        && jtag.scan_chain().is_ok_and(|chain| !chain.is_empty())
        && let probe_rs_target::CoreAccessOptions::Arm(core) =
            &target.default_core().core_access_options
    {
        jtag.select_target(core.jtag_tap.unwrap_or(0))?;
    }
    let mut interface = probe.try_into_arm_debug_interface(sequence).map_err(|(_, error)| error)?;
    // Where each core has a debug port of its own, none answers until it is selected.
    if let Some(first) = port::address_of(target.default_core()) {
        interface.select_debug_port(first.dp())?;
    }
    Ok(interface)
}

fn failure(address: u32, error: &dyn std::error::Error) -> LinkError {
    let source = cause(error).into();
    LinkError { address, source }
}

impl Memory for Link {
    fn read(&mut self, core: usize, address: u32, words: &mut [u32]) -> Result<(), LinkError> {
        if words.is_empty() {
            return Ok(());
        }
        let allowed = self.map.check_read(address, words.len());
        let visibility = allowed.map_err(|refusal| failure(address, &refusal))?;
        self.access(core, address, visibility, |port, interface, at| {
            port.read(interface, at, words)
        })
    }

    fn write(&mut self, core: usize, address: u32, words: &[u32]) -> Result<(), LinkError> {
        if words.is_empty() {
            return Ok(());
        }
        let allowed = self.map.check_write(address, words.len());
        allowed.map_err(|refusal| failure(address, &refusal))?;
        self.access(core, address, Visibility::Shared, |port, interface, at| {
            port.write(interface, at, words)
        })
    }
}

impl Target for Link {
    fn run_state(&mut self, core: usize) -> Result<RunState, LinkError> {
        match self.dhcsr(core) {
            Ok(dhcsr) if dhcsr.s_lockup() => Ok(RunState::LockedUp),
            Ok(dhcsr) if dhcsr.s_halt() => Ok(RunState::Halted),
            Ok(_) => Ok(RunState::Running),
            Err(ArmError::CoreDisabled) => Ok(RunState::Unknown),
            Err(error) => Err(failure(DHCSR, &error)),
        }
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Link").field(&self.description).finish()
    }
}
