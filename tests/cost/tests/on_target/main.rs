//! The agent as compiled for Cortex-M, run under QEMU.

mod breakpoints;
mod output;
mod traffic;

use std::collections::BTreeSet;

use ipcscope_cost::script::{Action, Verb};
use ipcscope_cost::{Core, Firmware, longest_masked};
use ipcscope_wire::command::Lease;
use ipcscope_wire::record::Tally;
use output::{Case, Output};
use traffic::{INTERRUPT_KEY, Traffic};

const CORES: [Core; 2] = [Core::M4, Core::M0];
const CLOCKS: [(u32, u32); 5] =
    [(32_768, 32), (1_000_000, 16), (16_000_000, 24), (64_000_000, 32), (150_000_000, 32)];

fn player(core: Core, features: &str) -> Firmware {
    Firmware::build(core, "player", features, &[]).unwrap()
}

fn play(player: &Firmware, script: &[Action], hz: u32, bits: u32) -> Output {
    Output::decode(&player.run(script).unwrap(), hz, bits)
}

/// Each decoded event is the put that it claims to be, and every other put is accounted for.
fn assert_faithful(traffic: &Traffic, output: &Output) {
    for event in &output.events {
        if event.key == INTERRUPT_KEY {
            assert_eq!((event.a, event.b), (0, event.ordinal & 0xff), "{event:?}");
        } else {
            let put = traffic.puts[event.key as usize][event.ordinal as usize];
            assert_eq!((event.a, event.b, event.time), (put.a, put.b, put.time), "{event:?}");
            assert!(!put.filtered, "{event:?}");
        }
    }
    let count = |key| output.points.iter().find(|point| point.binding.key == key).unwrap().count;
    for (key, puts) in (0..).zip(&traffic.puts) {
        assert_eq!(count(key) as usize, puts.len(), "channel {key}");
    }
    let unfiltered = traffic.puts.iter().flatten().filter(|put| !put.filtered).count();
    assert_eq!(output.counted, unfiltered as u32 + count(INTERRUPT_KEY));
    assert_eq!(output.counted, output.events.len() as u32 + output.lost);
}

#[test]
fn assembly_and_rust_write_the_same_bytes_which_decode_to_what_was_recorded() {
    let portable = player(Core::M0, "portable");
    let assembly = CORES.map(|core| (core, player(core, "")));
    let mut cases = BTreeSet::new();
    for (hz, bits) in CLOCKS {
        let traffic = Traffic::new(hz, bits, 0);
        let expected = play(&portable, &traffic.script, hz, bits);
        assert_faithful(&traffic, &expected);
        assert!(traffic.puts.iter().flatten().any(|put| put.filtered));
        for (core, firmware) in &assembly {
            let output = play(firmware, &traffic.script, hz, bits);
            assert!(output.bytes == expected.bytes, "the bytes differ on {core:?} at {hz} Hz");
            assert_eq!(output.counters, expected.counters, "{core:?} at {hz} Hz");
        }
        cases.extend(expected.cases);
    }
    let sizes = (1..=5).flat_map(|base| (0..=3).map(move |extra| Case::Size { base, extra }));
    let others = [Case::WideField, Case::WideShape, Case::LongDelay, Case::Loss, Case::Sync];
    let wanted = sizes.chain((0..=4).map(Case::TagBits)).chain(others);
    assert_eq!(wanted.filter(|case| !cases.contains(case)).collect::<Vec<_>>(), []);
}

#[test]
fn a_counter_that_counts_down_gives_the_same_trace() {
    let up = player(Core::M4, "");
    let forms =
        [(Core::M4, "count-down"), (Core::M0, "count-down"), (Core::M0, "count-down,portable")];
    for (core, features) in forms {
        let down = player(core, features);
        for (hz, bits) in CLOCKS {
            let script = Traffic::new(hz, bits, 0).script;
            let [up, down] = [&up, &down].map(|player| play(player, &script, hz, bits));
            assert!(up.bytes == down.bytes, "the bytes differ on {core:?} {features} at {hz} Hz");
        }
    }
}

