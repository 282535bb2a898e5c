//! A memory access port, which leads to a Cortex-M's bus or to a RISC-V debug module.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;

use probe_rs::Target;
use probe_rs::architecture::arm::ap::{AddressIncrement, ApRegister, CSW, DRW, DataSize, TAR};
use probe_rs::architecture::arm::dp::DpAddress;
use probe_rs::architecture::arm::sequences::{ArmDebugSequence, DefaultArmSequence};
use probe_rs::architecture::arm::{
    ApV2Address, ArmDebugInterface, ArmError, FullyQualifiedApAddress,
};
use probe_rs::config::{Core, DebugSequence};
use probe_rs::probe::blackmagic::BlackMagicProbe;
use probe_rs::probe::{DebugProbeError, Probe, WireProtocol};
use probe_rs_target::{ApAddress, CoreAccessOptions};

/// A port's address register need only count up within a page of this many bytes.
const PAGE: u32 = 1024;

/// Where the port of a Cortex-M or of a RISC-V hart is, if it has one.
pub(crate) fn address_of(core: &Core) -> Option<FullyQualifiedApAddress> {
    let (dp, ap) = match &core.core_access_options {
        CoreAccessOptions::Arm(options) if core.core_type.is_cortex_m() => {
            (options.targetsel.map_or(DpAddress::Default, DpAddress::Multidrop), &options.ap)
        }
        CoreAccessOptions::Riscv(options) => (DpAddress::Default, options.mem_ap.as_ref()?),
        _ => return None,
    };
    Some(match *ap {
        ApAddress::V1(index) => FullyQualifiedApAddress::v1_with_dp(dp, index),
        ApAddress::V2(base) => FullyQualifiedApAddress::v2_with_dp(dp, ApV2Address::new(base)),
    })
}

/// How a chip's debug port is brought up.
pub(crate) fn sequence_of(target: &Target) -> Arc<dyn ArmDebugSequence> {
    match &target.debug_sequence {
        DebugSequence::Arm(sequence) => sequence.clone(),
        _ => DefaultArmSequence::create(),
    }
}

/// What a probe gives that is to be opened again.
pub(crate) fn closed() -> ArmError {
    ArmError::Probe(DebugProbeError::Other("the probe is away".into()))
}

/// Gets as far as the debug port. The chip's unlock sequence is left out: on some chips it starts
/// a core or erases the flash.
pub(crate) fn connect(
    mut probe: Probe,
    target: &Target,
) -> Result<Box<dyn ArmDebugInterface>, probe_rs::Error> {
    if let Some(chain) = target.jtag.as_ref().and_then(|j| j.scan_chain.as_ref())
        && let Some(jtag) = probe.try_as_jtag_probe()
    {
        jtag.set_expected_scan_chain(chain)?;
    }
    probe.attach_to_unspecified()?;
    if probe.protocol() == Some(WireProtocol::Jtag)
        && let Some(jtag) = probe.try_as_jtag_probe()
        && jtag.scan_chain().is_ok_and(|chain| !chain.is_empty())
        && let CoreAccessOptions::Arm(core) = &target.default_core().core_access_options
    {
        jtag.select_target(core.jtag_tap.unwrap_or(0))?;
    }
    let interface = probe.try_into_arm_debug_interface(sequence_of(target));
    let mut interface = interface.map_err(|(_, error)| error)?;
    // Where each core has a debug port of its own, none answers until it is selected.
    if let Some(first) = address_of(target.default_core()) {
        interface.select_debug_port(first.dp())?;
    }
    Ok(interface)
}

/// A port that was found to be on.
///
/// probe-rs's memory interface borrows the probe, so it cannot be kept for two cores at once, and
/// opening one costs three round trips. So it is opened once, to let it work out the port's
/// settings, and transfers then go straight to the port's registers.
#[derive(Clone, Debug)]
pub(crate) struct Port {
    pub address: FullyQualifiedApAddress,
    /// The settings, unless the probe has memory commands of its own that beat register access.
    csw: Option<CSW>,
    /// Whether the words of a transfer all go to one address.
    is_fixed: bool,
}

