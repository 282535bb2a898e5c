//! Carries out what the user asks.

use anyhow::{Context, Result, bail, ensure};
use ipcscope_link::{Halt, Link};
use ipcscope_model::control::{Cause, Order, Stop, Trigger};
use ipcscope_model::printable;
use ipcscope_trace::State;

use super::core::{Phase, chosen};
use super::halts::halt;
use super::inspect::Hide;
use super::ledger::Entry;
use super::step::Step;
use super::{Debugger, memory};
use crate::firmware::Firmware;
use crate::live::service::Bench;

impl Debugger {
    /// An error is only for the user to read: the trace goes on.
    pub(super) fn obey(&mut self, bench: &mut Bench<'_>, order: Order) -> Result<()> {
        match order {
            Order::Halt(core) => {
                let cores = self.cores(bench, core)?;
                self.halt(bench, &cores, &Cause::Asked).context("cannot halt")
            }
            Order::HaltForRule(_) if self.is_ending => Ok(()),
            Order::HaltForRule(name) => {
                // Also if no core can be halted.
                self.is_ending = bench.is_headless;
                let cores = self.cores(bench, None)?;
                self.halt(bench, &cores, &Cause::Rule(name)).context("cannot halt for the rule")
            }
            Order::Resume(core) => {
                // The first core goes last, as at a start.
                for index in self.halted(bench, core)?.into_iter().rev() {
                    self.resume(bench, index).context("cannot resume")?;
                }
                bench.notify("Resumed.", false);
                Ok(())
            }
            Order::Step(ref core) | Order::Next(ref core) => {
                let is_line = matches!(order, Order::Next(_));
                let mut cores = self.halted(bench, core.clone())?.into_iter();
                cores.try_for_each(|index| self.begin_step(bench, index, is_line))
            }
            Order::Reset(core) => self.reset(bench, core).context("cannot reset"),
            Order::Break(trigger) => self.set_breakpoint(bench, trigger),
            Order::Delete(number) => {
                self.breakpoints.delete(number)?;
                bench.notify("Deleted.", false);
                Ok(())
            }
            Order::Watch(name) => self.watches.add(&name, &mut self.images, &bench.firmware),
            Order::Unwatch(name) => self.watches.remove(name.as_deref()),
            Order::Memory { at, core } => {
                let cores = self.cores(bench, core)?;
                self.memory = Some(memory::window(&at, &cores, &mut self.images, &bench.firmware)?);
                Ok(())
            }
        }
    }

    fn cores(&self, bench: &Bench<'_>, core: Option<String>) -> Result<Vec<usize>> {
        chosen(core.as_deref(), self.cores.len(), Some(bench.scene().trace().state()))
    }

    /// Those of the chosen cores that are halted, by whomever.
    fn halted(&mut self, bench: &mut Bench<'_>, core: Option<String>) -> Result<Vec<usize>> {
        let mut cores = self.cores(bench, core.clone())?;
        for &index in &cores {
            let core = &mut self.cores[index];
            if !core.is_controlled()
                && core.ask(bench, Link::why_halted).is_ok_and(|it| it.is_some())
            {
                core.is_debugged = true;
                self.stop(bench, index, Cause::Other, Hide::Nothing)?;
            }
        }
        cores.retain(|&index| matches!(self.cores[index].phase, Phase::Halted(_)));
        match core {
            _ if !cores.is_empty() => Ok(cores),
            Some(core) => bail!("that core is running; `halt {}` stops it", printable(&core)),
            None => bail!("no core is halted; `halt` stops them"),
        }
    }

    fn halt(&mut self, bench: &mut Bench<'_>, cores: &[usize], cause: &Cause) -> Result<()> {
        // All stop before any is looked into, so that they stop close together.
        let mut halts = Vec::new();
        for &index in cores {
            let core = &mut self.cores[index];
            if !matches!(core.phase, Phase::Halted(_)) {
                core.is_debugged = true;
                halts.push((index, core.ask(bench, halt)));
            }
        }
        ensure!(!halts.is_empty(), "nothing is left to halt; `resume` lets a core run on");
        let mut result = Ok(());
        for (index, halt) in halts {
            result =
                result.and(halt.and_then(|halt| self.on_asked_halt(bench, index, halt, cause)));
        }
        result
    }

    /// The core may have halted by itself a moment before.
    fn on_asked_halt(
        &mut self,
        bench: &mut Bench<'_>,
        index: usize,
        halt: Option<Halt>,
        cause: &Cause,
    ) -> Result<()> {
        self.cores[index].phase = Phase::Stepping(Step::default());
        match halt {
            Some(halt @ Halt::Breakpoint(at)) if self.breakpoints.covers(index, at) => {
                self.on_halt(bench, index, halt)?;
            }
            Some(halt @ (Halt::Instruction | Halt::Semihosting)) => {
                self.on_halt(bench, index, halt)?
            }
            _ => {}
        }
        match self.cores[index].phase {
            Phase::Stepping(_) => self.stop(bench, index, cause.clone(), Hide::Nothing),
            _ => Ok(()),
        }
    }

    fn reset(&mut self, bench: &Bench<'_>, core: Option<String>) -> Result<()> {
        let cores = self.cores(bench, core.clone())?;
        let before = bench.probe.now();
        match core {
            Some(_) => self.cores[cores[0]].ask(bench, Link::reset_core)?,
            None => bench.probe.with(Link::reset)?,
        }
        for index in cores {
            let core = &mut self.cores[index];
            core.is_debugged = true;
            core.ledger.push(before, Entry::Stop(Stop { cause: Cause::Reset, place: None }));
            self.note_running(bench.probe.now(), index);
        }
        bench.notify("Reset.", false);
        Ok(())
    }

    fn set_breakpoint(&mut self, bench: &Bench<'_>, trigger: Trigger) -> Result<()> {
        // Reading the debug information is slow, so the scene is not held meanwhile.
        let state = matches!(trigger, Trigger::Code { core: Some(_), .. })
            .then(|| bench.scene().trace().state().clone());
        let number = self.add_breakpoint(&bench.firmware, state.as_ref(), trigger, false)?;
        if let Err(error) = self.arm(bench) {
            self.breakpoints.delete(Some(number))?;
            return Err(error.context("cannot set that breakpoint"));
        }
        bench.notify(format!("Breakpoint {number} is set."), false);
        Ok(())
    }

    pub(super) fn add_breakpoint(
        &mut self,
        firmware: &Firmware,
        state: Option<&State>,
        trigger: Trigger,
        is_argument: bool,
    ) -> Result<u32> {
        match &trigger {
            Trigger::Code { location, core } => {
                let cores = chosen(core.as_deref(), self.cores.len(), state)?;
                let locations = self.images.locate(firmware, &cores, location)?;
                Ok(self.breakpoints.add_code(&trigger, locations))
            }
            Trigger::When(filter) => {
                Ok(self.breakpoints.add_message(&trigger, filter.parse()?, firmware, is_argument))
            }
        }
    }
}
