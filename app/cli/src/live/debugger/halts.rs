//! Notices that a core has halted, and finds out why.

use std::time::Duration;

use anyhow::Result;
use ipcscope_link::{ControlError, Halt, Link, Register};
use ipcscope_model::control::Cause;
use ipcscope_model::{RunState, Target};

use super::core::Phase;
use super::images::elf;
use super::inspect::{Hide, inspect};
use super::ledger::Entry;
use super::messages::Settling;
use super::semihosting::Served;
use super::{Debugger, Timer, print, semihosting};
use crate::live::service::Bench;

impl Debugger {
    /// Takes a core as far as it can go for now.
    pub(super) fn attend(&mut self, bench: &mut Bench<'_>, index: usize) -> Result<()> {
        let core = &mut self.cores[index];
        core.let_go(bench)?;
        let id = core.id;
        match &core.phase {
            Phase::Running if self.messages.wants_halt(&self.breakpoints, index) => {
                core.is_debugged = true;
                let settling = Settling::new(bench.probe.now(), None);
                match core.ask(bench, halt) {
                    Ok(Some(Halt::Asked) | None) => core.phase = Phase::Settling(settling),
                    Ok(Some(halt)) => self.on_halt(bench, index, halt)?,
                    Err(error) => {
                        self.messages.forget(index);
                        bench.notify(format!("cannot halt {error:#}"), true);
                    }
                }
            }
            _ if !core.is_controlled() => {}
            Phase::Stepping(step) if step.return_address().is_none() => {
                self.go_on_stepping(bench, index)?;
            }
            Phase::Running | Phase::Stepping(_) => {
                let why = core.ask(bench, |link, id| match link.why_halted(id) {
                    Err(ControlError::Unreachable) => Ok(None),
                    why => why,
                });
                why?.map_or(Ok(()), |halt| self.on_halt(bench, index, halt))?;
            }
            Phase::Settling(settling) if settling.is_over(bench.probe.now()) => {
                let hide = if settling.hook.is_some() { Hide::Plumbing } else { Hide::Nothing };
                match self.messages.cause(index, settling.hook) {
                    Some(cause) => self.stop(bench, index, cause, hide)?,
                    None => self.resume(bench, index)?,
                }
            }
            Phase::Settling(_) => {}
            // The firmware may reset the chip from another core.
            Phase::Halted(_) => {
                if bench.probe.with(move |link| link.run_state(id))? == RunState::Running {
                    self.note_running(bench.probe.now(), index);
                }
            }
        }
        Ok(())
    }

    pub(super) fn on_halt(
        &mut self,
        bench: &mut Bench<'_>,
        index: usize,
        halt: Halt,
    ) -> Result<()> {
        let core = &mut self.cores[index];
        match halt {
            Halt::Semihosting => match semihosting::serve(core, bench)? {
                Served { answer, exit: Some(status) } => {
                    self.exit.get_or_insert((index, status));
                    self.stop(bench, index, Cause::Exit(status), Hide::Nothing)?;
                    // Past the call, which would fault once the probe has gone.
                    self.cores[index].answer = Some(answer);
                    self.cores[index].let_go(bench)
                }
                Served { answer, exit: None } => {
                    core.answer = Some(answer);
                    self.poll = Timer::default();
                    let is_stepping =
                        matches!(&core.phase, Phase::Stepping(it) if it.return_address().is_none());
                    core.is_held = !is_stepping;
                    core.let_go(bench)
                }
            },
            // Debug is on only for semihosting, so this faults as it would with no probe there.
            Halt::Instruction if !core.is_debugged => {
                core.armed = None;
                core.ask(bench, Link::give_back)
            }
            Halt::Instruction => self.stop(bench, index, Cause::Instruction, Hide::Nothing),
            Halt::Breakpoint(address) => self.on_breakpoint(bench, index, address),
            Halt::Asked => self.stop(bench, index, Cause::Other, Hide::Nothing),
        }
    }

    fn on_breakpoint(&mut self, bench: &mut Bench<'_>, index: usize, address: u32) -> Result<()> {
        let core = &mut self.cores[index];
        if let Some((number, location)) = self.breakpoints.at(index, address) {
            let frames = elf(&bench.firmware, index).frames(address);
            let inlined = frames.iter().position(|frame| location.is_at(&frame.place));
            self.stop(bench, index, Cause::Breakpoint(number), Hide::Rows(inlined.unwrap_or(0)))
        } else if self.breakpoints.is_hook(index, address) {
            let slot = core.ask(bench, |link, id| link.register(id, Register::FirstArgument))?;
            // An agent hears of a deletion only at its next tick.
            let Some(number) = self.breakpoints.in_slot(slot) else {
                return self.resume(bench, index);
            };
            core.phase = Phase::Settling(Settling::new(bench.probe.now(), Some(number)));
            Ok(())
        } else if matches!(core.phase, Phase::Stepping(_)) {
            self.on_return(bench, index)
        } else {
            self.stop(bench, index, Cause::Other, Hide::Nothing)
        }
    }

    /// Records why a core has halted, and shows it.
    pub(super) fn stop(
        &mut self,
        bench: &mut Bench<'_>,
        index: usize,
        cause: Cause,
        hide: Hide,
    ) -> Result<()> {
        let core = &mut self.cores[index];
        // Unwinding is slow and rounds go on meanwhile, in which the core must not pass for asleep.
        let halted_by = bench.probe.now();
        let halted = inspect(core, bench, cause.clone(), hide)?;
        core.ledger.push(halted_by, Entry::Stop(halted.stop.clone()));
        if let Cause::Breakpoint(number) | Cause::Message { number, .. } = cause {
            self.breakpoints.count_hit(number);
        }
        if let Cause::Exit(_) = cause {
            self.is_ending = true;
        } else {
            bench.notify(format!("{} {}.", core.label(bench), halted.stop), false);
            let is_scripted = bench.desk.is_staffed && cause == Cause::Asked;
            if bench.is_headless && cause != Cause::Other && !is_scripted {
                self.read_memory(bench);
                print::halted(&halted);
                print::watches("Watches:", &self.watches.shown());
                self.is_ending = true;
            }
        }
        self.cores[index].phase = Phase::Halted(Box::new(halted));
        Ok(())
    }

    pub(super) fn resume(&mut self, bench: &Bench<'_>, index: usize) -> Result<()> {
        let before = bench.probe.now();
        let phase = std::mem::replace(&mut self.cores[index].phase, Phase::Running);
        let result = self.arm(bench).and_then(|()| self.cores[index].ask(bench, Link::resume));
        match result {
            Ok(()) => self.note_running(before, index),
            // Otherwise its halt would pass for a new one.
            Err(_) => self.cores[index].phase = phase,
        }
        result
    }

    pub(super) fn note_running(&mut self, since: Duration, index: usize) {
        self.messages.forget(index);
        let core = &mut self.cores[index];
        (core.phase, core.answer, core.is_held) = (Phase::Running, None, false);
        core.ledger.push(since, Entry::Resume);
    }
}

/// Halts a core, and says why it is halted: it may have reached a breakpoint first.
pub fn halt(link: &mut Link, id: usize) -> Result<Option<Halt>, ControlError> {
    link.halt(id)?;
    link.why_halted(id)
}
