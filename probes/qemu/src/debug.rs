//! The Cortex-M debug registers, which QEMU lacks.

use std::collections::BTreeSet;

use crate::DebugEvent;
use crate::breakpoints::{Bkpts, FP_COMP, FP_CTRL, Fpb};
use crate::event::Log;
use crate::registers::RegisterFile;
use crate::stub::Stub;
use crate::transfer::Fault;

const AIRCR: u32 = 0xE000_ED0C;
const AIRCR_KEY: u32 = 0x05FA;
const SYSRESETREQ: u32 = 1 << 2;

const DFSR: u32 = 0xE000_ED30;
const HALTED: u32 = 1 << 0;
const BKPT: u32 = 1 << 1;
const VCATCH: u32 = 1 << 3;

const DHCSR: u32 = 0xE000_EDF0;
const DHCSR_KEY: u32 = 0xA05F;
const C_DEBUGEN: u32 = 1 << 0;
const C_HALT: u32 = 1 << 1;
const C_STEP: u32 = 1 << 2;
const C_MASKINTS: u32 = 1 << 3;
const S_REGRDY: u32 = 1 << 16;
const S_HALT: u32 = 1 << 17;
const S_RESET_ST: u32 = 1 << 25;

const DCRSR: u32 = 0xE000_EDF4;
const REGWNR: u32 = 1 << 16;
const DCRDR: u32 = 0xE000_EDF8;

const DEMCR: u32 = 0xE000_EDFC;
const VC_CORERESET: u32 = 1 << 0;
const TRCENA: u32 = 1 << 24;

pub(crate) const DWT_PCSR: u32 = 0xE000_101C;

/// The debug registers of every core. As on silicon they outlast both resets and probes.
///
/// They say which cores should run; the caller passes that on to the stub.
#[derive(Debug)]
pub(crate) struct DebugUnit {
    cores: Vec<Registers>,
    pub bkpts: Bkpts,
    pub log: Log,
}

#[derive(Clone, Debug, Default)]
struct Registers {
    /// DHCSR's control bits. `C_HALT` is set exactly while the core is halted.
    control: u32,
    was_reset: bool,
    /// Whether any debugger has looked at it. One whose description lacks the core never does.
    is_known: bool,
    dfsr: u32,
    dcrdr: u32,
    demcr: u32,
    fpb: Fpb,
    file: RegisterFile,
}

impl Registers {
    fn halted(&self) -> bool {
        self.control & C_HALT != 0
    }
}

impl DebugUnit {
    /// Every core starts halted: with nothing loaded it would lock up, which ends QEMU.
    pub fn new(cores: usize) -> Self {
        let halted = Registers { control: C_DEBUGEN | C_HALT, ..Registers::default() };
        Self { cores: vec![halted; cores], bkpts: Bkpts::default(), log: Log::default() }
    }

    pub fn core_count(&self) -> usize {
        self.cores.len()
    }

    pub fn running(&self) -> Vec<usize> {
        let cores = 0..self.cores.len();
        cores.filter(|&core| !self.cores[core].halted()).collect()
    }

    /// Where any core should halt.
    pub fn breakpoints(&self) -> BTreeSet<u32> {
        (0..self.cores.len()).flat_map(|core| self.breakpoints_of(core)).collect()
    }

    fn breakpoints_of(&self, core: usize) -> impl Iterator<Item = u32> {
        let Registers { control, fpb, .. } = &self.cores[core];
        let all = fpb.addresses().chain(self.bkpts.0.iter().copied());
        (control & C_DEBUGEN != 0).then_some(all).into_iter().flatten()
    }

    fn is_at_breakpoint(&self, stub: &mut Stub, core: usize) -> Result<bool, Fault> {
        let pc = stub.pc(core)?;
        Ok(self.breakpoints_of(core).any(|address| address == pc))
    }

    /// Halts a core that has reached a breakpoint of its own, and takes it past another core's.
    pub fn notice_hit(&mut self, stub: &mut Stub) -> Result<(), Fault> {
        let Some(core) = stub.take_hit() else { return Ok(()) };
        if self.is_at_breakpoint(stub, core)? {
            self.halt(core, BKPT);
        } else if !self.cores[core].halted() {
            stub.step(core)?;
        }
        Ok(())
    }

    /// The register at `address`, if it is one of these.
    pub fn read(&mut self, core: usize, address: u32) -> Option<u32> {
        let registers = &mut self.cores[core];
        let flag = |set, bit| if set { bit } else { 0 };
        Some(match address {
            DHCSR => {
                registers.is_known = true;
                let reset = flag(std::mem::take(&mut registers.was_reset), S_RESET_ST);
                registers.control | S_REGRDY | flag(registers.halted(), S_HALT) | reset
            }
            DFSR => registers.dfsr,
            DCRDR => registers.dcrdr,
            DEMCR => registers.demcr,
            FP_CTRL => registers.fpb.control(),
            _ if FP_COMP.contains(&address) => *registers.fpb.comparator(address).0,
            _ => return None,
        })
    }

