//! A copy of the scene at one time, which is all that panels read.

use std::sync::Arc;

use ipcscope_history::{Extent, History, Mark};
use ipcscope_model::control::{Sight, Stop};
use ipcscope_model::{ChannelId, Event, Kind, Manifest};
use ipcscope_query::Standing;
use ipcscope_trace::{Activity, State, Trace};

use crate::judge::Judge;
use crate::kept::Kept;
use crate::travel::{Past, Position};
use crate::{Armed, Mode, Scene, log};

#[derive(Clone)]
pub(crate) struct Moment {
    pub manifest: Manifest,
    pub mode: Mode,
    pub state: State,
    pub kept: Kept,
    /// In the past, the events that came next.
    pub ahead: Vec<Event>,
    pub sight: Sight,
    pub armed: Armed,
    pub standings: Arc<[Standing]>,
    pub history: Option<History>,
    /// Where that starts.
    pub start: Mark,
    /// As it was before the first round.
    pub judge: Option<Arc<Judge>>,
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
        let (state, kept) = match indexed(scene) {
            Some(state) => ((*state).clone(), Kept::after(state.events())),
            None => (scene.state().clone(), scene.tracker.notes.kept.clone()),
        };
        Self {
            manifest: scene.manifest.clone(),
            mode: scene.mode.clone(),
            state,
            kept,
            ahead: Vec::new(),
            sight: scene.sight.clone(),
            armed: scene.armed.clone(),
            standings: scene.standings(),
            history: scene.history.clone(),
            start: extent(scene).start,
            judge: scene.first_judge.clone(),
        }
    }

    /// An earlier moment of the same trace. What the debugger saw then is not kept.
    pub fn at(&self, Past { state, kept, standings, ahead }: Past) -> Self {
        Self {
            manifest: self.manifest.clone(),
            mode: self.mode.clone(),
            state,
            kept,
            ahead,
            sight: Sight::default(),
            armed: Armed::default(),
            standings,
            history: self.history.clone(),
            start: self.start,
            judge: self.judge.clone(),
        }
    }

    /// The one before its first round.
    pub fn before_all(&self) -> Self {
        let state = Trace::new(&self.manifest).state().clone();
        let standings = self.judge.as_ref().map(|it| it.standings.clone()).unwrap_or_default();
        self.at(Past { state, kept: Kept::default(), standings, ahead: Vec::new() })
    }

    pub fn change(&self, scene: &Scene) -> Change {
        if self.is_indexing() {
            return Change::Events;
        }
        let state = scene.state();
        let clocks = |state: &State| (state.now_ns, state.link.host_time, state.events());
        let count = scene.tracker.notes.kept.count.saturating_sub(self.kept.count);
        if scene.log().iter().rev().take(count as usize).any(|event| !log::is_sleep(event))
            || state.findings.len() != self.state.findings.len()
            || scene.sight != self.sight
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

    pub fn position(&self) -> Position {
        Position { event: self.kept.count, time_ns: self.state.now_ns }
    }

    /// The event with this number, if it is near.
    pub fn event(&self, number: u64) -> Option<&Event> {
        match number.checked_sub(self.kept.count + 1) {
            Some(place) => self.ahead.get(place as usize),
            None => self.kept.get(number),
        }
    }

    pub fn is_live(&self) -> bool {
        matches!(self.mode, Mode::Live(_))
    }

    /// The share of a recording that can be reached, until all of it can.
    pub fn indexed(&self) -> Option<f64> {
        if let Mode::Replay(_, share @ ..1.0) = self.mode { Some(share) } else { None }
    }

    pub fn is_indexing(&self) -> bool {
        self.indexed().is_some()
    }

    /// Whether more is to come.
    pub fn is_growing(&self) -> bool {
        self.is_live() || self.is_indexing()
    }

    /// A channel, and the virtual ones that it carries.
    pub fn channels_in(&self, id: ChannelId) -> Vec<ChannelId> {
        let all = ChannelId::all().zip(&self.state.channels);
        let riders = all.filter(|(_, channel)| channel.carrier == Some(id)).map(|(id, _)| id);
        [id].into_iter().chain(riders).collect()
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

pub(crate) fn extent(scene: &Scene) -> Extent {
    scene.history.as_ref().map(History::extent).unwrap_or_default()
}

/// The newest state of a recording that is still being indexed.
fn indexed(scene: &Scene) -> Option<Arc<State>> {
    let history = scene.history.as_ref().filter(|_| matches!(scene.mode, Mode::Replay(_, ..1.0)));
    history.map(History::latest)
}
