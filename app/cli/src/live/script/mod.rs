//! Runs a script against the target, on a thread of its own. This service passes on its actions,
//! and keeps the rounds for it, so that a slow script holds nothing up.

mod desk;
mod pending;

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, TryRecvError};

use anyhow::Result;
use ipcscope_model::{Event, Manifest, Round};
use ipcscope_script::{Backlog, Done, Errand, Target};
use ipcscope_trace::{Activity, Config, State};

use super::service::{Bench, Service};
pub use desk::Desk;
use pending::Pending;

pub struct Attendant {
    /// Both are gone once the trace is over, which is how the script learns of that.
    errands: Option<Receiver<Errand>>,
    backlog: Option<Backlog>,
    /// The channels that the script names in injections.
    recipients: Vec<String>,
    beginning: Option<Sender<(Manifest, Arc<Config>, Done)>>,
    pending: Option<Pending>,
}

impl Attendant {
    pub fn new(recipients: Vec<String>) -> (Self, Target) {
        let (target, errands, backlog) = Target::new();
        let (errands, backlog) = (Some(errands), Some(backlog));
        (Self { errands, backlog, recipients, beginning: None, pending: None }, target)
    }

    /// After a reset a script has the whole trace. After an attach, what the flight recorder held
    /// from before is passed over.
    fn let_begin(&mut self, bench: &Bench<'_>) {
        let scene = bench.scene();
        let (state, from_reset) = (scene.trace().state(), scene.manifest.from_reset);
        let has_started = state.cores.iter().any(|core| core.activity() != Activity::NotStarted);
        if let Some(reply) = self.beginning.take_if(|_| has_started) {
            let events_before = if from_reset { 0 } else { state.events() };
            let begun = Done { events_before, ..pending::now(state, bench) };
            _ = reply.send((scene.manifest.clone(), state.config().clone(), begun));
        }
    }
}

impl Service for Attendant {
    fn end(&self) -> Option<String> {
        Some("the script ends".into())
    }

    fn begin(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        (bench.desk.is_staffed, bench.desk.recipients) = (true, self.recipients.split_off(0));
        Ok(())
    }

    fn annotate(&mut self, _: &mut Bench<'_>, round: &mut Round) -> Result<()> {
        self.pending.iter_mut().for_each(|pending| pending.count(round));
        self.backlog.iter().for_each(|backlog| backlog.push(round));
        Ok(())
    }

    fn overhear(&mut self, state: &State, event: &Event) {
        if let Some(pending) = &mut self.pending {
            pending.overhear(state, event);
        }
    }

    fn advance(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        self.pending.take_if(|pending| pending.advance(bench));
        match self.errands.as_ref().map_or(Err(TryRecvError::Empty), Receiver::try_recv) {
            Ok(Errand::Begin(reply)) => self.beginning = Some(reply),
            Ok(Errand::Look(reply)) => _ = reply.send(bench.scene().trace().state().clone()),
            Ok(Errand::Act(action, reply)) => {
                self.pending = Some(Pending::new(&action, reply, bench));
                bench.desk.action = Some(action);
            }
            Err(TryRecvError::Empty) => {}
            Err(TryRecvError::Disconnected) => bench.stop.set(),
        }
        if self.beginning.is_some() {
            self.let_begin(bench);
        }
        Ok(())
    }

    fn finish(&mut self, bench: &mut Bench<'_>) -> Result<()> {
        self.backlog.take().into_iter().for_each(|it| it.close(bench.scene().trace().state()));
        (self.errands, self.beginning, self.pending) = Default::default();
        Ok(())
    }
}
