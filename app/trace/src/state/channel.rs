//! A channel: its totals, its latencies, and the messages that wait in it.

use ipcscope_model::{ChannelId, MessageId, SourceId};
use ipcscope_wire::vocabulary::ChannelKind;
use serde::{Deserialize, Serialize};

use super::balance::{Balance, Flow};
use super::carrier::Carried;
use super::delay::{Pace, Slowest};
use super::lane::{Lane, Waiting};
use super::newest::Progress;
use super::port::End;
use super::tally::add;
use super::{Accumulator, History, Latencies};

/// Puts are kept for their gets up to this many beyond a channel's capacity.
const SPARE_WAITING: usize = 4096;

/// Some of the cores, by index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CoreSet(u32);

impl CoreSet {
    pub(crate) fn insert(&mut self, core: usize) {
        self.0 |= 1 << core;
    }

    pub(crate) fn remove(&mut self, core: usize) {
        self.0 &= !(1 << core);
    }

    pub(crate) fn contains(self, core: usize) -> bool {
        self.0 >> core & 1 != 0
    }

    pub(crate) fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub(crate) fn extend(&mut self, others: Self) {
        self.0 |= others.0;
    }

    /// The cores, in rising order.
    pub fn iter(self) -> impl Iterator<Item = usize> {
        (0..u32::BITS as usize).filter(move |&core| self.contains(core))
    }
}

/// A channel. One that is made again with the same name carries on the same totals.
#[derive(Clone, Debug, Serialize, Deserialize)]
// What a put and a get touch comes first, to share cache lines.
#[repr(C, align(64))]
pub struct Channel {
    /// By the target's counters, so it includes puts that were lost or came before the trace.
    pub sent: u64,
    /// Likewise.
    pub received: u64,
    /// The most messages that were seen waiting.
    pub depth_max: u64,
    pub(crate) instance: u32,
    pub(crate) lane_capacity: u32,
    /// The size of each message, or the largest size.
    pub item_size: u32,
    /// Whether it no longer exists.
    pub deleted: bool,
    /// Whether some of its events are missing, so that `depth_max` and `latencies` may be too low.
    /// So may its totals, if it was deleted before its counters were read again.
    pub partial: bool,
    /// `None` if its registry entry was never seen.
    pub kind: Option<ChannelKind>,
    /// Puts less gets of the present instance.
    pub(crate) balance: Balance,
    pub(crate) lanes: Vec<Lane>,
    history: History<Traffic>,
    /// Of the messages whose put and get were both seen.
    pub latencies: Latencies,
    pub(crate) slowest: Slowest,
    pub(crate) pace: Pace,
    /// Safe to print. Its key, if no name is known.
    pub name: String,
    /// Where it was made.
    pub source: Option<SourceId>,
    /// The core that made it.
    pub creator: Option<usize>,
    /// The cores that get from it.
    pub readers: CoreSet,
    /// The cores that put to it.
    pub writers: CoreSet,
    /// Puts that failed.
    pub refused: u64,
    /// The faults that the host was seen to inject, for which the firmware is not to blame.
    pub faults: u64,
    /// The queue that it travels through, whose figures include its own.
    pub carrier: Option<ChannelId>,
    /// What holds back the signals to its reader.
    pub accumulator: Option<Accumulator>,
    /// Signals to its reader. With an accumulator, these are the ones at the watermark.
    pub notified: u64,
    /// When the latest was, and the index of its core.
    pub(crate) notified_at: Option<(i64, usize)>,
    /// The times that its accumulator's timer ran out.
    pub expired: u64,
    /// The channel whose requests it answers.
    pub(crate) requests: Option<ChannelId>,
    pub(crate) carried: Carried,
    /// A port's serving end and its peer.
    pub(crate) ends: Option<Box<[End; 2]>>,
    pub(crate) newest: Progress,
    pub(crate) key: u32,
}

