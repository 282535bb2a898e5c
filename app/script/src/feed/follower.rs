//! Reads a live trace's rounds a second time, only as far as a script has asked.
//!
//! It stops in the middle of a round, at the very event that was waited for. So the next wait
//! misses nothing, however late it comes, and its filter sees each event with the state of then.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use ipcscope_model::{Event, Manifest, Round};
use ipcscope_trace::{Config, Decoder, State, Trace};

use super::{Done, End, Item, Sifter};

/// A target whose time stands still for this long, by the host's clock, has stopped.
const STOPPED_AFTER: Duration = Duration::from_secs(5);

/// Each order comes back with its next match or its end.
pub type Line = (Sender<Order>, Receiver<(Order, Item)>);

/// A stretch of the trace to read.
pub struct Order {
    /// When it was given, if it has a time.
    pub timed_since: Option<Instant>,
    /// Its end is put off by the time that has gone to halts for reading.
    pub is_deadline: bool,
    put_off_ns: u64,
    sifter: Option<Sifter>,
    events_before: u64,
    from_ns: u64,
    until_ns: u64,
    /// For how long the target's time may stand still.
    patience: Duration,
    /// The target's time when it last moved, and the host's then.
    moved: (Option<u64>, Duration),
}

impl Order {
    pub fn new(mut sifter: Option<Sifter>, from: &Done, time_ns: Option<u64>) -> Self {
        let patience = match time_ns {
            Some(ns) if from.is_halted && sifter.is_none() => Duration::from_nanos(ns),
            _ => STOPPED_AFTER,
        };
        let Done { events_before, time_ns: from_ns, host_time, .. } = *from;
        sifter.iter_mut().for_each(|sifter| sifter.from_ns = Some(from_ns));
        let until_ns = from_ns.saturating_add(time_ns.unwrap_or(u64::MAX));
        let (timed_since, moved) = (time_ns.map(|_| Instant::now()), (None, host_time));
        Self {
            timed_since,
            is_deadline: false,
            put_off_ns: 0,
            sifter,
            events_before,
            from_ns,
            until_ns,
            patience,
            moved,
        }
    }

    pub fn takes_time(&self) -> bool {
        self.until_ns > self.from_ns
    }

    fn is_over(&mut self, state: &State, time_ns: u64) -> bool {
        if self.is_deadline && self.until_ns < time_ns {
            self.put_off_ns = state.pauses.cost_ns(self.from_ns, time_ns);
        }
        self.end_ns() < time_ns
    }

    fn end_ns(&self) -> u64 {
        self.until_ns.saturating_add(self.put_off_ns)
    }

    fn has_stalled(&mut self, now_ns: u64, host_time: Duration) -> bool {
        if self.moved.0 != Some(now_ns) {
            self.moved = (Some(now_ns), host_time.max(self.moved.1));
        }
        host_time.saturating_sub(self.moved.1) > self.patience
    }
}

pub struct Follower {
    orders: Receiver<Order>,
    answers: Sender<(Order, Item)>,
    current: Option<Order>,
}

impl Follower {
    /// Its thread ends with the orders.
    pub fn start(
        manifest: Manifest,
        config: Arc<Config>,
        rounds: impl Iterator<Item = Round> + Send + 'static,
    ) -> Line {
        let ((send, orders), (answers, answered)) = (mpsc::channel(), mpsc::channel());
        std::thread::spawn(move || {
            Self { orders, answers, current: None }.run(&manifest, config, rounds)
        });
        (send, answered)
    }

    fn run(
        mut self,
        manifest: &Manifest,
        config: Arc<Config>,
        rounds: impl Iterator<Item = Round>,
    ) -> Option<()> {
        let (mut decoder, mut trace) = (Decoder::new(manifest), Trace::new(manifest));
        trace.configure(config);
        for round in rounds {
            let host_time = round.host_time;
            trace.push(decoder.decode(round), |state, event| _ = self.see(state, event));
            let state = trace.state();
            self.see_findings(state, state.now_ns)?;
            if self.catch_up(state, state.now_ns)?.has_stalled(state.now_ns, host_time) {
                self.end(state, Some(End::STOPPED));
            }
        }
        trace.finish(&mut decoder, |state, event| _ = self.see(state, event));
        loop {
            self.see_findings(trace.state(), trace.state().now_ns)?;
            self.end(trace.state(), Some(End::OVER));
        }
    }

    fn see(&mut self, state: &State, event: &Event) -> Option<()> {
        let order = self.catch_up(state, event.time_ns)?;
        let sifter = order.sifter.as_mut().filter(|_| state.events() > order.events_before)?;
        let Some(mut found) = sifter.sift(state, event) else {
            return self.see_findings(state, event.time_ns);
        };
        if order.until_ns < event.time_ns {
            found.doubt.get_or_insert_with(|| state.pauses.to_string());
        }
        self.answers.send((self.current.take()?, Item::Match(found))).ok()?;
        // The next order begins here, so that it hears of a gap that ends before the next event.
        self.see_findings(state, event.time_ns)
    }

    /// Answers with the findings that have no event, for as long as orders ask for them.
    fn see_findings(&mut self, state: &State, time_ns: u64) -> Option<()> {
        loop {
            let sifter = self.catch_up(state, time_ns)?.sifter.as_mut();
            let Some(found) = sifter.and_then(|it| it.sift_finding(state)) else { return Some(()) };
            self.answers.send((self.current.take()?, Item::Match(found))).ok()?;
        }
    }

    /// Ends the orders that were over before `time_ns`, and waits for one that is not.
    fn catch_up(&mut self, state: &State, time_ns: u64) -> Option<&mut Order> {
        while self.current.as_mut().is_none_or(|order| order.is_over(state, time_ns)) {
            self.end(state, None);
            self.current = Some(self.orders.recv().ok()?);
        }
        let order = self.current.as_mut()?;
        if let Some(sifter) =
            order.sifter.as_mut().filter(|_| state.events() >= order.events_before)
        {
            sifter.begin(state);
        }
        Some(order)
    }

    fn end(&mut self, state: &State, cut_short: Option<&'static str>) {
        let Some(mut order) = self.current.take() else { return };
        let end = order.sifter.as_mut().map(|sifter| sifter.end(state, false)).unwrap_or_default();
        let end = End { time_ns: order.end_ns().min(state.now_ns), cut_short, ..end };
        _ = self.answers.send((order, Item::End(end)));
    }
}
