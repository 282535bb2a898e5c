//! The one pass over a trace.

use foldhash::HashMap;
use ipcscope_model::{ChannelId, Event, Kind, Manifest, Stage};
use ipcscope_trace::{Asks, State};

use super::flow::At;
use super::lateness::Lateness;
use super::totals::{Counts, Reading, Totals};
use super::{Flow, Instant, Key, Moment, Profile, Sort};

const FIRST_SLICE_NS: u64 = 5_000_000;
/// The least time between two readings of the counters.
const READING_NS: u64 = 1_000_000;
/// The other cores may run on for this long after one has exited.
const EXIT_NS: u64 = 50_000_000;

/// Makes a [`Profile`] of a trace.
#[derive(Debug)]
pub struct Profiler {
    manifest: Manifest,
    skip_ns: u64,
    is_emulated: bool,
    events: u64,
    lateness: Lateness,
    flows: Vec<(Key, Flow)>,
    places: HashMap<Key, usize>,
    /// The place of each channel's flow.
    channels: Vec<usize>,
    /// Empty until the measuring begins.
    bounds: Vec<Instant>,
    /// When the counters are next read.
    due_ns: u64,
    halt: Option<Moment>,
    first_injection_ns: u64,
    /// The number of the latest event that refused anything, or 0.
    last_refusal: u64,
}

impl Profiler {
    /// It measures nothing in the first `skip_ns`, which count from the attach if there was one.
    pub fn new(manifest: &Manifest, skip_ns: u64) -> Self {
        Self {
            manifest: manifest.clone(),
            skip_ns,
            is_emulated: manifest.is_emulated(),
            events: 0,
            lateness: Lateness::new(manifest.cores()),
            flows: Vec::new(),
            places: HashMap::default(),
            channels: Vec::new(),
            bounds: Vec::new(),
            due_ns: 0,
            halt: None,
            first_injection_ns: u64::MAX,
            last_refusal: 0,
        }
    }

    /// Sees each event with the state after it.
    #[inline]
    pub fn observe(&mut self, state: &State, event: &Event) {
        self.events += 1;
        match event.kind {
            _ if self.halt.is_some() => return,
            Kind::Idle | Kind::Wake | Kind::Gap(_) if self.is_emulated => {
                self.lateness.observe(event);
            }
            Kind::Put | Kind::Get | Kind::Call(..) => self.measure(state, event),
            Kind::Retract | Kind::Refuse(_) => {
                self.last_refusal = self.events;
                self.measure(state, event);
            }
            Kind::Halt => {
                self.end(state);
                return self.halt = Some(Moment::new(self.events, event));
            }
            _ => {}
        }
        if event.time_ns >= self.due_ns {
            self.catch_up(state);
        }
    }

    /// `state` is that at the end of the trace.
    pub fn finish(mut self, state: &State, is_truncated: bool) -> Profile {
        if self.halt.is_none() {
            self.end(state);
        }
        self.meet_channels(state);
        let named = self.flows.into_iter().map(|(key, flow)| match flow.channel {
            // Its name may have come after its first event.
            Some(id) => (Key { name: state.channels[id.index()].name.clone(), ..key }, flow),
            None => (key, flow),
        });
        Profile {
            manifest: self.manifest,
            state: state.clone(),
            is_truncated,
            // The firmware's exit halts its core, but is the run's own end.
            halt: self.halt.filter(|halt| !is_exit(state, &halt.event)),
            first_injection_ns: self.first_injection_ns,
            flows: named.rev().collect(),
            bounds: self.bounds,
        }
    }

    fn measure(&mut self, state: &State, event: &Event) {
        let Some(start) = self.bounds.first() else { return };
        let (start_ns, slice, number) = (start.time_ns, self.bounds.len() - 1, self.events);
        let place = match (event.kind, event.channel, event.context) {
            (Kind::Call(..), Some(id), _) => self.asks_on(state, id),
            (Kind::Call(..), None, Some(id)) => {
                self.place(state, &state.contexts[id.index()].name, Sort::Call, None)
            }
            (_, Some(id), _) => {
                self.meet_channels(state);
                self.channels[id.index()]
            }
            _ => return,
        };
        if event.injected {
            self.first_injection_ns = self.first_injection_ns.min(event.time_ns);
        }
        let (flow, pauses) = (&mut self.flows[place].1, &state.pauses);
        let at = At { event, number, slice, start_ns, lateness: &self.lateness, pauses };
        match (event.kind, event.channel) {
            (Kind::Put, Some(id)) => {
                let channel = &state.channels[id.index()];
                flow.begin(at, Some(channel.sent).filter(|_| flow.channel == Some(id)));
                if let Some(depth) = channel.depth() {
                    // A put is recorded before it can fail.
                    let room = if depth > 1 { channel.capacity() } else { None };
                    flow.gauge(at, depth.min(room.unwrap_or(depth)));
                }
                if !event.injected {
                    flow.sequence.observe(state.channel_type(id), at, self.last_refusal);
                }
            }
            (Kind::Retract, _) => {
                flow.totals.seen.sent = flow.totals.seen.sent.saturating_sub(1);
                flow.sequence.interrupt();
            }
            (Kind::Call(Stage::Ask | Stage::Send, _), _) => flow.begin(at, None),
            (Kind::Get | Kind::Call(Stage::Answer | Stage::Done, _), _) => flow.end(at),
            _ if at.is_crowded() => {}
            _ => flow.failures.note(number, event),
        }
    }

