//! What the dashboards show. One thread feeds it rounds while another draws it.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use ipcscope_history::{History, Options, Passenger, Scribe, Spill};
use ipcscope_inspect::Inspection;
use ipcscope_model::control::{Order, Sight};
use ipcscope_model::setting::Setting;
use ipcscope_model::{Event, Manifest, Message, Round};
use ipcscope_query::{Error, Rules, Standing};
use ipcscope_trace::{Config, Decoder, State, Trace};
use ipcscope_verdict::Outcome;

use crate::judge::Judge;
use crate::tracker::Tracker;
use crate::{Armed, At, travel};

/// A trace, its newest events, and how it is going.
pub struct Scene {
    /// What is traced.
    pub manifest: Manifest,
    /// Where the rounds come from.
    pub mode: Mode,
    /// The latest thing to tell the user, such as the result of an injection.
    pub notice: Option<Notice>,
    /// What the debugger has to show.
    pub sight: Sight,
    /// The faults that wait to strike.
    pub armed: Armed,
    /// Once it is finished, whether its end is missing.
    pub is_truncated: bool,
    /// Its past, which must have been given the same rounds.
    pub history: Option<History>,
    /// Where the cursor starts.
    pub opening: Opening,
    /// What is shown in place of the trace, which is then empty.
    pub(crate) inspection: Option<Arc<Inspection>>,
    pub(crate) tracker: Tracker,
    /// As it was before the first round.
    pub(crate) first_judge: Option<Arc<Judge>>,
}

/// Where a dashboard's cursor starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    /// On the newest event.
    Newest,
    /// At the start, playing.
    Playing,
    /// Paused there.
    Paused(At),
}

/// Where a scene's rounds come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Mode {
    /// A running target, and the name of the file that it is being recorded to.
    Live(Option<String>),
    /// A recording, by name, and the share of it that has been indexed, from 0 to 1. Until that is
    /// 1, the scene is empty and only its history grows.
    Replay(String, f64),
}

/// A line for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Notice {
    /// Safe to print.
    pub text: String,
    /// Whether something failed.
    pub is_error: bool,
}

/// What the user asks of whoever feeds the scene.
#[derive(Clone, Debug, PartialEq)]
pub enum Request {
    /// Inject this. The result comes back as a [`Notice`].
    Inject(Message),
    /// Send no more of what repeats or waits.
    StopInjecting,
    /// Change how a channel is traced or behaves.
    Set(Setting),
    /// Halt, step or look into the cores.
    Debug(Order),
    /// Give this line, which has no line ending, to firmware that reads its console.
    Type(String),
    /// Save a range of the trace as a recording. The result comes back as a [`Notice`].
    Save {
        /// When it starts.
        from_ns: u64,
        /// When it ends.
        to_ns: u64,
        /// Where to save it.
        path: PathBuf,
        /// Whether a file that is there may be replaced.
        force: bool,
    },
}

impl Scene {
    /// A scene in which nothing has happened yet.
    pub fn new(manifest: Manifest, mode: Mode) -> Self {
        Self {
            tracker: Tracker::new(&manifest),
            manifest,
            mode,
            notice: None,
            sight: Sight::default(),
            armed: Armed::default(),
            is_truncated: false,
            history: None,
            opening: Opening::Newest,
            inspection: None,
            first_judge: None,
        }
    }

    /// One that shows a snapshot, and has no events.
    pub fn of_snapshot(inspection: Inspection) -> Self {
        let mode = Mode::Replay(inspection.origin.clone(), 1.0);
        Self { inspection: Some(inspection.into()), ..Self::new(Manifest::default(), mode) }
    }

    /// The trace so far.
    pub fn trace(&self) -> &Trace {
        &self.tracker.trace
    }

    /// What decodes its rounds.
    pub fn decoder(&self) -> &Decoder {
        &self.tracker.decoder
    }

    /// The state after its newest event.
    pub fn state(&self) -> &State {
        self.trace().state()
    }

