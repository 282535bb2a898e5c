//! What the host tells the agents while they run.

use ipcscope_agent::{Id, Name, Object, Refusal, Spec};
use ipcscope_drain::Outcome;
use ipcscope_model::setting::{Capture, Comparison, Fault, MessageBreak, Test};
use ipcscope_model::{ChannelId, Command, CommandError, ContextId, Event, Kind, PoolId};
use ipcscope_sim::{Board, Counter, Firmware, Host, replay};
use ipcscope_trace::{State, Subject};
use ipcscope_wire::setting::{Checksum, MAX_TUNINGS};

use crate::ms;
use crate::parts::once;
use crate::script::{Now, board};

const AUDIO: Subject = Subject::Channel(ChannelId::at(0));
const LEN: usize = 70;
/// What the firmware asks to have captured.
const OWN: usize = 4;

fn message(number: u32) -> [u8; LEN] {
    let mut bytes = std::array::from_fn(|at| (number as u8).wrapping_mul(at as u8));
    bytes[..4].copy_from_slice(&number.to_le_bytes());
    bytes
}

/// Core 0 sends `burst` messages on `audio` every 5 ms, each with its number in the put's length
/// field. `twist` runs first in each millisecond, and may replace the channel.
fn stream(burst: u32, mut twist: impl FnMut(&mut Now<'_>, &mut Id)) -> Board<impl Firmware> {
    let (mut ids, mut number) = (None, 0);
    board(Counter::shared(1_000_000), move |now| {
        let (audio, pool) = ids.get_or_insert_with(|| {
            let (first, _) = (now.boot(0), now.boot(1));
            (first.create(audio()), first.create(Object::pool(2, Name::Copied("pool"), 4, 80)))
        });
        twist(now, audio);
        (0..2).for_each(|core| now.tick(core));
        for us in (0..burst).filter(|_| now.ms % 5 == 0).map(|it| u64::from(2 * it + 1)) {
            let (bytes, writer, reader) = (message(number), now.core(0, us), now.core(1, us + 1));
            writer.point(Spec::alloc(*pool, 4)).record(0, 0);
            let put = Spec::put(*audio).descriptors(*pool, 4).lengths(4095).capture(OWN as u16);
            let (put, get) = (writer.point(put), reader.point(Spec::get(*audio)));
            put.capture_parts([&bytes[..3], &[], &bytes[3..]].into_iter());
            put.record(0, number);
            get.capture(&bytes);
            get.record(0, 0);
            reader.point(Spec::free(*pool, 4)).record(0, 0);
            number += 1;
        }
    })
}

fn audio() -> Object<'static> {
    Object::channel(1, Name::Copied("audio"), 4, LEN as u32)
}

fn so_far(host: &Host) -> (Vec<Event>, State) {
    replay(&host.manifest, host.rounds.iter().cloned())
}

fn attach(board: &mut Board<impl Firmware>) -> Host {
    let mut host = Host::attach(board);
    host.drain_until(board, board.now() + ms(100));
    host
}

fn tell(
    host: &mut Host,
    board: &mut Board<impl Firmware>,
    commands: impl FnOnce(&State) -> Vec<Command>,
) -> Outcome {
    commands(&so_far(host).1).into_iter().try_for_each(|command| host.command(board, command))
}

/// The events of the latter 100 of the next 200 ms, and the state after them.
fn watch(host: &mut Host, board: &mut Board<impl Firmware>) -> (Vec<Event>, State) {
    host.drain_until(board, board.now() + ms(200));
    let (mut events, state) = so_far(host);
    events.retain(|event| event.time_ns + 100_000_000 > state.now_ns);
    (events, state)
}

/// How many bytes each of the puts has, which must be its own.
fn captured(events: &[Event]) -> Vec<usize> {
    let puts = events.iter().filter(|event| event.kind == Kind::Put).map(|put| {
        let payload = put.payload.as_deref().unwrap_or_default();
        assert!(message(put.len.unwrap()).starts_with(payload), "{put:?}");
        payload.len()
    });
    let mut lens: Vec<_> = puts.collect();
    lens.dedup();
    lens
}

