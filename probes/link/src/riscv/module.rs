//! A debug module, and the commands that reach a hart's registers.
//!
//! probe-rs's RISC-V interface brings the module up, resumes harts and runs the program buffer. It
//! keeps its commands for x1 to x31 to the cores of a session, so those are given here.

use std::collections::BTreeMap;

use probe_rs::architecture::arm::{ArmError, FullyQualifiedApAddress};
use probe_rs::architecture::riscv::communication_interface::{
    AbstractCommandErrorKind, AccessRegisterCommand, RiscvBusAccess, RiscvCommunicationInterface,
    RiscvError,
};
use probe_rs::architecture::riscv::{Abstractcs, Data0, Dmcontrol, Dmstatus};
use probe_rs::probe::Probe;
use probe_rs::{MemoryMappedRegister, Target};

use super::session::{self, Connection};
use crate::Error;
use crate::control::{ControlError, Result, wait_until};
use crate::error::cause;
use crate::port::{self, Port};

/// Where the port has a register of the module's.
pub(super) const fn at<R: MemoryMappedRegister<u32>>() -> u32 {
    4 * R::ADDRESS_OFFSET as u32
}

/// `cmderr`, in `abstractcs`.
const ANY_FAILURE: u32 = 0b111 << 8;
const NOT_SUPPORTED: u32 = AbstractCommandErrorKind::NotSupported as u32;
const EXCEPTION: u32 = AbstractCommandErrorKind::Exception as u32;
const NOT_HALTED: u32 = AbstractCommandErrorKind::HaltResume as u32;
const BUSY: u32 = 1 << 12;

/// The number of x0 in a command. CSRs have their own numbers, which are lower.
pub(super) const X0: u16 = 0x1000;
/// The register that probe-rs borrows to reach a CSR.
const S0: u16 = X0 + 8;
/// The CSR that says which trigger the others show.
pub(super) const TSELECT: u16 = 0x7A0;

/// A debug module behind a memory access port. Dropping it leaves it as it was found.
pub(super) struct Module {
    pub session: Connection,
    /// For what is done often, since the session opens the port anew for each use.
    pub port: Port,
    found: Dmcontrol,
    selected: u32,
    /// Commands need not reach CSRs, and the RP2350's do not.
    commands_reach_csrs: bool,
    /// What each hart had in s0, until that is known to be back.
    borrowed: BTreeMap<u32, u32>,
    /// The same for `tselect`.
    selections: BTreeMap<u32, u32>,
}

impl Module {
    /// Turns the module on, which no hart can tell.
    pub fn open(
        probe: Probe,
        target: &Target,
        address: &FullyQualifiedApAddress,
    ) -> Result<Self, Error> {
        let mut interface = port::connect(probe, target).map_err(Error::connect)?;
        let port = Port::open(&mut *interface, address).map_err(Error::connect)?;
        let mut found = [0];
        port.read(&mut *interface, at::<Dmcontrol>(), &mut found).map_err(Error::connect)?;

        let session = session::open(interface.close(), target).map_err(Error::connect)?;
        let (session, found) = (Connection(Some(session)), found[0].into());
        let (borrowed, selections) = (BTreeMap::new(), BTreeMap::new());
        let mut module = Self {
            session,
            port,
            found,
            selected: 0,
            commands_reach_csrs: true,
            borrowed,
            selections,
        };
        // probe-rs has asked the first hart to keep out of its deeper sleeps.
        module.control(0, |control| control.set_clrkeepalive(true)).map_err(Error::connect)?;
        Ok(module)
    }

    /// Opens it through another probe. It is still left as it was first found.
    pub fn reopen(&mut self, probe: Probe, target: &Target) -> Result<(), Error> {
        let (mut module, found) = (Self::open(probe, target, &self.port.address)?, self.found);
        module.found = found;
        module.borrowed = std::mem::take(&mut self.borrowed);
        module.selections = std::mem::take(&mut self.selections);
        *self = module;
        Ok(())
    }

    pub fn read<R: MemoryMappedRegister<u32>>(&mut self) -> Result<R, ArmError> {
        self.word(at::<R>()).map(R::from)
    }

    pub fn word(&mut self, address: u32) -> Result<u32, ArmError> {
        let mut word = [0];
        self.port.read(self.session.get_arm_interface()?, address, &mut word)?;
        Ok(word[0])
    }

    /// The probe may keep it until the next read.
    pub fn post(&mut self, address: u32, word: u32) -> Result<(), ArmError> {
        self.port.post(self.session.get_arm_interface()?, address, &[word])
    }

    /// Selects a hart, and asks of it what `request` sets.
    pub fn control(&mut self, hart: u32, request: impl FnOnce(&mut Dmcontrol)) -> Result {
        self.selected = hart;
        let mut control = selecting(hart);
        request(&mut control);
        Ok(self.post(at::<Dmcontrol>(), control.into())?)
    }

    /// Lets the selected hart run, or step.
    pub fn resume(&mut self) -> Result {
        self.return_tselect()?;
        self.return_s0()?;
        Ok(self.interface()?.resume_core()?)
    }

    /// The selected hart runs. If it is still owed a register, it has been reset and has a new one.
    pub fn note_running(&mut self) {
        self.borrowed.remove(&self.selected);
        self.selections.remove(&self.selected);
    }

    /// Waits for what was asked of the selected hart.
    pub fn wait_until(&mut self, condition: impl Fn(&Dmstatus) -> bool) -> Result {
        wait_until(|| Ok(condition(&self.read()?)))
    }

