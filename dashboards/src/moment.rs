//! A copy of the scene at one time, which is all that panels read.

use std::sync::Arc;

use ipcscope_model::control::{Sight, Stop};
use ipcscope_model::{Event, Kind, Manifest};
use ipcscope_query::Standing;
use ipcscope_trace::{Activity, State};

use crate::exhibit::Exhibits;
use crate::kept::Kept;
use crate::{Armed, Mode, Scene, log};

#[derive(Clone)]
pub(crate) struct Moment {
    pub manifest: Manifest,
    pub mode: Mode,
    pub state: State,
    pub kept: Kept,
    pub exhibits: Exhibits,
    pub sight: Sight,
    pub armed: Armed,
    pub standings: Arc<[Standing]>,
    pub is_paused: bool,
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
            state: scene.state().clone(),
            kept: scene.kept().clone(),
            exhibits: scene.exhibits.clone(),
            sight: scene.sight.clone(),
            armed: scene.armed.clone(),
            standings: scene.standings(),
            is_paused: scene.is_paused(),
        }
    }

    pub fn change(&self, scene: &Scene) -> Change {
        let state = scene.state();
        let clocks = |state: &State| (state.now_ns, state.link.host_time, state.events());
        let mut new =
            scene.log().iter().rev().take((scene.kept().count - self.kept.count) as usize);
        if new.any(|event| !log::is_sleep(event))
            || state.findings.len() != self.state.findings.len()
            || scene.sight != self.sight
            || scene.is_paused() != self.is_paused
        {
            Change::Events
        } else if clocks(state) != clocks(&self.state)
            || scene.mode != self.mode
            || scene.standings() != self.standings
        {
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

    /// Why the core at `index` is halted, if it is and that is known.
    pub fn stop(&self, index: usize) -> Option<&Stop> {
        if self.is_live() {
            return self.sight.halted.iter().find(|it| it.core == index).map(|it| &it.stop);
        }
        let is_halted = self.state.cores[index].activity() == Activity::Halted;
        self.state.stops.latest(index).filter(|_| is_halted)
    }

    /// The index of the core that `event` happened on. A log line may be from any that runs its image.
    pub fn core_of(&self, event: &Event) -> Option<usize> {
        let core = usize::from(event.core);
        let mut sharers =
            self.manifest.images.iter().flat_map(|it| (0..it.cores).map(|_| it.cores));
        let is_shared = matches!(event.kind, Kind::Log(_)) && sharers.nth(core) > Some(1);
        (!is_shared).then_some(core)
    }
}
