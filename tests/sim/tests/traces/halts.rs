//! A debugger halts one core, while the other runs on.

use std::ops::Range;

use ipcscope_agent::{Name, Object, Spec};
use ipcscope_model::{Event, Kind, RunState};
use ipcscope_sim::{Counter, Host, replay};
use ipcscope_trace::State;

use crate::ms;
use crate::script::board;

const PERIOD_MS: u64 = 5;
const LATENCY_US: u64 = 100;

/// Each core sends the other a message in each period. Core 1 is halted for `halt`, in
/// milliseconds, and `its_counter_stops` meanwhile, as a cycle counter does.
fn halted(
    counters: [Counter; 2],
    halt: Range<u64>,
    its_counter_stops: bool,
) -> (Vec<Event>, State) {
    let (mut channels, mut waiting) = (Vec::new(), 0);
    let mut board = board(counters, |now| {
        if now.ms == 0 {
            let channel = |key| Object::channel(key, Name::Copied("numbers"), 1, 0);
            channels.extend([0, 1].map(|core| now.boot(core).create(channel(core as u32))));
        }
        let runs = !halt.contains(&now.ms);
        now.tick(0);
        if runs {
            now.tick(1);
        } else if its_counter_stops {
            now.chip.counters[1].zero_at_ns += 1_000_000;
        }
        if now.ms % PERIOD_MS == 1 && waiting < 20 {
            now.core(0, 0).point(Spec::put(channels[0])).record(0, 0);
            waiting += 1;
        }
        if now.ms % PERIOD_MS == 1 && runs {
            for _ in 0..std::mem::take(&mut waiting) {
                now.core(1, LATENCY_US).point(Spec::get(channels[0])).record(0, 0);
            }
            now.core(1, 500).point(Spec::put(channels[1])).record(0, 0);
            now.core(0, 500 + LATENCY_US).point(Spec::get(channels[1])).record(0, 0);
        }
    });
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(halt.end + 500));
    host.detach(&mut board);
    for round in &mut host.rounds {
        if (ms(halt.start + 10)..ms(halt.end)).contains(&round.host_time) {
            round.cores[1].run = RunState::Halted;
        }
    }
    replay(&host.manifest, host.rounds)
}

#[track_caller]
fn assert_unblamed((events, state): (Vec<Event>, State), most_ns: u64) {
    let gets = Vec::from_iter(events.iter().filter(|event| event.kind == Kind::Get));
    assert!(gets.iter().all(|get| get.message.is_some()), "a get came before its put");
    let untimed = gets.iter().filter(|get| get.latency.is_none()).count();
    assert!((20..25).contains(&untimed), "{untimed} of {} have no latency", gets.len());
    for channel in &state.channels {
        let longest = channel.latencies.percentile(100.0).unwrap();
        assert!(longest <= most_ns, "{longest} ns");
    }
    let mut since = events.iter().filter(|it| it.core == 1).skip_while(|it| it.kind != Kind::Halt);
    assert_eq!(since.nth(1).unwrap().kind, Kind::Continue);
    assert_eq!(state.lost(), 0);
}

#[test]
fn a_halt_is_in_no_latency_even_if_it_outlasts_the_lease_or_a_wrap() {
    for (bits, halt) in [(32, 300..4000), (18, 300..1000), (20, 300..4000)] {
        let counters = Counter::shared(1_000_000).map(|counter| Counter { bits, ..counter });
        assert_unblamed(halted(counters, halt, false), 1000 * LATENCY_US);
    }
}

#[test]
fn a_counter_of_its_own_is_aligned_again_after_a_halt() {
    for (bits, stops) in [(32, true), (32, false), (24, true), (24, false)] {
        let own = |hz| Counter { hz, bits, shared: false, zero_at_ns: 0 };
        assert_unblamed(halted([20_000_000, 5_000_000].map(own), 300..2800, stops), 20_000_000);
    }
}
