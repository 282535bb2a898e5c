//! What a stretch of events comes to, so that wide views need not read them.
//!
//! A `tracker` follows the state, and adds up each [`Track`] in the bins of a `grid`. A
//! [`Summariser`] does that with bins that widen as its stretch grows, and `pack`s them. An
//! [`Artist`] makes a [`Picture`], whose bins are a screen's columns: from summaries where they are
//! fine enough, and elsewhere by playing the events to the same tracker.

mod artist;
mod grid;
mod landmark;
mod levels;
mod pack;
pub(crate) mod painter;
mod picture;
mod spread;
mod track;
mod tracker;

use ipcscope_model::Event;
use ipcscope_trace::State;
use serde::{Deserialize, Serialize};

pub use artist::Artist;
use grid::Grid;
use landmark::Landmarks;
pub use landmark::{Landmark, Sign};
use pack::Packed;
pub use picture::{Flight, Picture, Slice, Window};
pub use spread::Spread;
use spread::Spreads;
pub use track::Track;
use tracker::Tracker;

/// One stretch of a trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// When it began.
    pub since_ns: u64,
    /// When it ended.
    pub until_ns: u64,
    /// Of each channel that had gets, in the order of their ids.
    pub latencies: Vec<Spread>,
    /// In order of time: every finding, and of the rest, those that are not close behind their like.
    pub landmarks: Vec<Landmark>,
    cores: Packed,
    channels: Packed,
}

/// Makes a [`Summary`] from every event of a stretch.
#[derive(Clone)]
pub struct Summariser {
    since_ns: u64,
    tracker: Tracker,
    spreads: Spreads,
    landmarks: Landmarks,
}

impl Summariser {
    /// For the events that follow `state`.
    pub fn new(state: &State) -> Self {
        // A crowd of channels has its own bins, so that it does not widen the cores'.
        let cores = Grid::widening(state.now_ns, 32_000, 250);
        let channels = Grid::widening(state.now_ns, 12_000, 25);
        let mut tracker = Tracker::new(cores, channels);
        tracker.start(state);
        let landmarks = Landmarks::after(state);
        Self { since_ns: state.now_ns, tracker, spreads: Spreads::default(), landmarks }
    }

    /// Takes in an event, with the state after it.
    #[inline]
    pub fn observe(&mut self, state: &State, event: &Event) {
        self.tracker.observe(state, event);
        self.spreads.observe(state, event);
        self.landmarks.observe(state, event, self.tracker.cores.bin_ns());
    }

    /// The stretch so far, which ends at `state`.
    pub fn summary(&self, state: &State) -> Summary {
        let (mut tracker, mut landmarks) = (self.tracker.clone(), self.landmarks.clone());
        tracker.stop(state);
        landmarks.note_findings(state);
        Summary {
            since_ns: self.since_ns,
            until_ns: state.now_ns,
            latencies: self.spreads.all(),
            landmarks: landmarks.thinned(tracker.cores.bin_ns()),
            cores: Packed::of(&tracker.cores),
            channels: Packed::of(&tracker.levels.grid),
        }
    }
}
