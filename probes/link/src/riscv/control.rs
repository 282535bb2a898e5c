//! Halting, stepping and resuming a hart.

use ipcscope_model::RunState;
use probe_rs::Target;
use probe_rs::architecture::riscv::{Dmcontrol, Dmstatus};
use probe_rs::probe::Probe;

use super::Harts;
use super::registers::number;
use super::triggers::{Breakpoints, Trigger};
use crate::control::{ControlError, Result};
use crate::hardware::{Access, Hardware, Stop, Transferred};
use crate::{Error, Register};

const DCSR: u16 = 0x7B0;
/// An `ebreak` halts the hart in machine, supervisor and user mode.
const EBREAK_HALTS: u32 = 1 << 15 | 1 << 13 | 1 << 12;
const INTERRUPTS_IN_STEP: u32 = 1 << 11;
const STEP: u32 = 1 << 2;
/// The bits of `dcsr` that a link changes.
const SETTINGS: u32 = EBREAK_HALTS | INTERRUPTS_IN_STEP | STEP;
/// Values of its `cause`.
const BY_EBREAK: u32 = 1;
const BY_TRIGGER: u32 = 2;

/// What a hart is given back with.
pub(super) struct Found {
    settings: u32,
    breakpoints: Breakpoints,
    /// It has been moved past what stopped it, which `dcsr` still tells of.
    has_skipped: bool,
    before_step: Option<BeforeStep>,
}

/// What a step changes, as it was. It is kept until it has been put back.
#[derive(Clone)]
struct BeforeStep {
    settings: u32,
    triggers: Vec<Trigger>,
}

impl Hardware for Harts {
    fn read(&mut self, access: Access, words: &mut [u32]) -> Transferred {
        self.module.read_memory(access.address, words)
    }

    fn write(&mut self, access: Access, words: &[u32]) -> Transferred {
        self.module.write_memory(access.address, words)
    }

    fn disconnect(&mut self) {
        self.module.session.0 = None;
    }

    fn connect(&mut self, probe: Probe, target: &Target) -> Result<(), Error> {
        self.module.reopen(probe, target)
    }

    fn run_state(&mut self, core: usize) -> Result<RunState> {
        Ok(if self.select(core)?.allhalted() { RunState::Halted } else { RunState::Running })
    }

    fn stop(&mut self, core: usize) -> Result<Option<Stop>> {
        if !self.select(core)?.allhalted() {
            return Ok(None);
        }
        let has_skipped = self.found.get(&core).is_some_and(|found| found.has_skipped);
        Ok(Some(if !has_skipped && self.has_broken()? { Stop::Break } else { Stop::Asked }))
    }

    fn enable_debug(&mut self, core: usize) -> Result {
        if self.is_set_up(core)? { Ok(()) } else { self.while_halted(core, |it| it.set_up(core)) }
    }

    fn halt(&mut self, core: usize) -> Result {
        if !self.select(core)?.allhalted() {
            self.note_skip(core, false);
            self.request_halt(core)?;
        }
        self.enable_debug(core)
    }

    fn set_breakpoints(&mut self, core: usize, addresses: &[u32]) -> Result {
        self.end_step(core)?;
        let known = self.found.get(&core).map(|found| &found.breakpoints);
        if known.map_or(&[][..], |it| &it.addresses) == addresses {
            return self.enable_debug(core);
        }
        self.while_halted(core, |harts| {
            harts.set_up(core)?;
            let found = harts.found.get_mut(&core).expect("the hart is set up");
            found.breakpoints.set(&mut harts.module, addresses)
        })
    }

    fn run(&mut self, core: usize) -> Result {
        self.end_step(core)?;
        if self.select(core)?.allhalted() { self.request_resume(core) } else { Ok(()) }
    }

    fn step(&mut self, core: usize) -> Result {
        self.end_step(core)?;
        let (pc, dcsr) = (self.register(core, Register::Pc)?, self.get(DCSR)?);
        let own = self.found.get(&core).map(|found| &found.breakpoints);
        // A step does not get past a breakpoint, whoever set it.
        let mut in_the_way = Vec::new();
        if cause(dcsr) == BY_TRIGGER || own.is_some_and(|own| own.addresses.contains(&pc)) {
            in_the_way = Trigger::find(&mut self.module, 0, usize::MAX, |it| it.breaks_at(pc))?;
        }
        let before = BeforeStep { settings: dcsr & SETTINGS, triggers: in_the_way.clone() };
        self.note_step(core, Some(before));
        if !in_the_way.is_empty() {
            Trigger::set_all(&mut self.module, in_the_way.into_iter().map(Trigger::disarmed))?;
        }
        self.set(DCSR, dcsr & !INTERRUPTS_IN_STEP | STEP)?;
        let stepped = self.request_resume(core);
        let stepped = stepped.and_then(|()| self.module.wait_until(Dmstatus::allhalted));
        if stepped.is_err() {
            self.request_halt(core)?;
        }
        self.end_step(core).and(stepped)
    }

    fn skip_to(&mut self, core: usize, pc: u32) -> Result {
        self.set_register(core, Register::Pc, pc)?;
        self.note_skip(core, true);
        Ok(())
    }

