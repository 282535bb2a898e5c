//! A picture, read by the columns of the screen.

use std::ops::Range;

use ipcscope_history::overview::{Flight, Landmark, Picture, Slice, Track, Window};
use ipcscope_model::ChannelId;
use ipcscope_trace::{Channel, Occupation, State, Subject};

use crate::Dashboard;

pub struct Sheet<'a> {
    pub dashboard: &'a Dashboard,
    /// The newest, which has every name.
    pub state: &'a State,
    pub picture: &'a Picture,
    pub window: Window,
    /// The selected message.
    pub message: Option<Flight>,
    /// The picture's column for each of the window's. One of another zoom stands in until the right one comes.
    sources: Vec<Option<usize>>,
    /// By core and then by column, what its time went to.
    times: Vec<Vec<Vec<(Occupation, u64)>>>,
}

impl<'a> Sheet<'a> {
    pub fn new(dashboard: &'a Dashboard, picture: &'a Picture, window: Window) -> Self {
        let state = &dashboard.latest.state;
        let source = |column| picture.window.column_of(window.times_of(column).start);
        let sources: Vec<_> = (0..window.columns).map(source).collect();
        let of_core = |(track, figures)| match track {
            &Track::Does(core, occupation) => Some((usize::from(core), occupation, figures)),
            _ => None,
        };
        let mut tracks: Vec<(_, _, &Vec<u64>)> =
            picture.tracks.iter().filter_map(of_core).collect();
        tracks.retain(|(core, ..)| *core < state.cores.len());
        // Ties must not be settled by the order of a hash table.
        tracks.sort_by_key(|(_, occupation, _)| rank(*occupation));
        let mut times = vec![vec![Vec::new(); window.columns]; state.cores.len()];
        for (core, occupation, figures) in tracks {
            for (column, source) in times[core].iter_mut().zip(&sources) {
                column
                    .extend(source.map(|at| (occupation, figures[at])).filter(|(_, ns)| *ns != 0));
            }
        }
        Self { dashboard, state, picture, window, message: None, sources, times }
    }

    /// Whether the picture is not yet the one for this window.
    pub fn is_stand_in(&self) -> bool {
        self.picture.window.column_ns != self.window.column_ns || self.sources.contains(&None)
    }

    pub fn columns(&self) -> Range<usize> {
        0..self.window.columns
    }

    pub fn cursor_ns(&self) -> u64 {
        self.dashboard.cursor().time_ns
    }

    /// The cursor's column.
    pub fn cursor(&self) -> usize {
        self.window.column_of(self.cursor_ns()).unwrap_or(0)
    }

    /// A figure for each column.
    pub fn figures(&self, track: Track) -> impl Iterator<Item = u64> + Clone {
        let figures = self.picture.tracks.get(&track);
        self.sources.iter().map(move |&source| figures.zip(source).map_or(0, |(all, at)| all[at]))
    }

    pub fn figure(&self, track: Track, column: usize) -> u64 {
        self.figures(track).nth(column).unwrap_or(0)
    }

    pub fn total(&self, track: Track) -> u64 {
        let is_used = self.picture.tracks.contains_key(&track);
        if is_used { self.figures(track).fold(0, u64::saturating_add) } else { 0 }
    }

    /// What a core's time in `column` went to, and how much of it.
    pub fn times(
        &self,
        core: u8,
        column: usize,
    ) -> impl Iterator<Item = (Occupation, u64)> + Clone {
        self.times[usize::from(core)][column].iter().copied()
    }

    /// How much of `column` the trace covers.
    pub fn covered_ns(&self, core: u8, column: usize) -> u64 {
        self.times(core, column).map(|(_, ns)| ns).fold(0, u64::saturating_add)
    }

    /// The share of the window that went to `track`, which is a time on `core`.
    pub fn share(&self, core: u8, track: Track) -> f64 {
        let all_ns: f64 = self.columns().map(|column| self.covered_ns(core, column) as f64).sum();
        (self.total(track) as f64 / all_ns.max(1.0)).min(1.0)
    }

    /// The slice of `track` that has `time_ns`, or that ends the trace there.
    pub fn slice(&self, track: Track, time_ns: u64) -> Option<&'a Slice> {
        let has_it =
            |it: &&Slice| (it.since_ns..it.until_ns + u64::from(!it.is_whole)).contains(&time_ns);
        self.picture.slices.iter().filter(|it| it.track == track).rfind(has_it)
    }

    /// Those in the window, each with its column.
    pub fn landmarks(&self) -> impl Iterator<Item = (usize, &'a Landmark)> {
        let placed = |it: &'a Landmark| Some((self.window.column_of(it.time_ns)?, it));
        self.picture.landmarks.iter().filter_map(placed)
    }

    pub fn channel(&self, id: ChannelId) -> Option<&'a Channel> {
        self.state.channels.get(id.index())
    }

    /// The history may be a moment ahead of the state, and so know of things that have no name yet.
    pub fn name(&self, subject: Subject) -> &'a str {
        let is_known = match subject {
            Subject::None => true,
            Subject::Channel(id) => id.index() < self.state.channels.len(),
            Subject::Pool(id) => id.index() < self.state.pools.len(),
            Subject::Context(id) => id.index() < self.state.contexts.len(),
        };
        if is_known { self.state.name(subject) } else { "…" }
    }
}

/// An order for subjects.
pub fn number(subject: Subject) -> (u8, usize) {
    match subject {
        Subject::None => (0, 0),
        Subject::Channel(id) => (1, id.index()),
        Subject::Pool(id) => (2, id.index()),
        Subject::Context(id) => (3, id.index()),
    }
}

fn rank(occupation: Occupation) -> (u8, usize) {
    match occupation {
        Occupation::Waits(subject) => number(subject),
        Occupation::Runs(id) => (4, id.index()),
        Occupation::Awake => (5, 0),
        Occupation::Asleep => (6, 0),
        Occupation::Halted => (7, 0),
        Occupation::Trapped => (8, 0),
        Occupation::Off => (9, 0),
        Occupation::Unknown => (10, 0),
        Occupation::Lost => (11, 0),
    }
}
