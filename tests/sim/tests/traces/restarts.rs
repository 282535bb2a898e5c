//! Restarts of one core and of the board, and cores that never start.

use ipcscope_agent::{CallKind, Class, Id, Name, Object, Phase, Refusal, Site, Spec};
use ipcscope_model::control::{Cause, Stop};
use ipcscope_model::{Absence, Drained, Kind, Note, Outage, Round, RunState};
use ipcscope_sim::{Counter, Host, replay};
use ipcscope_trace::FindingKind::{
    self, CoreNeverStarted, LostWakeup, PeerReset, Trap, UnexpectedReset,
};
use ipcscope_trace::Severity::{self, Error, Warning};
use ipcscope_trace::{Blindness, Decoder, Keepsakes, Opening, State, Trace};

use crate::ms;
use crate::script::{Now, board};

/// Traces `step` from `attach_ms` until `end_ms`. `notes` are the host's, each with its time and core.
fn diagnose(
    (attach_ms, end_ms): (u64, u64),
    notes: &[(u64, usize, Note)],
    step: impl FnMut(&mut Now<'_>),
) -> State {
    let mut board = board(Counter::shared(1_000_000), step);
    if attach_ms != 0 {
        board.wait(ms(attach_ms));
    }
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(end_ms));
    host.detach(&mut board);
    for (time_ms, core, note) in notes {
        let is_due = |round: &&mut Round| round.host_time >= ms(time_ms - attach_ms);
        let drained = &mut host.rounds.iter_mut().find(is_due).unwrap().cores[*core];
        drained.notes.push(note.clone());
        if let Note::Stop(_) = note {
            drained.run = RunState::Halted;
        }
    }
    replay(&host.manifest, host.rounds).1
}

fn found(state: &State) -> Vec<(FindingKind, Severity, u64)> {
    state.findings.iter().map(|it| (it.kind, it.severity, it.count)).collect()
}

fn stop(cause: Cause) -> Note {
    Note::Stop(Stop { cause, place: None })
}

/// Both cores boot at 0 and at each of `resets`, core 1 later by `lag_ms`, and otherwise tick.
fn rebooting(resets: &[u64], lag_ms: u64) -> impl FnMut(&mut Now<'_>) {
    move |now| {
        let age_ms = now.ms - resets.iter().rfind(|&&it| it <= now.ms).unwrap_or(&0);
        for (core, boot_ms) in [(0, 0), (1, if age_ms == now.ms { 0 } else { lag_ms })] {
            if age_ms == boot_ms {
                now.boot(core).point(Spec::main(core as u8)).milestone();
            } else if age_ms > boot_ms {
                now.tick(core);
            }
        }
    }
}

/// Floods both rings, so that events are lost or overwritten.
fn flood(now: &Now<'_>) {
    for core in 0..2 {
        let mark = now.core(core, 0).point(Spec::mark(Id::unnamed(Class::Mark, 1), 9));
        (0..3000).for_each(|_| mark.record(0, 1));
    }
}

#[test]
fn the_boards_restarts_fold_however_late_its_second_core_boots() {
    for lag_ms in [0, 300, 1400] {
        let state = diagnose((0, 3900), &[], rebooting(&[400, 2200], lag_ms));
        assert_eq!(found(&state), [(UnexpectedReset, Warning, 2)], "{lag_ms}");
    }
}

#[test]
fn two_quick_restarts_are_the_boards_although_one_core_shows_both_first() {
    let state = diagnose((0, 2000), &[], |now| {
        for (core, boots) in [(0, [0, 400, 403]), (1, [0, 404, 419])] {
            match boots.contains(&now.ms) {
                true => now.boot(core).point(Spec::main(core as u8)).milestone(),
                false => now.tick(core),
            }
        }
    });
    assert_eq!(found(&state), [(UnexpectedReset, Warning, 2)]);
}