#[test]
fn each_amount_of_capture_takes_the_place_of_the_firmwares() {
    let mut board = stream(1, |_, _| {});
    let mut host = attach(&mut board);
    for (capture, len) in [
        (Some(Capture::All), LEN),
        (Some(Capture::First(32)), 32),
        (Some(Capture::First(33)), 33),
        (Some(Capture::Checksum), 0),
        (Some(Capture::Off), 0),
        (None, OWN),
    ] {
        tell(&mut host, &mut board, |state| state.tuning(AUDIO, capture, false)).unwrap();
        let (events, state) = watch(&mut host, &mut board);
        assert_eq!((captured(&events), state.capture(AUDIO)), (vec![len], capture));
        for event in events.iter().filter(|event| matches!(event.kind, Kind::Put | Kind::Get)) {
            let sum = Checksum::EMPTY.and(&message(event.len.unwrap())).0;
            let expected = (capture == Some(Capture::Checksum)).then_some((sum, false));
            assert_eq!(event.checksum.map(|it| (it.value, it.may_have_padding)), expected);
        }
        assert_eq!(state.lost(), 0);
    }
}

#[test]
fn a_full_ring_leaves_no_payload_cut_short_or_on_another_message() {
    let (mut put, mut number) = (None, 0);
    // The host drains between each capture and its put, so the put often has room when part of its
    // payload had none.
    let mut board = board(Counter::shared(1_000_000), |now| match (put, now.ms % 20) {
        (None, _) => {
            let tracer = now.boot(0);
            put = Some(tracer.point(Spec::put(tracer.create(audio())).lengths(4095).capture(99)));
        }
        (Some(put), 1) => {
            now.tick(0);
            for _ in 0..15 + now.ms / 20 % 17 {
                put.capture(&message(number));
                put.record(0, number);
                number += 1;
            }
            put.capture(&message(number));
        }
        (Some(put), 19) => {
            now.core(0, 0);
            put.record(0, number);
            number += 1;
        }
        _ => {}
    });
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(1000));
    let (events, state) = so_far(&host);
    assert!(state.lost() > 50);
    assert_eq!(captured(&events), [LEN]);
}

#[test]
fn totals_stay_exact_while_muted_and_messages_are_followed_again_afterwards() {
    let mut board = stream(1, |_, _| {});
    let mut host = attach(&mut board);
    let kinds = |events: &[Event], kind| events.iter().filter(|it| it.kind == kind).count();
    for subject in [AUDIO, Subject::Pool(PoolId::at(0))] {
        tell(&mut host, &mut board, |state| state.tuning(subject, None, true)).unwrap();
        let (events, state) = watch(&mut host, &mut board);
        let seen = [Kind::Put, Kind::Get, Kind::Alloc, Kind::Free].map(|it| kinds(&events, it) > 0);
        assert_eq!(seen, [subject != AUDIO, subject != AUDIO, subject == AUDIO, subject == AUDIO]);
        assert!(state.is_muted(subject));
        assert!(events.iter().all(|it| it.kind != Kind::Free || it.message.is_none()));

        tell(&mut host, &mut board, |state| state.tuning(subject, None, false)).unwrap();
        let (events, state) = watch(&mut host, &mut board);
        let last = events.iter().rfind(|event| event.kind == Kind::Free).unwrap().message;
        let story = events.iter().filter(|it| it.message == last).map(|it| it.kind);
        assert_eq!(Vec::from_iter(story), [Kind::Alloc, Kind::Put, Kind::Get, Kind::Free]);
        let put = events.iter().rfind(|event| event.kind == Kind::Put).unwrap();
        let (audio, pool, sent) = (&state.channels[0], &state.pools[0], put.len.unwrap() + 1);
        assert_eq!([audio.sent, pool.allocs], [u64::from(sent); 2]);
        assert!(!state.is_muted(subject) && state.lost() == 0 && audio.sent - audio.received <= 1);
    }
}

