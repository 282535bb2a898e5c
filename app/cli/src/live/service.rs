//! What the parts of a live trace have in common.

use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use anyhow::Result;
use ipcscope_dashboards::{Notice, Request, Scene};
use ipcscope_model::{Event, Round, printable};
use ipcscope_trace::{Activity, State};

use super::probe::Probe;
use super::script::Desk;
use crate::firmware::Firmware;
use crate::output::tell;
use crate::screen::lock;
use crate::stop::Stop;

/// How much of the target's time an option waits for what it names to be made.
const PATIENCE: Duration = Duration::from_secs(5);

/// One job of a live trace. An error from any of these ends the trace.
#[allow(unused_variables)]
pub trait Service {
    /// When it ends a headless trace, as a clause that follows "until".
    fn end(&self) -> Option<String> {
        None
    }

    /// Runs before loaded firmware does.
    fn begin(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        Ok(())
    }

    /// Runs when the firmware has been replaced, between the last round of the old and the first of
    /// the new. Nothing may be kept of the old ELF.
    fn reload(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        Ok(())
    }

    /// Adds notes to a round, before it is recorded.
    fn annotate(&mut self, bench: &mut Bench<'_>, round: &mut Round) -> Result<()> {
        Ok(())
    }

    /// Sees each event with the state after it, while the scene is locked.
    fn overhear(&mut self, state: &State, event: &Event) {}

    /// Sees each request of the user's, or of a service's.
    fn request(&mut self, bench: &mut Bench<'_>, request: &Request) -> Result<()> {
        Ok(())
    }

    /// Runs after each round, and about every 20 ms without one, until the trace is told to stop.
    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        Ok(())
    }

    /// Whether `--duration` must wait for it.
    fn is_busy(&self) -> bool {
        false
    }

    /// Runs after the last round, whatever ended the trace. The probe can still be used.
    fn finish(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        Ok(())
    }
}

/// What services work with.
pub struct Bench<'a> {
    pub firmware: Firmware,
    pub probe: Probe,
    pub scene: &'a Mutex<Scene>,
    /// Setting it ends the trace.
    pub stop: &'a Stop,
    pub is_headless: bool,
    /// `--duration` is over or `--until` is met, so nothing that may never come should be waited for.
    pub is_overdue: bool,
    /// The debugger holds a core, so the target's time may stand still.
    pub is_paused: bool,
    /// The debugger has let a core run, which the trace does not show yet.
    pub is_resuming: bool,
    /// The target is out of sight, so the probe would fail or read other firmware.
    pub is_away: bool,
    /// What services ask of each other. All see it before they next advance.
    pub asked: Vec<Request>,
    /// What a script asks of the services.
    pub desk: Desk,
    pub conclusions: &'a Mutex<Vec<String>>,
}

impl<'a> Bench<'a> {
    /// Nothing is drawn while it is held, so it is not held across a use of the probe.
    pub fn scene(&self) -> MutexGuard<'a, Scene> {
        lock(self.scene)
    }

    /// Whether an option should wait for what it names. It locks the scene.
    pub fn may_wait(&self) -> bool {
        !self.is_overdue && self.scene().trace().watched() < PATIENCE
    }

    /// Whether the trace ended as planned, and not by the user or after a trap. A name that has not
    /// appeared by then is an error. It locks the scene.
    pub fn has_run_its_course(&self) -> bool {
        let scene = self.scene();
        let state = scene.trace().state();
        let has_exited = state.cores.iter().any(|it| matches!(it.activity(), Activity::Exited(_)));
        (self.is_overdue || self.is_headless && has_exited)
            && !(0..state.cores.len()).any(|core| state.is_dead(core))
    }

    /// Keeps a line to tell after the report, or after the screen has gone.
    pub fn conclude(&self, text: String) {
        lock(self.conclusions).push(text);
    }

    /// Tells the user how something went.
    pub fn notify(&self, text: impl AsRef<str>, is_error: bool) {
        if self.is_headless {
            tell(text.as_ref());
        } else {
            self.scene().notice = Some(Notice { text: printable(text.as_ref()), is_error });
        }
    }
}