#[test]
fn a_restart_may_be_the_buttons_unless_it_keeps_time() {
    let once = diagnose((0, 900), &[], rebooting(&[700], 0));
    assert_eq!(found(&once), [(UnexpectedReset, Warning, 1)]);
    assert!(once.findings[0].message.ends_with("a watchdog from the reset button"));
    let watchdog = diagnose((0, 2100), &[], rebooting(&[700, 1400, 1700], 0));
    assert_eq!(found(&watchdog), [(UnexpectedReset, Error, 3)]);
    let message = &watchdog.findings[0].message;
    assert!(message.contains("it does so after running for about"), "{message}");
}

#[test]
fn the_users_reset_excuses_one_boot_of_each_core() {
    let notes = [0, 1].map(|core| (400, core, stop(Cause::Reset)));
    assert_eq!(found(&diagnose((0, 2000), &notes, rebooting(&[400], 50))), []);
    let state = diagnose((0, 3500), &notes, rebooting(&[400, 3000], 50));
    assert_eq!(found(&state), [(UnexpectedReset, Warning, 1)]);
}

#[test]
fn a_restart_under_a_halt_or_before_the_attach_is_a_note() {
    let halted = diagnose((0, 900), &[(250, 1, stop(Cause::Asked))], rebooting(&[400], 0));
    let late = diagnose((800, 1200), &[], rebooting(&[400], 0));
    for (state, said) in [(halted, "a debugger had halted"), (late, "before the attach")] {
        assert_eq!(found(&state), [(UnexpectedReset, Severity::Note, 1)]);
        assert!(state.findings[0].message.contains(said), "{:?}", state.findings);
    }
}

#[test]
fn a_restart_inside_a_gap_is_still_the_boards() {
    let mut step = rebooting(&[400], 0);
    let state = diagnose((0, 1800), &[], |now| {
        step(now);
        if (395..410).contains(&now.ms) {
            flood(now);
        }
    });
    assert!(state.lost() > 0);
    assert_eq!(found(&state), [(UnexpectedReset, Warning, 1)]);
}

#[test]
fn a_boot_that_only_one_ring_still_holds_is_no_peers_reset() {
    let mut step = rebooting(&[400], 0);
    let state = diagnose((800, 2200), &[], |now| {
        step(now);
        let mark = now.core(0, 0).point(Spec::mark(Id::unnamed(Class::Mark, 1), 9));
        (0..if now.ms == 700 { 3000 } else { 0 }).for_each(|_| mark.record(0, 1));
    });
    assert_eq!(found(&state), [(UnexpectedReset, Severity::Note, 1)]);
}

#[test]
fn firmware_that_traps_and_restarts_without_end_has_one_root() {
    let mut step = rebooting(&[300, 600, 900], 0);
    let state = diagnose((0, 1150), &[], |now| {
        step(now);
        if now.ms % 300 == 299 {
            let text = format!("index {} is out of range", now.ms);
            #[allow(unsafe_code)]
            // SAFETY: no stack is given.
            unsafe {
                now.core(1, 0).failure(text.as_bytes(), Site::default(), 0)
            };
        }
    });
    assert_eq!(found(&state), [(Trap, Error, 3), (UnexpectedReset, Error, 3)]);
    assert_eq!([0, 1].map(|it| state.findings[it].cause), [None, Some(0)]);
}

