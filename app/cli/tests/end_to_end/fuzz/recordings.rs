//! Recordings that are damaged, and others that are sound as far as any CRC can tell.

use std::sync::LazyLock;

use ipcscope_fuzz::{Rng, mutate, pick, run};
use ipcscope_model::{Note, Round};
use ipcscope_recording::Encoder;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::consumers::consume;
use super::samples::{RECORDINGS, files};
use crate::support::rounds::{Rounds, forged};

/// Tries again until the change gives one of its type.
fn spoil<T: Serialize + DeserializeOwned>(rng: &mut Rng, value: &mut T) {
    let sound = serde_json::to_value(&value).unwrap();
    for _ in 0..4 {
        let mut json = sound.clone();
        mutate::json(rng, &mut json);
        if let Ok(spoilt) = serde_json::from_value(json) {
            return *value = spoilt;
        }
    }
}

#[test]
fn files_give_only_rounds_that_were_recorded() {
    let file = files(&["tests/recordings/v2"], "trap.mcap").remove(0);
    let whole = Rounds::read(&file).unwrap();
    let is_same = |a: &Round, b: &Round| {
        a.host_time == b.host_time && a.cores.iter().zip(&b.cores).all(|(a, b)| a.bytes == b.bytes)
    };
    run(20, move |rng| {
        let mut file = file.clone();
        mutate::bytes(rng, &mut file);
        let Ok(read) = Rounds::read(&file) else { return };
        let (mut rest, mut is_after_gap) = (whole.rounds.iter(), false);
        for round in &read.rounds {
            let is_gap = round.cores[0].notes.contains(&Note::Damage {});
            match std::mem::replace(&mut is_after_gap, is_gap) {
                _ if is_gap => {}
                true => assert!(rest.any(|it| is_same(it, round))),
                false => assert!(rest.next().is_some_and(|it| is_same(it, round))),
            }
        }
        assert!(read.manifest == whole.manifest && (rest.len() == 0 || read.is_truncated));
    });
}

#[test]
fn batches_and_manifests() {
    run(5, |rng| {
        let Rounds { manifest, rounds, .. } = pick(rng, &RECORDINGS);
        let (mut encoder, mut manifest) = (Encoder::new(manifest.cores()), manifest.clone());
        let mut batches = Vec::from_iter(rounds.chunks(rounds.len() / 12 + 1).map(|rounds| {
            rounds.iter().for_each(|round| encoder.push(round));
            encoder.take()
        }));
        for batch in &mut batches {
            (0..rng.u8(..4)).for_each(|_| mutate::bytes(rng, batch));
        }
        if rng.u8(..4) == 0 {
            spoil(rng, &mut manifest);
            mutate::rearrange(rng, &mut batches);
        }
        if let Ok(all) = Rounds::read(&forged(&serde_json::to_vec(&manifest).unwrap(), batches)) {
            consume(rng, all);
        }
    });
}

/// Notes of the kinds that no committed recording has.
static RARE: LazyLock<Vec<Note>> = LazyLock::new(|| {
    let notes = r#"[
        {"stuck": {"exception": 3, "status": [130, 1073741824, 0, 4]}},
        {"pause": [100, 2000]}, {"untraced": 1}, {"unread_log": {}}, {"damage": {}}, {"frozen": {}},
        {"stop": {"cause": {"exit": 1}, "place": "a"}}, {"stop": {"cause": "reset", "place": null}},
        {"stop": {"cause": {"message": {"number": 1, "event": "a", "late": {"ns": 1, "events": 1}}}}},
        {"log": {"text": "a", "source": ["a", 1], "timestamp": "a", "is_shared": true, "is_last": true}},
        {"finding": {"kind": "leak", "severity": "error", "message": "a", "fix": "a", "subject": "audio",
            "channel": "audio", "source": ["a", 1], "evidence": [[1, 1, "a"]]}}
    ]"#;
    serde_json::from_str(notes).unwrap()
});

#[test]
fn notes() {
    run(10, |rng| {
        let mut all = pick(rng, &RECORDINGS).clone();
        let mut cores = Vec::from_iter(all.rounds.iter_mut().flat_map(|round| &mut round.cores));
        for _ in 0..rng.u8(..8) {
            let at = rng.usize(..cores.len());
            cores[at].notes.push(pick(rng, &RARE).clone());
        }
        for note in cores.into_iter().flat_map(|core| &mut core.notes) {
            (0..rng.u8(..5)).for_each(|_| spoil(rng, note));
        }
        consume(rng, all);
    });
}