/// A channel's traffic in one sample of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Traffic {
    /// Messages sent.
    pub sent: u32,
    /// The most that waited.
    pub depth: u32,
}

impl Channel {
    pub(crate) fn new(name: String, key: u32, instance: u32) -> Self {
        Self {
            name,
            kind: None,
            lane_capacity: 0,
            item_size: 0,
            source: None,
            creator: None,
            readers: CoreSet::default(),
            writers: CoreSet::default(),
            deleted: false,
            sent: 0,
            received: 0,
            refused: 0,
            faults: 0,
            depth_max: 0,
            latencies: Latencies::default(),
            partial: false,
            carrier: None,
            accumulator: None,
            notified: 0,
            notified_at: None,
            expired: 0,
            requests: None,
            carried: Carried::default(),
            ends: None,
            newest: Progress::default(),
            key,
            instance,
            balance: Balance::default(),
            lanes: Vec::new(),
            pace: Pace::default(),
            slowest: Slowest::default(),
            history: History::default(),
        }
    }

    /// Its kind, as reports name it.
    pub fn kind_name(&self) -> &'static str {
        match self.kind {
            Some(ChannelKind::Queue | ChannelKind::Deque) => "queue",
            Some(ChannelKind::Values | ChannelKind::OwnedValues) => "queue",
            Some(ChannelKind::Signal | ChannelKind::OwnedSignal) => "signal",
            Some(ChannelKind::Mailbox) => "mailbox",
            Some(ChannelKind::Pipe) => "pipe",
            Some(ChannelKind::Virtual) => "virtual",
            Some(ChannelKind::Dma) => "dma",
            Some(ChannelKind::Proxy) => "proxy",
            Some(ChannelKind::Port) => "port",
            Some(ChannelKind::Io) => "io",
            Some(ChannelKind::Host) => "host",
            None => "unknown",
        }
    }

    /// How many messages its writers can have waiting, if that is known.
    #[inline(never)]
    pub fn capacity(&self) -> Option<u64> {
        let lanes = self.lanes.iter().filter(|lane| lane.has_writer).count().max(1);
        let lanes =
            if self.is_adapted() || self.kind == Some(ChannelKind::Deque) { 1 } else { lanes };
        Some(lanes as u64 * u64::from(self.lane_capacity)).filter(|&capacity| capacity != 0)
    }

    /// How many messages wait. `None` from a gap until its counters are known again.
    pub fn depth(&self) -> Option<u64> {
        self.balance.exact()
    }

    /// The same, but no more than it can hold. A put is recorded before it can fail, and a get
    /// after it has made room.
    #[inline]
    pub fn possible_depth(&self) -> Option<u64> {
        self.depth().map(|depth| match depth <= self.lane_capacity.into() {
            true => depth,
            false => depth.min(self.capacity().unwrap_or(u64::MAX)),
        })
    }

    /// The waiting messages whose puts were seen, oldest first.
    pub fn waiting(&self) -> Vec<&Waiting> {
        let mut waiting: Vec<_> = self.waiting_by_lane().collect();
        waiting.sort_by_key(|message| message.since_ns);
        waiting
    }

    /// Whether `message` is among them.
    pub fn holds(&self, message: MessageId) -> bool {
        self.waiting_by_lane().any(|waiting| waiting.message == message)
    }

    fn waiting_by_lane(&self) -> impl Iterator<Item = &Waiting> {
        // Beyond a lane's capacity, the older ones must have been got in a gap.
        let most = if self.lane_capacity == 0 { usize::MAX } else { self.lane_capacity as usize };
        let newest = self.lanes.iter().flat_map(move |lane| {
            lane.waiting.iter().skip(lane.waiting.len().saturating_sub(most))
        });
        newest.map(|(_, message)| message)
    }

    /// Messages sent a second, lately.
    pub fn rate(&self, now_ns: u64) -> f64 {
        self.history.rate(now_ns, self.quiet(), |traffic| traffic.sent.into())
    }

    /// Its recent traffic, oldest first.
    pub fn history(&self, now_ns: u64) -> impl DoubleEndedIterator<Item = Traffic> {
        self.history.samples(now_ns, self.quiet())
    }

    #[inline(always)]
    fn quiet(&self) -> Traffic {
        Traffic { sent: 0, depth: self.balance.at_least() as u32 }
    }

    #[inline(always)]
    pub(crate) fn is_current(&self, instance: u32) -> bool {
        self.instance == instance && !self.deleted
    }

    /// Forgets what waited in the previous instance.
    pub(crate) fn empty(&mut self, now_ns: u64) {
        self.sample(now_ns);
        let is_exact = self.depth().is_some();
        self.ends.iter_mut().flat_map(|ends| &mut **ends).for_each(|end| end.close(is_exact));
        (self.balance, self.lanes, self.newest) = Default::default();
    }

    #[inline(always)]
    pub(crate) fn lane(&mut self, lane: u8) -> &mut Lane {
        if usize::from(lane) >= self.lanes.len() {
            return self.add_lanes_to(lane);
        }
        &mut self.lanes[usize::from(lane)]
    }

    #[cold]
    fn add_lanes_to(&mut self, lane: u8) -> &mut Lane {
        self.lanes.resize_with(lane.into(), Lane::default);
        self.lanes.push_mut(Lane::default())
    }

    /// Adds to the puts or the gets of `instance`. Only `recent` puts count towards the rate. Says
    /// whether that is the present instance.
    #[inline(always)]
    pub(crate) fn count(
        &mut self,
        instance: u32,
        flow: Flow,
        events: i64,
        recent: bool,
        now_ns: u64,
    ) -> bool {
        self.total(flow, events, recent, now_ns);
        let is_current = self.is_current(instance);
        if is_current {
            self.balance.add(flow, events);
        }
        is_current
    }

    /// The same, but for the depth.
    #[inline(always)]
    pub(crate) fn total(&mut self, flow: Flow, events: i64, recent: bool, now_ns: u64) {
        let total = if flow == Flow::In { &mut self.sent } else { &mut self.received };
        add(total, events);
        let sample = self.sample(now_ns);
        if recent && flow == Flow::In {
            let mut sent = sample.sent.into();
            add(&mut sent, events);
            sample.sent = sent as u32;
        }
    }

    /// Notes the depth after a count, if it is known. `may_fail` if the latest put may yet be retracted.
    #[inline(always)]
    pub(crate) fn gauge(&mut self, may_fail: bool) {
        let mut depth = self.balance.at_least();
        let may_be_over = may_fail && depth > self.lane_capacity.into();
        if may_be_over && self.capacity().is_some_and(|capacity| depth > capacity) {
            depth -= 1;
        }
        if depth > self.depth_max {
            self.depth_max = depth;
        }
        let sample = self.history.latest();
        if depth as u32 > sample.depth {
            sample.depth = depth as u32;
        }
    }

    #[inline(always)]
    pub(crate) fn sample(&mut self, now_ns: u64) -> &mut Traffic {
        if !self.history.covers(now_ns) {
            self.begin_sample(now_ns);
        }
        self.history.latest()
    }

    #[cold]
    #[inline(never)]
    fn begin_sample(&mut self, now_ns: u64) {
        self.history.at(now_ns, self.quiet());
    }

    #[inline(always)]
    pub(crate) fn enqueue(&mut self, lane: u8, number: u32, message: impl FnOnce() -> Waiting) {
        let most = self.lane_capacity as usize + SPARE_WAITING;
        let lane = self.lane(lane);
        if lane.waiting.len() >= most {
            std::hint::cold_path();
            lane.waiting.pop_front();
        }
        lane.waiting.push_back((number, message()));
        (lane.next, lane.doubtful) = (number.wrapping_add(1), false);
    }
}
