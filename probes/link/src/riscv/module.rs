//! A debug module's registers, and the commands that reach a hart's.

use probe_rs::MemoryMappedRegister;
use probe_rs::architecture::arm::{ArmDebugInterface, ArmError};
use probe_rs::architecture::riscv::{Abstractcs, Data0, Dmcontrol, Dmstatus, Progbuf0, Progbuf1};

use crate::control::{ControlError, Result, wait_until};
use crate::port::Port;

/// Where the port has a register of the module's.
pub(super) const fn at<R: MemoryMappedRegister<u32>>() -> u32 {
    4 * R::ADDRESS_OFFSET as u32
}

const COMMAND: u32 = 4 * 0x17;
const WORD: u32 = 2 << 20;
const EXECUTE: u32 = 1 << 18;
const TRANSFER: u32 = 1 << 17;
const WRITE: u32 = 1 << 16;

/// `cmderr`, in `abstractcs`.
const ANY_FAILURE: u32 = 0b111 << 8;
const BUSY: u32 = 1 << 12;

/// The number of x0 in a command. CSRs have their own numbers, which are lower.
pub(super) const X0: u16 = 0x1000;
/// What carries a CSR's value to and from the program buffer.
const S0: u16 = 8;
const EBREAK: u32 = 0x0010_0073;

/// A debug module behind a memory access port. Dropping it leaves it as it was found.
pub(super) struct Module {
    pub interface: Box<dyn ArmDebugInterface>,
    pub port: Port,
    found: Dmcontrol,
    /// Commands need not reach CSRs, and the RP2350's do not.
    commands_reach_csrs: bool,
}

/// Why a command was not carried out.
enum Refusal {
    NotSupported,
    Exception,
}

impl Module {
    /// Turns the module on, which no hart can tell.
    pub fn open(interface: Box<dyn ArmDebugInterface>, port: Port) -> Result<Self> {
        let mut module = Self { interface, port, found: 0.into(), commands_reach_csrs: true };
        module.found = module.read()?;
        module.control(0, |_| {})?;
        wait_until(|| Ok(module.read::<Dmcontrol>()?.dmactive()))?;
        Ok(module)
    }

    pub fn read<R: MemoryMappedRegister<u32>>(&mut self) -> Result<R, ArmError> {
        self.word(at::<R>()).map(R::from)
    }

    pub fn word(&mut self, address: u32) -> Result<u32, ArmError> {
        let mut word = [0];
        self.port.read(&mut *self.interface, address, &mut word)?;
        Ok(word[0])
    }

    /// The probe may keep it until the next read.
    pub fn post(&mut self, address: u32, word: u32) -> Result<(), ArmError> {
        self.port.post(&mut *self.interface, address, &[word])
    }

    /// Selects a hart, and asks of it what `request` sets.
    pub fn control(&mut self, hart: u32, request: impl FnOnce(&mut Dmcontrol)) -> Result {
        let mut control = Dmcontrol::from(0);
        control.set_dmactive(true);
        control.set_hartsel(hart);
        request(&mut control);
        Ok(self.post(at::<Dmcontrol>(), control.into())?)
    }

    /// Waits for what was asked of the selected hart.
    pub fn wait_until(&mut self, condition: impl Fn(&Dmstatus) -> bool) -> Result {
        wait_until(|| Ok(condition(&self.read()?)))
    }

    /// A register of the selected hart, which is halted. `None` if it has no such register.
    pub fn register(&mut self, number: u16) -> Result<Option<u32>> {
        if !self.transfer(number, None)? {
            return Ok(None);
        }
        Ok(Some(self.word(at::<Data0>())?))
    }

    /// Says whether the hart has it.
    pub fn set_register(&mut self, number: u16, value: u32) -> Result<bool> {
        self.transfer(number, Some(value))
    }

    /// Writes `value` to a register, or else reads that into `data0`.
    fn transfer(&mut self, number: u16, value: Option<u32>) -> Result<bool> {
        if number >= X0 || self.commands_reach_csrs {
            match self.command(number, value, 0)? {
                Some(Refusal::NotSupported) if number < X0 => self.commands_reach_csrs = false,
                refusal => return Ok(refusal.is_none()),
            }
        }
        let saved = self.register(X0 + S0)?.ok_or(ControlError::NoRegister)?;
        let result = self.transfer_by_program(number, value);
        // Putting s0 back takes `data0`.
        let read = self.word(at::<Data0>());
        self.command(X0 + S0, Some(saved), 0)?;
        self.post(at::<Data0>(), read?)?;
        result
    }

    fn transfer_by_program(&mut self, csr: u16, value: Option<u32>) -> Result<bool> {
        const CSRW: u32 = 0x1073 | (S0 as u32) << 15;
        const CSRR: u32 = 0x2073 | (S0 as u32) << 7;
        let instruction = if value.is_some() { CSRW } else { CSRR };
        self.post(at::<Progbuf0>(), u32::from(csr) << 20 | instruction)?;
        self.post(at::<Progbuf1>(), EBREAK)?;
        // The program runs after the transfer.
        Ok(self.command(X0 + S0, value, EXECUTE)?.is_none()
            && (value.is_some() || self.command(X0 + S0, None, 0)?.is_none()))
    }

    fn command(&mut self, number: u16, value: Option<u32>, more: u32) -> Result<Option<Refusal>> {
        self.post(at::<Abstractcs>(), ANY_FAILURE)?;
        value.map_or(Ok(()), |value| self.post(at::<Data0>(), value))?;
        let direction = if value.is_some() { WRITE } else { 0 };
        self.post(COMMAND, WORD | TRANSFER | direction | more | u32::from(number))?;
        let mut status = BUSY;
        wait_until(|| {
            status = self.word(at::<Abstractcs>())?;
            Ok(status & BUSY == 0)
        })?;
        match (status & ANY_FAILURE) >> 8 {
            0 => Ok(None),
            2 => Ok(Some(Refusal::NotSupported)),
            3 => Ok(Some(Refusal::Exception)),
            4 => Err(ControlError::NotHalted),
            code => Err(ControlError::Probe(format!("the debug module gave error {code}"))),
        }
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        let (hart, was_active) = (self.found.hartsel(), self.found.dmactive());
        _ = self.control(hart, |control| control.set_dmactive(was_active));
        _ = self.interface.flush();
    }
}
