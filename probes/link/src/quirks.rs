//! Where probe-rs's description of a chip is not enough to look at it safely.

use std::ops::Range;

use probe_rs::Target;
use probe_rs::architecture::arm::{ArmDebugInterface, ArmError, FullyQualifiedApAddress};
use probe_rs::config::{MemoryRegion, RamRegion};

/// The RP2040's flash windows end here. Its flash controller follows, with a FIFO that a read pops.
const RP2040_XIP_CTRL: u64 = 0x1400_0000;

/// Where a dual-core STM32H7's Cortex-M4 also sees SRAM1 to SRAM3, and where both cores do.
const H7_ALIAS: Range<u32> = 0x1000_0000..0x1004_8000;
const H7_SRAM1: u32 = 0x3000_0000;

/// DBGMCU_CR, and the access port that reaches it in every power mode.
const H7_DBGMCU_CR: (u8, u64) = (2, 0xE00E_1004);
/// DBGSLEEP_D1 and DBGSLEEP_D2: each core's port keeps its clock while the core sleeps.
const H7_DEBUG_IN_SLEEP: u32 = 1 << 0 | 1 << 3;
/// DBGSTOP_D2 and DBGSTBY_D2, which probe-rs sets. CubeMX's start-up code waits for that domain's
/// clock to stop, which they may prevent.
const H7_DEBUG_D2_IN_STOP: u32 = 1 << 4 | 1 << 5;

/// A family that needs something of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quirks {
    None,
    Rp2040,
    DualH7,
}

impl Quirks {
    pub fn of(target: &Target) -> Self {
        let is = |family: &str| target.name.to_ascii_uppercase().starts_with(family);
        if is("RP2040") {
            Self::Rp2040
        } else if ["STM32H745", "STM32H747", "STM32H755", "STM32H757"].into_iter().any(is) {
            Self::DualH7
        } else {
            Self::None
        }
    }

    /// Corrects the memory map.
    pub fn amend(self, target: &mut Target) {
        match self {
            Self::Rp2040 => {
                for region in &mut target.memory_map {
                    if let MemoryRegion::Nvm(flash) = region
                        && flash.range.contains(&RP2040_XIP_CTRL)
                    {
                        flash.range.end = RP2040_XIP_CTRL;
                    }
                }
            }
            Self::DualH7 if target.memory_region_by_address(H7_ALIAS.start.into()).is_none() => {
                target.memory_map.push(MemoryRegion::Ram(RamRegion {
                    name: Some("D2 alias".into()),
                    range: H7_ALIAS.start.into()..H7_ALIAS.end.into(),
                    cores: Vec::from_iter(target.cores.last().map(|core| core.name.clone())),
                    is_alias: true,
                    access: None,
                }));
            }
            _ => {}
        }
    }

    /// The core through which to reach `core`'s memory. An RP2040's cores see the same, and going
    /// from one's debug port to the other's takes a line reset.
    pub fn route(self, core: usize) -> usize {
        if self == Self::Rp2040 { 0 } else { core }
    }

    /// Where every core's port finds what is at `address`, so that one can stand in for another.
    pub fn common_address(self, address: u32) -> u32 {
        match self {
            Self::DualH7 if H7_ALIAS.contains(&address) => address - H7_ALIAS.start + H7_SRAM1,
            _ => address,
        }
    }

    /// Keeps memory readable while the cores sleep. Gives the bits to [`restore`](Self::restore).
    pub fn stay_readable(self, interface: &mut dyn ArmDebugInterface) -> Result<u32, ArmError> {
        let found = self.change_control(interface, H7_DEBUG_IN_SLEEP, 0)?;
        Ok(found.map_or(0, |found| H7_DEBUG_IN_SLEEP & !found))
    }

    /// Undoes what probe-rs has set in order to load firmware, if that may keep it from starting.
    pub fn let_boot(self, interface: &mut dyn ArmDebugInterface) -> Result<(), ArmError> {
        self.restore(interface, H7_DEBUG_D2_IN_STOP)
    }

    pub fn restore(self, interface: &mut dyn ArmDebugInterface, bits: u32) -> Result<(), ArmError> {
        if bits != 0 { self.change_control(interface, 0, bits).map(drop) } else { Ok(()) }
    }