/// Core 1 restarts at 300 ms with a buffer, two messages and an ask. `before` runs just ahead of that.
fn abandoning(mut before: impl FnMut(&mut Now<'_>)) -> impl FnMut(&mut Now<'_>) {
    move |now| match now.ms {
        0 => {
            let (app, dsp) = (now.boot(0), now.boot(1));
            let pool = app.create(Object::pool(1, Name::Copied("frames"), 8, 64));
            let channel = dsp.create(Object::channel(1, Name::Copied("video"), 4, 64));
            for index in 0..3 {
                app.point(Spec::alloc(pool, 8)).record(index, 0);
                app.point(Spec::put(channel).descriptors(pool, 8)).record(index, 0);
            }
            now.core(1, 10).point(Spec::get(channel)).record(0, 0);
            let call = dsp.create(Object::call(1, Name::Copied("tune"), CallKind::Function));
            dsp.point(Spec::ask(call, 8)).ask(Phase::Asked, 0);
        }
        299 => before(now),
        300 => now.boot(1).point(Spec::main(1)).milestone(),
        _ => (0..2).for_each(|core| now.tick(core)),
    }
}

#[test]
fn a_core_that_restarts_alone_is_named_with_its_orphans() {
    let state = diagnose((0, 600), &[], abandoning(|_| {}));
    assert_eq!(found(&state), [(PeerReset, Error, 1)]);
    assert_eq!(
        state.findings[0].message,
        "core 1 (core1) restarted while core 0 (core0) did not, and orphaned 1 buffer of `frames`, \
         2 messages in `video`, 1 ask of `tune` and the channel `video`"
    );
}

#[test]
fn a_teardown_is_no_reset_even_if_it_is_lost() {
    for is_lost in [false, true] {
        let tear_down = |now: &mut Now<'_>| {
            is_lost.then(|| flood(now));
            now.core(0, 0).point(Spec::finish(1)).set(0);
        };
        let state = diagnose((0, 1600), &[], abandoning(tear_down));
        assert!(!state.findings.iter().any(|it| matches!(it.kind, PeerReset | UnexpectedReset)));
    }
}

#[test]
fn a_core_that_shares_nothing_may_restart() {
    let state = diagnose((0, 600), &[], |now| match now.ms {
        0 => (0..2).for_each(|core| now.boot(core).point(Spec::main(core as u8)).milestone()),
        300 => now.boot(1).point(Spec::main(1)).milestone(),
        _ => (0..2).for_each(|core| now.tick(core)),
    });
    assert_eq!(found(&state), [(PeerReset, Severity::Note, 1)]);
}

/// Core 1 puts a second message at `put_ms` for core 0, which sleeps, and restarts at 300 ms.
fn forgetting_to_notify(put_ms: u64) -> impl FnMut(&mut Now<'_>) {
    let mut made = None;
    move |now| {
        let pong = *made.get_or_insert_with(|| {
            let (app, dsp) = (now.boot(0), now.boot(1));
            let ping = dsp.create(Object::channel(1, Name::Copied("ping"), 4, 4));
            let pong = app.create(Object::channel(2, Name::Copied("pong"), 4, 4));
            dsp.point(Spec::put(pong)).record(0, 0);
            let app = now.core(0, 10);
            app.point(Spec::get(pong)).record(0, 0);
            app.point(Spec::put(ping)).record(0, 0);
            app.point(Spec::wait(pong)).begin_wait();
            app.point(Spec::idle()).record(1, 0);
            pong
        });
        match now.ms {
            0 => {}
            ms if ms == put_ms => now.core(1, 0).point(Spec::put(pong)).record(0, 0),
            300 => now.boot(1).point(Spec::main(1)).milestone(),
            _ => (0..2).for_each(|core| now.tick(core)),
        }
    }
}

#[test]
fn a_wakeup_is_lost_to_a_restart_only_if_that_came_straight_after_the_put() {
    for (put_ms, cause, why) in [
        (299, Some(0), "core 1 (core1) restarted between its put and the wake-up"),
        (100, None, "it was never notified"),
    ] {
        let state = diagnose((0, 1400), &[], forgetting_to_notify(put_ms));
        assert_eq!(found(&state), [(PeerReset, Error, 1), (LostWakeup, Error, 1)], "{put_ms}");
        let lost = &state.findings[1];
        assert!(lost.cause == cause && lost.message.ends_with(why), "{lost:?}");
    }
}

