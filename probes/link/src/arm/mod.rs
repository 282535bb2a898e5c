//! The debug hardware of Arm's Cortex-M, where each core has a memory access port of its own.

mod breakpoints;
mod control;
mod load;
mod pause;
mod ports;
mod registers;
mod reset;
mod sample;
mod sequence;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use probe_rs::architecture::arm::armv8m::Dhcsr;
use probe_rs::architecture::arm::sequences::ArmDebugSequence;
use probe_rs::architecture::arm::{ArmDebugInterface, ArmError};
use probe_rs::probe::Probe;
use probe_rs::{CoreType, MemoryMappedRegister, Session, Target};

use crate::Error;
use crate::hardware::{Access, Transferred};
use crate::map::{MemoryMap, Visibility};
use crate::port::{self, Port};
use crate::quirks::Quirks;
use control::Found;
pub(crate) use load::load;
use pause::Pauses;
use ports::Ports;

pub(crate) const DHCSR: u32 = Dhcsr::ADDRESS_OFFSET as u32;
const VTOR: u32 = 0xE000_ED08;

pub(crate) struct CortexM {
    connection: Connection,
    ports: Ports,
    map: MemoryMap,
    kinds: Vec<CoreType>,
    sequence: Arc<dyn ArmDebugSequence>,
    /// The vector table of loaded firmware that a reset would not find.
    ram_start: Option<u32>,
    /// The cores whose debug state has been changed.
    found: BTreeMap<usize, Found>,
    /// Those whose breakpoint unit may still be off for a step.
    disarmed: BTreeSet<usize>,
    pauses: Pauses,
    quirks: Quirks,
    /// What was set to keep the chip readable.
    quirk_bits: u32,
}

enum Connection {
    Attached(Box<dyn ArmDebugInterface>),
    /// A session cannot be made to give up its interface.
    Loaded(Box<Session>),
    Closed,
}

impl Connection {
    fn interface(&mut self) -> Result<&mut dyn ArmDebugInterface, ArmError> {
        match self {
            Self::Attached(interface) => Ok(interface.as_mut()),
            Self::Loaded(session) => session.get_arm_interface(),
            Self::Closed => Err(port::closed()),
        }
    }
}

pub(crate) fn attach(probe: Probe, target: &Target) -> Result<CortexM, Error> {
    let mut chip = CortexM::new(Connection::Closed, target);
    chip.open(probe, target)?;
    Ok(chip)
}

impl CortexM {
    fn new(connection: Connection, target: &Target) -> Self {
        Self {
            connection,
            ports: Ports::new(target),
            map: MemoryMap::new(target),
            kinds: target.cores.iter().map(|core| core.core_type).collect(),
            sequence: port::sequence_of(target),
            ram_start: None,
            found: BTreeMap::new(),
            disarmed: BTreeSet::new(),
            pauses: Pauses::default(),
            quirks: Quirks::of(target),
            quirk_bits: 0,
        }
    }

    fn open(&mut self, probe: Probe, target: &Target) -> Result<(), Error> {
        let mut interface = port::connect(probe, target).map_err(Error::connect)?;
        // Without it the chip may do just as well, and what follows tells.
        self.quirk_bits |= self.quirks.stay_readable(&mut *interface).unwrap_or(0);
        (self.connection, self.ports) = (Connection::Attached(interface), Ports::new(target));
        // Find out now, and not at the first poll, whether a chip is there at all.
        self.word(0, DHCSR).map(drop).map_err(Error::connect)
    }

    fn dhcsr(&mut self, core: usize) -> Result<Dhcsr, ArmError> {
        self.pauses.found(core).map_or_else(|| self.word(core, DHCSR).map(Dhcsr), Ok)
    }

    /// Reads one of a core's own registers.
    fn word(&mut self, core: usize, address: u32) -> Result<u32, ArmError> {
        let mut word = [0];
        self.transfer(core, Visibility::Private, |port, interface| {
            port.read(interface, address, &mut word)
        })?;
        Ok(word[0])
    }

    fn set_word(&mut self, core: usize, address: u32, word: u32) -> Result<(), ArmError> {
        self.transfer(core, Visibility::Private, |port, interface| {
            port.write(interface, address, &[word])
        })
    }

    fn transfer(
        &mut self,
        core: usize,
        visibility: Visibility,
        transfer: impl FnMut(&Port, &mut dyn ArmDebugInterface) -> Result<(), ArmError>,
    ) -> Result<(), ArmError> {
        self.ports.transfer(self.connection.interface()?, core, visibility, transfer)
    }

    /// `transfer` is given the address to use.
    fn access(
        &mut self,
        Access { core, address, visibility }: Access,
        mut transfer: impl FnMut(&Port, &mut dyn ArmDebugInterface, u32) -> Result<(), ArmError>,
    ) -> Transferred {
        let common = self.quirks.common_address(address);
        let core = if visibility == Visibility::Shared { self.quirks.route(core) } else { core };
        let mut access = |chip: &mut Self| {
            chip.transfer(core, visibility, |port, interface| transfer(port, interface, common))
        };
        match visibility {
            Visibility::Private => Ok(access(self)?),
            Visibility::Shared => self.paused(core, access),
        }
    }
}

impl Drop for CortexM {
    fn drop(&mut self) {
        _ = self.end_pauses();
        let (quirks, bits) = (self.quirks, self.quirk_bits);
        _ = self.connection.interface().and_then(|it| quirks.restore(it, bits));
    }
}