    /// What DWT_PCSR reads as.
    pub fn sample_pc(&self, stub: &mut Stub, core: usize) -> Result<u32, Fault> {
        match &self.cores[core] {
            registers if registers.demcr & TRCENA == 0 => Ok(0),
            registers if registers.halted() => Ok(u32::MAX),
            _ => stub.pc(core),
        }
    }

    /// Other addresses in the system control space ignore writes, as they do through the stub.
    pub fn write(
        &mut self,
        stub: &mut Stub,
        core: usize,
        address: u32,
        value: u32,
    ) -> Result<(), Fault> {
        match address {
            AIRCR if value >> 16 == AIRCR_KEY && value & SYSRESETREQ != 0 => {
                self.reset(stub, Some(core))?;
            }
            DFSR => self.cores[core].dfsr &= !value,
            DHCSR => self.write_dhcsr(stub, core, value)?,
            DCRSR => self.move_register(stub, core, value)?,
            DCRDR => self.cores[core].dcrdr = value,
            DEMCR => {
                self.log.record(DebugEvent::Demcr { core, value });
                self.cores[core].demcr = value;
            }
            FP_CTRL => {
                self.log.record(DebugEvent::FpCtrl { core, value });
                self.cores[core].fpb.set_control(value);
            }
            _ if FP_COMP.contains(&address) => {
                let (comparator, index) = self.cores[core].fpb.comparator(address);
                *comparator = value;
                self.log.record(DebugEvent::FpComp { core, index, value });
            }
            _ => {}
        }
        Ok(())
    }

    /// Resets the chip, at the request of one core's debugger or else of the reset pin.
    ///
    /// A request leaves other halted cores halted, if it knows of them. probe-rs resets through each core in turn
    /// before it loads RAM, and the first must not run off into empty memory.
    pub fn reset(&mut self, stub: &mut Stub, requester: Option<usize>) -> Result<(), Fault> {
        stub.reset()?;
        self.log.record(DebugEvent::Reset);
        for core in 0..self.cores.len() {
            self.cores[core].was_reset = true;
            // As on some chips, though not on all.
            self.cores[core].fpb.is_enabled = false;
            if self.cores[core].demcr & VC_CORERESET != 0 {
                self.halt(core, VCATCH);
            } else if requester.is_none_or(|it| it == core) || !self.cores[core].is_known {
                self.resume(core);
            }
        }
        Ok(())
    }

    fn write_dhcsr(&mut self, stub: &mut Stub, core: usize, value: u32) -> Result<(), Fault> {
        self.log.record(DebugEvent::Dhcsr { core, value });
        if value >> 16 != DHCSR_KEY {
            return Ok(());
        }
        let wanted = if value & C_DEBUGEN == 0 { 0 } else { value };
        let registers = &mut self.cores[core];
        registers.control &= C_HALT;
        registers.control |= wanted & (C_DEBUGEN | C_STEP | C_MASKINTS);
        if wanted & C_HALT != 0 {
            self.halt(core, HALTED);
        } else if wanted & C_STEP != 0 && registers.halted() {
            self.step(stub, core)?;
        } else {
            self.resume(core);
        }
        Ok(())
    }

    fn step(&mut self, stub: &mut Stub, core: usize) -> Result<(), Fault> {
        if self.is_at_breakpoint(stub, core)? {
            self.halt(core, BKPT);
            return Ok(());
        }
        self.halt(core, HALTED);
        self.log.record(DebugEvent::Step(core));
        stub.step(core)
    }

    fn halt(&mut self, core: usize, reason: u32) {
        if !self.cores[core].halted() {
            self.log.record(DebugEvent::Halt(core));
        }
        self.cores[core].control |= C_DEBUGEN | C_HALT;
        self.cores[core].dfsr |= reason;
    }

    fn resume(&mut self, core: usize) {
        if self.cores[core].halted() {
            self.log.record(DebugEvent::Resume(core));
        }
        self.cores[core].control &= !C_HALT;
    }

    /// Copies between DCRDR and one of the core's registers.
    fn move_register(&mut self, stub: &mut Stub, core: usize, dcrsr: u32) -> Result<(), Fault> {
        let (registers, selector) = (&mut self.cores[core], dcrsr & 0xFF);
        if !registers.halted() {
            Err(Fault::Bus)
        } else if dcrsr & REGWNR == 0 {
            registers.dcrdr = registers.file.read(stub, core, selector)?;
            Ok(())
        } else {
            RegisterFile::write(stub, core, selector, registers.dcrdr)
        }
    }
}
