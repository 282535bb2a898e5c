//! Small files that claim much, and large ones. Each is refused within 1 GB of address space.
#![cfg(target_os = "linux")]

use std::fs::File;

use ipcscope_model::{Note, Round, log, types};
use ipcscope_recording::Encoder;
use ipcscope_wire::vocabulary::Class;

use crate::support::rounds::{Rounds, forged};
use crate::support::{Folder, Running, limited};

impl Folder {
    /// Checks that the program exits with `status`, and says `words`.
    #[track_caller]
    fn assert_capped(&self, arguments: &str, status: i32, words: &str) {
        let mut command = limited("ulimit -v 1000000", &self.command(arguments));
        let (out, err) = Running::new(&mut command).wait(status);
        assert!(out.contains(words) || err.contains(words), "{arguments}: {out:.500}{err:.500}");
    }
}

/// The start of a real trace, and then a batch for each of `count` changed copies of a round that
/// has the first core's tables.
fn swollen(count: u32, change: impl Fn(u32, &mut Round)) -> Vec<u8> {
    let Rounds { manifest, rounds, .. } = Rounds::committed("tests/recordings/v2/debugged");
    let mut encoder = Encoder::new(manifest.cores());
    rounds.iter().for_each(|round| encoder.push(round));
    let mut last = rounds.into_iter().rfind(|round| round.cores[0].tables.is_some()).unwrap();
    last.cores.iter_mut().for_each(|core| (core.bytes, core.notes) = Default::default());
    let batches = (0..count).map(|index| {
        let mut round = last.clone();
        change(index, &mut round);
        encoder.push(&round);
        encoder.take()
    });
    forged(&serde_json::to_vec(&manifest).unwrap(), batches)
}

#[test]
fn a_recording_that_swells_is_damaged_or_refused() {
    let line = |len| Note::Log(log::Line { text: "a".repeat(len), ..log::Line::default() });
    let types = |anchor| {
        let anchors = vec![(anchor, Err("a".repeat(1 << 20)))];
        Note::Types(types::Declared { anchors, ..types::Declared::default() })
    };
    let objects = |class: Class, capacity| {
        swollen(60, move |index, round| {
            let objects = &mut round.cores[0].tables.as_mut().unwrap().objects;
            objects.resize(1024, objects[0]);
            for (key, object) in (index << 10..).zip(objects) {
                (object.class, object.key, object.capacity) = (class as u8, key, capacity);
            }
        })
    };
    let one = |change: &dyn Fn(&mut Round)| swollen(1, |_, round| change(round));
    let points = |round: &mut Round| {
        let points = &mut round.cores[0].tables.as_mut().unwrap().points;
        points.resize(1025, points[0]);
    };
    let manifest =
        br#"{"chip": "", "probe": "", "from_reset": true, "images": [{"name": "", "cores": 1}]}"#;
    // An opening, a round, and 16 million notes of a byte each.
    let notes =
        [&[0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 128, 200, 208, 7][..], &vec![0; 16_000_000]];
    let folder = Folder::new();
    for (file, status, words) in [
        (forged(manifest, [notes.concat()]), 0, "truncated"),
        (forged(manifest, [vec![0; 17 << 20]]), 0, "truncated"),
        (one(&|round| round.cores[0].bytes = vec![1; 2 << 20]), 0, "truncated"),
        (one(&|round| round.cores[0].notes.push(line(5 << 20))), 0, "truncated"),
        (one(&points), 0, "truncated"),
        (swollen(40, |index, round| round.cores[0].notes.push(types(index))), 2, "32 MiB of types"),
        (objects(Class::Channel, 1), 2, "more than 50,000 channels"),
        (objects(Class::Pool, 65_535), 2, "more than 2,000,000 buffers"),
    ] {
        folder.write("file", file).assert_capped("report file", status, words);
    }
}

#[test]
fn a_huge_or_endless_file_is_refused_unread() {
    let folder = Folder::new();
    let huge = File::create(folder.path().join("huge")).unwrap();
    huge.set_len(4 << 30).unwrap();
    for file in ["huge", "/dev/zero"] {
        for (arguments, words) in [
            ("report FILE", "not an ipcscope recording"),
            ("check good --rules FILE", "1 MiB"),
            ("script FILE good", "1 MiB"),
            ("diff good good --config FILE", "1 MiB"),
            ("images FILE", "1 GiB"),
            ("inspect FILE", "not a snapshot"),
            ("inspect --dump FILE@0", "256 MiB"),
            ("inspect --arch tricore --registers FILE", "too long"),
            ("inspect --chip a --chip-description-path FILE", "16 MiB"),
        ] {
            folder.assert_capped(&arguments.replace("FILE", file), 2, words);
        }
    }
}

#[test]
fn deep_nesting_is_refused() {
    let (folder, deep) = (Folder::new(), |open: &str| open.repeat(100_000));
    folder.write("good", Rounds::committed("tests/recordings/v2/debugged").file());
    for (name, text, arguments, words) in [
        (
            "rules",
            format!("rule \"a\": never {}", "(".repeat(4000)),
            "check good --rules rules",
            "32",
        ),
        ("script", deep("["), "script script good", "script:1"),
        ("script", format!("1{}", deep("+1")), "script script good", "script:1"),
        ("ipcscope.toml", format!("a = {}", deep("[")), "report good", "ipcscope.toml:1"),
        ("ipcscope.toml", format!("{}a = 1", deep("a.")), "report good", "ipcscope.toml:1"),
    ] {
        folder.write(name, text).assert_capped(arguments, 2, words);
    }
}

#[test]
fn a_snapshot_that_swells_is_refused() {
    let many = format!(r#"{{"memory": [], "snapshot": {{"cores": [{}{{}}]}}}}"#, "{},".repeat(100));
    let folder = Folder::new();
    for (len, header, words) in [
        (Some(u32::MAX), "", "header is too long"),
        (None, r#"{"memory": [[0, 1000000000]], "snapshot": {}}"#, "too much memory"),
        (None, &many, "too many cores"),
    ] {
        let len = len.unwrap_or(header.len() as u32).to_le_bytes();
        let packed = zstd::bulk::compress(&[&len, header.as_bytes()].concat(), 1).unwrap();
        folder.write("file", [&b"\x89IPCSNAP\x01\0\0\0"[..], &packed].concat());
        folder.assert_capped("inspect file", 2, words);
    }
}
