//! A copy of the scene at one time, which is all that panels read.

use ipcscope_model::Manifest;
use ipcscope_trace::State;

use crate::kept::Kept;
use crate::{Mode, Scene, log};

pub(crate) struct Moment {
    pub manifest: Manifest,
    pub mode: Mode,
    pub state: State,
    pub kept: Kept,
}

/// How far a scene has moved on from a moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    None,
    /// Time has passed, in which the cores at most slept and woke.
    Time,
    Events,
}

impl Moment {
    pub fn of(scene: &Scene) -> Self {
        Self {
            manifest: scene.manifest.clone(),
            mode: scene.mode.clone(),
            state: scene.trace().state().clone(),
            kept: scene.kept().clone(),
        }
    }

    pub fn change(&self, scene: &Scene) -> Change {
        let state = scene.trace().state();
        let clocks = |state: &State| (state.now_ns, state.link.host_time, state.events());
        let new = state.events().saturating_sub(self.state.events());
        if scene.log().iter().rev().take(new as usize).any(|event| !log::is_sleep(event)) {
            Change::Events
        } else if clocks(state) != clocks(&self.state) || scene.mode != self.mode {
            Change::Time
        } else {
            Change::None
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.mode, Mode::Live(_))
    }

    /// Whether it is of a replay with more to come.
    pub fn is_playing(&self) -> bool {
        matches!(self.mode, Mode::Replay(_, played) if played < 1.0)
    }

    /// The number in the trace, counting from 1, of the event at `index` in the log.
    pub fn event_number(&self, index: usize) -> u64 {
        self.state.events().saturating_sub((self.kept.log.len() - 1 - index) as u64)
    }
}
