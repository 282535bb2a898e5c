//! All that rounds are played into, for the present or for a moment of the past.

use ipcscope_history::Player;
use ipcscope_model::{Event, Manifest, Round};
use ipcscope_trace::{Decoder, State, Trace};

use crate::judge::Judge;
use crate::kept::Kept;

#[derive(Clone)]
pub(crate) struct Tracker {
    pub decoder: Decoder,
    pub trace: Trace,
    pub notes: Notes,
}

/// What follows the events, beside the state.
#[derive(Clone, Default)]
pub(crate) struct Notes {
    pub kept: Kept,
    pub judge: Option<Judge>,
}

impl Notes {
    pub fn observe(&mut self, state: &State, event: &Event) {
        self.kept.push(event);
        self.judge.iter_mut().for_each(|judge| judge.rules.observe(state, event));
    }

    /// The same, for an event that is too early to be worth keeping.
    #[inline]
    pub fn pass_over(&mut self, state: &State, event: &Event) {
        self.kept.count += 1;
        self.judge.iter_mut().for_each(|judge| judge.rules.observe(state, event));
    }

    pub fn end_round(&mut self, state: &State) {
        self.judge.iter_mut().for_each(|judge| judge.catch_up(state));
    }
}

impl Tracker {
    pub fn new(manifest: &Manifest) -> Self {
        Self {
            decoder: Decoder::new(manifest),
            trace: Trace::new(manifest),
            notes: Notes::default(),
        }
    }

    /// One that is where `player` is.
    pub fn beside(player: &Player, notes: Notes) -> Self {
        Self { decoder: player.decoder().clone(), trace: player.trace().clone(), notes }
    }

    /// `None` is the end of the trace. `watcher` sees each event after the notes have.
    pub fn take(&mut self, round: Option<Round>, watcher: &mut dyn FnMut(&State, &Event, &Notes)) {
        let sink = |state: &State, event: &Event| {
            self.notes.observe(state, event);
            watcher(state, event, &self.notes);
        };
        match round {
            Some(round) => self.trace.push(self.decoder.decode(round), sink),
            None => self.trace.finish(&mut self.decoder, sink),
        }
        self.notes.end_round(self.trace.state());
    }
}
