//! Tells the agents how to trace and disturb each channel.

mod crowding;
mod errand;
mod faults;
mod prelude;
mod refusal;
mod rules;
mod standing;

use std::sync::{Arc, Mutex};

use anyhow::{Result, bail};
use ipcscope_dashboards::Request;
use ipcscope_model::setting::{CaptureRule, FaultRule, Setting};
use ipcscope_model::{Command, CommandError, Event, Kind, printable};
use ipcscope_script::Action;
use ipcscope_trace::{State, Subject, name_hint};
use ipcscope_wire::command::Request as Wire;

use crate::live::service::{Bench, Service};
use crate::screen::lock;
use errand::Errand;
pub use errand::Origin;
pub use prelude::Prelude;
pub use refusal::explain;
use rules::{Rule, Rules};
pub use standing::Standing;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Record this much of each message: off, checksum, all or a number of bytes. CHANNEL may be a glob
    #[arg(long, value_name = "CHANNEL=AMOUNT")]
    capture: Vec<CaptureRule>,

    /// Count the events of a channel, a glob of them, a pool, a task, @tasks or @interrupts without recording them
    #[arg(long, value_name = "NAME")]
    mute: Vec<String>,

    /// Inject drop, delay:5ms, duplicate, corrupt[:OFFSET^MASK] or swallow into a channel, or starve a pool
    #[arg(long, value_name = "NAME=FAULT[:TIMES][:coreN]")]
    fault: Vec<FaultRule>,
}

impl Options {
    /// Captures every message whole, unless a `--capture` says otherwise.
    pub fn capture_all(&mut self) {
        self.capture.insert(0, "*=all".parse().expect("it is a rule"));
    }

    /// The first of these that was given.
    pub fn any_given(&self) -> Option<&'static str> {
        let (capture, mute) = (self.capture.first(), self.mute.first());
        let fault = self.fault.first().map(|_| "--fault");
        capture.map(|_| "--capture").or(mute.map(|_| "--mute")).or(fault)
    }
}

/// Why a setting cannot be sent.
enum Obstacle {
    /// What it names may yet be made.
    Missing(String),
    /// No core uses what it names, though one may at any time.
    Unused(String),
    Lasting(String),
}

impl Obstacle {
    fn unknown<'a>(noun: &str, name: &str, names: impl Iterator<Item = &'a str>) -> Self {
        let hint = name_hint(name, names);
        Self::Missing(format!("no {noun} is called `{name}`; {hint}"))
    }
}

pub struct Settings {
    rules: Rules,
    tunings: Standing,
    errands: Vec<Errand>,
    /// Whether the user has typed any, after which an agent's refusal no longer ends the trace.
    is_interactive: bool,
    prelude: Arc<Mutex<Prelude>>,
    /// The command line's faults that were sent, each with how often it has been seen to strike.
    strikes: Vec<(FaultRule, u32)>,
    has_advised: bool,
}

impl Settings {
    pub fn new(options: Options, prelude: Arc<Mutex<Prelude>>) -> Self {
        let captures = options.capture.into_iter().map(Setting::Capture);
        let mutes = options.mute.into_iter().map(Setting::Mute);
        let all = captures.chain(mutes).chain(options.fault.into_iter().map(Setting::Fault));
        let errands: Vec<_> =
            all.map(|setting| Errand::new(setting, Origin::CommandLine)).collect();
        // They hold in the order that they were given, whichever channel is made first.
        let mut rules = Rules::default();
        errands.iter().filter_map(|it| Rule::of(&it.setting)).for_each(|rule| rules.add(rule));
        let (tunings, strikes) = Default::default();
        Self {
            rules,
            tunings,
            errands,
            is_interactive: false,
            prelude,
            strikes,
            has_advised: false,
        }
    }

