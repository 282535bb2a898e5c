//! Seeded firmware that uses every kind of channel, and remembers what it did.

use std::collections::VecDeque;

use fastrand::Rng;
use ipcscope_agent::{Class, Id, Name, Object, Refusal, Spec, Tracer};
use ipcscope_model::Kind;
use ipcscope_sim::{Chip, Firmware};

const TICK_NS: u64 = 1_000_000;
const DESCRIPTORS: u16 = 12;
const CAPACITY: usize = 5;

/// `pooled` has a lane for each writer and is read by core 1. Both cores write and read `shared`,
/// whose messages are numbered. `plain` goes from core 1 to core 0.
pub const CHANNELS: [&str; 3] = ["pooled", "shared", "plain"];

/// The one channel whose puts are never retracted.
pub const PLAIN: usize = 2;

/// An event as the firmware made it.
#[derive(Clone, Debug)]
pub struct Fact {
    pub ns: u64,
    pub kind: Kind,
    pub message: Option<Message>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Message {
    pub id: u32,
    pub channel: usize,
    pub put_ns: u64,
    pub len: u32,
    pub descriptor: Option<u16>,
    number: u32,
}

impl Message {
    pub fn payload(&self) -> Vec<u8> {
        self.id.to_le_bytes().into_iter().cycle().take(self.len as usize).collect()
    }
}

#[derive(Default)]
pub struct Totals {
    pub sent: u64,
    pub received: u64,
    pub depth_max: u64,
}

pub struct Traffic {
    pub facts: [Vec<Fact>; 2],
    pub totals: [Totals; 3],
    rng: Rng,
    /// The most time between two actions, in calm stretches and in storms.
    gaps_ns: (u64, u64),
    end_ns: u64,
    next_ns: u64,
    next_tick_ns: u64,
    ids: Vec<Id>,
    free: Vec<u16>,
    /// By channel, then by lane.
    queues: [[VecDeque<Message>; 2]; 3],
    messages: u32,
}

impl Traffic {
    /// Traffic that stops at `end_ns`. With `storms`, it is at times far more than a link carries.
    pub fn new(seed: u64, storms: bool, end_ns: u64) -> Self {
        Self {
            facts: Default::default(),
            totals: Default::default(),
            rng: Rng::with_seed(seed),
            gaps_ns: (900_000, if storms { 4_000 } else { 900_000 }),
            end_ns,
            next_ns: 0,
            next_tick_ns: TICK_NS,
            ids: Vec::new(),
            free: (0..DESCRIPTORS).collect(),
            queues: Default::default(),
            messages: 0,
        }
    }

    fn note(&mut self, core: usize, kind: Kind, message: Option<Message>) {
        self.facts[core].push(Fact { ns: self.next_ns, kind, message });
    }

    fn boot(&mut self, chip: &mut Chip) {
        let tracers = [chip.boot(0, 0), chip.boot(1, 0)];
        let channels =
            (0..).zip(CHANNELS).map(|(key, name)| Object::channel(key, Name::Copied(name), 10, 70));
        let others = [
            Object::pool(1, Name::Copied("pool"), DESCRIPTORS.into(), 70),
            Object::named(Class::Mark, 1, Name::Copied("mark")),
        ];
        for (index, object) in channels.chain(others).enumerate() {
            self.ids.push(tracers[index % 2].create(object));
            self.note(index % 2, Kind::Create, None);
        }
    }

    fn act(&mut self, core: usize, tracer: Tracer) {
        let lane = self.rng.usize(..2);
        match (self.rng.u8(..9), core) {
            (0..2, _) => self.put(core, tracer, 0, core),
            (2..5, 1) if self.rng.bool() => self.get(core, tracer, 0, lane),
            (2..5, 1) => self.put(core, tracer, 2, 0),
            (2..5, _) => self.get(core, tracer, 2, 0),
            (5..8, _) if self.rng.bool() => self.put(core, tracer, 1, 0),
            (5..8, _) => self.get(core, tracer, 1, 0),
            _ => {
                let value = self.rng.u32(..) >> self.rng.u32(..32);
                tracer.point(Spec::mark(self.ids[4], 1000)).record(0, value);
                self.note(core, Kind::Mark(value), None);
            }
        }
    }