    fn register(&mut self, core: usize, register: Register) -> Result<u32> {
        self.select(core)?;
        self.get(number(register))
    }

    fn set_register(&mut self, core: usize, register: Register, value: u32) -> Result {
        self.select(core)?;
        self.set(number(register), value)
    }

    fn registers(&mut self, core: usize) -> Result<Vec<(String, u32)>> {
        self.select(core)?;
        self.all_registers()
    }

    fn reset(&mut self) -> Result {
        self.reset_system()
    }

    fn reset_core(&mut self, core: usize) -> Result {
        self.reset_hart(core)
    }

    fn restore(&mut self, core: usize, stays_halted: bool) -> Result {
        self.end_step(core)?;
        if let Some(found) = self.found.get(&core) {
            let (settings, mut breakpoints) = (found.settings, found.breakpoints.clone());
            self.while_halted(core, |harts| {
                breakpoints.set(&mut harts.module, &[])?;
                harts.change_settings(settings).map(drop)
            })?;
            self.found.remove(&core);
        }
        if stays_halted { Ok(()) } else { self.run(core) }
    }
}

impl Harts {
    pub(super) fn request(&mut self, core: usize, request: impl FnOnce(&mut Dmcontrol)) -> Result {
        let hart = self.numbers.get(core).copied().flatten().ok_or(ControlError::Unreachable)?;
        self.module.control(hart, request)
    }

    /// Has what follows concern this core, and withdraws any request to halt it.
    pub(super) fn select(&mut self, core: usize) -> Result<Dmstatus> {
        self.request(core, |_| {})?;
        let status: Dmstatus = self.module.read()?;
        if status.allrunning() {
            self.module.note_running();
        }
        let is_off = status.anynonexistent() || status.anyunavail();
        if is_off { Err(ControlError::Unreachable) } else { Ok(status) }
    }

    /// probe-rs's own halt overwrites the settings in `dcsr` before they can be noted.
    fn request_halt(&mut self, core: usize) -> Result {
        self.request(core, |control| control.set_haltreq(true))?;
        let halted = self.module.wait_until(Dmstatus::allhalted);
        self.select(core).and(halted)
    }

    fn request_resume(&mut self, core: usize) -> Result {
        self.note_skip(core, false);
        self.request(core, |_| {})?;
        self.module.resume()
    }

    fn note_skip(&mut self, core: usize, has_skipped: bool) {
        self.found.entry(core).and_modify(|found| found.has_skipped = has_skipped);
    }

    fn note_step(&mut self, core: usize, before: Option<BeforeStep>) {
        self.found.entry(core).and_modify(|found| found.before_step = before);
    }

    /// Puts back what a step has changed, even one that then failed.
    fn end_step(&mut self, core: usize) -> Result {
        let before = self.found.get(&core).and_then(|found| found.before_step.clone());
        let Some(BeforeStep { settings, triggers }) = before else { return Ok(()) };
        self.while_halted(core, |harts| {
            // The step may have changed the privilege mode, which is there too.
            harts.change_settings(settings)?;
            if triggers.is_empty() { Ok(()) } else { Trigger::set_all(&mut harts.module, triggers) }
        })?;
        self.note_step(core, None);
        Ok(())
    }

    /// Only a halted hart shows its debug registers, so one that runs is halted for `job`.
    fn while_halted(&mut self, core: usize, job: impl FnOnce(&mut Self) -> Result) -> Result {
        if self.select(core)?.allhalted() {
            return job(self);
        }
        self.request_halt(core)?;
        let result = job(self);
        // One that reached a breakpoint just then must stay there.
        if self.has_broken() != Ok(true) {
            self.request_resume(core)?;
        }
        result
    }

    /// A reset undoes all that was set up.
    fn is_set_up(&mut self, core: usize) -> Result<bool> {
        Ok(!self.select(core)?.anyhavereset() && self.found.contains_key(&core))
    }

    fn set_up(&mut self, core: usize) -> Result {
        if self.is_set_up(core)? {
            return Ok(());
        }
        let settings = self.change_settings(EBREAK_HALTS)?;
        let breakpoints = Breakpoints::default();
        let found = Found { settings, breakpoints, has_skipped: false, before_step: None };
        let found = self.found.entry(core).or_insert(found);
        found.has_skipped = false;
        found.breakpoints.set(&mut self.module, &found.breakpoints.addresses.clone())?;
        self.request(core, |control| control.set_ackhavereset(true))?;
        self.select(core).map(drop)
    }

    fn has_broken(&mut self) -> Result<bool> {
        Ok([BY_EBREAK, BY_TRIGGER].contains(&cause(self.get(DCSR)?)))
    }

    /// Gives the settings that the selected hart had.
    fn change_settings(&mut self, settings: u32) -> Result<u32> {
        let dcsr = self.get(DCSR)?;
        self.set(DCSR, dcsr & !SETTINGS | settings)?;
        Ok(dcsr & SETTINGS)
    }
}

fn cause(dcsr: u32) -> u32 {
    dcsr >> 6 & 0b111
}
