//! One core's memory access port.

use std::any::Any;

use probe_rs::architecture::arm::ap::{ApRegister, CSW, DRW, DataSize, TAR};
use probe_rs::architecture::arm::dp::DpAddress;
use probe_rs::architecture::arm::{
    ApV2Address, ArmDebugInterface, ArmError, FullyQualifiedApAddress,
};
use probe_rs::config::Core;
use probe_rs::probe::blackmagic::BlackMagicProbe;
use probe_rs_target::{ApAddress, CoreAccessOptions};

/// A port's address register need only count up within a page of this many bytes.
const PAGE: u32 = 1024;

/// Where a Cortex-M core's port is. Other kinds of core give `None`.
pub(crate) fn address_of(core: &Core) -> Option<FullyQualifiedApAddress> {
    let CoreAccessOptions::Arm(options) = &core.core_access_options else {
        return None;
    };
    let dp = options.targetsel;
    let dp = dp.map_or(DpAddress::Default, DpAddress::Multidrop);
    core.core_type.is_cortex_m().then(|| match options.ap {
        ApAddress::V1(index) => FullyQualifiedApAddress::v1_with_dp(dp, index),
        ApAddress::V2(base) => FullyQualifiedApAddress::v2_with_dp(dp, ApV2Address::new(base)),
    })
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
    csw: Option<u32>,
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
        Ok(Self { address: address.clone(), csw: direct.then(|| csw.into()) })
    }

    pub fn read(
        &self,
        interface: &mut dyn ArmDebugInterface,
        address: u32,
        words: &mut [u32],
    ) -> Result<(), ArmError> {
        let Some(csw) = self.csw else {
            let mut memory = interface.memory_interface(&self.address)?;
            return memory.read_32(address.into(), words);
        };
        for (address, span) in pages(address, words.len()) {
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
        let Some(csw) = self.csw else {
            let mut memory = interface.memory_interface(&self.address)?;
            memory.write_32(address.into(), words)?;
            return memory.flush();
        };
        for (address, span) in pages(address, words.len()) {
            self.aim(interface, csw, address)?;
            match &words[span] {
                &[word] => interface.write_raw_ap_register(&self.address, DRW::ADDRESS, word)?,
                page => {
                    interface.write_raw_ap_register_repeated(&self.address, DRW::ADDRESS, page)?;
                }
            }
        }
        interface.flush()
    }

    /// Restating the settings costs no round trip, and a port that lost power has forgotten them.
    fn aim(
        &self,
        interface: &mut dyn ArmDebugInterface,
        csw: u32,
        address: u32,
    ) -> Result<(), ArmError> {
        interface.write_raw_ap_register(&self.address, CSW::ADDRESS, csw)?;
        interface.write_raw_ap_register(&self.address, TAR::ADDRESS, address)
    }
}

/// Cuts a transfer at page boundaries. Gives each part's address and its place among the words.
fn pages(start: u32, words: usize) -> impl Iterator<Item = (u32, std::ops::Range<usize>)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        (done < words).then(|| {
            let (first, address) = (done, start + 4 * done as u32);
            done = words.min(done + (PAGE - address % PAGE) as usize / 4);
            (address, first..done)
        })
    })
}
