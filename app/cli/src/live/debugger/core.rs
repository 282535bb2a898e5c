//! What the debugger keeps for each core, and its breakpoints in the hardware.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use ipcscope_link::{ControlError, Halt, Link};
use ipcscope_model::control::{Cause, Halted, Stop};
use ipcscope_model::printable;
use ipcscope_trace::{Activity, State};

use super::Debugger;
use super::halts::halt;
use super::ledger::{Entry, Ledger};
use super::messages::Settling;
use super::semihosting::Console;
use super::step::Step;
use crate::live::service::Bench;

pub struct Core {
    pub index: usize,
    /// Its number on the chip, which is taken to be its index until its agent says.
    pub id: usize,
    pub phase: Phase,
    /// The user has given it an order or a breakpoint.
    pub is_debugged: bool,
    pub is_semihosted: bool,
    /// It has started afresh or been out of sight, which on some chips clears its breakpoints.
    pub has_booted: bool,
    /// The breakpoints that it has, once its halting debug is on.
    pub armed: Option<BTreeSet<u32>>,
    /// The address and the result of a semihosting call that is served, until it is past that.
    pub answer: Option<(u32, u32)>,
    /// It may be halted for the debugger's own ends, and is to run on.
    pub is_held: bool,
    pub ledger: Ledger,
    pub console: Console,
}

pub enum Phase {
    Running,
    Stepping(Step),
    /// Halted for a message, which the trace has yet to show.
    Settling(Settling),
    Halted(Box<Halted>),
}

impl Core {
    pub fn new(index: usize) -> Self {
        Self {
            index,
            id: index,
            phase: Phase::Running,
            is_debugged: false,
            is_semihosted: false,
            has_booted: false,
            armed: None,
            answer: None,
            is_held: false,
            ledger: Ledger::default(),
            console: Console::default(),
        }
    }

    pub fn is_controlled(&self) -> bool {
        self.is_debugged || self.is_semihosted
    }

    /// Whether what is asked of it must wait, as it has yet to be known why it has halted, or to be
    /// let go.
    pub fn is_unsettled(&self) -> bool {
        matches!(self.phase, Phase::Settling(_)) || self.answer.is_some() || self.is_held
    }

    /// Whether it has been let run, and the trace still has it halted. It locks the scene.
    pub fn is_resuming(&self, bench: &Bench<'_>) -> bool {
        self.is_debugged
            && matches!(self.phase, Phase::Running)
            && bench.scene().trace().state().cores[self.index].activity() == Activity::Halted
    }

    /// Moves it past a call that is served, and ends a halt that the user is not shown. After a
    /// failure, the next call goes on from there.
    pub fn let_go(&mut self, bench: &Bench<'_>) -> Result<()> {
        if let Some((pc, result)) = self.answer {
            self.ask(bench, move |link, id| link.return_from_call(id, pc, result))?;
            self.answer = None;
        }
        if self.is_held {
            self.ask(bench, Link::run_on)?;
            self.is_held = false;
        }
        Ok(())
    }

