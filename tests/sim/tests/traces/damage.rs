//! Recordings that are whole, cut short or damaged, and targets that say nonsense.

use std::fs::File;
use std::io::{Read, Seek};
use std::time::Duration;

use fastrand::Rng;
use ipcscope_model::{Event, Kind, LinkSpeed};
use ipcscope_recording::{ReadError, Reader, Writer};
use ipcscope_sim::{Board, Chip, Counter, Host, replay};
use ipcscope_trace::State;

use crate::ms;
use crate::oracle::{assert_totals, assert_truthful};
use crate::traffic::Traffic;

fn traced(storms: bool, end_ms: u64) -> (Host, Traffic) {
    let traffic = Traffic::new(7, storms, (end_ms - 200) * 1_000_000);
    let mut board = Board::new(Chip::new(Counter::shared(1_000_000)), traffic, LinkSpeed::Slow);
    let mut host = Host::attach(&board);
    host.drain_until(&mut board, ms(end_ms));
    host.detach(&mut board);
    (host, board.firmware)
}

fn record(host: &Host) -> Vec<u8> {
    let mut file = tempfile::tempfile().unwrap();
    let mut writer = Writer::new(file.try_clone().unwrap(), &host.manifest).unwrap();
    host.rounds.iter().for_each(|round| writer.push(round).unwrap());
    writer.finish().unwrap();
    contents(&mut file)
}

fn contents(file: &mut File) -> Vec<u8> {
    let mut bytes = Vec::new();
    file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
    bytes
}

/// The events, the state, and whether the recording is truncated.
fn read(bytes: &[u8]) -> Result<(Vec<Event>, State, bool), ReadError> {
    let mut reader = Reader::new(bytes)?;
    let (events, state) =
        replay(&reader.manifest().clone(), std::iter::from_fn(|| reader.next_round().unwrap()));
    Ok((events, state, reader.is_truncated()))
}

#[test]
fn a_recording_replays_to_the_same_events_as_the_live_trace() {
    let (host, _) = traced(true, 1300);
    let (events, state, truncated) = read(&record(&host)).unwrap();
    assert!(state.lost() > 0 && !truncated);
    assert!(events == replay(&host.manifest, host.rounds).0);
}

#[test]
fn an_abandoned_recording_lacks_at_most_its_last_second() {
    let (host, _) = traced(false, 3000);
    let mut file = tempfile::tempfile().unwrap();
    let mut writer = Writer::new(file.try_clone().unwrap(), &host.manifest).unwrap();
    let until = ms(2450);
    host.rounds
        .iter()
        .take_while(|round| round.host_time < until)
        .for_each(|round| writer.push(round).unwrap());
    std::mem::forget(writer);
    let (_, state, truncated) = read(&contents(&mut file)).unwrap();
    assert!(truncated && state.now_ns >= (until - ms(1000)).as_nanos() as u64, "{}", state.now_ns);
}

#[test]
fn a_recording_cut_anywhere_gives_a_prefix_marked_truncated() {
    let bytes = record(&traced(false, 2200).0);
    let whole = read(&bytes).unwrap().0;
    let mut lengths = Vec::new();
    for cut in (0..bytes.len() - 40).step_by(499) {
        match read(&bytes[..cut]) {
            Ok((events, _, truncated)) => {
                assert!(truncated && whole.starts_with(&events), "cut at {cut}");
                lengths.push(events.len());
            }
            Err(_) => assert!(cut < 500, "cut at {cut}"),
        }
    }
    lengths.dedup();
    assert!(lengths.is_sorted() && lengths.len() >= 5, "{lengths:?}");
}

#[test]
fn a_flipped_bit_costs_one_batch_which_shows_as_a_gap() {
    let (host, traffic) = traced(false, 3200);
    let bytes = record(&host);
    for percent in [2, 25, 45, 60] {
        let mut damaged = bytes.clone();
        damaged[bytes.len() * percent / 100] ^= 4;
        let (events, state, truncated) = read(&damaged).unwrap();
        let gaps = events.iter().filter(|event| matches!(event.kind, Kind::Gap(_))).count();
        assert!(gaps == 2 && !truncated && state.lost() < events.len() as u64 / 4, "at {percent}%");
        assert_truthful(&events, &state, &traffic, 1002);
        assert_totals(&state, &traffic);
    }
}

#[test]
fn nonsense_from_a_target_never_breaks_the_order_of_events() {
    let (host, _) = traced(true, 300);
    for seed in 0..400 {
        let (mut rng, mut rounds) = (Rng::with_seed(seed), host.rounds.clone());
        let mut spoil = |bytes: &mut [u8], odds: u8| {
            if !bytes.is_empty() && rng.u8(..odds) == 0 {
                bytes[rng.usize(..bytes.len())] = [0, 0xff, rng.u8(..)][rng.usize(..3)];
            }
        };
        for round in &mut rounds {
            let mut micros = round.host_time.as_micros() as u64;
            spoil(bytemuck::bytes_of_mut(&mut micros), 100);
            round.host_time = Duration::from_micros(micros);
        }
        for drained in rounds.iter_mut().flat_map(|round| &mut round.cores) {
            spoil(&mut drained.bytes, 3);
            spoil(bytemuck::bytes_of_mut(&mut drained.position), 200);
            if let Some(tables) = &mut drained.tables {
                spoil(bytemuck::bytes_of_mut(&mut tables.status), 2);
                spoil(bytemuck::cast_slice_mut(&mut tables.points), 2);
                spoil(bytemuck::cast_slice_mut(&mut tables.objects), 2);
            }
        }
        let (events, state) = replay(&host.manifest, rounds);
        assert!(
            events.is_sorted_by_key(|event| event.time_ns) && state.events() == events.len() as u64,
            "seed {seed}"
        );
        for core in &state.cores {
            assert!(
                core.load(state.now_ns).is_none_or(|load| (0.0..=1.0).contains(&load)),
                "seed {seed}"
            );
        }
    }
}