    /// Its fault, if that is for the command line's messages or the script's.
    fn aimed<'a>(&self, errand: &'a Errand) -> Option<&'a FaultRule> {
        let Setting::Fault(fault) = &errand.setting else { return None };
        (errand.origin != Origin::Prompt && lock(&self.prelude).is_aimed(fault)).then_some(fault)
    }

    /// Capture and muting have none of their own, as they are sent with all the rest.
    fn commands(&self, bench: &Bench<'_>, errand: &Errand) -> Result<Vec<Command>, Obstacle> {
        let scene = bench.scene();
        let state = scene.trace().state();
        match &errand.setting {
            Setting::Fault(fault) => faults::commands(state, fault, self.aimed(errand).is_some()),
            other => Rule::of(other).map_or(Ok(()), |rule| rule.check(state)).map(|()| Vec::new()),
        }
    }

    /// Leaves `errand` unsent if it has to wait.
    fn send(&mut self, bench: &Bench<'_>, errand: &mut Errand) -> Result<(), String> {
        let (rule, is_argument) = (Rule::of(&errand.setting), errand.origin == Origin::CommandLine);
        match self.commands(bench, errand) {
            Ok(commands) => {
                rule.filter(|_| !is_argument).into_iter().for_each(|it| self.rules.add(it));
                // Before it is sent, as it may strike before its answer is seen.
                if let Setting::Fault(fault) = &errand.setting {
                    bench.scene().armed.add(fault);
                    self.strikes.extend(is_argument.then(|| (fault.clone(), 0)));
                }
                if let Some((fault, command)) = self.aimed(errand).zip(commands.first()) {
                    lock(&self.prelude).agree_on(&fault.name, command.core);
                }
                errand.awaited =
                    Some(commands.into_iter().map(|it| bench.probe.send(it)).collect());
            }
            Err(Obstacle::Missing(_) | Obstacle::Unused(_))
                if errand.origin != Origin::Prompt && bench.may_wait() => {}
            Err(Obstacle::Unused(_)) if is_argument && !bench.is_overdue => {}
            Err(Obstacle::Missing(cause) | Obstacle::Unused(cause) | Obstacle::Lasting(cause)) => {
                return Err(cause);
            }
        }
        Ok(())
    }

    fn keep_tunings(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        let wanted = self.rules.commands(bench.scene().trace().state());
        for (command, error) in self.tunings.keep(bench, wanted) {
            let core = bench.scene().trace().state().core_label(command.core);
            let cause = explain(command.request, &error);
            let text = format!("cannot change capture or muting on {core}: {cause}");
            let is_tuning =
                |it: &Errand| it.awaited.is_some() && !matches!(it.setting, Setting::Fault(_));
            let is_scripted =
                self.errands.iter().any(|it| is_tuning(it) && it.origin == Origin::Script);
            if is_scripted {
                bench.desk.answer = Some(Err(text));
            // A core that does not answer may have nothing to do with the channel.
            } else if !self.is_interactive && error != CommandError::NoAnswer {
                bail!(text);
            } else {
                bench.notify(format!("Warning: {text}."), true);
            }
            self.errands.retain(|it| !is_tuning(it));
        }
        Ok(())
    }

    /// Once, and not while a setting that may be the cure is on its way.
    fn advise(&mut self, bench: &Bench<'_>) {
        if !self.has_advised && self.errands.is_empty() {
            let advice = crowding::advice(bench.scene().trace().state(), &self.rules);
            self.has_advised = advice.is_some();
            advice.into_iter().for_each(|advice| bench.notify(advice, true));
        }
    }

    /// How `errand` has ended, if it has.
    fn result(&self, errand: &mut Errand) -> Option<Result<(), String>> {
        let awaited = errand.awaited.as_mut()?;
        while let Some(outcome) = awaited.last() {
            if let Err(error) = outcome.try_recv().ok()? {
                return Some(Err(explain(Wire::Arm, &error)));
            }
            awaited.pop();
        }
        (matches!(errand.setting, Setting::Fault(_)) || self.tunings.is_settled()).then_some(Ok(()))
    }
}

impl Service for Settings {
    fn overhear(&mut self, state: &State, event: &Event) {
        let Kind::Fault(strike) = event.kind else { return };
        let subject = event.channel.map(Subject::Channel).or(event.pool.map(Subject::Pool));
        let struck = (state.name(subject.unwrap_or(Subject::None)), strike.fault());
        let mut waiting = self.strikes.iter_mut().filter(|(rule, seen)| *seen < rule.times);
        if let Some((_, seen)) = waiting.find(|(rule, _)| (&*rule.name, rule.fault) == struck) {
            *seen += 1;
        }
    }

    fn request(&mut self, _: &mut Bench<'_>, request: &Request) -> Result<()> {
        if let Request::Set(setting) = request {
            self.is_interactive = true;
            self.errands.push(Errand::new(setting.clone(), Origin::Prompt));
        }
        Ok(())
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        match bench.desk.action.take() {
            Some(Action::Set(setting)) => {
                self.is_interactive = true;
                lock(&self.prelude).expect(bench.desk.recipients.drain(..));
                self.errands.push(Errand::new(setting, Origin::Script));
            }
            other => bench.desk.action = other,
        }
        for mut errand in std::mem::take(&mut self.errands) {
            let result = match errand.awaited {
                None => self.send(bench, &mut errand).err().map(Err),
                Some(_) => self.result(&mut errand),
            };
            match result {
                Some(result) => errand.conclude(bench, result)?,
                None => self.errands.push(errand),
            }
        }
        self.keep_tunings(bench)?;
        self.advise(bench);
        let unarmed = self.errands.iter().filter_map(|it| Some(self.aimed(it)?.name.clone()));
        let (unarmed, mut prelude) = (unarmed.collect(), lock(&self.prelude));
        (prelude.unarmed, prelude.is_tuning) = (unarmed, !self.tunings.is_settled());
        Ok(())
    }

    fn is_busy(&self) -> bool {
        !self.errands.is_empty()
    }

    fn finish(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        for errand in self.errands.iter().filter(|errand| errand.awaited.is_none()) {
            if errand.origin == Origin::CommandLine
                && bench.has_run_its_course()
                && let Err(Obstacle::Missing(cause) | Obstacle::Lasting(cause)) =
                    self.commands(bench, errand)
            {
                errand.conclude(bench, Err(cause))?;
            }
            bench
                .notify(format!("The trace ended before `{}` could be set.", errand.setting), true);
        }
        let is_whole = !bench.scene().trace().state().has_loss();
        let how =
            if is_whole { "never struck" } else { "never struck, unless among the lost events" };
        for (rule, _) in self.strikes.drain(..).filter(|(rule, seen)| rule.times != 0 && *seen == 0)
        {
            bench.conclude(printable(&format!("`{}` {how}.", Setting::Fault(rule))));
        }
        Ok(())
    }
}
