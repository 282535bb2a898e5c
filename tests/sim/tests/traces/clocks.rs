//! Wraps, silences, late starts, resets and separate clocks.

use ipcscope_agent::{Class, Id, Name, Object, Spec, Tracer};
use ipcscope_model::{Event, Kind, LinkSpeed};
use ipcscope_sim::{Board, Chip, Counter, Host, replay};

use crate::ms;
use crate::oracle::{assert_totals, assert_truthful, unpaired};
use crate::script::{Now, trace};
use crate::traffic::Traffic;

/// Wraps every 1,049 ms.
fn narrow() -> [Counter; 2] {
    Counter::shared(1_000_000).map(|counter| Counter { bits: 20, ..counter })
}

/// Notes the true time, in milliseconds.
fn mark(tracer: Tracer, ms: u64) {
    tracer.point(Spec::mark(Id::unnamed(Class::Mark, 0), u16::MAX)).record(0, ms as u32);
}

/// Each mark's true time, and the time that the trace gives it.
fn marks(events: &[Event]) -> Vec<(u64, u64)> {
    let mark = |event: &Event| {
        if let Kind::Mark(ms) = event.kind {
            Some((ms.into(), event.time_ns / 1_000_000))
        } else {
            None
        }
    };
    events.iter().filter_map(mark).collect()
}

#[test]
fn a_silence_of_several_wraps_keeps_its_length() {
    for ticks in [true, false] {
        let (events, _) = trace(narrow(), 0, 4700, |now| {
            if now.ms == 0 {
                now.boot(0);
            }
            if ticks {
                now.tick(0);
            }
            if [5, 4500, 4600].contains(&now.ms) {
                mark(now.core(0, 0), now.ms);
            }
        });
        assert_eq!(marks(&events), [(5, 5), (4500, 4500), (4600, 4600)], "ticks: {ticks}");
    }
}

#[test]
fn a_core_that_starts_wraps_later_holds_nothing_back_and_then_agrees() {
    for attach_ms in [0, 3400] {
        let (events, _) = trace(narrow(), attach_ms, 3600, |now| {
            for (core, start_ms) in [(0, 0), (1, 3300)] {
                if now.ms == start_ms {
                    now.boot(core);
                }
                if now.ms >= start_ms {
                    now.tick(core);
                }
                if now.ms == 3310 + core as u64 {
                    mark(now.core(core, 0), now.ms);
                }
            }
        });
        assert_eq!(marks(&events), [(3310, 3310), (3311, 3311)], "attached at {attach_ms}");
    }
}

#[test]
fn a_reset_keeps_the_cores_in_step_whether_or_not_the_counter_restarts() {
    for (restarts, attach_ms) in [(true, 0), (false, 0), (true, 400), (false, 400)] {
        let (events, state) = trace(Counter::shared(1_000_000), attach_ms, 600, |now| {
            if now.ms == 300 && restarts {
                now.chip.counters.iter_mut().for_each(|counter| counter.zero_at_ns = 300_000_000);
            }
            for core in 0..2 {
                match now.ms % 300 {
                    0 if now.ms < 600 => {
                        _ = now.boot(core).create(Object::named(
                            Class::Task,
                            core as u32,
                            Name::Copied("main"),
                        ))
                    }
                    ms if ms == 50 + 10 * core as u64 => mark(now.core(core, 0), now.ms),
                    _ => now.tick(core),
                }
            }
        });
        let [(50, a), (60, b), (350, c), (360, d)] = marks(&events)[..] else {
            panic!("{:?}", marks(&events))
        };
        assert!(
            b - a == 10 && d - c == 10 && c > b && c - a <= 310,
            "{a} {b} {c} {d}, {restarts}, {attach_ms}"
        );
        assert_eq!(
            (events.iter().filter(|event| event.kind == Kind::Boot).count(), state.lost()),
            (4, 0)
        );
    }
}

