//! The registers of a debug module.
//!
//! As in the RP2350's, abstract commands reach only x0 to x31, and CSRs take the program buffer.

use std::collections::BTreeSet;

use super::hart::HALTED;
use super::system_bus::SystemBus;
use super::{Request, X0};
use crate::cable::{Cable, Carried};
use crate::transfer::Transfer;

const DATA0: u32 = 0x04;
const PROGBUF0: u32 = 0x20;
const PROGBUF1: u32 = 0x21;
const SBCS: u32 = 0x38;
const SBADDRESS0: u32 = 0x39;
const SBDATA0: u32 = 0x3C;

const DMCONTROL: u32 = 0x10;
const HALT_REQUEST: u32 = 1 << 31;
const RESUME_REQUEST: u32 = 1 << 30;
const ACKNOWLEDGE_RESET: u32 = 1 << 28;
/// probe-rs counts the harts only if the highest number selects none.
const HART: u32 = 0xF << 16;
const SYSTEM_RESET: u32 = 1 << 1;
const ACTIVE: u32 = 1 << 0;

const DMSTATUS: u32 = 0x11;
/// An `ebreak` follows the program buffer, no key is needed, and the version is 0.13.
const STATUS_FIXED: u32 = 1 << 22 | 1 << 7 | 2;
const NONEXISTENT: u32 = 0b11 << 14;

const ABSTRACTCS: u32 = 0x16;
/// Two words of program, and one of data.
const SIZES: u32 = 2 << 24 | 1;

const COMMAND: u32 = 0x17;
const SIZE: u32 = 0b111 << 20;
const SIZE_WORD: u32 = 2 << 20;
const EXECUTE: u32 = 1 << 18;
const TRANSFER: u32 = 1 << 17;
const WRITE: u32 = 1 << 16;
/// Other kinds of command, and stepping through the registers.
const UNSUPPORTED: u32 = 0xFF << 24 | 1 << 19;

/// Why a command has failed, as `abstractcs` says it.
#[derive(Clone, Copy)]
enum Failure {
    NotSupported = 2,
    Exception = 3,
    NotHalted = 4,
}

#[derive(Debug, Default)]
pub(crate) struct DebugModule {
    control: u32,
    halt_requests: BTreeSet<usize>,
    /// No command is run until it has been cleared.
    failure: u32,
    data: u32,
    program: [u32; 2],
    bus: SystemBus,
}

impl DebugModule {
    /// Reads the register at `address` once for each of `values`.
    pub fn read(&mut self, cable: &mut Cable, address: u32, values: &mut [u32]) -> Carried {
        values.fill(match address / 4 {
            DMCONTROL => self.control,
            _ if self.control & ACTIVE == 0 => 0,
            DMSTATUS => STATUS_FIXED | self.ask(cable, Request::Status)?.unwrap_or(NONEXISTENT),
            ABSTRACTCS => SIZES | self.failure << 8,
            DATA0 => self.data,
            SBCS => self.bus.control(),
            SBADDRESS0 => self.bus.address,
            SBDATA0 => return self.bus.read_data(cable, values),
            _ => 0,
        });
        Ok(())
    }

    /// Writes each of `values` to the register at `address`.
    pub fn write(&mut self, cable: &mut Cable, address: u32, values: &[u32]) -> Carried {
        for &value in values {
            match address / 4 {
                DMCONTROL => self.set_control(cable, value)?,
                _ if self.control & ACTIVE == 0 => {}
                ABSTRACTCS => self.failure &= !(value >> 8),
                COMMAND if self.failure == 0 => {
                    self.failure = self.command(cable, value)?.map_or(0, |it| it as u32);
                }
                DATA0 => self.data = value,
                PROGBUF0 => self.program[0] = value,
                PROGBUF1 => self.program[1] = value,
                SBCS => self.bus.set_control(value),
                SBADDRESS0 => self.bus.set_address(cable, value)?,
                SBDATA0 => return self.bus.write_data(cable, values),
                _ => {}
            }
        }
        Ok(())
    }

    fn set_control(&mut self, cable: &mut Cable, value: u32) -> Carried {
        if value & ACTIVE == 0 {
            *self = Self::default();
            return Ok(());
        }
        let before = std::mem::replace(&mut self.control, value & (HART | SYSTEM_RESET | ACTIVE));
        if value & HALT_REQUEST != 0 {
            self.halt_requests.insert(self.hart());
            self.ask(cable, Request::Halt)?;
        } else {
            self.halt_requests.remove(&self.hart());
            if value & RESUME_REQUEST != 0 {
                self.ask(cable, Request::Resume)?;
            }
        }
        if value & ACKNOWLEDGE_RESET != 0 {
            self.ask(cable, Request::AcknowledgeReset)?;
        }
        // QEMU cannot be held in reset, so the reset happens when it is released.
        if before & !value & SYSTEM_RESET != 0 {
            let halting = self.halt_requests.iter().copied().collect();
            cable.perform(Transfer::Reset { halting })?;
        }
        Ok(())
    }

    fn command(&mut self, cable: &mut Cable, command: u32) -> Carried<Option<Failure>> {
        let (register, transfers) = (command as u16, command & TRANSFER != 0);
        let is_general = (X0..X0 + 32).contains(&register) && command & SIZE == SIZE_WORD;
        if command & UNSUPPORTED != 0 || transfers && !is_general {
            return Ok(Some(Failure::NotSupported));
        }
        if self.ask(cable, Request::Status)?.is_none_or(|status| status & HALTED == 0) {
            return Ok(Some(Failure::NotHalted));
        }
        if transfers {
            let request = match command & WRITE {
                0 => Request::Read(register),
                _ => Request::Write(register, self.data),
            };
            match self.ask(cable, request)? {
                None => return Ok(Some(Failure::Exception)),
                Some(value) if command & WRITE == 0 => self.data = value,
                Some(_) => {}
            }
        }
        let has_trapped = command & EXECUTE != 0 && !self.execute(cable)?;
        Ok(has_trapped.then_some(Failure::Exception))
    }

    /// Runs the program buffer, in which only `csrr` and `csrw` are legal. Says whether it ended well.
    fn execute(&self, cable: &mut Cable) -> Carried<bool> {
        const EBREAK: u32 = 0x0010_0073;
        for instruction in self.program.into_iter().take_while(|&it| it != EBREAK) {
            let general = |at: u32| X0 + (instruction >> at & 31) as u16;
            let (csr, source, target) = ((instruction >> 20) as u16, general(15), general(7));
            let (from, to) = match instruction & 0x707F {
                0x2073 if source == X0 => (csr, target),
                0x1073 if target == X0 => (source, csr),
                _ => return Ok(false),
            };
            let Some(value) = self.ask(cable, Request::Read(from))? else { return Ok(false) };
            if self.ask(cable, Request::Write(to, value))?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The selected hart's answer, which is zero where none is due. `None` if it refuses.
    fn ask(&self, cable: &mut Cable, request: Request) -> Carried<Option<u32>> {
        let words = cable.perform(Transfer::Hart { core: self.hart(), request })?;
        Ok(words.map(|words| words.first().copied().unwrap_or(0)))
    }

    fn hart(&self) -> usize {
        ((self.control & HART) >> 16) as usize
    }
}
