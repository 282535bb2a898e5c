//! Changing what is captured and muted, and arming faults, while the firmware runs.

use std::collections::HashMap;

use crate::support::{Board, CHIP, Event, Recording, Report, Running, elf, ipcscope, wait_for};

/// What the demo asks to have captured of each frame on `audio`: its number.
const OWN: usize = 4;

/// Whether `audio` has carried `frames` since the first report that had it.
fn after(frames: u64) -> impl FnMut(&Report) -> bool {
    let mut first = None;
    move |report| {
        let audio = report.channels.iter().find(|channel| channel.name == "audio");
        audio.is_some_and(|audio| audio.sent >= *first.get_or_insert(audio.sent) + frames)
    }
}

/// Attaches with `options` until a trace ends in 10 frames that show their `effect`.
fn attach(board: &Board, options: &[&str], effect: impl Fn(&Event) -> bool) -> Vec<Event> {
    let pipeline = elf("pipeline");
    wait_for(&format!("the effect of {options:?}"), || {
        let events = Recording::until(board.attach(&[&pipeline]).args(options), after(10)).events();
        let last = events.iter().rev().filter(|event| event.is("put", "audio")).take(10);
        (last.filter(|put| effect(put)).count() == 10).then_some(events)
    })
}

fn captured(event: &Event) -> usize {
    event.payload.as_ref().map_or(0, |hex| hex.len() / 2)
}

#[test]
fn each_amount_of_capture_takes_effect_on_a_running_board_and_ends_with_the_trace() {
    let board = Board::new(&[&elf("pipeline")]);
    let is_own = |put: &Event| captured(put) == OWN && put.checksum.is_none();
    attach(&board, &[], is_own);
    attach(&board, &["--capture=*=off", "--capture=au?io=6"], |put| captured(put) == 6);
    attach(&board, &["--capture=audio=all"], |put| Some(captured(put) as u32) == put.len);
    attach(&board, &["--capture=audio=off"], |put| put.payload.is_none());

    let is_summed = |put: &Event| put.checksum.is_some() && put.payload.is_none();
    let events = attach(&board, &["--capture=audio=checksum"], is_summed);
    let sums = |kind| {
        let summed = events.iter().filter(move |event| event.is(kind, "audio"));
        HashMap::<_, _>::from_iter(summed.filter_map(|it| it.message.zip(it.checksum.as_ref())))
    };
    let (puts, gets) = (sums("put"), sums("get"));
    let pairs = gets.iter().filter_map(|(message, got)| Some((puts.get(message)?, got)));
    let pairs: Vec<_> = pairs.collect();
    assert!(pairs.len() > 3 && pairs[0] != pairs[1] && pairs.iter().all(|(put, got)| put == got));

    attach(&board, &[], is_own);
    assert_eq!(board.log(), [""; 0]);
}

/// Runs `heeding`, which ends only if a capture is applied in each of its three lives. Gives the
/// recording, and how many samples it says that it sent.
fn heeding(options: &[&str]) -> (Recording, u64) {
    let mut run = ipcscope(&["run", CHIP, &elf("heeding"), "--capture=samples=all"]);
    let recording = Recording::until(run.args(options), |report| report.has_received("done", 1));
    let sent = recording.events().iter().find(|event| event.is("put", "done")).unwrap().words()[0];
    (recording, sent.into())
}

#[test]
fn a_capture_is_applied_again_to_a_channel_that_moves_and_after_a_reset() {
    let events = heeding(&[]).0.events();
    let puts = (0..).zip(events.iter().filter(|event| event.is("put", "samples")));
    let captured: Vec<_> = puts.filter(|(_, put)| put.payload.is_some()).collect();
    assert!(captured.len() >= 60 && captured.iter().all(|(number, put)| put.words() == [*number]));
}

#[test]
fn a_muted_channel_is_counted_exactly() {
    let (recording, sent) = heeding(&["--mute=sam*"]);
    let report = recording.report();
    let samples = report.channel("samples");
    assert_eq!((samples.sent, samples.received, report.lost), (sent, sent, 0));
    let seen = recording.events().iter().filter(|event| event.is("put", "samples")).count();
    assert!(seen as u64 <= sent - 60, "{seen} of {sent}");
}

#[test]
fn a_muted_channel_is_heard_again_after_a_quit_or_a_kill() {
    let pipeline = elf("pipeline");
    let board = Board::new(&[&pipeline]);
    for is_killed in [false, true] {
        let mut muting = board.attach(&[&pipeline]);
        let (recording, recorder) = Recording::start(muting.arg("--mute=audio"), after(60));
        if is_killed {
            drop(recorder)
        } else {
            _ = recorder.interrupt()
        }
        let events = recording.events();
        let since = events.iter().rev().take_while(|it| it.channel.as_deref() != Some("audio"));
        assert!(since.filter(|event| event.is("put", "playback")).count() > 10);
        attach(&board, &[], |put| captured(put) == OWN);
    }
}

#[test]
fn faults_strike_in_their_order_and_exactly_as_often_as_was_asked() {
    let faults = ["--fault=audio=drop:3:core0", "--fault=audio=corrupt:4^0x80:2"];
    let mut run = ipcscope(&["run", CHIP, &elf("pipeline")]);
    let events = Recording::until(run.args(faults), |it| it.has_received("audio", 100)).events();
    let struck = events.iter().filter(|event| event.is("fault", "audio"));
    let struck: Vec<_> = struck.filter_map(|event| event.fault.as_deref()).collect();
    assert_eq!(struck, ["drop", "drop", "drop", "corrupt:4^0x80", "corrupt:4^0x80"]);
    let puts: Vec<_> = events.iter().filter(|event| event.is("put", "audio")).collect();
    assert_eq!(puts[puts.len() - 1].words()[0] as usize + 1, puts.len() + 3);
}

#[test]
fn a_delayed_message_arrives_once_its_debugger_has_gone() {
    let pipeline = elf("pipeline");
    let board = Board::new(&[&pipeline]);
    let audio = |report: &Report| {
        let audio = report.channels.iter().find(|channel| channel.name == "audio");
        audio.map_or((0, 0), |audio| (audio.depth.unwrap_or(0), audio.received))
    };
    let mut delaying = board.attach(&[&pipeline]);
    let held = Recording::until(delaying.arg("--fault=audio=delay:260s"), |it| audio(it).0 > 10);
    let (waiting, received) = audio(&held.report());
    Recording::until(&mut board.attach(&[&pipeline]), |it| audio(it).1 > received + waiting);
}

#[test]
fn what_cannot_be_set_is_an_error_that_says_why() {
    let nine = ["--fault=echo=drop:core0"; 9];
    let cases: [(&str, &[&str], &[&str]); 7] = [
        ("pipeline", &["--capture=adio=all"], &["`adio`", "the nearest is `audio`"]),
        ("pipeline", &["--fault=frame=starve"], &["no pool", "the nearest is `frames`"]),
        ("pipeline", &["--fault=echo=drop"], &["no running core has put to `echo`", ":core0"]),
        ("pipeline", &["--fault=meter=swallow"], &["no running core has signalled", "polled"]),
        ("pipeline", &nine, &["at most 8 faults"]),
        ("crowd", &["--mute=*"], &["at most 32"]),
        ("unheard", &["--capture=hasty=off"], &["`hasty`", "whole messages"]),
    ];
    for (firmware, options, words) in cases {
        let mut run = ipcscope(&["run", CHIP, &elf(firmware), "--duration=200ms"]);
        let (_, errors) = Running::new(run.args(options)).wait(2);
        assert!(words.iter().all(|word| errors.contains(word)), "{errors}");
    }
}
