//! Takes each round from the probe to the recording and the scene, and decides when to stop.

use std::sync::Mutex;
use std::sync::mpsc::Receiver;

use anyhow::{Context, Result, anyhow, ensure};
use ipcscope_dashboards::Scene;
use ipcscope_model::Round;
use ipcscope_recording::Writer;
use ipcscope_trace::Activity;

use super::deadline::{Deadline, Verdict};
use super::host::Host;
use super::injector::Injector;
use super::narrator::Narrator;
use super::probe::Update;
use crate::firmware::Firmware;
use crate::output::{Destination, tell};
use crate::screen::lock;
use crate::stop::Stop;

pub struct Session<'a> {
    pub firmware: Firmware,
    pub recorder: Option<(Writer, Destination)>,
    pub injector: Injector,
    pub host: Host,
    pub deadline: Deadline,
    pub scene: &'a Mutex<Scene>,
    pub stop: &'a Stop,
    /// Takes the place of the terminal interface.
    pub narrator: Option<Narrator>,
}

impl Session<'_> {
    /// Runs until the probe's thread ends. The recording is closed properly whatever went wrong.
    pub fn run(mut self, updates: Receiver<Update>) -> Result<()> {
        let mut result = Ok(());
        for update in updates {
            let taken = self.take(update);
            if taken.is_err() {
                self.stop.set();
            }
            result = result.and(taken);
        }
        lock(self.scene).finish();
        if let Some(narrator) = self.narrator {
            narrator.finish(&mut lock(self.scene));
        }
        let closed = self
            .recorder
            .map_or(Ok(()), |(writer, to)| writer.finish().with_context(|| to.failure()));
        result.and(closed)
    }

    fn take(&mut self, update: Update) -> Result<()> {
        match update {
            Update::Round(round) => self.take_round(round)?,
            Update::Injected(result) => self.injector.answered(&mut lock(self.scene), result)?,
            Update::Failed(error) => {
                let kept = if self.recorder.is_some() { ", and its recording is kept" } else { "" };
                return Err(anyhow!(error).context(format!("the trace ended early{kept}")));
            }
        }
        if let Some(narrator) = &mut self.narrator {
            narrator.catch_up(&mut lock(self.scene));
        }
        Ok(())
    }

    fn take_round(&mut self, mut round: Round) -> Result<()> {
        self.firmware.resolve(&mut round);
        if let Some((writer, to)) = &mut self.recorder {
            writer.push(&round).with_context(|| to.failure())?;
        }
        let (host_time, mut scene) = (round.host_time, lock(self.scene));
        scene.push_watched(round, |state, event| self.host.overhear(state, event));
        if self.stop.is_set() {
            return Ok(());
        }
        self.host.advance(&mut scene);
        let verdict = self.deadline.check(scene.trace().watched(), host_time);
        if verdict == Verdict::TargetStopped {
            let started = scene
                .trace()
                .state()
                .cores
                .iter()
                .any(|core| core.activity() != Activity::NotStarted);
            ensure!(
                started,
                "no core has started the agent; call `start` on it early in main, and check that the firmware boots and can read its clock"
            );
        }
        self.injector.advance(&mut scene, verdict != Verdict::NotYet)?;
        if verdict != Verdict::NotYet && self.injector.is_idle() {
            if verdict == Verdict::TargetStopped && self.narrator.is_some() {
                tell("The target's time has stopped, so the trace ends here.");
            }
            self.stop.set();
        }
        Ok(())
    }
}
