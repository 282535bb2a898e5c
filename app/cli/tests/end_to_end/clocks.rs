//! Cores on separate timers, against the counter that both can read.

use crate::support::{CHIP, Event, Recording, build_firmware, ipcscope};

/// Of the shared counter.
const TICK_NS: u64 = 50;
const ROUNDS: usize = 500;

/// One message's latency, in nanoseconds.
#[derive(Debug)]
struct Latency {
    shown: u64,
    uncertainty: u64,
    /// The firmware read the shared counter on both sides of the put and of the get.
    least: u64,
    most: u64,
}

impl Latency {
    fn error(&self) -> u64 {
        self.shown.abs_diff(self.shown.clamp(self.least, self.most))
    }
}

/// The messages that `core` got, each of which it followed with two marks.
fn latencies(events: &[Event], core: u8) -> Vec<Latency> {
    let is_wanted = |event: &&Event| event.core == core && matches!(&*event.kind, "get" | "mark");
    let events = Vec::from_iter(events.iter().filter(is_wanted));
    let latency = |[get, least, most]: &[&Event; 3]| Latency {
        shown: get.latency_ns.unwrap(),
        uncertainty: get.uncertainty_ns.unwrap(),
        least: u64::from(least.value.unwrap()).saturating_sub(1) * TICK_NS,
        most: u64::from(most.value.unwrap() + 1) * TICK_NS,
    };
    events.as_chunks().0.iter().map(latency).collect()
}

fn percentile(percent: usize, latencies: &[Latency], figure: fn(&Latency) -> u64) -> u64 {
    let mut figures = Vec::from_iter(latencies.iter().map(figure));
    figures.sort();
    figures[figures.len() * percent / 100]
}

#[test]
fn separate_timers_give_latencies_within_their_uncertainty_of_the_shared_counters() {
    let options = ["-p", "fixtures", "--bin", "own-clocks", "--features", "count-down"];
    let elf = build_firmware("target", &options).join("own-clocks");
    // The last marks follow the last get, so the trace must go on beyond it.
    let mut got_at_ns = None;
    let recording = Recording::until(ipcscope(&["run", CHIP]).arg(elf), |report| {
        report.has_received("pong", ROUNDS as u64)
            && *got_at_ns.get_or_insert(report.duration_ns) < report.duration_ns
    });
    let events = recording.events();
    for core in 0..2 {
        let latencies = latencies(&events, core);
        assert_eq!(latencies.len(), ROUNDS);
        for latency in &latencies {
            assert!(latency.error() <= latency.uncertainty, "core {core}: {latency:?}");
        }
        // That means something only if the truth is sharp, and varies by more than is allowed.
        let blur = percentile(90, &latencies, |latency| latency.most - latency.least);
        let uncertainty = percentile(90, &latencies, |latency| latency.uncertainty);
        let [quick, slow] = [10, 90].map(|at| percentile(at, &latencies, |latency| latency.least));
        let error = percentile(90, &latencies, Latency::error);
        println!("{quick} to {slow} ±{uncertainty} ns; {error} ns off a truth {blur} ns wide");
        assert!(blur < 1500 && uncertainty < 10_000 && slow - quick > 50_000);
    }
}
