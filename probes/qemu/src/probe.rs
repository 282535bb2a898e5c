//! The probe driver that probe-rs sees.

use std::sync::Arc;
use std::time::Instant;

use ipcscope_model::LinkSpeed;
use probe_rs::CoreStatus;
use probe_rs::architecture::arm::sequences::ArmDebugSequence;
use probe_rs::architecture::arm::{
    ArmCommunicationInterface, ArmDebugInterface, ArmError, DapError, DapProbe, Pins, RawDapAccess,
    RegisterAddress,
};
use probe_rs::probe::{DebugProbe, DebugProbeError, DebugProbeSelector, WireProtocol};

use crate::cable::Cable;
use crate::dap::{Burst, Dap};
use crate::pacer::Pacer;
use crate::remote::Remote;
use crate::riscv::DebugModule;
use crate::transfer::Transfer;
use crate::{Error, Machine};

/// A debug probe plugged into an emulated board. Pass it to [`probe_rs::probe::Probe::new`].
#[derive(Debug)]
pub struct QemuProbe {
    cable: Cable,
    dap: Dap,
    /// What the access port leads to, if not to memory.
    module: Option<DebugModule>,
    pacer: Pacer,
    speed_khz: u32,
    reset_asserted: bool,
}

impl QemuProbe {
    /// Plugs into the board that [`Board::serve`](crate::Board::serve) gave `selector` for.
    /// A `link` speed overrides the board's own.
    pub fn connect(
        machine: &Machine,
        selector: &DebugProbeSelector,
        link: Option<LinkSpeed>,
    ) -> Result<Self, Error> {
        let (remote, board_link) = Remote::connect(machine, selector)?;
        let cable = Cable::Remote(remote);
        Ok(Self::new(machine, cable, link.or(board_link)))
    }

    pub(crate) fn new(machine: &Machine, cable: Cable, link: Option<LinkSpeed>) -> Self {
        let module = machine.architecture.has_debug_module.then(DebugModule::default);
        Self {
            cable,
            dap: Dap::new(if module.is_some() { 1 } else { machine.cores.len() }),
            module,
            pacer: Pacer::new(link),
            speed_khz: 4000,
            reset_asserted: false,
        }
    }

    /// Reads the data register for the first of `values`, or for more. Says for how many.
    fn read_data(&mut self, values: &mut [u32]) -> Result<usize, ArmError> {
        if let Some(module) = &mut self.module {
            let (address, count) = self.dap.repeats(values.len());
            module.read(&mut self.cable, address, &mut values[..count])?;
            return Ok(count);
        }
        let Burst { core, address, count, .. } = self.dap.burst(values.len());
        let words = self.cable.read(core, address, count)?.ok_or(DapError::FaultResponse)?;
        values[..count].copy_from_slice(&words);
        Ok(count)
    }

    /// Writes the first of `values` to the data register, or more. Says how many.
    fn write_data(&mut self, values: &[u32]) -> Result<usize, ArmError> {
        if let Some(module) = &mut self.module {
            let (address, count) = self.dap.repeats(values.len());
            module.write(&mut self.cable, address, &values[..count])?;
            return Ok(count);
        }
        let Burst { core, address, count, lanes } = self.dap.burst(values.len());
        let write = Transfer::Write { core, address, words: values[..count].to_vec(), lanes };
        self.cable.perform(write)?.ok_or(DapError::FaultResponse)?;
        Ok(count)
    }
}

/// Only data and register reads take time: a real probe sends register writes along with them.
impl RawDapAccess for QemuProbe {
    fn raw_read_register(&mut self, register: RegisterAddress) -> Result<u32, ArmError> {
        let mut value = [0];
        self.raw_read_block(register, &mut value)?;
        Ok(value[0])
    }

    fn raw_write_register(&mut self, register: RegisterAddress, word: u32) -> Result<(), ArmError> {
        self.raw_write_block(register, &[word])
    }

    fn raw_read_block(
        &mut self,
        register: RegisterAddress,
        values: &mut [u32],
    ) -> Result<(), ArmError> {
        let start = Instant::now();
        if self.dap.is_data(register) {
            let mut done = 0;
            while done < values.len() {
                done += self.read_data(&mut values[done..])?;
            }
        } else {
            values.fill(self.dap.read(register));
        }
        self.pacer.finish(start, size_of_val(values));
        Ok(())
    }

