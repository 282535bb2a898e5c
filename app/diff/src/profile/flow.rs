//! What is kept of one channel, of the asks on one port, or of one call.

use ipcscope_model::{ChannelId, Event, slot};
use ipcscope_trace::Pauses;

use super::habit::{Habit, Moment};
use super::lateness::Lateness;
use super::sequence::Sequence;
use super::spread::{Spread, Tally};
use super::totals::Totals;
use super::{FEWEST, Slices};

/// What tells a flow from the others, and finds it in another run. Namesakes share one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub name: String,
    pub sort: Sort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Channel,
    Asks,
    Call,
}

impl Key {
    pub fn label(&self) -> String {
        match self.sort {
            Sort::Channel => self.name.clone(),
            Sort::Asks => format!("{} (asks)", self.name),
            Sort::Call => format!("{} (call)", self.name),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Flow {
    /// The first channel of its name. `None` for a call.
    pub channel: Option<ChannelId>,
    /// When it was first known to exist.
    pub known_since_ns: u64,
    pub totals: Totals,
    /// By slice.
    measures: Vec<Measures>,
    pub last_put: Option<Moment>,
    /// When that was, or else when the measuring began, with the total and the host's lateness then.
    pub last: Option<(u64, u64, u64)>,
    pub longest_pause_ns: u64,
    pub slowest: Option<(u64, Moment)>,
    pub deepest: Option<(u64, Moment)>,
    /// The messages that waited while all of an emulated board's cores slept.
    pub slept: u64,
    /// By core.
    pub writers: Vec<Habit>,
    pub readers: Vec<Habit>,
    /// A put was refused, or an ask timed out or failed.
    pub failures: Habit,
    /// A message was got before one that was put earlier.
    pub overtakes: Habit,
    newest_got_ns: u64,
    batches: Batches,
    pub sequence: Sequence,
}

#[derive(Clone, Debug, Default)]
struct Measures {
    latencies: Tally,
    depths: Tally,
    /// The sum of the squares of the pauses between puts, which says how bursty they are.
    squares: f64,
}

/// Messages that waited together, and so may have been held up by one cause.
#[derive(Clone, Debug, Default)]
struct Batches {
    /// When the latest batch's first message was got, and how many it has so far.
    latest: (u64, f64),
    messages: f64,
    /// The sum of the squares of their sizes.
    squares: f64,
}

impl Batches {
    #[inline]
    fn add(&mut self, put_ns: u64, got_ns: u64) {
        if put_ns >= self.latest.0 {
            self.latest = (got_ns, 0.0);
        }
        self.squares += 2.0 * self.latest.1 + 1.0;
        self.latest.1 += 1.0;
        self.messages += 1.0;
    }
}

/// Where an event stands in its trace.
#[derive(Clone, Copy)]
pub struct At<'a> {
    pub event: &'a Event,
    pub number: u64,
    pub slice: usize,
    pub start_ns: u64,
    pub lateness: &'a Lateness,
    pub pauses: &'a Pauses,
}

impl At<'_> {
    /// Whether a halt for reading may have left the event's queue fuller than it would have been.
    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.pauses.any() && self.pauses.may_crowd(self.event.channel, self.event.time_ns)
    }
}

impl Flow {
    /// Sees a put or an ask, after which the target has counted `total` of them, if that is known.
    #[inline]
    pub fn begin(&mut self, at: At<'_>, total: Option<u64>) {
        let At { event, number, .. } = at;
        let (last_ns, last_total, _) = self.last.unwrap_or((at.start_ns, u64::MAX, 0));
        let more = total.map_or(1, |total| total.saturating_sub(last_total).max(1));
        let pause_ns = event.time_ns - last_ns;
        let mut square = (pause_ns as f64).powi(2);
        if more > 1 {
            // Those that were not seen are taken to be evenly spread.
            square /= more as f64;
            self.sequence.interrupt();
        } else if self.last.is_some() {
            self.longest_pause_ns = self.longest_pause_ns.max(pause_ns);
        }
        slot(&mut self.measures, at.slice).squares += square;
        self.last = Some((event.time_ns, total.unwrap_or(0), at.lateness.with(at.pauses)));
        self.last_put = Some(Moment::new(number, event));
        self.totals.seen.sent += 1;
        if !event.injected {
            slot(&mut self.writers, event.core.into()).note(number, event);
        }
    }

