//! How much traffic a link can trace, measured with reads alone.

use std::time::Duration;

use ipcscope_model::{LinkError, Memory};
use ipcscope_wire::block::{self, Header};
use ipcscope_wire::compact::{self, Shape, bits_for};

use crate::drain::halted::{FILL, RESTS};
use crate::pace::Pace;
use crate::ring::MAX_COPY;

/// The share of the link that is left for events, after tables, leases and padding.
const EVENTS_SHARE: f64 = 0.85 * (block::SIZE - Header::SIZE) as f64 / block::SIZE as f64;

/// Tags for the agent's default of 32 points.
const TAG_BITS: u8 = 5;

/// What a halt for reading takes besides its copies: halting, polling, upkeep and resuming.
const TRIPS_PER_HALT: u32 = 16;

/// Memory that is read as if it were a core's ring.
#[derive(Clone, Copy, Debug)]
pub struct Ring {
    /// The core through which it is read.
    pub via: usize,
    /// Where it starts.
    pub address: u32,
    /// Its size.
    pub bytes: u32,
}

/// The events of one message.
#[derive(Clone, Copy, Debug)]
pub enum Traffic {
    /// A put and a get.
    Plain,
    /// The same, with this many bytes of payload captured.
    Captured(u32),
    /// An alloc, a put, a get and a free, with 64 descriptors of up to 256 bytes.
    Pooled,
}

/// What a link carried while it was kept as busy as full rings keep it.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    /// The mean time to read one word.
    pub round_trip: Duration,
    /// For all rings together, if each is as busy.
    pub bytes_per_second: f64,
    /// Whether a ring fills between two visits before the link is used up.
    pub is_bound_by_rings: bool,
    /// The size of the smallest ring.
    pub ring_bytes: u32,
    cores: u32,
}

impl Capacity {
    /// Makes the transfers of busy rounds over `rings`, for about `time` by `clock`. It writes
    /// nothing, so a read stands for the write of each read offset.
    pub fn measure(
        memory: &mut impl Memory,
        rings: &[Ring],
        time: Duration,
        clock: impl Fn() -> Duration,
    ) -> Result<Self, LinkError> {
        let ring_bytes = rings.iter().map(|ring| ring.bytes).min().expect("there is a ring");
        let mut copy = vec![0; (ring_bytes / 2).min(MAX_COPY as u32) as usize / 4];
        let (began, mut rounds, mut polling) = (clock(), Vec::new(), Duration::ZERO);
        while rounds.is_empty() || clock() < began + time {
            let round = clock();
            for &Ring { via, address, .. } in rings {
                memory.read(via, address, &mut copy)?;
                let poll = clock();
                (0..2).try_for_each(|_| memory.read(via, address, &mut [0]))?;
                polling += clock() - poll;
            }
            rounds.push(clock() - round);
        }
        let (cores, count) = (rings.len() as u32, rounds.len() as u32);
        let mean = rounds.iter().sum::<Duration>() / count;
        let by_link = size_of_val(&copy[..]) as f64 / mean.as_secs_f64();
        // A ring holds what came since its last visit, and all that comes while it is copied.
        let slowest = rounds.into_iter().max().unwrap_or_default();
        let unvisited = slowest.max(Pace::pause_for(ring_bytes)) + mean / cores;
        let by_rings = f64::from(ring_bytes - block::SIZE as u32) / unvisited.as_secs_f64();
        Ok(Self {
            round_trip: polling / (2 * cores * count),
            bytes_per_second: by_link.min(by_rings) * f64::from(cores),
            is_bound_by_rings: by_rings < by_link,
            ring_bytes,
            cores,
        })
    }

    /// What is left of it on a chip that is read only in halts, between which the firmware runs.
    pub fn between_halts(self) -> Self {
        let bytes = f64::from(FILL) * f64::from(self.cores) * f64::from(self.ring_bytes);
        let halt = bytes / self.bytes_per_second + (self.round_trip * TRIPS_PER_HALT).as_secs_f64();
        let rest = halt.max(RESTS.0.as_secs_f64());
        Self { bytes_per_second: bytes / (halt + rest), is_bound_by_rings: halt < rest, ..self }
    }

    /// The messages a second that are traced with no loss, if their clock runs at `hz`.
    pub fn messages_per_second(&self, traffic: Traffic, hz: u32) -> f64 {
        let events_per_core = traffic.fields().len() as f64 / f64::from(self.cores);
        // Fewer messages are further apart, which makes each longer, so this goes down in steps.
        let mut rate = f64::INFINITY;
        loop {
            // Delays vary, and the longer ones decide what an event costs.
            let delay = 2.0 * f64::from(hz) / (rate * events_per_core);
            let bytes = f64::from(traffic.bytes(hz, delay as u32));
            match self.bytes_per_second * EVENTS_SHARE / bytes {
                lower if lower < rate => rate = lower,
                _ => return rate,
            }
        }
    }

    /// The messages that the rings hold, when they come faster than the link reads.
    pub fn burst(&self, traffic: Traffic, hz: u32) -> u32 {
        let room = f64::from(self.cores.min(2) * (self.ring_bytes - block::SIZE as u32));
        (room * EVENTS_SHARE) as u32 / traffic.bytes(hz, 0)
    }
}

impl Traffic {
    /// The widths of each event's fields.
    fn fields(self) -> &'static [(u8, u8)] {
        match self {
            Self::Plain | Self::Captured(_) => &[(0, 0); 2],
            Self::Pooled => &[(6, 0), (6, 9), (0, 0), (6, 0)],
        }
    }

    /// Of a message whose events each come `delay` ticks after the one before.
    fn bytes(self, hz: u32, delay: u32) -> u32 {
        let event = |&(a, b): &(u8, u8)| {
            let shape = Shape::new(TAG_BITS, a, b, compact::delay_bits(hz)).expect("it is narrow");
            let excess = u32::from(bits_for(delay)).saturating_sub(shape.room());
            shape.base() + compact::extra_bytes(excess)
        };
        let payload = match self {
            Self::Captured(bytes) => bytes + 4 * bytes.div_ceil(32),
            _ => 0,
        };
        self.fields().iter().map(event).sum::<u32>() + payload
    }
}
