//! What the dashboards show. One thread feeds it rounds while another draws it.

use std::collections::VecDeque;

use ipcscope_model::control::{Order, Sight};
use ipcscope_model::setting::Setting;
use ipcscope_model::{Event, Manifest, Message, Round};
use ipcscope_trace::{Decoder, State, Trace};

use crate::Armed;
use crate::kept::Kept;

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
    decoder: Decoder,
    trace: Trace,
    kept: Kept,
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
            kept: Kept::default(),
        }
    }

    /// The trace so far.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Its newest events, oldest first.
    pub fn log(&self) -> &VecDeque<Event> {
        &self.kept.log
    }

    pub(crate) fn kept(&self) -> &Kept {
        &self.kept
    }

    /// Takes in a round.
    pub fn push(&mut self, round: Round) {
        self.push_watched(round, |_, _| {});
    }

    /// Takes in a round, and shows `watcher` each new event with the state after it.
    pub fn push_watched(&mut self, round: Round, mut watcher: impl FnMut(&State, &Event)) {
        self.trace.push(self.decoder.decode(round), |state, event| {
            watcher(state, event);
            self.armed.overhear(state, event);
            self.kept.push(event);
        });
    }

    /// Ends the trace.
    pub fn finish(&mut self) {
        self.finish_watched(|_, _| {});
    }

    /// Ends the trace, and shows `watcher` its last events.
    pub fn finish_watched(&mut self, mut watcher: impl FnMut(&State, &Event)) {
        self.trace.finish(|state, event| {
            watcher(state, event);
            self.kept.push(event);
        });
    }
}
