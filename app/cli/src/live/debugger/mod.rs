//! Halts, steps and looks into the cores.
//!
//! Nothing here touches a core's debug state until an order, a breakpoint or loaded firmware that
//! uses semihosting asks for it. The link undoes all of it at the end.

mod breakpoints;
mod core;
mod errands;
mod halts;
mod images;
mod inspect;
mod ledger;
mod memory;
mod messages;
mod orders;
mod outage;
mod print;
mod relocate;
mod semihosting;
mod source;
mod step;
#[cfg(all(test, unix))]
mod tests;
mod watches;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use ipcscope_dashboards::Request;
use ipcscope_link::ControlError;
use ipcscope_model::control::{MemoryWindow, Order, Trigger};
use ipcscope_model::{Event, Kind, Round};
use ipcscope_trace::{Activity, State};

use self::core::{Core, Phase};
use crate::failure::Failure;
use crate::firmware::Firmware;
use crate::live::service::{Bench, Service};
use breakpoints::Breakpoints;
use images::Images;
use messages::Messages;
use watches::Watches;

/// How often the cores are asked whether they have halted. Each costs one read.
const POLL_PERIOD: Duration = Duration::from_millis(10);
/// The same while a ring is behind, if only semihosting is looked out for.
const PRESSED_POLL_PERIOD: Duration = Duration::from_millis(100);
/// How often watches and the memory window are read.
const READ_PERIOD: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Halt at a function or at FILE:LINE
    #[arg(long = "break", value_name = "LOCATION")]
    breaks: Vec<Trigger>,

    /// Halt at an event, such as 'put and channel == "audio" and payload.id == 7'
    #[arg(long, value_name = "FILTER")]
    break_when: Vec<String>,

    /// Show a static, or a field of one, while the cores run
    #[arg(long, value_name = "STATIC")]
    watch: Vec<String>,
}

impl Options {
    /// The first of them that was given.
    pub fn any_given(&self) -> Option<&'static str> {
        let breaks = self.breaks.first().map(|_| "--break");
        let break_when = self.break_when.first().map(|_| "--break-when");
        breaks.or(break_when).or(self.watch.first().map(|_| "--watch"))
    }
}

pub struct Debugger {
    cores: Vec<Core>,
    images: Images,
    breakpoints: Breakpoints,
    messages: Messages,
    watches: Watches,
    memory: Option<MemoryWindow>,
    orders: VecDeque<Order>,
    /// The trace ends once it has every halt.
    is_ending: bool,
    /// The index of the first core that exited, and its status.
    exit: Option<(usize, i32)>,
    /// After an attach, only the first round says which of the chip's cores each agent is on.
    knows_cores: bool,
    /// The latest round left nothing in any ring.
    is_calm: bool,
    /// Since when the probe has failed it, although the rings were drained.
    failing_since: Option<Instant>,
    poll: Timer,
    read: Timer,
}

impl Debugger {
    /// Bad options are found here, before the target is touched.
    pub fn new(options: Options, firmware: &Firmware) -> Result<Self> {
        let mut debugger = Self {
            cores: (0..firmware.elfs().count()).map(Core::new).collect(),
            images: Images::default(),
            breakpoints: Breakpoints::default(),
            messages: Messages::default(),
            watches: Watches::default(),
            memory: None,
            orders: VecDeque::new(),
            is_ending: false,
            exit: None,
            knows_cores: false,
            is_calm: true,
            failing_since: None,
            poll: Timer::default(),
            read: Timer::default(),
        };
        let filters = options.break_when.into_iter().map(Trigger::When);
        for trigger in options.breaks.into_iter().chain(filters) {
            debugger.add_breakpoint(firmware, None, trigger, true)?;
        }
        for name in &options.watch {
            let added = debugger.watches.add(name, &mut debugger.images, firmware);
            added.with_context(|| format!("--watch {name}"))?;
        }
        Ok(debugger)
    }

    fn publish(&self, bench: &Bench<'_>) {
        let halted = self.cores.iter().filter_map(|core| match &core.phase {
            Phase::Halted(halted) => Some(&**halted),
            _ => None,
        });
        let sight = &mut bench.scene().sight;
        if !halted.clone().eq(&sight.halted) {
            sight.halted = halted.cloned().collect();
        }
        sight.breakpoints = self.breakpoints.shown();
        sight.watches = self.watches.shown();
        sight.memory.clone_from(&self.memory);
    }

    fn read_memory(&mut self, bench: &mut Bench<'_>) {
        let id = |index: usize| self.cores[index].id;
        self.watches.read(&mut bench.probe, id);
        self.memory.iter_mut().for_each(|it| memory::read(it, id(it.core), &bench.probe));
    }

    fn renew_breakpoints(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        self.messages.advance(&mut self.breakpoints, bench)?;
        self.arm(bench).or_else(|error| {
            if outage::is_link_failure(&error) {
                return Err(error);
            }
            self.breakpoints.leave_to_host(&format!("its agent cannot stop {error:#}"));
            self.arm(bench).context("cannot set the breakpoints")
        })
    }

