//! The largest system that the dashboards promise to show well.

use std::collections::BTreeMap;
use std::time::Duration;

use ipcscope_agent::{Class, Id, Name, Object, Refusal, Spec, Tracer};
use ipcscope_model::{LinkSpeed, Manifest, Round};

use crate::{Board, Chip, Counter, Firmware, Host};

const MS: u64 = 1_000_000;
/// The first messages come once the host has had the time to read the registry.
const FIRST_MS: u64 = 100;
const LAST_MS: u64 = 2500;
/// How often the cores wake.
const PERIOD_MS: u64 = 5;
const DESCRIPTORS: u16 = 32;
const CAPACITY: u32 = 8;

const GROUPS: [&str; 10] =
    ["audio", "video", "ctl", "net", "sensor", "motor", "log", "power", "radio", "storage"];
/// Names that are wide, that have combining marks, and that are long, by channel.
const AWKWARD: [(usize, &str); 4] = [
    (3, "音声データ"),
    (5, "re\u{301}sume\u{301}.μs"),
    (6, "telemetry.uplink.retransmissions"),
    (499, "최종.🔊"),
];

/// Eight cores and 500 channels, for two and a half seconds.
///
/// Channel `n` goes from core `n % 8` to another. Each core has a task, an interrupt and a pool, from
/// which the first eight channels send. The higher a channel's number, the rarer its messages. The
/// reader of [`Crowd::STALLED`] gives up halfway, so that it fills.
#[derive(Default)]
pub struct Crowd {
    ms: u64,
    cores: Vec<Core>,
    channels: Vec<Channel>,
}

struct Core {
    task: Id,
    interrupt: Id,
    pool: Id,
}

struct Channel {
    id: Id,
    sent: u32,
    received: u32,
}

impl Crowd {
    /// How many cores it has.
    pub const CORES: usize = 8;
    /// How many channels.
    pub const CHANNELS: usize = 500;
    /// The channel that fills, which is `ctl.42`.
    pub const STALLED: usize = 42;

    /// Traces it from reset.
    pub fn record() -> (Manifest, Vec<Round>) {
        let counters = [Counter::shared(1_000_000)[0]; Self::CORES];
        let chip = Chip::with::<{ Self::CORES }, 16384, 256, 80>(counters);
        let mut board = Board::new(chip, Self::default(), LinkSpeed::Fast);
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, Duration::from_millis(LAST_MS));
        host.detach(&mut board);
        (Manifest { chip: "sim".into(), ..host.manifest }, host.rounds)
    }

    fn boot(&mut self, chip: &mut Chip) {
        let tracers = Vec::from_iter((0..Self::CORES).map(|core| chip.boot(core, 0)));
        let core = |(key, tracer): (u32, &Tracer)| {
            let group = GROUPS[key as usize - 1];
            let (task, pool) = (format!("{group}_task"), format!("{group}.pool"));
            let core = Core {
                task: tracer.create(Object::task(key, Name::Copied(&task), 0)),
                interrupt: tracer.create(Object::named(
                    Class::Interrupt,
                    key,
                    Name::Copied("timer"),
                )),
                pool: tracer.create(Object::pool(key, Name::Copied(&pool), DESCRIPTORS.into(), 64)),
            };
            tracer.point(Spec::idle()).record(1, 0);
            core
        };
        self.cores = (1..).zip(&tracers).map(core).collect();
        let awkward = BTreeMap::from(AWKWARD);
        let channel = |index: usize| {
            let plain = format!("{}.{index}", GROUPS[index % GROUPS.len()]);
            let name = Name::Copied(awkward.get(&index).copied().unwrap_or(&plain));
            let tracer = chip.set_time(writer(index), 1000 * index as u64).expect("it has booted");
            let id = tracer.create(Object::channel(index as u32 + 1, name, CAPACITY, 64));
            Channel { id, sent: 0, received: 0 }
        };
        self.channels = (0..Self::CHANNELS).map(channel).collect();
    }

    /// The core wakes, takes what has come for it, sends what is due, and sleeps.
    fn work(&mut self, chip: &Chip, core: usize) {
        let round = self.ms / PERIOD_MS;
        let mut ns = self.ms * MS + core as u64 * 450_000 + round * 37 % 11 * 9000;
        let mut at = |spec: Spec| {
            ns += 4000 + ns / 1000 % 7 * 3000;
            chip.set_time(core, ns).expect("it has booted").point(spec)
        };
        let Core { task, interrupt, pool } = self.cores[core];
        at(Spec::idle()).record(0, 0);
        [1, 0].into_iter().for_each(|is_in| at(Spec::run(interrupt)).record(is_in, 0));
        at(Spec::run(task)).record(1, 0);
        for (index, channel) in self.channels.iter_mut().enumerate() {
            let is_pooled = index < Self::CORES;
            let descriptor = |number: u32| number % u32::from(DESCRIPTORS);
            let is_stalled = index == Self::STALLED && self.ms > LAST_MS / 2;
            while reader(index) == core && channel.received < channel.sent && !is_stalled {
                at(Spec::get(channel.id)).record(0, 0);
                if is_pooled {
                    let free = Spec::free(self.cores[writer(index)].pool, DESCRIPTORS);
                    at(free).record(descriptor(channel.received), 0);
                }
                channel.received += 1;
            }
            if writer(index) != core || !(round + index as u64 / 8).is_multiple_of(period(index)) {
                continue;
            }
            if channel.sent - channel.received == CAPACITY {
                at(Spec::refuse(channel.id)).refuse(Refusal::Full);
                continue;
            }
            if is_pooled {
                at(Spec::alloc(pool, DESCRIPTORS)).record(descriptor(channel.sent), 0);
                let put = Spec::put(channel.id).descriptors(pool, DESCRIPTORS).lengths(64);
                at(put).record(descriptor(channel.sent), 16 + channel.sent % 48);
            } else {
                at(Spec::put(channel.id)).record(0, 0);
            }
            channel.sent += 1;
        }
        at(Spec::run(task)).record(0, 0);
        at(Spec::idle()).record(1, 0);
    }
}

fn writer(channel: usize) -> usize {
    channel % Crowd::CORES
}

fn reader(channel: usize) -> usize {
    (writer(channel) + 1 + channel / Crowd::CORES % (Crowd::CORES - 1)) % Crowd::CORES
}

/// How many rounds there are from one of its messages to the next.
fn period(channel: usize) -> u64 {
    1 + channel as u64 / 3
}

impl Firmware for Crowd {
    fn run_until(&mut self, chip: &mut Chip, ns: u64) {
        if self.cores.is_empty() {
            self.boot(chip);
            self.ms = PERIOD_MS;
        }
        // A round is done once all its time has passed, so that no event is from the future.
        while (self.ms + PERIOD_MS) * MS <= ns {
            for core in 0..Self::CORES {
                let tracer = chip.set_time(core, self.ms * MS).expect("it has booted");
                tracer.tick(|_, _| Err(Refusal::Unsupported));
                if self.ms >= FIRST_MS {
                    self.work(chip, core);
                }
            }
            self.ms += PERIOD_MS;
        }
    }
}
