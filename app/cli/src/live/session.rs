//! Takes each round from the probe to the recording and the scene, and decides when to stop.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Result, ensure};
use ipcscope_dashboards::Request;
use ipcscope_history::{Scribe, Spill};
use ipcscope_model::Round;
use ipcscope_trace::Activity;

use super::deadline::{Deadline, Verdict};
use super::ending::TargetLost;
use super::past;
use super::probe::Update;
use super::recorder::Recorder;
use super::service::{Bench, Service};
use crate::failure;
use crate::output::tell;

/// How long a request may wait while no round comes.
const NAP: Duration = Duration::from_millis(20);

pub struct Session<'a, 'b> {
    pub bench: Bench<'a>,
    pub services: Vec<&'b mut (dyn Service + Send)>,
    pub recorder: Option<Recorder>,
    pub spill: Option<Spill>,
    /// It is made as the session begins.
    pub scribe: Option<Scribe>,
    pub deadline: Deadline,
}

impl Session<'_, '_> {
    /// Runs until the rounds end. The recording is closed properly whatever went wrong.
    pub fn run(mut self, updates: Receiver<Update>, requests: Receiver<Request>) -> Result<()> {
        let mut result = self.begin();
        loop {
            if result.is_err() {
                self.bench.stop.set();
            }
            let taken = match updates.recv_timeout(NAP) {
                // Each job of a service waits for a halt, which may bring several rounds.
                Ok(update) if self.bench.probe.halts_to_read => {
                    let all = Vec::from_iter([update].into_iter().chain(updates.try_iter()));
                    all.into_iter().map(|update| self.take(update)).fold(Ok(()), Result::and)
                }
                Ok(update) => self.take(update),
                Err(RecvTimeoutError::Timeout) => Ok(()),
                Err(RecvTimeoutError::Disconnected) => break,
            };
            result = result.and(taken).and_then(|()| self.advance(&requests));
        }
        let is_truncated = result.as_ref().is_err_and(|error| failure::status(error).is_none());
        self.bench.scene().is_truncated = is_truncated;
        self.bench.scene().finish_watched(|state, event| {
            self.services.iter_mut().for_each(|service| service.overhear(state, event));
            self.scribe.iter_mut().for_each(|scribe| scribe.observe(state, event));
        });
        self.scribe.iter_mut().for_each(|scribe| scribe.finish(self.bench.scene().trace().state()));
        for service in &mut self.services {
            result = result.and(service.finish(&mut self.bench));
        }
        let closed = self.recorder.map_or(Ok(()), |recorder| {
            let words = recorder.finish(self.bench.scene().trace().state(), is_truncated)?;
            words.into_iter().for_each(|words| self.bench.conclude(words));
            Ok(())
        });
        closed.and(result)
    }

    fn begin(&mut self) -> Result<()> {
        self.services.iter_mut().try_for_each(|service| service.begin(&mut self.bench))?;
        let takes_checkpoints = self.recorder.as_ref().is_some_and(Recorder::takes_checkpoints);
        self.scribe = past::begin(&mut self.bench.scene(), self.spill, takes_checkpoints);
        Ok(self.bench.probe.with(|link| link.start())?)
    }

    fn take(&mut self, update: Update) -> Result<()> {
        let kept = if self.recorder.is_some() { ", and its recording is kept" } else { "" };
        match update {
            Update::Round(round) => self.take_round(round),
            Update::Replaced(answer) => self.reload().map(|is_done| _ = answer.send(is_done)),
            Update::Failed(error) => Err(error.context(TargetLost { kept })),
        }
    }

