//! What the link can carry, and what would make that more.

use std::time::{Duration, Instant};

use anyhow::Result;
use ipcscope_drain::{Capacity, Ring, Traffic};
use ipcscope_link::{Chip, Link, ProbeOptions};
use ipcscope_model::{Nanos, grouped};
use serde::Serialize;

use super::checkup::{Checkup, Level};
use super::cores::{Activity, rounded};

const MEASURING_TIME: Duration = Duration::from_millis(500);
const MEASURING_HALT: Duration = Duration::from_millis(20);

/// What is assumed where no agent runs: its default ring, and a fast core's cycle counter.
const DEFAULT_RING: u32 = 2048;
const DEFAULT_HZ: u32 = 150_000_000;

const SLOW_CLOCK_HZ: u32 = 1_000_000;
const CAPTURED_BYTES: u32 = 16;

/// Below this, a probe is at full speed on USB or slow on the wire.
const SLOW_LINK: f64 = 300_000.0;

/// A ring of this size outlasts any pause that a real probe makes.
const AMPLE_RING: u32 = 32 << 10;

/// The rest of the link is for tables, and for traffic that is uneven.
const SAFE_SHARE: f64 = 0.8;

#[derive(Serialize)]
pub struct Figures {
    bytes_per_second: u64,
    round_trip_ns: u64,
    messages_per_second: u64,
    captured_messages_per_second: u64,
    pooled_messages_per_second: u64,
    burst_messages: u64,
    firmware_bytes_per_second: u64,
}

pub fn check(
    checkup: &mut Checkup,
    link: &mut Link,
    chip: &Chip,
    options: &ProbeOptions,
    activity: Activity,
) {
    if link.halts_to_read() {
        let cost =
            "which changes its timing; a trace marks those halts, and a larger ring needs fewer";
        checkup.add(Level::Warning, "link", format!("the chip is halted for each read, {cost}"));
    }
    let mut rings = activity.rings;
    if rings.is_empty() {
        let mut ram = chip.ram().into_iter().map(|ram| ram.start as u32);
        let address = ram.find(|&address| chip.has_ram_at(address, DEFAULT_RING));
        let Some(address) = address else { return };
        rings = vec![Ring { via: 0, address, bytes: DEFAULT_RING }; chip.cores().len()];
    }
    let Some(capacity) = checkup.attempt("link", measure(link, &rings)) else { return };
    let hz = activity.hz.unwrap_or(DEFAULT_HZ);
    let rate = |traffic| rounded(capacity.messages_per_second(traffic, hz));
    let figures = Figures {
        bytes_per_second: rounded(capacity.bytes_per_second),
        round_trip_ns: capacity.round_trip.as_nanos() as u64,
        messages_per_second: rate(Traffic::Plain),
        captured_messages_per_second: rate(Traffic::Captured(CAPTURED_BYTES)),
        pooled_messages_per_second: rate(Traffic::Pooled),
        burst_messages: rounded(capacity.burst(Traffic::Plain, hz).into()),
        firmware_bytes_per_second: rounded(activity.bytes_per_second),
    };
    describe(checkup, &figures);
    advise(checkup, &capacity, hz, chip, options);
    checkup.link = Some(figures);
}

fn measure(link: &mut Link, rings: &[Ring]) -> Result<Capacity> {
    let began = Instant::now();
    if !link.halts_to_read() {
        return Ok(Capacity::measure(link, rings, MEASURING_TIME, || began.elapsed())?);
    }
    link.prolong_pauses();
    let capacity = Capacity::measure(link, rings, MEASURING_HALT, || began.elapsed());
    link.end_pauses()?;
    Ok(capacity?.between_halts())
}

fn describe(checkup: &mut Checkup, figures: &Figures) {
    let (bytes, trip) = (grouped(figures.bytes_per_second), Nanos(figures.round_trip_ns));
    let speed = format!("drains {bytes} bytes a second, with a round trip of {trip}");
    checkup.add(Level::Ok, "link", speed);
    let rates = format!(
        "carries about {} messages a second, {} from a pool, or {} with {CAPTURED_BYTES} bytes captured; and bursts of {}",
        grouped(figures.messages_per_second),
        grouped(figures.pooled_messages_per_second),
        grouped(figures.captured_messages_per_second),
        grouped(figures.burst_messages),
    );
    checkup.add(Level::Ok, "link", rates);
    let written = figures.firmware_bytes_per_second;
    let load = format!("the firmware now writes {} bytes a second", grouped(written));
    if written as f64 > SAFE_SHARE * figures.bytes_per_second as f64 {
        let advice = "--mute its busiest channels, tasks or interrupts, or --capture less";
        checkup.add(Level::Warning, "link", format!("{load}, so events will be lost; {advice}"));
    } else if written != 0 {
        checkup.add(Level::Ok, "link", load);
    }
}

fn advise(
    checkup: &mut Checkup,
    capacity: &Capacity,
    hz: u32,
    chip: &Chip,
    options: &ProbeOptions,
) {
    let mut advise = |advice: String| checkup.add(Level::Note, "link", advice);
    if capacity.is_bound_by_rings && capacity.ring_bytes < AMPLE_RING {
        let (size, larger) = (capacity.ring_bytes.into(), 4 * u64::from(capacity.ring_bytes));
        let (size, larger) = (grouped(size), grouped(larger));
        advise(format!(
            "a ring of {size} bytes fills between visits; one of {larger} carries more"
        ));
    }
    if capacity.bytes_per_second < SLOW_LINK {
        advise(
            match options.speed {
                None if !chip.is_emulated() => {
                    "for more, try --speed 10000 or a high-speed USB probe"
                }
                _ => "a high-speed USB probe carries about four times as much",
            }
            .into(),
        );
    }
    let [now, slower] =
        [hz, SLOW_CLOCK_HZ].map(|hz| capacity.messages_per_second(Traffic::Plain, hz));
    if slower > 1.2 * now {
        let rate = grouped(rounded(slower));
        advise(format!(
            "timestamps of 1 MHz are shorter, and would allow {rate} messages a second"
        ));
    }
}