#[test]
fn muting_a_task_says_nothing_of_another_cores_task_with_its_key() {
    let mut board = board(Counter::shared(1_000_000), |now| {
        for (core, name) in [(0, "first"), (1, "second")] {
            if now.ms == 0 {
                now.boot(core).create(Object::task(1, Name::Copied(name), 0));
            }
            now.tick(core);
        }
    });
    let mut host = attach(&mut board);
    let tasks = [0, 1].map(|id| Subject::Context(ContextId::at(id)));
    tell(&mut host, &mut board, |state| state.tuning(tasks[0], None, true)).unwrap();
    let (_, state) = watch(&mut host, &mut board);
    assert_eq!(tasks.map(|task| state.is_muted(task)), [true, false]);
}

#[test]
fn a_payload_that_was_taken_just_before_a_mute_goes_to_no_later_message() {
    let (events, _) = once(|tracer| {
        let channel = tracer.create(audio());
        let put = tracer.point(Spec::put(channel).capture(4));
        put.capture(&message(1));
        tracer.filter(channel, true);
        put.record(0, 0);
        tracer.filter(channel, false);
        put.record(0, 0);
    });
    let puts = events.into_iter().filter(|event| event.kind == Kind::Put);
    assert_eq!(Vec::from_iter(puts.map(|put| put.payload)), [None]);
}

#[test]
fn a_tuning_holds_for_a_channel_made_anew_and_for_points_opened_later() {
    let mut board = stream(1, |now, channel| match now.ms {
        200 => {
            now.core(0, 0).delete(*channel);
            *channel = now.core(0, 0).create(audio());
        }
        300.. => {
            let late = now.core(1, 0).point(Spec::put(*channel).lane(1).lengths(9));
            late.capture_value(&message(1));
            late.record(0, 1);
        }
        _ => {}
    });
    let mut host = attach(&mut board);
    tell(&mut host, &mut board, |state| state.tuning(AUDIO, Some(Capture::First(9)), false))
        .unwrap();
    host.drain_until(&mut board, ms(400));
    let (events, _) = so_far(&host);
    assert_eq!(captured(&events), [OWN, 9]);
    assert!(events.iter().any(|event| (event.kind, event.core) == (Kind::Put, 1)));
}

#[test]
fn a_muted_channel_that_is_made_anew_keeps_exact_totals() {
    let mut board = stream(1, |now, channel| {
        if (200..400).contains(&now.ms) && now.ms % 33 == 0 {
            *channel = now.core(0, 0).create(audio());
        }
    });
    let mut host = attach(&mut board);
    tell(&mut host, &mut board, |state| state.tuning(AUDIO, None, true)).unwrap();
    host.drain_until(&mut board, ms(450));
    tell(&mut host, &mut board, |state| state.tuning(AUDIO, None, false)).unwrap();
    let (events, state) = watch(&mut host, &mut board);
    let last = events.iter().rfind(|event| event.kind == Kind::Get).unwrap();
    assert_eq!(state.channels[0].received, u64::from(last.len.unwrap()) + 1);
}

