//! Steps one instruction, or to the next source line. Calls on the way run at full speed.

use std::time::{Duration, Instant};

use anyhow::Result;
use ipcscope_link::{ControlError, Halt, Link, Register};
use ipcscope_model::Place;
use ipcscope_model::control::Cause;
use ipcscope_symbols::Elf;

use super::Debugger;
use super::core::Phase;
use super::images::elf;
use super::inspect::{Hide, register};
use super::ledger::Entry;
use crate::live::service::Bench;

/// How long it steps before the trace, and the user, get their turn.
const SLICE: Duration = Duration::from_millis(20);

#[derive(Default)]
pub struct Step {
    /// The line to get past, after those that it is inlined at. Empty for one instruction.
    line: Vec<Place>,
    /// The address and the stack pointer at which a call will have returned.
    call: Option<(u32, u32)>,
}

impl Step {
    pub fn return_address(&self) -> Option<u32> {
        self.call.map(|(address, _)| address)
    }

    /// If `address` is on another line, how many functions are inlined into that line there.
    fn arrival(&self, elf: &Elf, address: u32) -> Option<usize> {
        if self.line.is_empty() {
            return Some(0);
        }
        let frames = elf.frames(address);
        let places = frames.iter().rev().map(|frame| &frame.place);
        match places.zip(&self.line).enumerate().find(|(_, (now, before))| now != before) {
            Some((depth, (now, _))) => (now.line != 0).then(|| frames.len() - 1 - depth),
            None => (frames.len() < self.line.len()).then_some(0),
        }
    }
}

impl Debugger {
    pub(super) fn begin_step(
        &mut self,
        bench: &mut Bench<'_>,
        index: usize,
        is_line: bool,
    ) -> Result<()> {
        let core = &mut self.cores[index];
        let Phase::Halted(halted) = &core.phase else { return Ok(()) };
        let (mut line, mut call) = (Vec::new(), None);
        if is_line {
            let frames = halted.backtrace.frames().skip_while(|it| it.is_library && it.is_inlined);
            let physical = frames.clone().position(|frame| !frame.is_inlined).unwrap_or(0);
            line.extend(frames.take(physical + 1).map(|frame| frame.place()));
            line.reverse();
            // After a message breakpoint the core is deeper than the backtrace shows.
            call =
                halted.backtrace.frames().next().zip(register(&halted.registers, "pc")).and_then(
                    |(shown, pc)| {
                        (shown.address != pc).then_some(((shown.address | 1).wrapping_add(1), 0))
                    },
                );
        }
        core.is_debugged = true;
        core.phase = Phase::Stepping(Step { line, call: None });
        self.messages.forget(index);
        call.map_or(Ok(()), |call| self.run_to(bench, index, call))
    }

    pub(super) fn go_on_stepping(&mut self, bench: &mut Bench<'_>, index: usize) -> Result<()> {
        let began = Instant::now();
        while began.elapsed() < SLICE
            && let core = &mut self.cores[index]
            && let Phase::Stepping(Step { line, call: None }) = &core.phase
        {
            let (pc, sp) = core.ask(bench, position)?;
            match elf(&bench.firmware, index).call_length(pc).filter(|_| !line.is_empty()) {
                Some(length) => self.run_to(bench, index, (pc.wrapping_add(length), sp))?,
                None => self.step_once(bench, index)?,
            }
        }
        Ok(())
    }

    fn step_once(&mut self, bench: &mut Bench<'_>, index: usize) -> Result<()> {
        let step = |link: &mut Link, id| link.step(id).and_then(|()| link.why_halted(id));
        if let Some(halt @ (Halt::Instruction | Halt::Semihosting)) =
            self.cores[index].ask(bench, step)?
        {
            self.on_halt(bench, index, halt)?;
        }
        self.check_arrival(bench, index)
    }

    fn run_to(&mut self, bench: &mut Bench<'_>, index: usize, call: (u32, u32)) -> Result<()> {
        self.set_call(index, Some(call));
        if let Err(error) = self.arm(bench) {
            self.stop(bench, index, Cause::Step, Hide::Nothing)?;
            bench.notify(format!("cannot step over a call: {error:#}"), true);
            return Ok(());
        }
        let core = &mut self.cores[index];
        core.ledger.push(bench.probe.now(), Entry::Resume);
        core.ask(bench, Link::resume)
    }

    /// The core has reached the address that a call returns to.
    pub(super) fn on_return(&mut self, bench: &mut Bench<'_>, index: usize) -> Result<()> {
        let core = &self.cores[index];
        let (_, sp) = core.ask(bench, position)?;
        // A deeper call of the same function returns there too.
        if matches!(core.phase, Phase::Stepping(Step { call: Some((_, own)), .. }) if sp < own) {
            return core.ask(bench, Link::resume);
        }
        self.set_call(index, None);
        self.check_arrival(bench, index)
    }

    fn check_arrival(&mut self, bench: &mut Bench<'_>, index: usize) -> Result<()> {
        let core = &self.cores[index];
        let Phase::Stepping(step) = &core.phase else { return Ok(()) };
        let (pc, _) = core.ask(bench, position)?;
        if self.breakpoints.covers(index, pc) {
            return self.on_halt(bench, index, Halt::Breakpoint(pc));
        }
        let arrival = step.arrival(elf(&bench.firmware, index), pc);
        arrival.map_or(Ok(()), |inlined| self.stop(bench, index, Cause::Step, Hide::Rows(inlined)))
    }

    fn set_call(&mut self, index: usize, call: Option<(u32, u32)>) {
        if let Phase::Stepping(step) = &mut self.cores[index].phase {
            step.call = call;
        }
    }
}

fn position(link: &mut Link, id: usize) -> Result<(u32, u32), ControlError> {
    Ok((link.register(id, Register::Pc)?, link.register(id, Register::Sp)?))
}
