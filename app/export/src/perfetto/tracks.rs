//! The rows of the timeline. Each is described when it is first used.

use foldhash::HashSet;
use ipcscope_model::{ChannelId, PoolId};
use ipcscope_trace::{State, Subject};

use super::protos::{CounterDescriptor, TrackDescriptor};
use super::sequence::Sequence;

/// Slices on one track must nest, so whatever can overlap has a track of its own. Cores are by index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Track {
    /// Its tasks, handlers and interrupts, and its instants.
    Core(u8),
    Atomic(u8),
    Sleep(u8),
    Wait(u8, Subject),
    Gaps(u8),
    Halts(u8),
    Traps(u8),
    Findings,
    /// The lines that any of several cores may have logged.
    Logs,
    Channels,
    Depth(ChannelId),
    Pools,
    InUse(PoolId),
}

impl Track {
    /// Small for the busy tracks, since every event states it.
    #[inline]
    pub fn uuid(self) -> u64 {
        let of_core = |core: u8, id: u32| u64::from(id) << 8 | u64::from(core);
        let (sort, which) = match self {
            Self::Core(core) => (1, core.into()),
            Self::Atomic(core) => (2, core.into()),
            Self::Sleep(core) => (3, core.into()),
            Self::Wait(core, Subject::None) => (4, core.into()),
            Self::Wait(core, Subject::Channel(id)) => (5, of_core(core, id.index() as u32)),
            Self::Wait(core, Subject::Pool(id)) => (6, of_core(core, id.index() as u32)),
            Self::Wait(core, Subject::Context(id)) => (7, of_core(core, id.index() as u32)),
            Self::Gaps(core) => (8, core.into()),
            Self::Halts(core) => (9, core.into()),
            Self::Traps(core) => (10, core.into()),
            Self::Depth(id) => (11, id.index() as u64),
            Self::InUse(id) => (12, id.index() as u64),
            Self::Findings => (13, 0),
            Self::Logs => (13, 1),
            Self::Channels => (13, 2),
            Self::Pools => (13, 3),
        };
        which << 4 | sort
    }

    /// Trouble has none, so that no closed group hides it.
    fn parent(self) -> Option<Self> {
        match self {
            Self::Atomic(core) | Self::Sleep(core) | Self::Wait(core, _) => Some(Self::Core(core)),
            Self::Depth(_) => Some(Self::Channels),
            Self::InUse(_) => Some(Self::Pools),
            _ => None,
        }
    }

    fn name(self, state: &State) -> String {
        match self {
            Self::Core(core) => state.core_label(core.into()),
            Self::Atomic(_) => "atomic sections".into(),
            Self::Sleep(_) => "sleep".into(),
            Self::Wait(_, Subject::None) => "waits".into(),
            Self::Wait(_, subject) => format!("waits for {}", state.name(subject)),
            Self::Gaps(core) => format!("{}: gaps", state.core_label(core.into())),
            Self::Halts(core) => format!("{}: halts", state.core_label(core.into())),
            Self::Traps(core) => format!("{}: traps", state.core_label(core.into())),
            Self::Findings => "findings".into(),
            Self::Logs => "logs".into(),
            Self::Channels => "channels".into(),
            Self::Depth(id) => format!("{} depth", state.channels[id.index()].name),
            Self::Pools => "pools".into(),
            Self::InUse(id) => format!("{} in use", state.pools[id.index()].name),
        }
    }
}

/// The tracks that have been described.
#[derive(Default)]
pub struct Tracks(HashSet<u64>);

impl Tracks {
    /// The uuid of `track`, which is described now if it has not been.
    #[inline]
    pub fn open(&mut self, track: Track, state: &State, sequence: &mut Sequence) -> u64 {
        let uuid = track.uuid();
        if !self.0.contains(&uuid) {
            self.describe(track, state, sequence);
        }
        uuid
    }

    #[cold]
    fn describe(&mut self, track: Track, state: &State, sequence: &mut Sequence) {
        let parent_uuid = track.parent().map_or(0, |parent| self.open(parent, state, sequence));
        let is_counter = matches!(track, Track::Depth(_) | Track::InUse(_));
        let counter = is_counter.then_some(CounterDescriptor {});
        let (uuid, name) = (track.uuid(), track.name(state));
        sequence.describe(TrackDescriptor { uuid, name, parent_uuid, counter });
        self.0.insert(uuid);
    }
}