#[test]
fn an_interrupt_that_traces_between_any_two_steps_does_no_harm() {
    // So fast that no wait outlasts the lease, which the interrupt would notice.
    const HZ: u32 = 1_000_000_000;
    for core in CORES {
        let player = player(core, "");
        for period in [17, 29] {
            let traffic = Traffic::new(HZ, 32, period);
            let output = play(&player, &traffic.script, HZ, 32);
            assert_faithful(&traffic, &output);
            let from_interrupt = output.events.iter().filter(|event| event.key == INTERRUPT_KEY);
            assert!(from_interrupt.count() > 500);
        }
    }
}

/// Plays `actions` on a 16-bit clock, with a point open on channel 0.
fn play_short(actions: impl IntoIterator<Item = Action>) -> Output {
    let start = [Action(Verb::Start, 0, 1000, 16), Action(Verb::Open, 0, 1, 0)];
    let end = [Action(Verb::Drain, 0, 0, 0), Action(Verb::End, 0, 0, 0)];
    let script: Vec<_> = start.into_iter().chain(actions).chain(end).collect();
    play(&player(Core::M4, ""), &script, 1000, 16)
}

const PUT: Action = Action(Verb::Record, 0, 0, 0);
const TICK: Action = Action(Verb::Tick, 0, 0, 0);

#[test]
fn a_narrow_clock_that_has_wrapped_keeps_events_short() {
    let half_a_wrap = [Action(Verb::Wait, 0, 1 << 15, 0), TICK];
    let output = play_short(half_a_wrap.repeat(3).into_iter().chain([PUT]));
    assert_eq!(output.events[0].time, 3 << 15);
    assert!(output.cases.contains(&Case::Size { base: 1, extra: 0 }), "{:?}", output.cases);
}

#[test]
fn a_new_reader_is_told_the_counters_without_waiting_for_a_tick() {
    let reader = Action(Verb::Lease, 0, Lease::NONE.next_reader().0, 0);
    let output = play_short([PUT, reader].into_iter().chain([PUT; 300]));
    assert!(output.cases.contains(&Case::Restated), "{:?}", output.cases);
}

#[test]
fn a_warm_reset_neither_revives_a_lapsed_lease_nor_keeps_a_filter() {
    let before = [
        Action(Verb::Lease, 0, Lease::NONE.next_reader().0, 0),
        TICK,
        Action(Verb::Wait, 0, 1000 * Lease::SECONDS + 1, 0),
        TICK,
        Action(Verb::Filter, 0, 1, 0),
        Action(Verb::Start, 0, 1000, 16),
        Action(Verb::Open, 0, 1, 0),
        // Only a fresh lease would have this one recorded.
        Action(Verb::OpenNumbered, 1, 0, 0),
        Action(Verb::Record, 1, 0, 0),
    ];
    let output = play_short(before.into_iter().chain([PUT]));
    assert_eq!(output.events.iter().map(|event| event.key).collect::<Vec<_>>(), [0]);
}

#[test]
fn a_retraction_leaves_a_numbered_points_counters_readable() {
    let output = play_short([
        Action(Verb::OpenNumbered, 1, 0, 0),
        Action(Verb::RecordNumbered, 1, 2, 0),
        Action(Verb::Retract, 1, 0, 0),
    ]);
    assert_eq!(output.points[1].tally(), Some(Tally { instance: 0, count: 0, skipped: 2 }));
}

#[test]
fn interrupts_are_masked_for_at_most_150_instructions() {
    let longest = longest_masked(Core::M4).unwrap();
    assert!((30..=150).contains(&longest), "{longest}");
}

#[test]
fn a_put_reaches_at_most_2048_bytes_of_code() {
    let size = |parts| Firmware::with_parts(Core::M4, parts).unwrap().size().unwrap();
    let reached = size(&["record"]) - size(&[]);
    assert!((1000..=2048).contains(&reached), "{reached}");
}

#[test]
fn the_agent_links_in_no_panic() {
    for core in CORES {
        let whole =
            Firmware::with_parts_and(core, &["record", "tick", "setup", "rest"], "faults").unwrap();
        assert!(!whole.can_panic().unwrap(), "{core:?}");
        assert!(player(core, "").can_panic().unwrap(), "the player's own panics were missed");
    }
}