    /// Goes on with what the ELF files hold now, if the target runs that. Says whether it does.
    fn reload(&mut self) -> Result<bool> {
        let Some(new) = self.bench.firmware.rebuilt() else { return Ok(false) };
        let running = self.bench.probe.with_drain(move |link, drain| {
            new.check_running(link).ok()?;
            drain.succeed(new.drain().ok()?);
            Some(new)
        });
        let Some(new) = running else { return Ok(false) };
        self.bench.firmware = new;
        // Even if one fails, the last rounds are the new firmware's, so all must give up the old.
        let reloaded = self.services.iter_mut().map(|service| service.reload(&mut self.bench));
        reloaded.fold(Ok(()), Result::and).map(|()| true)
    }

    fn take_round(&mut self, mut round: Round) -> Result<()> {
        self.bench.firmware.resolve(&mut round);
        // The round is kept even if a note on it fails.
        let annotated = self
            .services
            .iter_mut()
            .try_for_each(|service| service.annotate(&mut self.bench, &mut round));
        self.recorder.iter_mut().try_for_each(|recorder| recorder.push(&round))?;
        let host_time = round.host_time;
        self.scribe.iter_mut().for_each(|scribe| scribe.push(&round));
        self.bench.scene().push_watched(round, |state, event| {
            self.services.iter_mut().for_each(|service| service.overhear(state, event));
            self.scribe.iter_mut().for_each(|scribe| scribe.observe(state, event));
        });
        self.keep_past()?;
        annotated.and_then(|()| self.check_deadline(host_time))
    }

    fn keep_past(&mut self) -> Result<()> {
        let checkpoint = self.scribe.as_mut().and_then(|scribe| {
            let scene = self.bench.scene();
            scribe.end_round(scene.decoder(), scene.trace(), || scene.passenger())
        });
        if let Some(recorder) = &mut self.recorder {
            checkpoint.iter().try_for_each(|checkpoint| recorder.checkpoint(checkpoint))?;
            let scene = self.bench.scene();
            recorder.follow(scene.decoder(), scene.trace());
        }
        Ok(())
    }

    fn advance(&mut self, requests: &Receiver<Request>) -> Result<()> {
        if self.bench.stop.is_set() {
            return Ok(());
        }
        if self.bench.is_paused {
            self.bench.probe.be_patient();
        }
        for request in requests.try_iter().chain(std::mem::take(&mut self.bench.asked)) {
            let mut services = self.services.iter_mut();
            services.try_for_each(|service| service.request(&mut self.bench, &request))?;
        }
        self.services.iter_mut().try_for_each(|service| service.advance(&mut self.bench))
    }

    fn check_deadline(&mut self, host_time: Duration) -> Result<()> {
        let scene = self.bench.scene();
        // The round that ends an outage is the first in which the target's time could have moved.
        let was_away = std::mem::replace(&mut self.deadline.was_away, self.bench.is_away);
        let is_excused = self.bench.is_paused || was_away;
        let verdict = self.deadline.check(scene.trace().watched(), host_time, is_excused);
        if verdict == Verdict::NotYet || self.bench.is_away || self.bench.stop.is_set() {
            return Ok(());
        }
        let mut cores = scene.trace().state().cores.iter();
        ensure!(
            cores.any(|core| core.activity() != Activity::NotStarted),
            "no core has started the agent; call `start` on it, or in C `ipcscope_start`, early in main and on the main stack, and check that the firmware boots and can read its clock"
        );
        self.bench.is_overdue = true;
        if !self.services.iter().any(|service| service.is_busy()) {
            if verdict == Verdict::TargetStopped && self.bench.is_headless {
                tell("The target's time has stopped, so the trace ends here.");
                if scene.trace().state().cores.iter().all(|core| is_alive(core.activity())) {
                    tell(
                        "Unless the firmware has hung, check that a timer calls the agent's tick.",
                    );
                }
            }
            self.bench.stop.set();
        }
        Ok(())
    }
}

/// Whether nothing explains a core's silence.
fn is_alive(activity: Activity) -> bool {
    use Activity::{Exited, Halted, LockedUp, Trapped};
    !matches!(activity, Exited(_) | Halted | Trapped(_) | LockedUp)
}
