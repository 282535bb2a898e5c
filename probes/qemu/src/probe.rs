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
use probe_rs::probe::{DebugProbe, DebugProbeError, DebugProbeSelector, ProbeError, WireProtocol};

use crate::chip::SharedChip;
use crate::dap::{Burst, Dap};
use crate::pacer::Pacer;
use crate::remote::Remote;
use crate::transfer::{Fault, Transfer};
use crate::{Error, Machine};

/// A debug probe plugged into an emulated board. Pass it to [`probe_rs::probe::Probe::new`].
#[derive(Debug)]
pub struct QemuProbe {
    cable: Cable,
    dap: Dap,
    pacer: Pacer,
    speed_khz: u32,
    reset_asserted: bool,
}

#[derive(Debug)]
pub(crate) enum Cable {
    Local(SharedChip),
    Remote(Remote),
}

impl ProbeError for Error {}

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
        Self {
            cable,
            dap: Dap::new(machine.cores.len()),
            pacer: Pacer::new(link),
            speed_khz: 4000,
            reset_asserted: false,
        }
    }

    /// The words that were read, or `None` after a bus fault.
    fn perform(&mut self, transfer: Transfer) -> Result<Option<Vec<u32>>, DebugProbeError> {
        let reply = match &mut self.cable {
            Cable::Local(chip) => chip.lock().perform(transfer),
            Cable::Remote(remote) => remote.perform(&transfer)?,
        };
        match reply {
            Ok(words) => Ok(Some(words)),
            Err(Fault::Bus) => Ok(None),
            Err(Fault::Stopped(reason)) => Err(Error::Stopped(reason).into()),
        }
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
                let Burst { core, address, count, .. } = self.dap.burst(values.len() - done);
                let read = Transfer::Read { core, address, count };
                let words = self.perform(read)?.filter(|words| words.len() == count);
                values[done..][..count].copy_from_slice(&words.ok_or(DapError::FaultResponse)?);
                done += count;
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
            let burst = self.dap.burst(values.len() - done);
            let write = Transfer::Write {
                core: burst.core,
                address: burst.address,
                words: values[done..][..burst.count].to_vec(),
                lanes: burst.lanes,
            };
            self.perform(write)?.ok_or(DapError::FaultResponse)?;
            done += burst.count;
        }
        self.pacer.finish(start, size_of_val(values));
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
        self.perform(Transfer::Reset).map(drop)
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
