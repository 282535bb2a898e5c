//! The registers of an ADIv5 debug port and its memory access ports.

use probe_rs::architecture::arm::RegisterAddress;

use crate::transfer::{PAGE, lanes, words_to_page_end};

const DPIDR: u8 = 0x0;
const CTRL_STAT: u8 = 0x4;
const SELECT: u8 = 0x8;
/// Arm's DPv1.
const DEBUG_PORT_ID: u32 = 0x2BA0_1477;
/// Each is acknowledged in the bit above it.
const POWER_REQUESTS: u32 = 1 << 30 | 1 << 28;

const CSW: u8 = 0x00;
const TAR: u8 = 0x04;
const DRW: u8 = 0x0C;
const IDR: u8 = 0xFC;
/// Arm's AHB5-AP.
const ACCESS_PORT_ID: u32 = 0x1477_0015;
const SIZE: u32 = 0b111;
const SIZE_WORD: u32 = 0b010;
const INCREMENT: u32 = 0b11 << 4;
/// DeviceEn and SPIDEN: the port is on, and may reach secure memory.
const ENABLED: u32 = 1 << 6 | 1 << 23;

/// These only hold the set-up of the next transfer, so each probe has its own.
#[derive(Debug)]
pub(crate) struct Dap {
    control: u32,
    select: u32,
    ports: Vec<AccessPort>,
}

#[derive(Clone, Debug)]
struct AccessPort {
    csw: u32,
    tar: u32,
}

/// Accesses to the data register that make one transfer.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Burst {
    pub core: usize,
    pub address: u32,
    pub count: usize,
    pub lanes: u32,
}

impl Dap {
    pub fn new(ports: usize) -> Self {
        let port = AccessPort { csw: SIZE_WORD, tar: 0 };
        Self { control: 0, select: 0, ports: vec![port; ports] }
    }

    /// Whether `register` leads to the bus. Then use [`Dap::burst`] to read or write it.
    pub fn is_data(&self, register: RegisterAddress) -> bool {
        register.is_ap() && self.banked(register) == DRW && self.core() < self.ports.len()
    }

    pub fn read(&self, register: RegisterAddress) -> u32 {
        if !register.is_ap() {
            return match register.a2_and_3() {
                DPIDR => DEBUG_PORT_ID,
                CTRL_STAT => self.control | (self.control & POWER_REQUESTS) << 1,
                _ => 0,
            };
        }
        match (self.ports.get(self.core()), self.banked(register)) {
            (Some(port), CSW) => port.csw | ENABLED,
            (Some(port), TAR) => port.tar,
            (Some(_), IDR) => ACCESS_PORT_ID,
            _ => 0,
        }
    }

    pub fn write(&mut self, register: RegisterAddress, value: u32) {
        if !register.is_ap() {
            match register.a2_and_3() {
                CTRL_STAT => self.control = value & !(POWER_REQUESTS << 1),
                SELECT => self.select = value,
                _ => {}
            }
            return;
        }
        let (core, register) = (self.core(), self.banked(register));
        match (self.ports.get_mut(core), register) {
            (Some(port), CSW) => port.csw = value,
            (Some(port), TAR) => port.tar = value,
            _ => {}
        }
    }

    /// Takes as many of `accesses` to the data register as one transfer can carry.
    pub fn burst(&mut self, accesses: usize) -> Burst {
        let core = self.core();
        let port = &mut self.ports[core];
        let address = port.tar;
        let width: u32 = 1 << (port.csw & SIZE).min(SIZE_WORD);
        let increments = port.csw & INCREMENT != 0;
        let count =
            if increments && width == 4 { accesses.min(words_to_page_end(address)) } else { 1 };
        if increments {
            // Silicon need only carry within a page, so a driver must not rely on more.
            port.tar = address / PAGE * PAGE + (address % PAGE + count as u32 * width) % PAGE;
        }
        Burst { core, address: address & !3, count, lanes: lanes(address, width) }
    }

    /// Takes as many of `accesses` to the data register as go to one address, and gives that too.
    pub fn repeats(&mut self, accesses: usize) -> (u32, usize) {
        let Burst { core, address, .. } = self.burst(1);
        (address, if self.ports[core].csw & INCREMENT == 0 { accesses } else { 1 })
    }

    fn core(&self) -> usize {
        (self.select >> 24) as usize
    }

    /// The wire carries two address bits, and SELECT supplies the rest.
    fn banked(&self, register: RegisterAddress) -> u8 {
        (self.select as u8 & 0xF0) | register.a2_and_3()
    }
}