    /// Sees the depth after a put.
    #[inline]
    pub fn gauge(&mut self, at: At<'_>, depth: u64) {
        let is_sure = at.lateness.is_calm(at.event.time_ns) && !at.is_crowded();
        let least = if is_sure { depth } else { 0 };
        slot(&mut self.measures, at.slice).depths.add([least, depth, depth]);
        self.totals.gauged += 1;
        if self.deepest.as_ref().is_none_or(|(most, _)| least > *most) {
            self.deepest = Some((least, Moment::new(at.number, at.event)));
        }
    }

    /// Sees a get or an answer.
    #[inline]
    pub fn end(&mut self, at: At<'_>) {
        let At { event, number, .. } = at;
        slot(&mut self.readers, event.core.into()).note(number, event);
        let Some(latency) = event.latency else { return };
        self.totals.seen.received += 1;
        let since_ns = event.time_ns.saturating_sub(latency.ns);
        if since_ns < at.start_ns {
            return;
        }
        let (doubt_ns, late_ns) = (u64::from(latency.uncertainty_ns), at.lateness.since(since_ns));
        let least = latency.ns.saturating_sub(doubt_ns).saturating_sub(late_ns);
        let readings = [least, latency.ns, latency.ns.saturating_add(doubt_ns)];
        slot(&mut self.measures, at.slice).latencies.add(readings);
        self.batches.add(since_ns, event.time_ns);
        self.slept += u64::from(at.lateness.has_slept(since_ns));
        if self.slowest.as_ref().is_none_or(|(most, _)| least > *most) {
            self.slowest = Some((least, Moment::new(number, event)));
        }
        if since_ns + 2 * doubt_ns < self.newest_got_ns && late_ns == 0 {
            self.overtakes.note(number, event);
        }
        // Half of a halt has been taken off its latency, so it was put that much earlier.
        let halted_ns = if at.pauses.any() { doubt_ns } else { 0 };
        self.newest_got_ns = self.newest_got_ns.max(since_ns.saturating_sub(halted_ns));
    }

    fn within(&self, slices: Slices) -> impl Iterator<Item = &Measures> {
        self.measures.iter().take(slices.end).skip(slices.start)
    }

    /// Counters tell late of what a gap hid, so all that the run lacks is held against any part of it.
    pub fn latencies(&self, slices: Slices) -> Spread {
        let tallies = self.within(slices).map(|it| &it.latencies);
        Spread::new(tallies, self.totals.untimed(), u64::MAX)
    }

    pub fn depths(&self, slices: Slices, capacity: Option<u64>) -> Spread {
        let tallies = self.within(slices).map(|it| &it.depths);
        Spread::new(tallies, self.totals.ungauged(), capacity.unwrap_or(u64::MAX))
    }

    /// Whether enough of its messages do for an emulator's host to move its p99.
    pub fn waits_through_sleep(&self) -> bool {
        self.slept > self.totals.seen.received / 200
    }

    /// How many of its messages say only as much as one that came alone.
    pub fn batch_size(&self) -> f64 {
        (self.batches.squares / self.batches.messages).max(1.0)
    }

    /// The variance of a count of its messages, for each message: 0 if they come like clockwork, 1
    /// if at random, and more if in bursts.
    pub fn dispersion(&self, length_ns: u64, end_ns: u64) -> f64 {
        let last_pause_ns = self.last.map_or(length_ns, |(last_ns, ..)| end_ns - last_ns);
        let squares: f64 = self.measures.iter().map(|it| it.squares).sum();
        let is_whole = self.totals.unseen() == 0;
        // While a channel is muted, its pauses are not seen.
        let squares = squares + if is_whole { (last_pause_ns as f64).powi(2) } else { 0.0 };
        let dispersion = self.totals.sent() as f64 * squares / (length_ns as f64).powi(2) - 1.0;
        // A few pauses may be even by chance.
        dispersion.max(if is_whole && self.totals.sent() >= FEWEST { 0.0 } else { 1.0 })
    }
}