    fn put(&mut self, core: usize, tracer: Tracer, channel: usize, lane: usize) {
        let (id, pool) = (self.ids[channel], self.ids[3]);
        if self.queues[channel][lane].len() == CAPACITY {
            tracer.point(Spec::refuse(id)).refuse(Refusal::Full);
            return self.note(core, Kind::Refuse(Some(Refusal::Full)), None);
        }
        self.messages += 1;
        let descriptor =
            (channel == 0).then(|| self.free.swap_remove(self.rng.usize(..self.free.len())));
        let (len, number) = (self.rng.u32(..=70), self.totals[channel].sent as u32);
        let message =
            Message { id: self.messages, channel, put_ns: self.next_ns, len, descriptor, number };
        let spec = Spec::put(id).lane(lane as u8).lengths(70).capture(70);
        let point = tracer.point(
            [
                spec.descriptors(pool, DESCRIPTORS).retractable(),
                spec.numbered().retractable(),
                spec,
            ][channel],
        );
        if let Some(descriptor) = descriptor {
            tracer.point(Spec::alloc(pool, DESCRIPTORS)).record(descriptor.into(), 0);
            self.note(core, Kind::Alloc, Some(message));
        }
        point.capture(&message.payload());
        match channel {
            1 => point.record_numbered(number, 0, len),
            _ => point.record(descriptor.unwrap_or(0).into(), len),
        }
        self.note(core, Kind::Put, Some(message));
        let depth = self.queues[channel].iter().map(VecDeque::len).sum::<usize>() as u64 + 1;
        self.totals[channel].depth_max = self.totals[channel].depth_max.max(depth);
        if channel != PLAIN && self.rng.u8(..20) == 0 {
            point.retract();
            self.note(core, Kind::Retract, Some(message));
            return self.release(core, tracer, message);
        }
        self.queues[channel][lane].push_back(message);
        self.totals[channel].sent += 1;
    }

    fn get(&mut self, core: usize, tracer: Tracer, channel: usize, lane: usize) {
        let Some(message) = self.queues[channel][lane].pop_front() else { return };
        let spec = Spec::get(self.ids[channel]).lane(lane as u8);
        match channel {
            1 => tracer.point(spec.numbered()).record_numbered(message.number, 0, 0),
            _ => tracer.point(spec).record(0, 0),
        }
        self.note(core, Kind::Get, Some(message));
        self.totals[channel].received += 1;
        self.release(core, tracer, message);
    }

    fn release(&mut self, core: usize, tracer: Tracer, message: Message) {
        if let Some(descriptor) = message.descriptor {
            tracer.point(Spec::free(self.ids[3], DESCRIPTORS)).record(descriptor.into(), 0);
            self.note(core, Kind::Free, Some(message));
            self.free.push(descriptor);
        }
    }
}

impl Firmware for Traffic {
    fn run_until(&mut self, chip: &mut Chip, ns: u64) {
        if self.ids.is_empty() {
            self.boot(chip);
        }
        while self.next_tick_ns <= ns || self.next_ns <= ns.min(self.end_ns) {
            if self.next_tick_ns < self.next_ns || self.next_ns > self.end_ns {
                for tracer in (0..2).filter_map(|core| chip.set_time(core, self.next_tick_ns)) {
                    tracer.tick(|_, _| Err(Refusal::Unsupported));
                }
                self.next_tick_ns += TICK_NS;
                continue;
            }
            let core = self.rng.usize(..2);
            self.act(core, chip.set_time(core, self.next_ns).unwrap());
            let is_storm = self.next_ns / 10_000_000 % 5 == 3;
            self.next_ns += self.rng.u64(1..if is_storm { self.gaps_ns.1 } else { self.gaps_ns.0 });
        }
    }
}
