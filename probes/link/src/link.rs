//! A connection to a chip whose cores are running.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use ipcscope_model::{Architecture, LinkError, Memory, RunState, Target};
use ipcscope_qemu::Blow;

use crate::control::Taken;
use crate::error::cause;
use crate::hardware::{Access, Hardware};
use crate::map::{MemoryMap, Visibility};
use crate::probe::Source;
use crate::reconnect::Route;
use crate::{ControlError, Error, ProbeOptions, arm, chip, image, riscv};

/// A chip behind a probe. No core's debug state changes until it is halted, reset or given a
/// breakpoint, and dropping the link undoes that.
///
/// It reads only RAM, flash and core registers that are safe to read, and writes only RAM. Memory
/// is reached through the first core when the core that is asked for has no working access port.
pub struct Link {
    pub(crate) hardware: Box<dyn Hardware>,
    pub(crate) architecture: Architecture,
    cores: usize,
    map: MemoryMap,
    description: Description,
    /// With any emulated board that was started for this link, and ends with it.
    pub(crate) route: Option<Route>,
    /// What is to befall such a board once its firmware runs.
    pub(crate) blows: Vec<(Duration, Blow)>,
    /// Whether the cores wait for [`Link::start`].
    pub(crate) is_held: bool,
    pub(crate) halts_to_read: bool,
    pub(crate) taken: BTreeMap<usize, Taken>,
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
        let source = Source::find(options, &target.name)?;
        let probe = source.open(options)?;
        let probe_name = probe.get_name();
        let hardware: Box<dyn Hardware> = match chip::architecture(&target) {
            Architecture::Riscv => Box::new(riscv::attach(probe, &target)?),
            Architecture::Arm => Box::new(arm::attach(probe, &target)?),
        };
        let mut link =
            Self::new(hardware, Route { source, options: options.clone(), target }, probe_name);
        link.choose_to_halt(options);
        link.check_readable()?;
        Ok(link)
    }

    pub(crate) fn new(hardware: Box<dyn Hardware>, route: Route, probe: String) -> Self {
        let target = &route.target;
        Self {
            hardware,
            architecture: chip::architecture(target),
            cores: target.cores.len(),
            map: MemoryMap::new(target),
            description: Description { chip: target.name.clone(), probe },
            route: Some(route),
            blows: Vec::new(),
            is_held: false,
            halts_to_read: false,
            taken: BTreeMap::new(),
        }
    }

    /// The names of the chip and the probe.
    pub fn describe(&self) -> &Description {
        &self.description
    }

    /// How many cores the chip's description has.
    pub fn core_count(&self) -> usize {
        self.cores
    }

    /// Fails unless `elfs` are built for the chip's architecture.
    pub fn check_architecture(&self, elfs: &[&[u8]]) -> Result<(), Error> {
        image::check_architecture(&self.description.chip, self.architecture, elfs)
    }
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
        let read = self.hardware.read(Access { core, address, visibility }, words);
        read.map_err(|error| failure(address, &*error))
    }

    fn write(&mut self, core: usize, address: u32, words: &[u32]) -> Result<(), LinkError> {
        if words.is_empty() {
            return Ok(());
        }
        let allowed = self.map.check_write(address, words.len());
        allowed.map_err(|refusal| failure(address, &refusal))?;
        let access = Access { core, address, visibility: Visibility::Shared };
        self.hardware.write(access, words).map_err(|error| failure(address, &*error))
    }
}

impl Target for Link {
    fn run_state(&mut self, core: usize) -> Result<RunState, LinkError> {
        let address = match self.architecture {
            Architecture::Riscv => riscv::DMSTATUS,
            Architecture::Arm => arm::DHCSR,
        };
        match self.hardware.run_state(core) {
            Err(ControlError::Unreachable) => Ok(RunState::Unknown),
            Err(ControlError::Probe(cause)) => Err(LinkError { address, source: cause.into() }),
            state => state.map_err(|error| failure(address, &error)),
        }
    }
}

impl fmt::Debug for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Link").field(&self.description).finish()
    }
}
