//! A seeded script for the player, and the events that it should leave.

use ipcscope_cost::script::{Action, Verb};
use ipcscope_wire::command::Lease;

/// The descriptors and the longest length of each channel. The last fields are too wide for the
/// compact form, and the one before becomes so as the tags widen.
const CHANNELS: [(u32, u32); 10] = [
    (1, 0),
    (2, 0),
    (8, 1),
    (64, 0),
    (64, 15),
    (64, 255),
    (1024, 1023),
    (128, 65535),
    (4096, 8191),
    (65535, 65535),
];
const ROUNDS: u32 = 6000;

/// The channel that the interrupt puts on.
pub const INTERRUPT_KEY: u32 = CHANNELS.len() as u32;

/// One call to `record`.
#[derive(Clone, Copy, Debug)]
pub struct Put {
    pub a: u32,
    pub b: u32,
    pub time: u64,
    pub filtered: bool,
}

pub struct Traffic {
    pub script: Vec<Action>,
    /// By the channel's key.
    pub puts: Vec<Vec<Put>>,
    random: u64,
    lease: Lease,
    time: u64,
    ticked_at: u64,
    clock_bits: u32,
}

impl Traffic {
    /// With an `interrupt_period` other than 0, an interrupt traces all the while.
    pub fn new(hz: u32, clock_bits: u32, interrupt_period: u32) -> Self {
        let mut traffic = Self {
            script: vec![
                Action(Verb::Start, 0, hz, clock_bits),
                Action(Verb::Open, INTERRUPT_KEY, 1, 255),
            ],
            puts: Vec::new(),
            random: u64::from(hz),
            lease: Lease::NONE.next_reader(),
            time: 0,
            ticked_at: 0,
            clock_bits,
        };
        traffic.wait();
        traffic.script.push(Action(Verb::Interrupt, INTERRUPT_KEY, interrupt_period, 0));
        traffic.fill();
        for verb in [Verb::Interrupt, Verb::Drain, Verb::Tick, Verb::Drain, Verb::End] {
            traffic.add(verb, 0);
        }
        traffic
    }

    fn fill(&mut self) {
        let mut filtered = [false; CHANNELS.len()];
        for round in 0..ROUNDS {
            let opened = self.puts.len();
            if let Some(&(descriptors, len)) = CHANNELS.get(opened).filter(|_| round % 200 == 0) {
                self.script.push(Action(Verb::Open, opened as u32, descriptors, len));
                self.puts.push(Vec::new());
            }
            let key = self.below(self.puts.len() as u32);
            let filtered = &mut filtered[key as usize];
            if self.below(if *filtered { 4 } else { 60 }) == 0 {
                *filtered ^= true;
                self.script.push(Action(Verb::Filter, key, u32::from(*filtered), 0));
            }
            self.wait();
            let (descriptors, len) = CHANNELS[key as usize];
            let (a, b) = (self.field(descriptors), self.field(len + 1));
            self.script.push(Action(Verb::Record, key, a, b));
            self.puts[key as usize].push(Put { a, b, time: self.time, filtered: *filtered });
            // The reader stalls for part of the time, long enough for the ring to fill.
            if round % 1000 < 700 && round % 8 == 0 {
                self.add(Verb::Drain, 0);
            }
        }
    }

    /// A delay of any width up to a quarter of a wrap, with the ticks and renewals that it needs.
    fn wait(&mut self) {
        let width = self.below(self.clock_bits - 1);
        let delay = self.below(1 << width);
        self.time += u64::from(delay);
        self.add(Verb::Wait, delay);
        let taken_over = self.below(500) == 0;
        self.lease = if taken_over { self.lease.next_reader() } else { self.lease.renewed() };
        self.add(Verb::Lease, self.lease.0);
        if self.time - self.ticked_at >= 1 << (self.clock_bits - 2) {
            self.ticked_at = self.time;
            self.add(Verb::Tick, 0);
        }
    }

    /// Mostly a value below `limit`, but now and then the limit itself or far beyond it.
    fn field(&mut self, limit: u32) -> u32 {
        match self.below(60) {
            0 => limit,
            1 => self.below(u32::MAX),
            2..10 => limit - 1,
            _ => self.below(limit),
        }
    }

    fn add(&mut self, verb: Verb, a: u32) {
        self.script.push(Action(verb, 0, a, 0));
    }

    fn below(&mut self, limit: u32) -> u32 {
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (((self.random >> 32) * u64::from(limit)) >> 32) as u32
    }
}