    /// The newest events, oldest first.
    pub fn log(&self) -> &VecDeque<Event> {
        &self.tracker.notes.kept.log
    }

    /// Has the lints heed a project's configuration. It must come before the first round.
    pub fn configure(&mut self, config: Arc<Config>) {
        self.tracker.trace.configure(config);
    }

    /// Holds the trace to `rules`. It must come before the first round.
    pub fn judge_by(&mut self, rules: Rules) {
        let judge = Judge::new(rules, self.state());
        (self.first_judge, self.tracker.notes.judge) = (Some(judge.clone().into()), Some(judge));
    }

    fn judge(&self) -> Option<&Judge> {
        self.tracker.notes.judge.as_ref()
    }

    /// What a checkpoint needs beside the trace, for the rules to be shown as they stood there.
    pub fn passenger(&self) -> Option<Box<dyn Passenger>> {
        self.judge().map(Judge::fork)
    }

    /// How each rule stood a moment ago.
    pub fn standings(&self) -> Arc<[Standing]> {
        self.judge().map(|judge| judge.standings.clone()).unwrap_or_default()
    }

    /// An error is a mistake in a rule that the trace has brought to light.
    pub fn check_rules(&self) -> Result<(), Error> {
        self.judge().map_or(Ok(()), |judge| judge.rules.check())
    }

    /// The rules' verdicts, once it is finished.
    pub fn verdicts(&mut self) -> Result<Vec<Outcome>, Error> {
        let Tracker { trace, notes, .. } = &mut self.tracker;
        let finish = |judge: &mut Judge| judge.finish(trace.state(), self.is_truncated);
        notes.judge.as_mut().map_or(Ok(Vec::new()), finish)
    }

    /// Finishes it from its history, which must be complete, in place of being given the rounds.
    pub fn skip_to_end(&mut self) -> Result<(), ipcscope_history::Error> {
        if let Some(history) = &self.history {
            self.tracker = travel::end_of(history, self.first_judge.as_deref())?;
            self.is_truncated = history.extent().is_truncated;
        }
        self.refresh_standings();
        Ok(())
    }

    /// Takes in a round.
    pub fn push(&mut self, round: Round) {
        self.push_watched(round, |_, _| {});
    }

    /// Takes in a round, and shows `watcher` each new event with the state after it.
    pub fn push_watched(&mut self, round: Round, watcher: impl FnMut(&State, &Event)) {
        self.take(Some(round), watcher);
    }

    /// Takes in a whole trace, and keeps a history of it.
    pub fn take_whole(&mut self, rounds: impl IntoIterator<Item = Round>) {
        let mut scribe = Scribe::new(&self.manifest, Options::default(), Some(Spill::default()));
        self.history = scribe.history();
        for round in rounds {
            scribe.push(&round);
            self.push_watched(round, |state, event| scribe.observe(state, event));
            scribe.end_round(self.decoder(), self.trace(), || self.passenger());
        }
        self.finish_watched(|state, event| scribe.observe(state, event));
        scribe.finish(self.state());
    }

    /// Ends the trace.
    pub fn finish(&mut self) {
        self.finish_watched(|_, _| {});
    }

    /// Ends the trace, and shows `watcher` its last events.
    pub fn finish_watched(&mut self, watcher: impl FnMut(&State, &Event)) {
        self.take(None, watcher);
        self.refresh_standings();
    }

    fn refresh_standings(&mut self) {
        let Tracker { trace, notes, .. } = &mut self.tracker;
        notes.judge.iter_mut().for_each(|judge| judge.refresh(trace.state()));
    }

    /// `None` is the end of the trace.
    fn take(&mut self, round: Option<Round>, mut watcher: impl FnMut(&State, &Event)) {
        self.tracker.take(round, &mut |state, event, _| {
            watcher(state, event);
            self.armed.overhear(state, event);
        });
    }
}