    /// A register of the selected hart, which is halted. `None` if it has no such register.
    pub fn register(&mut self, number: u16) -> Result<Option<u32>> {
        self.return_s0()?;
        self.transfer(number, None)
    }

    /// Says whether the hart has it.
    pub fn set_register(&mut self, number: u16, value: u32) -> Result<bool> {
        self.return_s0()?;
        Ok(self.transfer(number, Some(value))?.is_some())
    }

    /// Does a `job` that changes `tselect`, which firmware may be using too. A hart that has no
    /// triggers is spared it.
    pub fn keeping_tselect(&mut self, job: impl FnOnce(&mut Self) -> Result) -> Result {
        self.return_tselect()?;
        let Some(selection) = self.register(TSELECT)? else { return Ok(()) };
        self.selections.insert(self.selected, selection);
        let result = job(self);
        self.return_tselect().and(result)
    }

    /// Gives the selected hart its `tselect` back, even if an earlier attempt has failed.
    fn return_tselect(&mut self) -> Result {
        let hart = self.selected;
        let Some(&selection) = self.selections.get(&hart) else { return Ok(()) };
        // A failure may have left another selected.
        self.control(hart, |_| {})?;
        self.set_register(TSELECT, selection)?;
        self.selections.remove(&hart);
        Ok(())
    }

    /// probe-rs's interface, for the selected hart. It restates `dmcontrol` as it last wrote it.
    fn interface(&mut self) -> Result<RiscvCommunicationInterface<'_>> {
        let interface = self.session.session()?.get_riscv_interface(0);
        let mut interface = interface.map_err(|error| ControlError::Probe(cause(&error)))?;
        interface.write_dm_register(selecting(self.selected))?;
        Ok(interface)
    }

    /// Writes `value` to a register, or else reads that. Gives what was transferred.
    fn transfer(&mut self, number: u16, value: Option<u32>) -> Result<Option<u32>> {
        if number >= X0 || self.commands_reach_csrs {
            match self.command(number, value)? {
                0 => return Ok(Some(value.map_or_else(|| self.word(at::<Data0>()), Ok)?)),
                NOT_SUPPORTED if number < X0 => self.commands_reach_csrs = false,
                NOT_SUPPORTED | EXCEPTION => return Ok(None),
                NOT_HALTED => return Err(ControlError::NotHalted),
                code => {
                    return Err(ControlError::Probe(format!("the debug module gave error {code}")));
                }
            }
        }
        self.transfer_by_program(number, value)
    }

    /// probe-rs puts s0 back too, but does not tell if that fails.
    fn transfer_by_program(&mut self, csr: u16, value: Option<u32>) -> Result<Option<u32>> {
        let s0 = self.transfer(S0, None)?.ok_or(ControlError::NoRegister)?;
        self.borrowed.insert(self.selected, s0);
        let result = self.run_program(csr, value);
        self.return_s0().and(result)
    }

    /// Gives the selected hart its s0 back, even if that was borrowed for an access that failed.
    fn return_s0(&mut self) -> Result {
        let hart = self.selected;
        let Some(&s0) = self.borrowed.get(&hart) else { return Ok(()) };
        // A failure may have left another selected.
        self.control(hart, |_| {})?;
        self.transfer(S0, Some(s0))?.ok_or(ControlError::NoRegister)?;
        self.borrowed.remove(&hart);
        Ok(())
    }

    /// The hart has just given its s0, so it is halted.
    fn run_program(&mut self, csr: u16, value: Option<u32>) -> Result<Option<u32>> {
        let mut interface = self.interface()?;
        // probe-rs halts a hart that it does not know to be halted.
        if !interface.core_halted()? {
            return Err(ControlError::NotHalted);
        }
        // This also has it forget the last program, which a module that lost power no longer has.
        interface.clear_abstractauto();
        let result = match value {
            Some(value) => interface.write_csr_progbuf(csr, value.into()).map(|()| value),
            None => interface.read_csr_progbuf(csr).map(|value| value as u32),
        };
        match result {
            Err(RiscvError::AbstractCommand(AbstractCommandErrorKind::Exception)) => Ok(None),
            result => Ok(Some(result?)),
        }
    }

    /// Gives `cmderr`.
    fn command(&mut self, number: u16, value: Option<u32>) -> Result<u32> {
        let mut command = AccessRegisterCommand::from(0);
        command.set_aarsize(RiscvBusAccess::A32);
        command.set_transfer(true);
        command.set_write(value.is_some());
        command.set_regno(number.into());

        self.post(at::<Abstractcs>(), ANY_FAILURE)?;
        value.map_or(Ok(()), |value| self.post(at::<Data0>(), value))?;
        self.post(at::<AccessRegisterCommand>(), command.into())?;
        let mut status = BUSY;
        wait_until(|| {
            status = self.word(at::<Abstractcs>())?;
            Ok(status & BUSY == 0)
        })?;
        Ok((status & ANY_FAILURE) >> 8)
    }
}

fn selecting(hart: u32) -> Dmcontrol {
    let mut control = Dmcontrol::from(0);
    control.set_dmactive(true);
    control.set_hartsel(hart);
    control
}

impl Drop for Module {
    fn drop(&mut self) {
        for hart in Vec::from_iter(self.selections.keys().chain(self.borrowed.keys()).copied()) {
            self.selected = hart;
            _ = self.return_tselect();
            _ = self.return_s0();
        }
        let (hart, was_active) = (self.found.hartsel(), self.found.dmactive());
        _ = self.control(hart, |control| control.set_dmactive(was_active));
        _ = self.session.get_arm_interface().and_then(|interface| interface.flush());
    }
}
