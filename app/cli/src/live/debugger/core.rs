//! What the debugger keeps for each core, and its breakpoints in the hardware.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail};
use ipcscope_link::{ControlError, Halt, Link};
use ipcscope_model::control::{Cause, Halted, Stop};
use ipcscope_model::printable;
use ipcscope_trace::State;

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
            ledger: Ledger::default(),
            console: Console::default(),
        }
    }

    pub fn is_controlled(&self) -> bool {
        self.is_debugged || self.is_semihosted
    }

    /// Runs `job` with the link and this core's number. An error names the core.
    pub fn ask<R: Send + 'static>(
        &self,
        bench: &Bench<'_>,
        job: impl FnOnce(&mut Link, usize) -> Result<R, ControlError> + Send + 'static,
    ) -> Result<R> {
        bench.stop.insist_on_winding_up();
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
        let has_none = wanted.is_empty() && self.armed.as_ref().is_none_or(BTreeSet::is_empty);
        let addresses = Vec::from_iter(wanted.iter().copied());
        let is_held = !has_none && self.armed.as_ref() != Some(&wanted) && self.hold(bench)?;
        let is_reached = self.ask(bench, move |link, id| {
            let result =
                if has_none { link.enable_debug(id) } else { link.set_breakpoints(id, &addresses) };
            // A core that is off gets them once it is on.
            if result == Err(ControlError::Unreachable) { Ok(false) } else { result.map(|()| true) }
        });
        if is_held {
            self.ledger.push(bench.probe.now(), Entry::Resume);
            self.ask(bench, Link::resume)?;
        }
        (self.armed, self.has_booted) = (is_reached?.then_some(wanted), false);
        Ok(())
    }

    /// Halts it if its breakpoints cannot change while it runs, and says whether it did. The halt is
    /// in the trace, so that the firmware is not blamed for it.
    fn hold(&mut self, bench: &Bench<'_>) -> Result<bool> {
        let is_held = self.ask(bench, |link, id| {
            // One that is off, or reaches a breakpoint just then, is left as it is.
            let must_halt = link.halts_for_breakpoints() && link.why_halted(id) == Ok(None);
            Ok(must_halt && halt(link, id)? == Some(Halt::Asked))
        })?;
        if is_held {
            let stop = Stop { cause: Cause::Asked, place: None };
            self.ledger.push(bench.probe.now(), Entry::Stop(stop));
            bench.probe.visit()?;
        }
        Ok(is_held)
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