    fn work(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        while !self.cores.iter().any(Core::is_unsettled)
            && let Some(order) = self.orders.pop_front()
        {
            if let Err(error) = self.obey(bench, order) {
                bench.notify(format!("{error:#}"), true);
            }
            (self.poll, self.read) = Default::default();
        }
        self.run_errand(bench);
        let is_due = self.poll.is_due(self.poll_period());
        // At once, so that an agent gets a breakpoint before any message that is injected.
        if is_due || !self.breakpoints.all.is_empty() {
            self.renew_breakpoints(bench)?;
        }
        bench.is_resuming = self.cores.iter().any(|core| core.is_resuming(bench));
        if !is_due {
            return Ok(());
        }
        for core in 0..self.cores.len() {
            match self.attend(bench, core) {
                // Only a link that has failed ends a trace that a user is looking at.
                Err(error) if !bench.is_headless && is_refusal(&error) => {
                    bench.notify(format!("{error:#}"), true);
                    self.note_running(bench.probe.now(), core);
                }
                result => result?,
            }
        }
        if !bench.is_headless && self.read.is_due(READ_PERIOD) {
            self.read_memory(bench);
        }
        self.failing_since = None;
        self.publish(bench);
        let is_held = |core: &Core| !matches!(core.phase, Phase::Running);
        bench.is_paused =
            (!bench.is_headless || bench.desk.is_staffed) && self.cores.iter().any(is_held);
        if self.is_ending && self.cores.iter().all(|core| core.ledger.is_written()) {
            bench.stop.set();
        }
        Ok(())
    }

    fn poll_period(&self) -> Duration {
        let is_wanted =
            !self.breakpoints.all.is_empty() || self.cores.iter().any(|core| core.is_debugged);
        if self.is_calm || is_wanted { POLL_PERIOD } else { PRESSED_POLL_PERIOD }
    }
}

impl Service for Debugger {
    fn begin(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        if bench.scene().manifest.from_reset {
            for (core, elf) in self.cores.iter_mut().zip(bench.firmware.elfs()) {
                core.is_semihosted = elf.calls_semihosting();
            }
            self.knows_cores = true;
            self.arm(bench).context("cannot set the breakpoints")?;
        }
        if !bench.is_headless {
            let names = Arc::new(self.images.names(&bench.firmware));
            bench.scene().sight.names = names;
        }
        Ok(())
    }

    fn reload(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        self.find_again(bench);
        Ok(())
    }

    fn annotate(&mut self, bench: &mut Bench<'_>, round: &mut Round) -> Result<()> {
        let has_started = |core: &ipcscope_trace::Core| core.activity() != Activity::NotStarted;
        let has_time =
            self.is_ending || bench.scene().trace().state().cores.iter().any(has_started);
        self.is_calm = round.cores.iter().all(|drained| !drained.behind)
            && !bench.scene().trace().is_mustering();
        self.knows_cores = true;
        for (core, drained) in self.cores.iter_mut().zip(&mut round.cores) {
            if let Phase::Settling(settling) = &mut core.phase {
                settling.count(round.host_time, self.is_calm);
            }
            core.console.annotate(round.host_time, bench.stop.is_set(), drained);
            if core.is_controlled() {
                core.ledger.annotate(round.host_time, has_time, drained);
            } else {
                core.ledger.follow(drained);
            }
        }
        Ok(())
    }

    fn overhear(&mut self, state: &State, event: &Event) {
        if event.kind == Kind::Boot {
            self.cores[usize::from(event.core)].has_booted = true;
        }
        self.messages.overhear(&mut self.breakpoints, state, event);
    }

    fn request(&mut self, _: &mut Bench<'_>, request: &Request) -> Result<()> {
        if let Request::Debug(order) = request {
            self.orders.push_back(order.clone());
        }
        Ok(())
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        if !self.knows_cores {
            return Ok(());
        }
        if bench.is_away {
            self.sit_out(bench);
            return Ok(());
        }
        self.work(bench).or_else(|error| self.bear(error))
    }

    fn is_busy(&self) -> bool {
        self.is_ending || self.cores.iter().any(|core| matches!(core.phase, Phase::Settling(_)))
    }

    fn finish(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let has_printed = self.is_ending && self.exit.is_none();
        if bench.is_headless && !has_printed {
            self.read_memory(bench);
            print::watches("Watches at the end:", &self.watches.shown());
        }
        bench.probe.with(outage::give_all_back).context(
            "a core may be left halted or with breakpoints; power the chip off and on again",
        )?;
        if let Some((core, status)) = self.exit {
            let core = bench.scene().trace().state().core_label(core);
            let text = format!("The firmware exited with status {status}, on {core}.");
            if status != 0 {
                bail!(Failure(text));
            }
            bench.conclude(text);
        }
        if bench.is_headless && !has_printed {
            self.breakpoints.conclude(bench)?;
        }
        Ok(())
    }
}

fn is_refusal(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(|error| !matches!(error, ControlError::Probe(_)))
}

/// When something that repeats was last done.
#[derive(Default)]
struct Timer(Option<Instant>);

impl Timer {
    fn is_due(&mut self, period: Duration) -> bool {
        let is_due = self.0.is_none_or(|last| last.elapsed() >= period);
        if is_due {
            self.0 = Some(Instant::now());
        }
        is_due
    }
}