/// The rounds of 200 ms in which core 0 sends a buffer each millisecond, which core 1 frees.
fn passing_one_buffer() -> Host {
    let mut made = None;
    let mut board = board(Counter::shared(1_000_000), move |now| {
        let (pool, channel) = *made.get_or_insert_with(|| {
            let pool = now.boot(0).create(Object::pool(1, Name::Copied("frames"), 8, 64));
            (pool, now.boot(1).create(Object::channel(1, Name::Copied("video"), 4, 64)))
        });
        now.core(0, 10).point(Spec::alloc(pool, 8)).record(0, 0);
        now.core(0, 20).point(Spec::put(channel).descriptors(pool, 8)).record(0, 0);
        now.core(1, 30).point(Spec::get(channel)).record(0, 0);
        now.core(1, 40).point(Spec::free(pool, 8)).record(0, 0);
        (0..2).for_each(|core| now.core(core, 50).tick(|_, _| Err(Refusal::Unsupported)));
    });
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(200));
    host
}

#[test]
fn a_loss_of_power_that_cuts_the_streams_at_different_times_blames_no_buffer() {
    for (shorter, first_back) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let Host { manifest, mut rounds, .. } = passing_one_buffer();
        let unread = || Drained { behind: true, ..Drained::default() };
        for round in rounds.iter_mut().filter(|round| round.host_time > ms(100)) {
            round.cores[shorter] = unread();
        }
        let mut cores = vec![unread(); 2];
        cores[first_back].position = Drained::afresh_after(0);
        rounds.push(Round { host_time: ms(210), polls: 1, cores, ..Round::default() });
        let (events, state) = replay(&manifest, rounds);
        assert!(events.last().unwrap().time_ns > 150_000_000);
        assert_eq!(found(&state), [], "{shorter}, {first_back}");
    }
}

#[test]
fn a_core_that_is_back_a_round_before_its_peer_is_merged_with_it() {
    let Host { manifest, mut rounds, .. } = passing_one_buffer();
    let mut second = passing_one_buffer().rounds;
    // All of the next run is read at once, and core 1's a round sooner.
    let whole = |core: usize| {
        let mut parts = second.iter_mut().map(|round| &mut round.cores[core]);
        let mut whole = Drained { position: Drained::afresh_after(0), ..Drained::default() };
        for part in parts.by_ref().take_while(|part| part.position < 1500) {
            whole.bytes.append(&mut part.bytes);
            whole.tables = part.tables.take().or(whole.tables);
        }
        whole.tables.iter_mut().for_each(|tables| tables.host_time = ms(400));
        whole
    };
    let [first, second] = [0, 1].map(whole);
    let round = |cores| Round { host_time: ms(400), polls: 1, cores, ..Round::default() };
    rounds.push(round(vec![Drained::default(), second]));
    rounds.push(round(vec![first, Drained::default()]));
    rounds.push(round(vec![Drained::default(); 2]));
    let (events, _) = replay(&manifest, rounds);
    let boots = events.iter().filter(|it| it.kind == Kind::Boot);
    let [_, _, earlier, later] = Vec::from_iter(boots.map(|it| it.time_ns))[..] else { panic!() };
    assert_eq!(earlier, later);
}

#[test]
fn a_boot_that_waits_for_a_flooded_peer_is_not_lost_at_the_end() {
    let mut board = board(Counter::shared(1_000_000), abandoning(|_| {}));
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(400));
    let flooded = host.rounds.iter_mut().filter(|round| round.host_time > ms(250));
    flooded.for_each(|round| round.cores[0].behind = true);
    let (events, _) = replay(&host.manifest, host.rounds);
    assert_eq!(events.iter().filter(|it| (it.kind, it.core) == (Kind::Boot, 1)).count(), 2);
}