    #[inline]
    fn meet_channels(&mut self, state: &State) {
        while let Some(channel) = state.channels.get(self.channels.len()) {
            let id = ChannelId::at(self.channels.len());
            let place = self.place(state, &channel.name, Sort::Channel, Some(id));
            self.channels.push(place);
        }
    }

    fn asks_on(&mut self, state: &State, id: ChannelId) -> usize {
        self.place(state, &state.channels[id.index()].name, Sort::Asks, Some(id))
    }

    fn place(
        &mut self,
        state: &State,
        name: &str,
        sort: Sort,
        channel: Option<ChannelId>,
    ) -> usize {
        *self.places.entry(Key { name: name.into(), sort }).or_insert_with_key(|key| {
            let is_new = self.manifest.from_reset || state.lost() == 0;
            let mut flow = Flow::default();
            flow.totals = Totals::new(self.bounds.iter().map(|bound| bound.time_ns), is_new);
            (flow.channel, flow.known_since_ns) = (channel, state.now_ns);
            self.flows.push((key.clone(), flow));
            self.flows.len() - 1
        })
    }

    /// Reads the counters, and ends each slice whose time is over.
    #[cold]
    fn catch_up(&mut self, state: &State) {
        self.read_counters(state);
        let start_ns = state.attached_ns.saturating_add(self.skip_ns);
        loop {
            let bound_ns = match self.bounds[..] {
                [] => start_ns,
                [_] => start_ns.saturating_add(FIRST_SLICE_NS),
                [.., last] => last.time_ns.saturating_add((last.time_ns - start_ns) / 5),
            };
            if bound_ns > state.now_ns || bound_ns == u64::MAX {
                // Counters move with no event, so they are read often enough to say when, within 2%.
                let pause_ns = (state.now_ns.abs_diff(start_ns) / 50).max(READING_NS);
                return self.due_ns = bound_ns.min(state.now_ns.saturating_add(pause_ns));
            }
            self.mark(state, bound_ns);
        }
    }

    fn end(&mut self, state: &State) {
        self.catch_up(state);
        if self.bounds.is_empty() {
            self.mark(state, state.now_ns);
        }
        self.mark(state, state.now_ns);
    }

    fn mark(&mut self, state: &State, time_ns: u64) {
        self.bounds.push(Instant { time_ns, late_ns: self.lateness.with(&state.pauses) });
        for (_, flow) in &mut self.flows {
            flow.totals.mark(time_ns, self.manifest.from_reset);
        }
    }

    fn read_counters(&mut self, state: &State) {
        self.meet_channels(state);
        let channels = self.channels.iter().zip(&state.channels).map(|(&place, channel)| {
            let counts = Counts { sent: channel.sent, received: channel.received };
            (place, Reading { counts, is_stale: channel.depth().is_none() })
        });
        let mut readings = Vec::from_iter(channels);
        for port in state.ports() {
            let place = self.asks_on(state, port.channel);
            readings.extend(port.ends.iter().map(|end| (place, reading_of(&end.asks))));
        }
        for call in state.calls() {
            readings.push((self.place(state, call.name, Sort::Call, None), reading_of(&call.asks)));
        }
        let mut sums = vec![Reading::default(); self.flows.len()];
        for (place, Reading { counts, is_stale }) in readings {
            let sum = &mut sums[place];
            sum.counts.sent = sum.counts.sent.saturating_add(counts.sent);
            sum.counts.received = sum.counts.received.saturating_add(counts.received);
            sum.is_stale |= is_stale;
        }
        let lost = state.lost();
        for ((_, flow), sum) in self.flows.iter_mut().zip(sums) {
            flow.totals.read(sum, state.now_ns, lost);
        }
    }
}

fn reading_of(asks: &Asks) -> Reading {
    let unanswered = asks.pending.len() as u64 + asks.abandoned + asks.failed;
    let counts = Counts { sent: asks.count, received: asks.count.saturating_sub(unanswered) };
    Reading { counts, is_stale: asks.partial }
}

fn is_exit(state: &State, halt: &Event) -> bool {
    state.stops.exit().is_some() && state.now_ns - halt.time_ns < EXIT_NS
}