impl Port {
    pub fn open(
        interface: &mut dyn ArmDebugInterface,
        address: &FullyQualifiedApAddress,
    ) -> Result<Self, ArmError> {
        let mut csw = interface.memory_interface(address)?.generic_status()?;
        if !csw.DeviceEn() {
            return Err(ArmError::CoreDisabled);
        }
        csw.set_SIZE(DataSize::U32);
        let probe = interface.try_dap_probe();
        let direct = probe.is_some_and(|probe| !(probe as &dyn Any).is::<BlackMagicProbe>());
        Ok(Self { address: address.clone(), csw: direct.then_some(csw), is_fixed: false })
    }

    /// The same port, for a register that takes one word after another.
    pub fn fixed(&self) -> Self {
        let mut port = Self { is_fixed: true, ..self.clone() };
        port.csw.iter_mut().for_each(|csw| csw.set_AddrInc(AddressIncrement::Off));
        port
    }

    pub fn read(
        &self,
        interface: &mut dyn ArmDebugInterface,
        address: u32,
        words: &mut [u32],
    ) -> Result<(), ArmError> {
        let Some(csw) = self.csw else {
            let mut memory = interface.memory_interface(&self.address)?;
            let mut parts = words.chunks_mut(if self.is_fixed { 1 } else { usize::MAX });
            return parts.try_for_each(|part| memory.read_32(address.into(), part));
        };
        for (address, span) in pages(address, words.len(), self.is_fixed) {
            self.aim(interface, csw, address)?;
            match &mut words[span] {
                // A single read shares its round trip with the writes before it.
                [word] => *word = interface.read_raw_ap_register(&self.address, DRW::ADDRESS)?,
                page => {
                    interface.read_raw_ap_register_repeated(&self.address, DRW::ADDRESS, page)?;
                }
            }
        }
        Ok(())
    }

    pub fn write(
        &self,
        interface: &mut dyn ArmDebugInterface,
        address: u32,
        words: &[u32],
    ) -> Result<(), ArmError> {
        self.post(interface, address, words)?;
        interface.flush()
    }

    /// A write that the probe may keep, to send it along with the next read.
    pub fn post(
        &self,
        interface: &mut dyn ArmDebugInterface,
        address: u32,
        words: &[u32],
    ) -> Result<(), ArmError> {
        let Some(csw) = self.csw else {
            let mut memory = interface.memory_interface(&self.address)?;
            let mut parts = words.chunks(if self.is_fixed { 1 } else { usize::MAX });
            parts.try_for_each(|part| memory.write_32(address.into(), part))?;
            return memory.flush();
        };
        for (address, span) in pages(address, words.len(), self.is_fixed) {
            self.aim(interface, csw, address)?;
            match &words[span] {
                &[word] => interface.write_raw_ap_register(&self.address, DRW::ADDRESS, word)?,
                page => {
                    interface.write_raw_ap_register_repeated(&self.address, DRW::ADDRESS, page)?;
                }
            }
        }
        Ok(())
    }

    /// Restating the settings costs no round trip, and a port that lost power has forgotten them.
    fn aim(
        &self,
        interface: &mut dyn ArmDebugInterface,
        csw: CSW,
        address: u32,
    ) -> Result<(), ArmError> {
        interface.write_raw_ap_register(&self.address, CSW::ADDRESS, csw.into())?;
        interface.write_raw_ap_register(&self.address, TAR::ADDRESS, address)
    }
}

/// Cuts a transfer at page boundaries. Gives each part's address and its place among the words.
fn pages(start: u32, words: usize, is_fixed: bool) -> impl Iterator<Item = (u32, Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        (done < words).then(|| {
            if is_fixed {
                done = words;
                return (start, 0..words);
            }
            let (first, address) = (done, start + 4 * done as u32);
            done = words.min(done + (PAGE - address % PAGE) as usize / 4);
            (address, first..done)
        })
    })
}
