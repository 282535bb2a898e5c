//! What is left of a recording after a cut or a flipped bit.

use std::collections::BTreeSet;
use std::time::Duration;

use ipcscope_model::control::{Cause, Stop};
use ipcscope_model::stack::Stuck;
use ipcscope_model::{Drained, Image, Manifest, Note, Round, log};
use ipcscope_recording::ReadError;

use crate::support::rounds::{Rounds, chunks};
use crate::support::{Folder, Running, success};

const BATCHES: usize = 3;

/// Each round is a batch, and a checkpoint follows the first.
fn small(is_truncated: bool) -> (Rounds, Vec<u8>) {
    let round = |index: u64| Round {
        host_time: Duration::from_secs(index + 1),
        polls: 1,
        busy: Duration::ZERO,
        cores: vec![Drained {
            position: 8 * index,
            bytes: vec![index as u8; 8],
            notes: vec![Note::Untraced(index as u8)],
            ..Drained::default()
        }],
    };
    let images = vec![Image { name: "a".into(), cores: 1, build: None }];
    let manifest = Manifest { images, ..Manifest::default() };
    let rounds =
        Rounds { manifest, rounds: (0..BATCHES as u64).map(round).collect(), is_truncated };
    let file = rounds.file_with(|index, writer| {
        if index == 0 {
            writer.checkpoint(b"state").unwrap();
        }
    });
    (rounds, file)
}

/// Each round in words. One that stands for missing ones is a gap.
fn told(rounds: &[Round]) -> Vec<String> {
    let is_gap = |round: &Round| round.cores[0].notes.contains(&Note::Damage {});
    rounds.iter().map(|it| if is_gap(it) { "gap".into() } else { format!("{it:?}") }).collect()
}

#[test]
fn a_cut_at_any_byte_gives_every_whole_batch_before_it_marked_truncated() {
    let (whole, file) = small(false);
    let chunks = chunks(&file);
    for cut in 0..file.len() {
        let kept = chunks.iter().filter(|chunk| chunk.end <= cut).count();
        match Rounds::read(&file[..cut]) {
            Ok(read) => {
                assert!(read.is_truncated, "cut at {cut}");
                assert_eq!(told(&read.rounds), told(&whole.rounds[..kept - 1]), "cut at {cut}");
            }
            Err(_) => assert_eq!(kept, 0, "cut at {cut}"),
        }
    }
    assert!(!Rounds::read(&file).unwrap().is_truncated);
}

#[test]
fn any_flipped_bit_costs_at_most_its_own_batch_and_never_hides_that() {
    for is_cut_short in [false, true] {
        let (whole, mut file) = small(is_cut_short);
        let chunks = chunks(&file);
        let version = file.windows(9).position(|bytes| bytes == b"ipcscope/").unwrap() + 9;
        // One bit of each byte, and all eight where they decide the framing.
        let frames = Vec::from_iter(chunks[1..].iter().flat_map(|it| [it.start, it.end]));
        let is_frame = |at: usize| frames.iter().any(|&start| (start..start + 4).contains(&at));
        let first = if is_cut_short { chunks[BATCHES].start } else { 0 };
        let is_tried = |at: usize, bit| at >= first && (at % 8 == bit || is_frame(at));
        for (at, bit) in (0..8 * file.len()).map(|it| (it / 8, it % 8)) {
            if !is_tried(at, bit) && at != version {
                continue;
            }
            file[at] ^= 1 << bit;
            let read = Rounds::read(&file);
            file[at] ^= 1 << bit;
            let place = format!("bit {bit} of byte {at}");
            let read = match read {
                Err(ReadError::Version(_)) if at == version => continue,
                read => read.expect(&place),
            };
            assert_eq!(read.manifest, whole.manifest, "{place}");
            let (mut expected, mut is_end_missing) = (told(&whole.rounds), is_cut_short);
            let hit = chunks[1..].iter().position(|chunk| chunk.contains(&at));
            match hit.filter(|_| told(&read.rounds) != expected) {
                Some(batch) if batch == BATCHES - 1 => is_end_missing = expected.pop().is_some(),
                Some(batch) => expected[batch] = "gap".into(),
                None => {}
            }
            assert_eq!(told(&read.rounds), expected, "{place}");
            // Damage after the last batch may be taken for the loss of another.
            let is_after = at >= chunks[BATCHES].end;
            assert!(
                read.is_truncated == is_end_missing || read.is_truncated && is_after,
                "{place}"
            );
        }
    }
}