    /// Runs `job` with the link and this core's number. An error names the core.
    pub fn ask<R: Send + 'static>(
        &self,
        bench: &Bench<'_>,
        job: impl FnOnce(&mut Link, usize) -> Result<R, ControlError> + Send + 'static,
    ) -> Result<R> {
        bench.stop.insist_on_winding_up();
        #[cfg(all(test, unix))]
        super::tests::glitch(std::any::type_name_of_val(&job))?;
        let id = self.id;
        bench.probe.with(move |link| job(link, id)).with_context(|| self.label(bench))
    }

    /// Its name is not known until its agent's tables have been read.
    pub fn label(&self, bench: &Bench<'_>) -> String {
        let scene = bench.scene();
        let state = scene.trace().state();
        match state.cores[self.index].clock_hz {
            Some(_) => state.core_label(self.index),
            None => format!("core {}", self.id),
        }
    }

    fn arm(&mut self, bench: &Bench<'_>, wanted: BTreeSet<u32>) -> Result<()> {
        let id = usize::from(bench.scene().trace().state().cores[self.index].id);
        if id != self.id {
            if self.armed.take().is_some() {
                self.ask(bench, Link::give_back)?;
            }
            self.id = id;
        }
        self.is_debugged |= !wanted.is_empty();
        let is_armed = !self.has_booted && self.armed.as_ref() == Some(&wanted);
        if is_armed || !self.is_controlled() {
            return Ok(());
        }
        // Even the link's own brief halt of a hart lasts if the probe fails in it.
        let must_halt = self.ask(bench, must_halt)?;
        self.is_held |= must_halt;
        let result = self.set_breakpoints(bench, wanted, must_halt);
        if must_halt {
            self.ledger.push(bench.probe.now(), Entry::Resume);
        }
        result.and(self.let_go(bench))
    }

    fn set_breakpoints(
        &mut self,
        bench: &Bench<'_>,
        wanted: BTreeSet<u32>,
        must_halt: bool,
    ) -> Result<()> {
        let has_none = wanted.is_empty() && self.armed.as_ref().is_none_or(BTreeSet::is_empty);
        let is_change = !has_none && self.armed.as_ref() != Some(&wanted);
        // The halt is in the trace, so that the firmware is not blamed for it. A core that reaches a
        // breakpoint just then is left as it is.
        if must_halt && is_change && self.ask(bench, halt)? == Some(Halt::Asked) {
            let stop = Stop { cause: Cause::Asked, place: None };
            self.ledger.push(bench.probe.now(), Entry::Stop(stop));
            bench.probe.visit()?;
        }
        let addresses = Vec::from_iter(wanted.iter().copied());
        let is_reached = self.ask(bench, move |link, id| {
            let result =
                if has_none { link.enable_debug(id) } else { link.set_breakpoints(id, &addresses) };
            // A core that is off gets them once it is on.
            if result == Err(ControlError::Unreachable) { Ok(false) } else { result.map(|()| true) }
        })?;
        (self.armed, self.has_booted) = (is_reached.then_some(wanted), false);
        Ok(())
    }
}

/// Whether a core runs, and its breakpoints cannot change while it does.
fn must_halt(link: &mut Link, id: usize) -> Result<bool, ControlError> {
    if !link.halts_for_breakpoints() {
        return Ok(false);
    }
    match link.why_halted(id) {
        Err(ControlError::Unreachable) => Ok(false),
        why => Ok(why?.is_none()),
    }
}

impl Debugger {
    /// Gives each core the hardware breakpoints that it should have now.
    pub(super) fn arm(&mut self, bench: &Bench<'_>) -> Result<()> {
        self.cores.iter_mut().try_for_each(|core| {
            let mut wanted = self.breakpoints.addresses(core.index);
            if let Phase::Stepping(step) = &core.phase {
                wanted.extend(step.return_address());
            }
            core.arm(bench, wanted)
        })
    }
}

/// The indexes of the cores that the user means: the one with this number or name, or else all.
/// Without a `state` no core has a name yet.
pub fn chosen(core: Option<&str>, count: usize, state: Option<&State>) -> Result<Vec<usize>> {
    let Some(wanted) = core else { return Ok((0..count).collect()) };
    let is_meant = |&index: &usize| match state.map(|state| &state.cores[index]) {
        Some(core) => wanted.parse() == Ok(core.id) || wanted == core.name,
        None => wanted.parse() == Ok(index),
    };
    let Some(index) = (0..count).find(is_meant) else {
        let label = |index| state.map_or_else(|| format!("{index}"), |it| it.core_label(index));
        let known = Vec::from_iter((0..count).map(label)).join(", ");
        bail!("there is no core `{}`; choose from {known}", printable(wanted));
    };
    Ok(vec![index])
}