#[test]
fn a_channel_whose_maker_was_never_read_keeps_no_message_over_a_loss_of_power() {
    let run = || {
        let mut channel = None;
        let mut board = board(Counter::shared(1_000_000), move |now| {
            if now.ms == 0 {
                (0..2).for_each(|core| now.boot(core).point(Spec::main(core as u8)).milestone());
            } else if now.ms >= 50 {
                let object = Object::channel(1, Name::Copied("jobs"), 4, 4);
                let channel = *channel.get_or_insert_with(|| now.core(1, 0).create(object));
                now.core(0, 10).point(Spec::put(channel)).record(0, 0);
                now.core(1, 30).point(Spec::get(channel)).record(0, 0);
            }
            (0..2).for_each(|core| now.core(core, 50).tick(|_, _| Err(Refusal::Unsupported)));
        });
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, ms(100));
        host
    };
    let Host { manifest, mut rounds, .. } = run();
    let unread = rounds.iter_mut().filter(|round| round.host_time > ms(30));
    unread.for_each(|round| round.cores[1] = Drained::default());
    for mut round in run().rounds.into_iter().skip_while(|it| it.cores[0].tables.is_none()) {
        round.host_time += ms(100);
        for core in &mut round.cores {
            core.position += Drained::afresh_after(0);
            core.tables.iter_mut().for_each(|tables| tables.host_time += ms(100));
        }
        rounds.push(round);
    }
    let latencies = replay(&manifest, rounds).0.into_iter().filter_map(|it| Some(it.latency?.ns));
    assert_eq!(latencies.max(), Some(20_000));
}

#[test]
fn a_restart_is_not_called_a_lone_one_while_the_first_core_cannot_be_read() {
    // It comes back with the next restart, or between two, or never.
    for (resets, back_ms) in
        [(&[400, 900][..], 900), (&[400, 450], 450), (&[400, 900], 600), (&[400], 8000)]
    {
        let mut board = board(Counter::shared(1_000_000), rebooting(resets, 0));
        let mut host = Host::attach(&board);
        host.drain_until(&mut board, ms(7000));
        let is_unread = |round: &&mut Round| (ms(100)..ms(back_ms)).contains(&round.host_time);
        for (index, round) in host.rounds.iter_mut().filter(is_unread).enumerate() {
            let notes = vec![Note::Absent(Absence::Overwritten), Note::Spoilt {}];
            round.cores[0] =
                Drained { notes: if index == 0 { notes } else { vec![] }, ..Drained::default() };
        }
        let state = replay(&host.manifest, host.rounds).1;
        assert!(state.findings.iter().all(|it| it.kind != PeerReset), "{:?}", found(&state));
    }
}

/// Core 1 is left out of the `host`'s rounds from 100 ms on, after an outage.
fn lose_core_1(host: &mut Host) {
    let first = host.rounds.iter().position(|round| round.host_time > ms(100)).unwrap();
    let rounds = &mut host.rounds[first..];
    rounds.iter_mut().for_each(|round| round.cores[1] = Drained::default());
    rounds[0].cores[0].notes.push(Note::Outage(Some(Outage::Probe)));
    rounds[1].cores[0].notes.push(Note::Outage(None));
    rounds[2].cores[1].notes.extend([Note::Absent(Absence::Wiped), Note::Spoilt {}]);
}

#[test]
fn a_core_that_never_comes_back_holds_up_neither_a_finding_nor_a_saved_range() {
    let mut board = board(Counter::shared(1_000_000), rebooting(&[400], 0));
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(7000));
    lose_core_1(&mut host);
    let (mut decoder, mut trace) = (Decoder::new(&host.manifest), Trace::new(&host.manifest));
    let mut keepsakes = Keepsakes::new(2);
    for round in host.rounds {
        keepsakes.gather(&round);
        trace.push(decoder.decode(round), |_, _| {});
    }
    assert_eq!(found(trace.state()), [(UnexpectedReset, Warning, 1)]);
    assert!(Opening::is_possible(&decoder, &trace, &keepsakes));
}

