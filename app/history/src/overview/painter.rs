//! Fills a picture, oldest first, from summaries and from events.

use ipcscope_model::{ChannelId, Event};
use ipcscope_trace::State;

use super::grid::Grid;
use super::landmark::Landmarks;
use super::tracker::Tracker;
use super::{Flight, Landmark, Picture, Summary, Window};

/// Past this many, only the messages that took more than a column are kept, up to as many again.
const MOST_FLIGHTS: usize = 4096;

#[derive(Clone)]
pub(crate) struct Painter {
    pub window: Window,
    tracker: Tracker,
    /// Of the events that are being read.
    passing: Option<Landmarks>,
    landmarks: Vec<Landmark>,
    flights: Vec<Flight>,
    channel_bin_ns: u64,
}

impl Painter {
    pub fn new(window: Window) -> Self {
        let mut tracker = Tracker::new(Grid::fixed(window), Grid::fixed(window));
        tracker.slices = Some(Vec::new());
        let (landmarks, flights) = Default::default();
        Self {
            window,
            tracker,
            passing: None,
            landmarks,
            flights,
            channel_bin_ns: window.column_ns,
        }
    }

    pub fn add(&mut self, summary: &Summary) {
        // It does not say which of the messages that waited were got in it.
        self.flights.retain(|flight| flight.got.is_some());
        let span = summary.since_ns..summary.until_ns.saturating_add(1);
        summary.cores.add_to(&mut self.tracker.cores, span.clone());
        summary.channels.add_to(&mut self.tracker.levels.grid, span);
        self.add_landmarks(&summary.landmarks);
        self.channel_bin_ns = self.channel_bin_ns.max(summary.channels.bin_ns);
    }

    fn add_landmarks(&mut self, landmarks: &[Landmark]) {
        let shown = landmarks.iter().filter(|it| self.window.column_of(it.time_ns).is_some());
        self.landmarks.extend(shown.cloned());
    }

    /// The events that follow `state` come next.
    pub fn start(&mut self, state: &State) {
        self.tracker.start(state);
        self.passing = Some(Landmarks::after(state));
    }

    #[inline]
    pub fn observe(&mut self, state: &State, event: &Event) {
        self.tracker.observe(state, event);
        if event.time_ns < self.window.since_ns() {
            return;
        }
        if let Some(landmarks) = &mut self.passing {
            landmarks.observe(state, event, self.window.column_ns);
        }
        let is_wanted = |ns| self.flights.len() < MOST_FLIGHTS || ns > self.window.column_ns;
        if is_wanted(event.latency.map_or(0, |latency| latency.ns))
            && let Some(journey) = state.journey(event)
        {
            self.add_flight(Flight {
                message: journey.message,
                channel: journey.channel,
                put: (journey.writer, journey.put_ns),
                got: Some((journey.reader, journey.got_ns)),
            });
        }
    }

    fn add_flight(&mut self, flight: Flight) {
        if self.flights.len() < 2 * MOST_FLIGHTS && flight.put.1 < self.window.until_ns() {
            self.flights.push(flight);
        }
    }

    /// No event comes after `state`.
    pub fn stop(&mut self, state: &State) {
        let Some(mut landmarks) = self.passing.take() else { return };
        self.tracker.stop(state);
        landmarks.note_findings(state);
        self.add_landmarks(&landmarks.all);
        for (channel, queue) in ChannelId::all().zip(&state.channels) {
            // After a gap, nobody knows whether they still wait.
            for waiting in queue.waiting().into_iter().filter(|_| queue.depth().is_some()) {
                let put = (waiting.writer.into(), waiting.since_ns);
                self.add_flight(Flight { message: waiting.message, channel, put, got: None });
            }
        }
    }

    pub fn picture(self) -> Picture {
        let Self { window, tracker, landmarks, flights, channel_bin_ns, .. } = self;
        let rows = tracker.cores.rows.into_iter().chain(tracker.levels.grid.rows);
        let used = rows.filter(|(_, figures)| figures.iter().any(|&figure| figure != 0));
        let tracks = used.map(|(track, mut figures)| {
            figures.resize(window.columns, 0);
            (track, figures)
        });
        let (tracks, slices) = (tracks.collect(), tracker.slices.unwrap_or_default());
        Picture { window, tracks, landmarks, slices, flights, channel_bin_ns }
    }
}
