//! Loss is counted exactly, and nothing is concluded across it.

use std::collections::HashMap;

use ipcscope_agent::{Name, Object, Spec};
use ipcscope_model::{Event, Kind, LinkSpeed};
use ipcscope_sim::{Board, Chip, Counter, Host, replay};
use ipcscope_trace::{FindingKind, State};

use crate::ms;
use crate::oracle::{assert_no_depth_is_invented, assert_totals, assert_truthful, unpaired};
use crate::script::{self, trace};
use crate::traffic::{PLAIN, Traffic};

const RATES: [u32; 4] = [32_768, 1_000_000, 20_000_000, 150_000_000];

fn board(seed: u64, storms: bool, end_ms: u64) -> (Board<Traffic>, u64) {
    let counters = Counter::shared(RATES[seed as usize % RATES.len()])
        .map(|counter| Counter { bits: [32, 24, 20][seed as usize % 3], ..counter });
    let speed = if seed.is_multiple_of(5) { LinkSpeed::Fast } else { LinkSpeed::Slow };
    let tick_ns = 1_000_000_000 / u64::from(counters[0].hz) + 2;
    (
        Board::new(Chip::new(counters), Traffic::new(seed, storms, end_ms * 1_000_000), speed),
        tick_ns,
    )
}

fn finish(mut host: Host, board: &mut Board<Traffic>, end_ms: u64) -> (Vec<Event>, State) {
    host.drain_until(board, ms(end_ms));
    host.detach(board);
    replay(&host.manifest, host.rounds)
}

fn assert_all_counted(events: &[Event], state: &State, traffic: &Traffic) {
    for (core, facts) in traffic.facts.iter().enumerate() {
        let seen = events.iter().filter(|event| {
            usize::from(event.core) == core && !matches!(event.kind, Kind::Boot | Kind::Gap(_))
        });
        assert_eq!(seen.count() as u64 + state.cores[core].lost, facts.len() as u64);
    }
}

/// What holds whatever was lost.
fn assert_sound(events: &[Event], state: &State, traffic: &Traffic, tick_ns: u64) {
    assert_truthful(events, state, traffic, tick_ns);
    assert_totals(state, traffic);
    if tick_ns < 10 {
        assert_no_depth_is_invented(state, traffic);
    }
}

#[test]
fn with_no_loss_every_message_is_followed_from_alloc_to_free() {
    for seed in 0..12 {
        let (mut board, tick_ns) = board(seed, false, 400);
        let (events, state) = finish(Host::attach(&board), &mut board, 500);
        assert_eq!(state.lost(), 0, "seed {seed}");
        assert_all_counted(&events, &state, &board.firmware);
        assert_sound(&events, &state, &board.firmware, tick_ns);
        assert_eq!(unpaired(&events, &board.firmware), [], "seed {seed}");
        assert!(state.channels.iter().all(|channel| !channel.partial));

        let mut stories = HashMap::<_, Vec<_>>::new();
        events
            .iter()
            .filter(|event| event.pool.is_some() && event.kind != Kind::Create)
            .for_each(|event| stories.entry(event.message.unwrap()).or_default().push(event.kind));
        use Kind::{Alloc, Free, Get, Put, Retract};
        assert!(
            stories
                .values()
                .all(|story| matches!(story[..], [Alloc, Put] | [Alloc, Put, Get | Retract, Free])),
            "seed {seed}"
        );
        assert!(
            events.iter().filter(|event| event.kind == Put).all(|put| put
                .payload
                .as_ref()
                .unwrap()
                .len()
                == put.len.unwrap() as usize)
        );
    }
}

#[test]
fn a_full_ring_drops_exactly_what_its_gaps_say() {
    for seed in 0..24 {
        let (mut board, tick_ns) = board(seed, true, 140 + 7 * seed);
        let (events, state) = finish(Host::attach(&board), &mut board, 500);
        assert!(state.lost() > 1000, "seed {seed}");
        assert_all_counted(&events, &state, &board.firmware);
        assert_sound(&events, &state, &board.firmware, tick_ns);
        // The last put before a gap is given up if it might have been retracted.
        let unpaired = unpaired(&events, &board.firmware);
        let gaps = events.iter().filter(|event| matches!(event.kind, Kind::Gap(_))).count();
        assert!(
            unpaired.len() <= 2 * gaps && unpaired.iter().all(|message| message.channel != PLAIN),
            "seed {seed}"
        );
        assert!(state.channels.iter().all(|channel| channel.partial));
    }
}

#[test]
fn a_core_that_stalls_with_a_full_ring_has_its_gap_in_place() {
    let mut id = None;
    let (_, state) = trace(Counter::shared(1_000_000), 0, 900, |now| {
        if now.ms == 0 {
            now.boot(1);
            id = Some(now.boot(0).create(Object::channel(1, Name::Copied("jobs"), 0, 0)));
        }
        (0..if (100..800).contains(&now.ms) { 1 } else { 2 }).for_each(|core| now.tick(core));
        let [put, get] = [Spec::put, Spec::get].map(|spec| spec(id.unwrap()));
        if now.ms == 100 {
            let notify = now.core(1, 0).point(Spec::notify(id.unwrap()));
            (0..5000).for_each(|_| notify.record(0, 0));
        }
        for us in (0..5).filter(|_| [10, 100].contains(&now.ms)) {
            now.core(0, 10 + 2 * us).point(put).record(0, 0);
            now.core(1, 11 + 2 * us).point(get).record(0, 0);
        }
    });
    assert_eq!((state.channels[0].received, state.channels[0].depth_max), (10, 1));
}