#[test]
fn damage_to_the_recording_does_not_end_the_gap_of_a_core_that_is_gone() {
    let mut host = passing_one_buffer();
    lose_core_1(&mut host);
    let late = host.rounds.iter_mut().find(|round| round.host_time > ms(150)).unwrap();
    late.cores[1].notes.push(Note::Damage {});
    let state = replay(&host.manifest, host.rounds).1;
    let mut open = state.blind_spots.open();
    assert!(open.any(|spot| (spot.core, spot.cause) == (1, Blindness::Gap(None))));
}

#[test]
fn events_wait_for_a_core_that_has_started_but_is_yet_to_be_read() {
    let Host { manifest, mut rounds, .. } = passing_one_buffer();
    // Its whole stream comes twenty rounds late.
    let late = Vec::from_iter(rounds.iter().map(|round| round.cores[1].clone()));
    let unread = std::iter::repeat_n(Drained::default(), 20);
    for (round, drained) in rounds.iter_mut().zip(unread.chain(late)) {
        round.cores[1] = Drained { behind: true, ..drained };
    }
    let (events, state) = replay(&manifest, rounds);
    let kinds = events.iter().map(|it| it.kind).filter(|it| matches!(it, Kind::Put | Kind::Get));
    assert_eq!(Vec::from_iter(kinds.take(4)), [Kind::Put, Kind::Get, Kind::Put, Kind::Get]);
    assert_eq!(found(&state), []);
}

/// Core 0 releases core 1 at `launch_ms`, which starts its agent at `boot_ms` and reaches main unless it `hangs`.
fn releasing(launch_ms: u64, boot_ms: u64, hangs: bool) -> impl FnMut(&mut Now<'_>) {
    move |now| {
        match now.ms {
            0 => now.boot(0).point(Spec::main(0)).milestone(),
            ms if ms == launch_ms => now.core(0, 0).point(Spec::launch(1)).milestone(),
            _ => now.tick(0),
        }
        if now.ms == boot_ms {
            let tracer = now.boot(1);
            (!hangs).then(|| tracer.point(Spec::main(1)).milestone());
        } else if now.ms > boot_ms && !hangs {
            now.tick(1);
        }
    }
}

#[test]
fn only_a_core_that_was_released_and_is_free_to_run_has_never_started() {
    const NEVER: u64 = u64::MAX;
    let run = |attach_ms, absence, step| {
        found(&diagnose((attach_ms, 2000), &[(attach_ms + 250, 1, Note::Absent(absence))], step))
    };
    for attach_ms in [0, 1500] {
        let found = run(attach_ms, Absence::NotStarted, releasing(10, NEVER, false));
        assert_eq!(found, [(CoreNeverStarted, Error, 1)], "{attach_ms}");
    }
    assert_eq!(run(0, Absence::Off, releasing(NEVER, NEVER, false)), []);
    assert_eq!(run(0, Absence::Off, releasing(1500, 1501, false)), []);
    for absence in [Absence::Halted, Absence::Unreachable, Absence::NotLoaded("dsp".into())] {
        assert_eq!(run(0, absence, releasing(10, NEVER, false)), []);
    }
    let slow = run(0, Absence::NotStarted, releasing(10, 1600, false));
    assert_eq!(slow, [(CoreNeverStarted, Severity::Note, 1)]);
    let hung = diagnose((0, 2000), &[], releasing(10, 11, true));
    assert!(hung.findings[0].message.ends_with("fell silent"), "{:?}", hung.findings);
}

#[test]
fn a_slow_start_does_not_excuse_a_later_one_that_fails() {
    let mut first = releasing(10, 11, true);
    let state = diagnose((0, 4000), &[], |now| match now.ms {
        1600 => now.core(1, 0).point(Spec::main(1)).milestone(),
        2000 => now.core(0, 0).point(Spec::launch(1)).milestone(),
        2001 => _ = now.boot(1),
        2002 => now.tick(1),
        _ => first(now),
    });
    assert!(found(&state).contains(&(CoreNeverStarted, Error, 1)), "{:?}", state.findings);
}