    /// Gives what the chip's debug control register held, if it has one.
    fn change_control(
        self,
        interface: &mut dyn ArmDebugInterface,
        set: u32,
        clear: u32,
    ) -> Result<Option<u32>, ArmError> {
        let (Self::DualH7, (port, address)) = (self, H7_DBGMCU_CR) else { return Ok(None) };
        let port = FullyQualifiedApAddress::v1_with_default_dp(port);
        let mut memory = interface.memory_interface(&port)?;
        let found = memory.read_word_32(address)?;
        memory.write_word_32(address, found & !clear | set)?;
        memory.flush().map(|()| Some(found))
    }
}

#[cfg(test)]
mod tests {
    use probe_rs::architecture::arm::ApV2Address;
    use probe_rs::architecture::arm::dp::DpAddress;

    use super::*;
    use crate::map::{MemoryMap, Refusal};
    use crate::{ProbeOptions, chip, port};

    type Ap = FullyQualifiedApAddress;

    /// The description's memory map and ports. Unpacking it takes a while, so each chip has one test.
    fn described(name: &str) -> (Quirks, MemoryMap, Vec<Ap>) {
        let target = chip::find(&ProbeOptions::for_chip(name)).unwrap();
        let ports = target.cores.iter().filter_map(port::address_of).collect();
        (Quirks::of(&target), MemoryMap::new(&target), ports)
    }

    /// No access that touches `devices` is allowed, even one that begins in memory below them.
    #[track_caller]
    fn assert_untouched(map: &MemoryMap, devices: Range<u32>) {
        for address in devices.clone().step_by(0x1000).chain([devices.end - 4]) {
            for (start, words) in [(address, 1), (address - 4, 2)] {
                assert_eq!(map.check_read(start, words), Err(Refusal::Unreadable), "{start:#x}");
                assert_eq!(map.check_write(start, words), Err(Refusal::Unwritable));
            }
        }
    }

    const PERIPHERALS: Range<u32> = 0x4000_0000..0x6000_0000;
    /// The FIFOs between the cores, the spinlocks, the dividers and the interpolators.
    const SIO: Range<u32> = 0xD000_0000..0xE000_0000;
    /// A read clears its COUNTFLAG.
    const SYSTICK: Range<u32> = 0xE000_E010..0xE000_E020;

    #[test]
    fn the_rp2040_has_a_debug_port_for_each_core_and_devices_among_its_flash() {
        let (_, map, ports) = described("RP2040");
        let port = |id| Ap::v1_with_dp(DpAddress::Multidrop(id), 0);
        assert_eq!(ports, [port(0x0100_2927), port(0x1100_2927)]);
        for devices in [0x1400_0000..0x1900_0000, PERIPHERALS, SIO, SYSTICK] {
            assert_untouched(&map, devices);
        }
        assert!(map.check_read(0x10FF_FFFC, 1).is_ok() && map.check_write(0x2004_1FFC, 1).is_ok());
    }

    #[test]
    fn the_rp2350_has_ports_of_the_second_version() {
        let (_, map, ports) = described("RP235x");
        let port = |base| Ap::v2_with_dp(DpAddress::Default, ApV2Address::new(base));
        assert_eq!(ports, [port(0x2000), port(0x4000)]);
        for devices in [PERIPHERALS, SIO, SYSTICK] {
            assert_untouched(&map, devices);
        }
        assert!(map.check_write(0x2008_1FFC, 1).is_ok());
    }

    #[test]
    fn the_rp2350s_harts_share_a_debug_module_and_have_no_registers_in_memory() {
        let (_, map, ports) = described("RP235x_riscv");
        let port = Ap::v2_with_dp(DpAddress::Default, ApV2Address::new(0xA000));
        assert_eq!(ports, [port.clone(), port]);
        for devices in [PERIPHERALS, SIO, 0xE000_0000..0xE010_0000] {
            assert_untouched(&map, devices);
        }
        assert!(map.check_write(0x2008_1FFC, 1).is_ok());
    }

    #[test]
    fn the_stm32h755_is_reached_where_cubeide_links_its_second_core() {
        let (quirks, map, ports) = described("STM32H755ZI");
        assert_eq!(ports, [0, 3].map(Ap::v1_with_default_dp));
        // Reading one of the hardware semaphores at 0x5802_6400 locks it.
        for devices in [PERIPHERALS, SYSTICK] {
            assert_untouched(&map, devices);
        }
        assert!(map.check_read(0x080F_FFFC, 2).is_ok() && map.check_write(0x1004_7FFC, 1).is_ok());
        let common = [0x1000_0000, 0x1004_7FFC, 0x2000_0000].map(|at| quirks.common_address(at));
        assert_eq!(common, [0x3000_0000, 0x3004_7FFC, 0x2000_0000]);
    }
}
