//! Firmware whose channels send like clockwork, at random, in bursts, rarely, or only at start-up.

use std::time::Duration;

use fastrand::Rng;
use ipcscope_agent::{Id, Name, Object, Refusal, Spec};
use ipcscope_diff::{Profile, Profiler};
use ipcscope_model::{LinkSpeed, Note, Pause};
use ipcscope_sim::{Board, Chip, Counter, Firmware, Host};
use ipcscope_trace::{Decoder, Trace};

const CHANNELS: [&str; 7] =
    ["clockwork", "random", "bursts", "rare", "start-up", "storm", "a \"b\" \\ ü*"];

/// How a run goes.
#[derive(Clone, Copy, Default)]
pub struct Run {
    pub seed: u64,
    pub length_ms: u64,
    /// When the host attaches.
    pub attach_ms: u64,
    /// `storm` sends far more than the link carries, now and then.
    pub has_storms: bool,
    pub has_own_clocks: bool,
    /// What is added to each latency of `clockwork` and `random`.
    pub slower_percent: u64,
    /// When that begins.
    pub slower_from_ms: u64,
    /// The latency of every fiftieth message of the last channel, which sends 100 a second.
    pub spike_us: Option<u64>,
    /// That channel's latencies have a long tail.
    pub has_long_tail: bool,
    /// `random` sends half as often.
    pub is_halved: bool,
    /// When `clockwork` stops.
    pub stop_ms: Option<u64>,
    /// Core 1 writes `clockwork` and core 0 reads it.
    pub is_reversed: bool,
    /// Both cores stand still for the last 40 ms of every 100.
    pub has_stalls: bool,
    /// Those are halts for reading.
    pub is_paused: bool,
}

struct Traffic {
    run: Run,
    rng: Rng,
    ms: u64,
    ids: Vec<Id>,
}

impl Traffic {
    /// Each of this millisecond's events, as its microsecond, its channel and whether it is a get.
    fn events(&mut self) -> Vec<(u64, usize, bool)> {
        let (run, rng, ms) = (self.run, &mut self.rng, self.ms);
        let counts = [
            u64::from(run.stop_ms.is_none_or(|stop| ms < stop)),
            u64::from(rng.u8(..4) < if run.is_halved { 1 } else { 2 }),
            if rng.u8(..200) == 0 { 12 } else { 0 },
            u64::from(rng.u16(..700) == 0),
            if ms < 30 { 3 } else { 0 },
            if run.has_storms && ms % 400 < 20 { 400 } else { 0 },
            u64::from(ms % 10 == 0),
        ];
        let mut events = Vec::new();
        for (channel, count) in counts.into_iter().enumerate() {
            let is_slower = channel < 2 && ms >= run.slower_from_ms;
            let percent = 100 + if is_slower { run.slower_percent } else { 0 };
            let latency = match (channel, run.spike_us) {
                (6, Some(us)) if ms % 500 == 250 => us,
                (6, _) if run.has_long_tail => (5.0 - 70.0 * rng.f64().ln()).min(990.0) as u64,
                _ => (100 + rng.u64(..100) + rng.u64(..100)) * percent / 100,
            };
            for at in 1..=count {
                events.extend([(at, channel, false), (at + latency, channel, true)]);
            }
        }
        events.sort_unstable();
        events
    }
}

impl Firmware for Traffic {
    fn run_until(&mut self, chip: &mut Chip, ns: u64) {
        while self.ms * 1_000_000 <= ns {
            let now_ns = self.ms * 1_000_000;
            if self.ms == 0 {
                let [tracer, _] = [0, 1].map(|core| chip.boot(core, 0));
                let objects = (0..)
                    .zip(CHANNELS)
                    .map(|(key, name)| Object::channel(key, Name::Copied(name), 512, 4));
                self.ids.extend(objects.map(|object| tracer.create(object)));
            }
            if self.run.has_stalls && self.ms % 100 >= 60 {
                self.ms += 1;
                continue;
            }
            for core in 0..2 {
                chip.set_time(core, now_ns).unwrap().tick(|_, _| Err(Refusal::Unsupported));
            }
            for (us, channel, is_get) in self.events() {
                let is_reversed = channel == 6 || channel == 0 && self.run.is_reversed;
                let tracer =
                    chip.set_time((is_get != is_reversed).into(), now_ns + us * 1000).unwrap();
                let spec = if is_get {
                    Spec::get(self.ids[channel])
                } else {
                    Spec::put(self.ids[channel])
                };
                tracer.point(spec).record(0, 0);
            }
            self.ms += 1;
        }
    }
}

impl Run {
    pub fn profile(self) -> Profile {
        let own = |zero_at_ns| Counter { hz: 20_000_000, bits: 32, shared: false, zero_at_ns };
        let counters =
            if self.has_own_clocks { [0, -77_000].map(own) } else { Counter::shared(20_000_000) };
        let traffic = Traffic { run: self, rng: Rng::with_seed(self.seed), ms: 0, ids: Vec::new() };
        let mut board = Board::new(Chip::new(counters), traffic, LinkSpeed::Slow);
        if self.attach_ms != 0 {
            board.wait(Duration::from_millis(self.attach_ms));
        }
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, Duration::from_millis(self.attach_ms + self.length_ms));
        host.detach(&mut board);
        for ms in (80..self.length_ms).step_by(100).filter(|_| self.is_paused) {
            let next = host.rounds.partition_point(|it| it.host_time < Duration::from_millis(ms));
            host.rounds[next - 1].cores[0].notes.push(Note::Pause(Pause(40_000, 41_000)));
        }

        let (mut decoder, mut trace) = (Decoder::new(&host.manifest), Trace::new(&host.manifest));
        let mut profiler = Profiler::new(&host.manifest, 0);
        for round in host.rounds {
            trace.push(decoder.decode(round), |state, event| profiler.observe(state, event));
        }
        trace.finish(&mut decoder, |state, event| profiler.observe(state, event));
        profiler.finish(trace.state(), false)
    }
}
