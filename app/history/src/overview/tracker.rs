//! Adds up the tracks. What lasts is read from the state, which has already paired its two ends.

use ipcscope_model::{Event, Kind};
use ipcscope_trace::{Blindness, Occupation, State};

use super::grid::{Grid, Row};
use super::levels::Levels;
use super::{Slice, Track};

/// A reading of the tables changes the state with no event, so all is looked over this often.
const REVIEW_NS: u64 = 10_000_000;

#[derive(Clone)]
pub(super) struct Tracker {
    pub cores: Grid,
    pub levels: Levels,
    /// If they are wanted, the slices in the window that are at least half a bin long.
    pub slices: Option<Vec<Slice>>,
    lanes: Vec<Lane>,
    /// The tracks that a core is in, while they are compared with those that it was in.
    current: Vec<Track>,
    now_ns: u64,
    review_ns: u64,
    /// How many blind spots had ended, and how often they had changed.
    spots: (u64, u64),
}

#[derive(Clone)]
struct Lane {
    open: Vec<Open>,
    events: Row,
    puts: Row,
    gets: Row,
}

#[derive(Clone)]
struct Open {
    track: Track,
    row: Row,
    since_ns: u64,
    /// Whether an event began it.
    is_seen: bool,
}

impl Tracker {
    pub fn new(cores: Grid, channels: Grid) -> Self {
        let (levels, (lanes, current, spots)) = (Levels::new(channels), Default::default());
        Self { cores, levels, slices: None, lanes, current, now_ns: 0, review_ns: 0, spots }
    }

    /// Begins to follow the trace from `state`.
    pub fn start(&mut self, state: &State) {
        let lane = |core| {
            let counts = [Track::Events(core), Track::Puts(core), Track::Gets(core)];
            let [events, puts, gets] = counts.map(|track| self.cores.row(track));
            Lane { open: Vec::new(), events, puts, gets }
        };
        self.lanes = (0..state.cores.len() as u8).map(lane).collect();
        self.spots.0 = state.blind_spots.ended();
        self.advance(state.now_ns);
        self.review(state);
    }

    /// Adds what is still under way at `state`.
    pub fn stop(&mut self, state: &State) {
        // What only the tables told has held since the last event, as when a target hangs.
        if self.spots.1 == state.blind_spots.changes() {
            self.review(state);
        }
        self.advance(state.now_ns);
        self.end_gaps(state);
        self.current.clear();
        (0..self.lanes.len()).for_each(|core| self.change(core, self.now_ns, false));
        self.levels.stop();
    }

    #[inline]
    pub fn observe(&mut self, state: &State, event: &Event) {
        self.advance(event.time_ns);
        let is_due = self.now_ns >= self.review_ns || self.spots.1 != state.blind_spots.changes();
        if is_due {
            self.end_gaps(state);
        }
        let (core, lane) = (usize::from(event.core), &self.lanes[usize::from(event.core)]);
        self.cores.count(lane.events);
        match event.kind {
            Kind::Put | Kind::Get => {
                self.cores.count(if event.kind == Kind::Put { lane.puts } else { lane.gets });
                self.levels.observe_channel(state, event);
            }
            Kind::Enter | Kind::Exit | Kind::Idle | Kind::Wake | Kind::Wait | Kind::Resume => {
                self.look_at_core(state, core, true)
            }
            Kind::Retract | Kind::Create | Kind::Delete => {
                self.levels.observe_channel(state, event)
            }
            Kind::Alloc | Kind::Copy(..) | Kind::Free if let Some(id) = event.pool => {
                self.levels.look_at_pool(state, id)
            }
            Kind::Refuse(_) => self.count(Track::Refusals(event.core)),
            Kind::Gap(_) => self.count(Track::Gaps(event.core)),
            Kind::Trap(_) | Kind::Halt | Kind::Continue => self.look_at_core(state, core, true),
            Kind::Boot | Kind::Launch(_) | Kind::Finish(..) => self.review(state),
            _ => {}
        }
        if is_due {
            self.review(state);
        }
    }

    #[inline]
    fn advance(&mut self, now_ns: u64) {
        self.now_ns = now_ns;
        self.cores.advance(now_ns);
        self.levels.advance(now_ns);
    }

    fn count(&mut self, track: Track) {
        let row = self.cores.row(track);
        self.cores.count(row);
    }

    /// No event ends a gap, and what follows one is unknown until the next.
    #[cold]
    fn end_gaps(&mut self, state: &State) {
        let before = std::mem::replace(&mut self.spots.0, state.blind_spots.ended());
        let ended = state.blind_spots.ended_since(before).iter();
        for gap in ended.filter(|spot| matches!(spot.cause, Blindness::Gap(_))) {
            let since_ns = self.lanes[gap.core].open.iter().map(|open| open.since_ns);
            let time_ns = since_ns.fold(gap.until_ns, u64::max).min(self.now_ns);
            self.current = vec![Track::Does(gap.core as u8, Occupation::Unknown)];
            self.change(gap.core, time_ns, false);
        }
    }

    #[cold]
    fn review(&mut self, state: &State) {
        self.review_ns = (self.now_ns - self.now_ns % REVIEW_NS).saturating_add(REVIEW_NS);
        self.spots.1 = state.blind_spots.changes();
        (0..self.lanes.len()).for_each(|core| self.look_at_core(state, core, false));
        self.levels.review(state);
    }

    fn look_at_core(&mut self, state: &State, index: usize, is_seen: bool) {
        let (core, id, occupation) = (&state.cores[index], index as u8, state.occupation(index));
        self.current.clear();
        self.current.push(Track::Does(id, occupation));
        if !matches!(occupation, Occupation::Lost | Occupation::Trapped | Occupation::Off) {
            self.current.extend(core.nesting().map(|context| Track::Inside(id, context)));
            self.current.extend(core.awaited().map(|subject| Track::Awaits(id, subject)));
            self.current.extend(core.is_atomic().then_some(Track::Atomic(id)));
        }
        self.change(index, self.now_ns, is_seen);
    }

    /// Ends what is open on `core` but not current, and begins what is current but not open.
    fn change(&mut self, core: usize, time_ns: u64, is_seen: bool) {
        let Self { cores: grid, slices, lanes, current, .. } = self;
        let open = &mut lanes[core].open;
        open.retain(|&Open { track, row, since_ns, is_seen: began }| {
            let goes_on = current.contains(&track);
            if !goes_on && time_ns > since_ns {
                grid.spend(row, since_ns..time_ns);
                if let Some(slices) = slices
                    && time_ns - since_ns >= grid.bin_ns() / 2
                    && !grid.window().columns_of(since_ns..time_ns).is_empty()
                {
                    let is_whole = began && is_seen;
                    slices.push(Slice { track, since_ns, until_ns: time_ns, is_whole });
                }
            }
            goes_on
        });
        for &track in &*current {
            if open.iter().all(|it| it.track != track) {
                open.push(Open { track, row: grid.row(track), since_ns: time_ns, is_seen });
            }
        }
    }
}