#[test]
fn settings_end_with_their_reader_or_a_reset_and_the_host_hears_of_it() {
    for end in ["quit", "killed", "replaced", "stalled", "reset"] {
        let mut board = stream(1, |now, channel| {
            if (end, now.ms) == ("reset", 400) {
                *channel = (now.boot(1), now.boot(0)).1.create(audio());
            }
        });
        let mut host = attach(&mut board);
        tell(&mut host, &mut board, |it| it.tuning(AUDIO, Some(Capture::Off), true)).unwrap();
        let (events, before) = watch(&mut host, &mut board);
        assert!(captured(&events).is_empty());
        match end {
            "quit" => host.detach(&mut board),
            "killed" | "stalled" => board.wait(ms(2100)),
            _ => {}
        }
        if matches!(end, "quit" | "killed") {
            // What the flight recorder took down, before any new reader could have changed it.
            board.wait(ms(500));
            let (events, _) = so_far(&attach(&mut board));
            assert_eq!(captured(&events), [OWN], "{end}");
            assert!(events.iter().filter(|it| it.kind == Kind::Put).count() > 80, "{end}");
            continue;
        }
        if end == "replaced" {
            host = attach(&mut board);
        }
        let caught_up = board.now() + ms(500);
        host.drain_until(&mut board, caught_up);
        let (events, after) = watch(&mut host, &mut board);
        assert_eq!(captured(&events), [OWN], "{end}");
        assert_eq!((after.capture(AUDIO), after.is_muted(AUDIO)), (None, false), "{end}");
        assert!(end == "replaced" || after.settings_era(0) != before.settings_era(0), "{end}");
    }
}

#[test]
fn a_setting_is_heard_of_even_if_the_ring_was_full_when_it_came() {
    let mut board = stream(200, |_, _| {});
    let mut host = attach(&mut board);
    tell(&mut host, &mut board, |state| state.tuning(AUDIO, Some(Capture::All), false)).unwrap();
    host.drain_until(&mut board, ms(1000));
    let (events, state) = so_far(&host);
    assert!(state.lost() > 1000);
    assert_eq!((state.capture(AUDIO), captured(&events)), (Some(Capture::All), vec![OWN, LEN]));
}

#[test]
fn a_core_holds_only_so_many_tunings() {
    let mut board = stream(1, |_, _| {});
    let mut host = attach(&mut board);
    let state = so_far(&host).1;
    let mut mute = |key, muted| {
        host.command(&mut board, Command { key, ..state.tuning(AUDIO, None, muted).remove(0) })
    };
    (0..MAX_TUNINGS as u32).for_each(|key| mute(key, true).unwrap());
    assert_eq!(mute(99, true), Err(CommandError::Refused(Some(Refusal::TooMany))));
    assert_eq!([mute(7, true), mute(7, false), mute(99, true)], [Ok(()), Ok(()), Ok(())]);
}

#[test]
fn only_the_message_that_a_breakpoint_holds_for_is_captured_whole() {
    let mut board = stream(1, |_, _| {});
    let mut host = attach(&mut board);
    let tests = vec![Test::new(0, 4, false, Comparison::Equal, 50).unwrap()];
    let at = MessageBreak { at_put: false, at_get: true, tests };
    tell(&mut host, &mut board, |state| state.breaking(3, ChannelId::at(0), &at)).unwrap();
    host.drain_until(&mut board, ms(400));
    let (mut events, _) = so_far(&host);
    events.retain(|event| event.payload.as_ref().is_some_and(|payload| payload.len() == LEN));
    assert_eq!(Vec::from_iter(events.iter().map(|it| (it.kind, it.len))), [(Kind::Get, Some(50))]);
}

#[test]
fn a_value_with_padding_and_cells_is_captured_as_it_lies() {
    #[repr(C)]
    struct Padded(u8, std::cell::Cell<u32>);
    let (events, _) = once(|tracer| {
        let put = tracer.point(Spec::put(tracer.create(audio())).capture(99));
        put.capture_value(&Padded(7, 0x0403_0201.into()));
        put.record(0, 0);
    });
    let payload = events.iter().find_map(|event| event.payload.as_deref()).unwrap();
    assert!(matches!(payload, [7, _, _, _, 1, 2, 3, 4]), "{payload:?}");
}

#[test]
fn an_agent_without_the_feature_refuses_faults() {
    let mut board = stream(1, |_, _| {});
    let outcome = tell(&mut attach(&mut board), &mut board, |it| it.arming(AUDIO, Fault::Drop, 1));
    assert_eq!(outcome, Err(CommandError::Refused(Some(Refusal::NoFaults))));
}
