//! The chip as its debug port sees it: shared RAM, debug registers, and the stub for the rest.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::Machine;
use crate::architecture::DebugHardware;
use crate::cores::Cores;
use crate::havoc::Havoc;
use crate::ram::SharedRam;
use crate::stub::Stub;
use crate::transfer::{ALL_LANES, Fault, Reply, Transfer, merge};

#[derive(Debug)]
pub(crate) struct Chip {
    pub machine: &'static Machine,
    /// Without it, memory answers only while its core is halted.
    ram: Option<SharedRam>,
    pub debug: Box<dyn DebugHardware>,
    pub cores: Cores,
    pub havoc: Havoc,
}

impl Chip {
    pub fn new(machine: &'static Machine, ram: Option<SharedRam>, stub: Stub) -> Self {
        let debug = (machine.architecture.hardware)(machine.cores.len());
        Self { machine, ram, debug, cores: Cores::new(machine, stub), havoc: Havoc::default() }
    }

    pub fn perform(&mut self, transfer: Transfer) -> Reply {
        // The shared RAM stays readable after QEMU, and would pass for a quiet target.
        if let Some(ending) = self.cores.stub.ending() {
            return Err(Fault::Stopped(ending.to_owned()));
        }
        self.notice_hit()?;
        let reply = self.answer(transfer);
        self.run_on()?;
        reply
    }

    /// Lets the cores run that should. All of them wait for this after one reaches a breakpoint.
    pub fn run_on(&mut self) -> Result<(), Fault> {
        self.notice_hit()?;
        let running = self.cores.running();
        if !running.is_empty() {
            let wanted = running.iter().flat_map(|&core| self.debug.breakpoints(&self.cores, core));
            let wanted = wanted.collect();
            self.cores.stub.break_at(wanted)?;
        }
        self.cores.stub.run(running)
    }

    /// Halts a core that has reached a breakpoint of its own, and takes it past another core's.
    fn notice_hit(&mut self) -> Result<(), Fault> {
        let Some(core) = self.cores.stub.take_hit() else { return Ok(()) };
        let pc = self.cores.stub.pc(core)?;
        if self.debug.breakpoints(&self.cores, core).contains(&pc) {
            self.debug.on_breakpoint(&mut self.cores, core, pc);
        } else if !self.cores.is_halted(core) {
            self.cores.stub.step(core)?;
        }
        Ok(())
    }

    fn answer(&mut self, transfer: Transfer) -> Reply {
        if !transfer.is_valid(self.machine.cores.len()) {
            return Err(Fault::Bus);
        }
        if let Some(reply) = self.debug.perform(&mut self.cores, &transfer) {
            return reply;
        }
        let nothing = |()| Vec::new();
        match transfer {
            Transfer::Read { core, .. } | Transfer::Write { core, .. }
                if self.ram.is_none() && !self.cores.is_halted(core) =>
            {
                Err(Fault::Bus)
            }
            Transfer::Read { core, address, count } => self.read(core, address, count),
            Transfer::Write { core, address, words, lanes } => {
                self.write(core, address, &words, lanes).map(nothing)
            }
            Transfer::Reset { halting } => self.debug.reset(&mut self.cores, &halting).map(nothing),
            Transfer::Hart { .. } => Err(Fault::Bus),
        }
    }

    pub fn read(&mut self, core: usize, address: u32, count: usize) -> Reply {
        match self.ram.as_ref().and_then(|ram| ram.read(address, count)) {
            Some(read) => read.map_err(|error| lost_ram(&mut self.cores.stub, &error)),
            None => self.cores.stub.read(core, address, count),
        }
    }

    pub fn write(
        &mut self,
        core: usize,
        address: u32,
        words: &[u32],
        lanes: u32,
    ) -> Result<(), Fault> {
        let Cores { stub, break_instructions, .. } = &mut self.cores;
        if let Some(ram) = &self.ram
            && let Some(written) = ram.write(address, words, lanes)
        {
            written.map_err(|error| lost_ram(stub, &error))?;
            if self.machine.shared_code.contains(&address) {
                stub.note_new_code(address, words.len());
                let word_at = |address| Some(ram.read(address, 1)?.ok()?[0]);
                break_instructions.note_write(address, words.len(), word_at);
            }
            return Ok(());
        }
        let mut words = words.to_vec();
        if lanes != ALL_LANES {
            let old = stub.read(core, address, words.len())?;
            words.iter_mut().zip(old).for_each(|(new, old)| *new = merge(old, *new, lanes));
        }
        stub.write(core, address, &words)?;
        let word_at = |at: u32| words.get(at.checked_sub(address)? as usize / 4).copied();
        break_instructions.note_write(address, words.len(), word_at);
        Ok(())
    }
}

/// On Windows the RAM goes when QEMU does.
fn lost_ram(stub: &mut Stub, error: &io::Error) -> Fault {
    Fault::Stopped(stub.kill(&format!("its RAM cannot be reached: {error}")))
}

/// A chip that its board and any number of probes use in turn.
#[derive(Clone, Debug)]
pub(crate) struct SharedChip(Arc<Mutex<Chip>>);

impl SharedChip {
    pub fn new(chip: Chip) -> Self {
        Self(Arc::new(Mutex::new(chip)))
    }

    pub fn lock(&self) -> MutexGuard<'_, Chip> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