#[test]
fn a_core_that_first_starts_after_a_restart_is_in_step_when_both_are_first_seen() {
    let (events, _) = trace(Counter::shared(1_000_000), 200, 400, |now| {
        if now.ms == 30 {
            now.chip.counters.iter_mut().for_each(|counter| counter.zero_at_ns = 30_000_000);
        }
        match now.ms {
            10 | 30 => now.boot(0).point(Spec::main(0)).milestone(),
            35 => now.boot(1).point(Spec::main(1)).milestone(),
            100 => mark(now.core(0, 0), now.ms),
            110 => mark(now.core(1, 0), now.ms),
            36.. => (0..2).for_each(|core| now.tick(core)),
            _ => {}
        }
    });
    let [(100, a), (110, b)] = marks(&events)[..] else { panic!("{:?}", marks(&events)) };
    assert_eq!(b - a, 10);
}

#[test]
fn separate_clocks_give_latencies_within_their_uncertainty() {
    // In the last three, a retracted put is given out after the one that used its number again.
    for seed in (0..48).chain([65, 108, 429]) {
        let counters = [
            Counter { hz: 20_000_000, bits: 32, shared: false, zero_at_ns: 0 },
            Counter {
                hz: 3_000_000,
                bits: 24,
                shared: false,
                zero_at_ns: -1_234_567_890 * seed as i64,
            },
        ];
        let mut board = Board::new(
            Chip::new(counters),
            Traffic::new(seed, false, 900_000_000),
            LinkSpeed::Slow,
        );
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, ms(1200));
        host.detach(&mut board);
        let (events, state) = replay(&host.manifest, host.rounds);
        assert_truthful(&events, &state, &board.firmware, 400);
        assert_totals(&state, &board.firmware);
        assert_eq!(unpaired(&events, &board.firmware), [], "seed {seed}");
        let latencies = events.iter().filter_map(|event| event.latency);
        let mut uncertainties: Vec<_> =
            latencies.map(|latency| latency.uncertainty_ns).filter(|&ns| ns != 0).collect();
        uncertainties.sort();
        assert!(
            uncertainties[uncertainties.len() / 2] < 5_000_000,
            "messages did not narrow the uncertainty"
        );
    }
}

/// The true latency of a message that is sent in millisecond `ms`: 20 µs at best.
fn true_latency_us(ms: u64) -> u64 {
    20 + ms % 7 * 30
}

/// Two seconds of a message each millisecond to core 1, and one back while `answers`. `disturb` may
/// change core 1's counter. Gives each get's millisecond, its error in nanoseconds, and its event.
fn ping_pong(
    answers: impl Fn(u64) -> bool,
    disturb: impl Fn(u64, &mut Counter),
) -> Vec<(u64, u64, Event)> {
    let counters = [20_000_000, 5_000_000].map(|hz| Counter {
        hz,
        bits: 32,
        shared: false,
        zero_at_ns: -i64::from(hz),
    });
    let (mut channels, mut sent) = (Vec::new(), Vec::new());
    let (events, _) = trace(counters, 0, 2200, |now| {
        if now.ms == 0 {
            let channel = |key| Object::channel(key, Name::Copied("numbers"), 1, 0);
            channels.extend([0, 1].map(|core| now.boot(core).create(channel(core as u32))));
        }
        disturb(now.ms, &mut now.chip.counters[1]);
        (0..2).for_each(|core| now.tick(core));
        for (writer, put_us) in [(0, 100), (1, 500)] {
            if (1..=2000).contains(&now.ms) && (writer == 0 || answers(now.ms)) {
                let (channel, get_us) = (channels[writer], put_us + true_latency_us(now.ms));
                now.core(writer, put_us).point(Spec::put(channel)).record(0, 0);
                now.core(1 - writer, get_us).point(Spec::get(channel)).record(0, 0);
                sent.push(now.ms);
            }
        }
    });
    let gets = Vec::from_iter(events.into_iter().filter(|event| event.kind == Kind::Get));
    assert_eq!(gets.len(), sent.len());
    let judge = |(ms, get): (u64, Event)| {
        (ms, get.latency.unwrap().ns.abs_diff(1000 * true_latency_us(ms)), get)
    };
    sent.into_iter().zip(gets).map(judge).collect()
}

fn uncertainty(get: &Event) -> u64 {
    get.latency.unwrap().uncertainty_ns.into()
}