#[test]
fn junk_between_batches_costs_nothing_and_another_recording_is_not_mixed_in() {
    let (whole, file) = small(false);
    let chunks = chunks(&file);
    let (start, rest) = file.split_at(chunks[2].end);
    let read = Rounds::read(&[start, &[6; 100_000], rest].concat()).unwrap();
    assert_eq!((told(&read.rounds), read.is_truncated), (told(&whole.rounds), false));
    let read = Rounds::read(&[start, &file].concat()).unwrap();
    assert_eq!((told(&read.rounds), read.is_truncated), (told(&whole.rounds[..2]), true));
}

/// With a wrong length on the chunk of this batch.
fn without_batch(mut file: Vec<u8>, batch: usize) -> Vec<u8> {
    let start = chunks(&file)[1 + batch].start;
    file[start + 2] ^= 0x40;
    file
}

#[test]
fn payloads_keep_their_types_when_the_batch_that_stated_them_is_lost() {
    let (folder, rounds) = (Folder::new(), Rounds::committed("tests/recordings/v2/pipeline"));
    folder.write("whole", rounds.file()).write("damaged", without_batch(rounds.file(), 0));
    let typed = |name| {
        let (json, _) = success(&mut folder.command(&format!("report --json {name}")));
        BTreeSet::from_iter(json.lines().filter(|line| line.contains("\"type\"")).map(String::from))
    };
    assert!(!typed("whole").is_empty());
    assert_eq!(typed("damaged"), typed("whole"));
}

#[test]
fn nothing_passes_on_what_a_lost_batch_or_a_lost_end_may_have_held() {
    let mut good = Rounds::committed("tests/recordings/ci/good");
    good.rounds.iter_mut().flat_map(|round| &mut round.cores).for_each(|core| {
        core.notes.retain(|note| !matches!(note, Note::Log(_)));
    });
    let (folder, middle) = (Folder::new(), good.rounds.len() / 2);
    folder.write("good", good.file());
    for (note, filter) in [
        (Note::Stuck(Stuck { exception: 3, status: [0; 4] }), "trap"),
        (Note::Stop(Stop { cause: Cause::Instruction, place: None }), "halt"),
        (Note::Log(log::Line { text: "oops".into(), ..log::Line::default() }), "log"),
    ] {
        // Its batch has no event, so no count shows that anything is missing.
        let (mut bad, before) = (good.clone(), &good.rounds[middle - 1]);
        let cores = before.cores.iter().map(|core| Drained {
            position: core.position + core.bytes.len() as u64,
            run: core.run,
            ..Drained::default()
        });
        bad.rounds.insert(middle, Round { cores: cores.collect(), ..*before });
        bad.rounds[middle].cores[1].notes.push(note);
        let file = bad.file_with(|index, writer| {
            if index + 1 == middle || index == middle {
                writer.flush().unwrap();
            }
        });
        let has_it = |end: usize| Rounds::read(&file[..end]).unwrap().rounds.len() > middle;
        let batch = chunks(&file)[1..].iter().position(|chunk| has_it(chunk.end)).unwrap();
        folder
            .write("rules", format!("rule \"none\": never {filter}"))
            .write(
                "script",
                format!("let n = 0; for e in events({filter:?}) {{ n += 1 }} assert(n == 0)"),
            )
            .write("whole", &file)
            .write("cut", &file[..chunks(&file)[batch].end])
            .write("damaged", without_batch(file.clone(), batch));
        for (name, status) in [("whole", 1), ("cut", 3), ("damaged", 3)] {
            for command in ["check --rules rules", "script script"] {
                Running::new(&mut folder.command(&format!("{command} {name}"))).wait(status);
            }
        }
    }
    for files in ["good cut", "good damaged", "damaged good"] {
        Running::new(&mut folder.command(&format!("diff {files}"))).wait(3);
    }
    assert!(success(&mut folder.command("report damaged")).0.contains("is damaged"));
    assert!(success(&mut folder.command("export --format=csv damaged")).1.contains("is damaged"));
}
