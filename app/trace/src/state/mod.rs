//! The system as of one event: its cores, channels, pools and traps.

mod absence;
mod adapted;
mod apply;
mod balance;
mod blind;
mod breakdown;
mod call;
mod carrier;
mod causality;
mod chain;
mod channel;
mod clock;
mod console;
mod context;
mod core;
mod delay;
mod diagnosis;
mod grant;
mod group;
mod history;
mod hooks;
mod image;
mod inject;
mod io;
mod lane;
mod latencies;
mod link;
mod log;
mod message;
mod newest;
mod note;
mod occupation;
mod outage;
mod overflow;
mod pause;
mod point;
mod pool;
mod port;
mod property;
mod queue;
mod rare;
mod registry;
mod schedule;
mod setting;
mod stack;
mod standing;
mod start;
mod stop;
mod stranger;
mod tally;
mod trap;
mod typing;
mod uncommon;
mod variable;
mod wait;

use std::collections::{BTreeMap, HashMap};

use ipcscope_model::{ChannelId, ContextId, MessageId, Place, PoolId, Tables, printable};
use ipcscope_wire::layout::MAX_CORES;
use serde::{Deserialize, Serialize};

pub use self::core::{Activity, Core, Load};
pub use blind::{BlindSpot, BlindSpots, Blindness};
pub use breakdown::{Share, Usage};
pub use call::{Asks, Call};
pub(crate) use causality::Need;
pub use channel::{Channel, CoreSet, Traffic};
pub use console::{Console, ConsoleLine, Voice};
pub use context::{Context, Name};
pub use delay::{Explanation, Hop, Journey, Lineage, Part, Reason, Relation};
pub use diagnosis::{Clue, Config, Finding, FindingKind, Knot, Limits, Severity, Silence};
pub use grant::Grant;
use history::History;
pub use history::SAMPLE_NS;
pub use image::Images;
pub use inject::{Recipient, Unsendable, name_hint};
pub use lane::Waiting;
pub use latencies::Latencies;
pub use link::Link;
pub use occupation::Occupation;
pub use outage::Outages;
pub use pause::Pauses;
use point::Point;
pub use pool::{Custody, Descriptor, Pool};
pub use port::{Port, PortEnd};
pub use property::Accumulator;
pub use queue::Queued;
use registry::Registry;
pub use schedule::Work;
pub use stack::Stacks;
pub(crate) use standing::{Counters, Latest, Standing};
pub use start::Start;
pub use stop::Stops;
pub use trap::Trap;
pub use typing::Typing;
pub use variable::{Accessor, Variable};
pub use wait::Wait;

/// The system as of one event. All its text is safe to print.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    /// The target's time since the trace began.
    pub now_ns: u64,
    /// When the host began to watch. Before that, there is only what the rings still held.
    pub attached_ns: u64,
    /// By index, which is the order of the images.
    pub cores: Vec<Core>,
    /// By [`ChannelId`], in the order that they were first seen.
    pub channels: Vec<Channel>,
    /// By [`PoolId`].
    pub pools: Vec<Pool>,
    /// By [`ContextId`].
    pub contexts: Vec<Context>,
    /// By [`SourceId`](ipcscope_model::SourceId).
    pub sources: Vec<Place>,
    /// The newest, and those that findings tell of, in order of time. See [`State::trap`].
    pub traps: Vec<Trap>,
    /// In order of time.
    pub findings: Vec<Finding>,
    /// The probe's work.
    pub link: Link,
    /// What the firmware has printed and read.
    pub console: Console,
    /// The types of messages and variables.
    pub typing: Typing,
    /// What each image holds.
    pub images: Images,
    /// Backtraces, and the use of stacks.
    pub stacks: Stacks,
    /// Why the debugger stopped each core.
    pub stops: Stops,
    /// The halts that were made to read the chip.
    pub pauses: Pauses,
    /// When the host could not see the target.
    pub outages: Outages,
    /// What the trace does not show.
    pub blind_spots: BlindSpots,
    /// How far off the time between two cores' events may be by now. 0 if all share a clock.
    pub skew_ns: u64,
    absences: absence::Absences,
    diagnosis: diagnosis::Diagnosis,
    freezes: clock::Freezes,
    registry: Registry,
    routes: Vec<call::Route>,
    chains: HashMap<chain::Buffer, chain::Links>,
    clients: Vec<io::Client>,
    /// By turn.
    grants: BTreeMap<u32, ContextId>,
    /// By core, then by slot. In an array, a core's place is worked out once for a run of its events.
    points: [Vec<Point>; MAX_CORES],
    /// The latest of the cores' `held_until_ns`.
    any_held_until_ns: u64,
    /// By core.
    settings: Vec<setting::Held>,
    /// The tables that each core has said are full.
    overflows: Vec<u8>,
    /// Log lines that any of several cores may have written.
    coreless_events: u64,
    next_message: message::NextMessage,
    /// Rises at each end of each gap, on any core.
    era: u32,
    open_gaps: u32,
    /// The cores whose tables have not been read since their latest gap.
    unread: CoreSet,
    /// The channels with one among their slowest messages that is yet to be explained.
    unexplained: Vec<ChannelId>,
    from_reset: bool,
}

