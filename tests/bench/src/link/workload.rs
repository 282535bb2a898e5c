//! The traffic between two cores that both tracers are given.

use fastrand::Rng;

pub const DESCRIPTORS: u8 = 64;
pub const MAX_LEN: u16 = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Workload {
    PingPong,
    Pooled,
    Bursts,
}

/// A channel is written by the core whose number has the same lowest bit, and read by the other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Put { channel: u8 },
    PutPooled { channel: u8, descriptor: u8, len: u16 },
    Get { channel: u8 },
    Alloc { descriptor: u8 },
    Free { descriptor: u8 },
    Interrupt { begins: bool },
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub ns: u64,
    pub core: u8,
    pub action: Action,
}

impl Workload {
    pub const ALL: [Self; 3] = [Self::PingPong, Self::Pooled, Self::Bursts];

    pub fn name(self) -> &'static str {
        ["ping-pong", "pooled", "bursts"][self as usize]
    }

    pub fn channels(self) -> u8 {
        [2, 8, 4][self as usize]
    }

    /// The steps of about `rate` messages a second until `end_ns`, and how many messages they are.
    pub fn steps(self, rate: f64, end_ns: u64) -> (Vec<Step>, usize) {
        let mean_gap = 1e9 / rate / if self == Self::Pooled { 4.0 } else { 2.0 };
        let (mut choices, mut gaps) = (Rng::with_seed(1), Rng::with_seed(2));
        let (mut steps, mut ns, mut messages) = (Vec::new(), 0.0, 0);
        while ns < end_ns as f64 {
            let channel = if self == Self::PingPong {
                (messages % 2) as u8
            } else {
                choices.u8(..self.channels())
            };
            let (writer, reader) = (channel % 2, 1 - channel % 2);
            let mut push = |core, action| {
                ns += mean_gap * (0.5 + gaps.f64());
                steps.push(Step { ns: ns as u64, core, action });
            };
            let burst = if self == Self::Bursts { choices.usize(1..=32) } else { 1 };
            messages += burst;
            if self == Self::Pooled {
                let (descriptor, len) = (choices.u8(..DESCRIPTORS), choices.u16(1..=MAX_LEN));
                push(writer, Action::Alloc { descriptor });
                push(writer, Action::PutPooled { channel, descriptor, len });
                push(reader, Action::Get { channel });
                push(reader, Action::Free { descriptor });
                continue;
            }
            let interrupt =
                |begins| (self == Self::Bursts).then_some((reader, Action::Interrupt { begins }));
            let puts = std::iter::repeat_n((writer, Action::Put { channel }), burst);
            let gets = std::iter::repeat_n((reader, Action::Get { channel }), burst);
            puts.chain(interrupt(true))
                .chain(gets)
                .chain(interrupt(false))
                .for_each(|(core, action)| push(core, action));
        }
        (steps, messages)
    }
}
