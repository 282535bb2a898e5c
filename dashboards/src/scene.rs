//! What the dashboards show. One thread feeds it rounds while another draws it.

use std::collections::VecDeque;
use std::sync::Arc;

use ipcscope_model::control::{Order, Sight};
use ipcscope_model::setting::Setting;
use ipcscope_model::{Event, Manifest, Message, Round};
use ipcscope_query::{Error, Rules, Standing};
use ipcscope_trace::{Config, Decoder, State, Trace};
use ipcscope_verdict::Outcome;

use crate::exhibit::Exhibits;
use crate::judge::Judge;
use crate::kept::Kept;
use crate::pause::{Pause, Still};
use crate::{Armed, At};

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
    pub(crate) exhibits: Exhibits,
    decoder: Decoder,
    trace: Trace,
    kept: Kept,
    judge: Option<Judge>,
    pause: Option<Pause>,
}

/// Where a scene's rounds come from.
#[derive(Clone, Debug, PartialEq)]
pub enum Mode {
    /// A running target, and the name of the file that it is being recorded to.
    Live(Option<String>),
    /// A recording, by name, and the share of it that has been played, from 0 to 1.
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
    /// End the pause of a replay.
    PlayOn,
    /// Play the rest of the recording at once.
    SkipToEnd,
}

impl Scene {
    /// A scene in which nothing has happened yet.
    pub fn new(manifest: Manifest, mode: Mode) -> Self {
        Self {
            decoder: Decoder::new(&manifest),
            trace: Trace::new(&manifest),
            manifest,
            mode,
            notice: None,
            sight: Sight::default(),
            armed: Armed::default(),
            is_truncated: false,
            kept: Kept::default(),
            exhibits: Exhibits::default(),
            judge: None,
            pause: None,
        }
    }

    /// The trace so far.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// What decodes its rounds.
    pub fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    /// The state to show: the trace's, unless it is paused.
    pub fn state(&self) -> &State {
        self.still().map_or(self.trace.state(), |still| &still.state)
    }

    /// The newest events up to that state, oldest first.
    pub fn log(&self) -> &VecDeque<Event> {
        &self.kept().log
    }

    pub(crate) fn kept(&self) -> &Kept {
        self.still().map_or(&self.kept, |still| &still.kept)
    }

    /// Has the lints heed a project's configuration. It must come before the first round.
    pub fn configure(&mut self, config: Arc<Config>) {
        self.trace.configure(config);
    }

    /// Holds the trace to `rules`. It must come before the first round.
    pub fn judge_by(&mut self, rules: Rules) {
        self.judge = Some(Judge::new(rules, self.trace.state()));
    }

    /// How each rule stood a moment ago.
    pub fn standings(&self) -> Arc<[Standing]> {
        let paused = self.still().map(|still| &still.standings);
        paused.or(self.judge.as_ref().map(|judge| &judge.standings)).cloned().unwrap_or_default()
    }

    /// An error is a mistake in a rule that the trace has brought to light.
    pub fn check_rules(&self) -> Result<(), Error> {
        self.judge.as_ref().map_or(Ok(()), |judge| judge.rules.check())
    }

    /// The rules' verdicts, once it is finished.
    pub fn verdicts(&mut self) -> Result<Vec<Outcome>, Error> {
        let finish = |judge: &mut Judge| judge.finish(self.trace.state(), self.is_truncated);
        self.judge.as_mut().map_or(Ok(Vec::new()), finish)
    }

    /// Once the trace reaches `at`, that is what is shown, until this is given `None`.
    pub fn pause_at(&mut self, at: Option<At>) {
        self.pause = at.map(Pause::new);
    }

    /// Whether it needs more rounds to reach its pause.
    pub fn is_seeking(&self) -> bool {
        self.pause.as_ref().is_some_and(|pause| !pause.is_final)
    }

    /// Whether it has reached it.
    pub fn is_paused(&self) -> bool {
        self.still().is_some()
    }

    fn still(&self) -> Option<&Still> {
        self.pause.as_ref()?.still.as_ref()
    }

    /// Takes in a round.
    pub fn push(&mut self, round: Round) {
        self.push_watched(round, |_, _| {});
    }

    /// Takes in a round, and shows `watcher` each new event with the state after it.
    pub fn push_watched(&mut self, round: Round, watcher: impl FnMut(&State, &Event)) {
        self.take(Some(round), watcher);
    }

    /// Ends the trace.
    pub fn finish(&mut self) {
        self.finish_watched(|_, _| {});
    }

    /// Ends the trace, and shows `watcher` its last events.
    pub fn finish_watched(&mut self, watcher: impl FnMut(&State, &Event)) {
        self.take(None, watcher);
        let state = self.trace.state();
        self.judge.iter_mut().for_each(|judge| judge.refresh(state));
        if let Some(pause) = &mut self.pause {
            pause.consider(state, &self.kept, self.judge.as_ref());
        }
    }

    /// `None` is the end of the trace.
    fn take(&mut self, round: Option<Round>, mut watcher: impl FnMut(&State, &Event)) {
        let sink = |state: &State, event: &Event| {
            watcher(state, event);
            self.armed.overhear(state, event);
            self.kept.push(event);
            if let Some(journey) = state.journey(event) {
                self.kept.push_journey(journey);
            }
            if let Some(judge) = &mut self.judge {
                judge.rules.observe(state, event);
            }
            if let Some(pause) = &mut self.pause {
                pause.consider(state, &self.kept, self.judge.as_ref());
            }
        };
        match round {
            Some(round) => self.trace.push(self.decoder.decode(round), sink),
            None => self.trace.finish(sink),
        }
        self.exhibits.consider(self.trace.state(), &self.kept);
        self.judge.iter_mut().for_each(|judge| judge.catch_up(self.trace.state()));
    }
}