#[test]
fn an_event_whose_note_was_dropped_long_before_is_lost_and_no_damage() {
    let mut id = None;
    let (events, state) = trace(Counter::shared(1_000_000), 0, 3500, |now| {
        let id = *id.get_or_insert_with(|| {
            now.boot(0).create(Object::channel(1, Name::Copied("jobs"), 8, 4))
        });
        now.tick(0);
        let tracer = now.core(0, 0);
        let (put, notify) =
            (tracer.point(Spec::put(id).capture(4)), tracer.point(Spec::notify(id)));
        match now.ms {
            100 => {
                (0..5000).for_each(|_| notify.record(0, 0));
                put.capture(b"late");
            }
            // Its task is preempted meanwhile, for some hundred blocks.
            200..2000 => (0..10).for_each(|_| notify.record(0, 0)),
            2100 => put.record(0, 0),
            _ => {}
        }
    });
    assert!(state.channels[0].sent == 1 && events.iter().all(|event| event.kind != Kind::Put));
    assert!(state.findings.iter().all(|it| it.kind != FindingKind::RingGarbled));
}

#[test]
fn a_host_that_stalls_past_its_lease_counts_what_was_overwritten() {
    for seed in 0..12 {
        let (mut board, tick_ns) = board(seed, false, 3400);
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, ms(100));
        board.wait(ms(3000));
        let (events, state) = finish(host, &mut board, 3600);
        assert!(state.lost() > 1000, "seed {seed}");
        assert_all_counted(&events, &state, &board.firmware);
        assert_sound(&events, &state, &board.firmware, tick_ns);
        let last_get = events.iter().rfind(|event| event.kind == Kind::Get).unwrap();
        assert!(last_get.latency.is_some(), "pairing did not resume with seed {seed}");
    }
}

#[test]
fn a_late_attach_has_exact_totals_and_pairs_the_backlog() {
    for seed in 0..24 {
        // Half of the targets are quiet by then.
        let (mut board, tick_ns) = board(seed, false, if seed % 2 == 0 { 900 } else { 1200 });
        board.wait(ms(1000));
        let (events, state) = finish(Host::attach(&board), &mut board, 1400);
        assert_eq!(state.lost(), 0, "seed {seed}");
        assert!(events.len() > 100 && events.len() < board.firmware.facts.concat().len() / 2);
        assert_sound(&events, &state, &board.firmware, tick_ns);
        // A numbered point that skipped far cannot be counted back past that skip.
        assert!(
            unpaired(&events, &board.firmware).iter().all(|message| message.channel == 1),
            "seed {seed}"
        );
    }
}

#[test]
fn a_record_may_be_split_between_reads_at_any_byte() {
    let (mut board, _) = board(1, false, 40);
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(200));
    let mut split = Vec::new();
    for mut round in host.rounds.clone() {
        while round.cores.iter().any(|core| core.bytes.len() > 1) {
            let mut ahead = round.clone();
            for (ahead, rest) in ahead.cores.iter_mut().zip(&mut round.cores) {
                rest.bytes = ahead.bytes.split_off(ahead.bytes.len().min(1));
                rest.position += ahead.bytes.len() as u64;
                (ahead.behind, rest.behind, rest.tables) = (true, true, None);
            }
            split.push(ahead);
        }
        split.push(round);
    }
    let (events, state) = replay(&host.manifest, split);
    assert!(state.lost() == 0 && events.len() > 100);
    assert_all_counted(&events, &state, &board.firmware);
    assert_truthful(&events, &state, &board.firmware, 1002);
}

/// Core 0 notifies a channel as often as `times` says for each millisecond.
fn notifying(times: fn(u64) -> u32) -> impl FnMut(&mut script::Now<'_>) {
    let mut id = None;
    move |now| {
        let id = *id.get_or_insert_with(|| {
            now.boot(0).create(Object::channel(1, Name::Copied("jobs"), 0, 0))
        });
        let notify = now.core(0, 0).point(Spec::notify(id));
        (0..times(now.ms)).for_each(|_| notify.record(0, 0));
    }
}

#[test]
fn a_quiet_ring_is_polled_less_often_until_it_is_busy_again() {
    let mut notify = notifying(|ms| if ms == 2000 { 800 } else { 1 });
    let mut board = script::board(Counter::shared(1_000_000), |now| {
        notify(now);
        now.tick(0);
    });
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(2600));
    let polls = |from_ms| {
        let span = ms(from_ms)..ms(from_ms + 200);
        let rounds = host.rounds.iter().filter(|round| span.contains(&round.host_time));
        rounds.map(|round| round.polls).sum::<u32>()
    };
    let [at_first, resting, stirred] = [40, 1400, 2020].map(polls);
    assert!(resting * 5 < at_first.min(stirred) * 4, "{at_first}, {resting}, {stirred}");
    assert_eq!(replay(&host.manifest, host.rounds).1.lost(), 0);
}

#[test]
fn a_link_is_kept_busy_while_a_ring_has_more_than_it_carries() {
    let mut board = script::board(Counter::shared(1_000_000), notifying(|_| 400));
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(500));
    let bytes = host.rounds.iter().map(|round| round.cores[0].bytes.len()).sum();
    assert!(LinkSpeed::Slow.cost(bytes) > ms(375), "{bytes} bytes");
}