    fn raw_write_block(
        &mut self,
        register: RegisterAddress,
        values: &[u32],
    ) -> Result<(), ArmError> {
        if !self.dap.is_data(register) {
            for &value in values {
                self.dap.write(register, value);
            }
            return Ok(());
        }
        let start = Instant::now();
        let mut done = 0;
        while done < values.len() {
            done += self.write_data(&values[done..])?;
        }
        // A write to a debug module is followed by a read that tells how it went.
        if self.module.is_none() || values.len() > 1 {
            self.pacer.finish(start, size_of_val(values));
        }
        Ok(())
    }

    fn jtag_sequence(&mut self, _: u8, _: bool, _: u64) -> Result<(), DebugProbeError> {
        Err(DebugProbeError::UnsupportedProtocol(WireProtocol::Jtag))
    }

    fn swj_sequence(&mut self, _: u8, _: u64) -> Result<(), DebugProbeError> {
        Ok(())
    }

    fn swj_pins(&mut self, levels: u32, selected: u32, _: u32) -> Result<u32, DebugProbeError> {
        match (Pins(selected as u8).nreset(), Pins(levels as u8).nreset()) {
            (true, false) => self.target_reset_assert()?,
            (true, true) => self.target_reset_deassert()?,
            (false, _) => {}
        }
        let mut pins = Pins(0);
        pins.set_nreset(!self.reset_asserted);
        Ok(pins.0.into())
    }

    fn into_probe(self: Box<Self>) -> Box<dyn DebugProbe> {
        self
    }

    fn core_status_notification(&mut self, _: CoreStatus) -> Result<(), DebugProbeError> {
        Ok(())
    }
}

impl DapProbe for QemuProbe {}

impl DebugProbe for QemuProbe {
    fn get_name(&self) -> &str {
        "QEMU"
    }

    fn speed_khz(&self) -> u32 {
        self.speed_khz
    }

    /// Accepted and ignored: the link model alone decides how long a transfer takes.
    fn set_speed(&mut self, speed_khz: u32) -> Result<u32, DebugProbeError> {
        self.speed_khz = speed_khz;
        Ok(speed_khz)
    }

    fn attach(&mut self) -> Result<(), DebugProbeError> {
        Ok(())
    }

    fn detach(&mut self) -> Result<(), probe_rs::Error> {
        Ok(())
    }

    fn target_reset(&mut self) -> Result<(), DebugProbeError> {
        self.cable.perform(Transfer::Reset { halting: Vec::new() }).map(drop)
    }

    /// QEMU cannot be held in reset, so the reset happens when the pin is released.
    fn target_reset_assert(&mut self) -> Result<(), DebugProbeError> {
        self.reset_asserted = true;
        Ok(())
    }

    fn target_reset_deassert(&mut self) -> Result<(), DebugProbeError> {
        if std::mem::take(&mut self.reset_asserted) {
            self.target_reset()?;
        }
        Ok(())
    }

    fn select_protocol(&mut self, protocol: WireProtocol) -> Result<(), DebugProbeError> {
        match protocol {
            WireProtocol::Swd => Ok(()),
            WireProtocol::Jtag => Err(DebugProbeError::UnsupportedProtocol(protocol)),
        }
    }

    fn active_protocol(&self) -> Option<WireProtocol> {
        Some(WireProtocol::Swd)
    }

    fn has_arm_interface(&self) -> bool {
        true
    }

    fn try_get_arm_debug_interface<'probe>(
        self: Box<Self>,
        sequence: Arc<dyn ArmDebugSequence>,
    ) -> Result<Box<dyn ArmDebugInterface + 'probe>, (Box<dyn DebugProbe>, ArmError)> {
        Ok(ArmCommunicationInterface::create(self, sequence, false))
    }

    fn try_as_dap_probe(&mut self) -> Option<&mut dyn DapProbe> {
        Some(self)
    }

    fn into_probe(self: Box<Self>) -> Box<dyn DebugProbe> {
        self
    }
}
