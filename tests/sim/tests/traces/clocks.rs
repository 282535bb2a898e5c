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
fn separate_clocks_give_latencies_within_their_uncertainty() {
    for seed in 0..8 {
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

#[test]
fn a_counter_that_does_not_count_is_named() {
    let (_, state) = trace(Counter::shared(1_000_000), 0, 2500, |now| {
        let stuck_at_zero = &mut Now { ms: 0, chip: now.chip };
        mark(if now.ms == 0 { stuck_at_zero.boot(0) } else { stuck_at_zero.core(0, 0) }, 0);
    });
    assert_eq!(
        state.findings.iter().map(|finding| finding.kind).collect::<Vec<_>>(),
        ["clock-stopped"]
    );
}