#[test]
fn separate_clocks_are_centred_and_stay_so_as_they_drift() {
    for ppm in [0, 150, -150] {
        let drift = |_, counter: &mut Counter| counter.hz = (5_000_000 + 5 * ppm) as u32;
        let gets = ping_pong(|_| true, drift);
        for (ms, error, get) in &gets {
            assert!(*error <= uncertainty(get), "{ppm} ppm, {ms} ms: {get:?}");
            // A clock that was only kept from showing a get first would be 20 µs off, and ±40 µs.
            let is_centred = *error < 10_000 && uncertainty(get) < 32_000;
            assert!(*ms < 100 || is_centred, "{ppm} ppm, {ms} ms: {error} ns off: {get:?}");
        }
        // The trace follows the faster clock, and centring adds nothing to that.
        let [from, to] = [100, 2000].map(|ms| {
            let (.., get) = gets.iter().find(|get| get.0 == ms).unwrap();
            get.time_ns - get.latency.unwrap().ns
        });
        let expected = 1900 * (1_000_000 + ppm.max(0) as u64);
        assert!((to - from).abs_diff(expected) < 20_000, "{ppm} ppm: {from} to {to}");
    }
}

#[test]
fn one_way_traffic_widens_the_uncertainty_and_leaves_the_latencies_alone() {
    let gets = ping_pong(|ms| ms < 100, |_, _| {});
    assert!(gets.iter().all(|(_, error, get)| *error <= uncertainty(get)));
    let (_, error, last) = gets.last().unwrap();
    assert!(*error < 10_000 && (380_000..420_000).contains(&uncertainty(last)), "{last:?}");
}

#[test]
fn a_clock_that_jumps_is_aligned_again() {
    for jump_ns in [300_000, -300_000] {
        let jump = |ms, counter: &mut Counter| counter.zero_at_ns -= jump_ns * i64::from(ms == 500);
        // Until a message proves the jump, nothing can show it.
        for (ms, error, get) in ping_pong(|_| true, jump).iter().filter(|get| get.0 != 500) {
            assert!(*error <= uncertainty(get), "{jump_ns} ns, {ms} ms: {get:?}");
            assert!(*ms < 600 || *error < 10_000, "{jump_ns} ns, {ms} ms: {get:?}");
        }
    }
}

#[test]
fn a_counter_that_does_not_count_is_named() {
    let (_, state) = trace(Counter::shared(1_000_000), 0, 2500, |now| {
        let stuck_at_zero = &mut Now { ms: 0, chip: now.chip };
        mark(if now.ms == 0 { stuck_at_zero.boot(0) } else { stuck_at_zero.core(0, 0) }, 0);
    });
    assert_eq!(
        state.findings.iter().map(|finding| finding.kind.name()).collect::<Vec<_>>(),
        ["clock-stopped"]
    );
}

#[test]
fn a_core_whose_boot_hides_a_restart_of_the_counter_is_brought_back_in_step() {
    // Core 0 hangs at once, so that its next boot has a higher count than its last event. Core 1's
    // shows the restart, in the same round or in a later one.
    for second_boot_ms in [22, 35] {
        let (events, _) = trace(Counter::shared(1_000_000), 0, 400, |now| {
            if now.ms == 20 {
                now.chip.counters.iter_mut().for_each(|counter| counter.zero_at_ns = 20_000_000);
            }
            for (core, boot_ms) in [(0, 21), (1, second_boot_ms)] {
                match now.ms {
                    ms if ms == 0 || ms == boot_ms => {
                        now.boot(core).point(Spec::main(core as u8)).milestone()
                    }
                    ms if ms == 300 + 10 * core as u64 => mark(now.core(core, 0), ms),
                    ms if ms > boot_ms => now.tick(core),
                    19 if core == 1 => mark(now.core(core, 0), 19),
                    _ => {}
                }
            }
        });
        let [_, (300, a), (310, b)] = marks(&events)[..] else { panic!("{:?}", marks(&events)) };
        assert_eq!(b - a, 10, "{second_boot_ms}");
    }
}