/// What an event or a wait is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Subject {
    /// Only its core.
    None,
    /// A channel.
    Channel(ChannelId),
    /// A pool.
    Pool(PoolId),
    /// Any other named thing.
    Context(ContextId),
}

impl State {
    pub(crate) fn new(cores: usize, from_reset: bool) -> Self {
        let core = |id| {
            let mut core = Core::default();
            (core.id, core.name) = (id, format!("core{id}"));
            core
        };
        let mut state = Self {
            now_ns: 0,
            attached_ns: 0,
            cores: (0..cores as u8).map(core).collect(),
            channels: Vec::new(),
            pools: Vec::new(),
            contexts: Vec::new(),
            sources: Vec::new(),
            traps: Vec::new(),
            findings: Vec::new(),
            link: Link::default(),
            console: Console::default(),
            typing: Typing::default(),
            images: Images::default(),
            stacks: Stacks::default(),
            stops: Stops::default(),
            blind_spots: BlindSpots::default(),
            pauses: Pauses::default(),
            outages: Outages::default(),
            skew_ns: 0,
            absences: Default::default(),
            diagnosis: Default::default(),
            freezes: Default::default(),
            registry: Registry::default(),
            routes: Vec::new(),
            chains: HashMap::new(),
            clients: Vec::new(),
            grants: BTreeMap::new(),
            points: Default::default(),
            any_held_until_ns: 0,
            settings: vec![setting::Held::default(); cores],
            overflows: vec![0; cores],
            coreless_events: 0,
            next_message: message::NextMessage(MessageId::MIN),
            era: 0,
            open_gaps: 0,
            unread: CoreSet::default(),
            unexplained: Vec::new(),
            from_reset,
        };
        if !from_reset {
            state.begin_unwatched();
        }
        state
    }

    /// The events in the trace.
    pub fn events(&self) -> u64 {
        self.cores.iter().map(|core| core.events).sum::<u64>() + self.coreless_events
    }

    /// The events that are missing from it.
    pub fn lost(&self) -> u64 {
        self.cores.iter().map(|core| core.lost).sum()
    }

    /// Whether more may be missing, since an agent has lost its memory.
    pub fn has_unknown_loss(&self) -> bool {
        self.cores.iter().any(|core| core.has_unknown_loss)
    }

    /// Whether any events may be missing, counted or not.
    pub fn has_loss(&self) -> bool {
        self.cores.iter().any(Core::has_loss)
    }

    /// The name of `subject`, which is empty for [`Subject::None`].
    pub fn name(&self, subject: Subject) -> &str {
        match subject {
            Subject::None => "",
            Subject::Channel(id) => &self.channels[id.index()].name,
            Subject::Pool(id) => &self.pools[id.index()].name,
            Subject::Context(id) => &self.contexts[id.index()].name,
        }
    }

    /// The core at `index` as sentences name it: `core 1 (dsp)`.
    pub fn core_label(&self, index: usize) -> String {
        format!("core {} ({})", self.cores[index].id, self.cores[index].name)
    }

    #[inline]
    pub(crate) fn advance(&mut self, now_ns: i64) {
        self.now_ns = now_ns.max(self.now_ns as i64) as u64;
    }

    /// Notes what a core's tables say, ahead of the events that need it.
    pub(crate) fn define(&mut self, core: usize, tables: &Tables) {
        let status = &tables.status;
        self.cores[core].id = status.id;
        self.cores[core].name = tables
            .symbols
            .text(status.name)
            .map_or_else(|| format!("core{}", status.id), printable);
        (self.cores[core].clock_hz, self.cores[core].shares_clock) =
            (Some(status.hz), status.clock_shared != 0);
        self.note_presence(core);
        self.define_objects(core, tables);
        self.note_attempts(core, tables);
        self.define_points(core, tables);
        self.apply_all_properties();
        self.note_overflows(core, tables);
    }
}
