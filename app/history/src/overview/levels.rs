//! Adds up how full each channel and pool is, and how long gets take.

use ipcscope_model::{ChannelId, Event, PoolId};
use ipcscope_trace::{State, Subject};

use super::Track;
use super::grid::{Grid, Row};

#[derive(Clone)]
pub(super) struct Levels {
    pub grid: Grid,
    /// By id, each with the row of its latencies.
    channels: Vec<(Level, Option<Row>)>,
    pools: Vec<Level>,
    now_ns: u64,
}

#[derive(Clone)]
struct Level {
    of: Subject,
    depth: Option<u64>,
    since_ns: u64,
    row: Option<Row>,
}

impl Levels {
    pub fn new(grid: Grid) -> Self {
        Self { grid, channels: Vec::new(), pools: Vec::new(), now_ns: 0 }
    }

    #[inline]
    pub fn advance(&mut self, now_ns: u64) {
        self.now_ns = now_ns;
        self.grid.advance(now_ns);
    }

    pub fn review(&mut self, state: &State) {
        ChannelId::all().take(state.channels.len()).for_each(|id| self.look_at_channel(state, id));
        PoolId::all().take(state.pools.len()).for_each(|id| self.look_at_pool(state, id));
    }

    /// Adds each level since it last changed, and forgets it.
    pub fn stop(&mut self) {
        let channels = self.channels.drain(..).map(|(level, _)| level);
        channels
            .chain(self.pools.drain(..))
            .for_each(|mut it| it.settle(&mut self.grid, self.now_ns));
    }

    /// Takes in an event that may have moved its channel's depth, and its carrier's.
    #[inline]
    pub fn observe_channel(&mut self, state: &State, event: &Event) {
        let Some(id) = event.channel else { return };
        for id in [Some(id), state.channels[id.index()].carrier].into_iter().flatten() {
            self.look_at_channel(state, id);
            if let Some(latency) = event.latency {
                let (_, row) = &mut self.channels[id.index()];
                let row = *row.get_or_insert_with(|| self.grid.row(Track::Latency(id)));
                self.grid.hold(row, self.now_ns, self.now_ns, latency.ns);
            }
        }
    }

    #[inline]
    fn look_at_channel(&mut self, state: &State, id: ChannelId) {
        for new in self.channels.len()..id.index() + 1 {
            self.channels
                .push((Level::new(Subject::Channel(ChannelId::at(new)), self.now_ns), None));
        }
        let channel = &state.channels[id.index()];
        // A put to a full channel counts until it is retracted, but never waited there.
        let is_excess = |depth| depth > channel.depth_max && channel.capacity() == Some(depth - 1);
        let depth = channel.depth().map(|depth| depth - u64::from(is_excess(depth)));
        self.channels[id.index()].0.set(depth, &mut self.grid, self.now_ns);
    }

    #[inline]
    pub fn look_at_pool(&mut self, state: &State, id: PoolId) {
        for new in self.pools.len()..id.index() + 1 {
            self.pools.push(Level::new(Subject::Pool(PoolId::at(new)), self.now_ns));
        }
        let in_use = state.pools[id.index()].in_use().map(|count| count as u64);
        self.pools[id.index()].set(in_use, &mut self.grid, self.now_ns);
    }
}

impl Level {
    fn new(of: Subject, since_ns: u64) -> Self {
        Self { of, depth: Some(0), since_ns, row: None }
    }

    #[inline]
    fn set(&mut self, depth: Option<u64>, grid: &mut Grid, now_ns: u64) {
        if depth != self.depth {
            self.settle(grid, now_ns);
            self.depth = depth;
        }
    }

    #[inline]
    fn settle(&mut self, grid: &mut Grid, now_ns: u64) {
        let since_ns = std::mem::replace(&mut self.since_ns, now_ns);
        match self.depth {
            Some(0) => {}
            Some(depth) => {
                let row = *self.row.get_or_insert_with(|| grid.row(Track::Depth(self.of)));
                grid.hold(row, since_ns, now_ns, depth);
            }
            None => {
                let row = grid.row(Track::Doubt(self.of));
                grid.spend(row, since_ns..now_ns);
            }
        }
    }
}
