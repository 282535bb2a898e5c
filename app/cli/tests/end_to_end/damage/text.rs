//! A recording in which every name, path, label and note is hostile, through every command.

use std::fs::{self, File};
use std::sync::LazyLock;

use ipcscope_fuzz::assert_text;
use ipcscope_fuzz::mutate::HOSTILE;
use ipcscope_model::Note;
use serde_json::Value;

use crate::fuzz::consumers::browse;
use crate::support::rounds::Rounds;
use crate::support::{CHIP, Folder, Recording, elf, ipcscope};

/// How the start of [`HOSTILE`] is shown.
const ESCAPED: &str = r#"=1\u{1b}[2J\u{9b}\u{202e}","#;

/// Spoils each string at `pointer` and below, unless it is a keyword of the note's.
fn spoil(note: &mut Value, pointer: &str) {
    let keys = match note.pointer_mut(pointer).unwrap() {
        Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
        Value::Object(members) => members.keys().cloned().collect(),
        Value::String(text) => {
            let sound = std::mem::replace(text, format!("{HOSTILE}{text}"));
            if serde_json::from_value::<Note>(note.clone()).is_err() {
                *note.pointer_mut(pointer).unwrap() = sound.into();
            }
            return;
        }
        _ => Vec::new(),
    };
    // Long lists are alike throughout.
    keys.iter().take(12).for_each(|key| spoil(note, &format!("{pointer}/{key}")));
}

/// One of [`RECORDINGS`]. Spoiling is slow, so it is done once.
fn hostile(path: &str) -> Rounds {
    static ALL: LazyLock<[Rounds; RECORDINGS.len()]> = LazyLock::new(|| RECORDINGS.map(spoilt));
    ALL[RECORDINGS.iter().position(|it| *it == path).unwrap()].clone()
}

fn spoilt(path: &str) -> Rounds {
    let (mut all, add) = (Rounds::committed(path), |text: &mut String| text.insert_str(0, HOSTILE));
    let manifest = &mut all.manifest;
    [&mut manifest.chip, &mut manifest.probe].into_iter().for_each(add);
    manifest.labels.insert(HOSTILE.into(), HOSTILE.into());
    for image in &mut manifest.images {
        (image.name, image.build) = (HOSTILE.into(), Some(HOSTILE.into()));
    }
    for core in all.rounds.iter_mut().flat_map(|round| &mut round.cores) {
        for note in &mut core.notes {
            let mut json = serde_json::to_value(&note).unwrap();
            spoil(&mut json, "");
            *note = serde_json::from_value(json).unwrap();
        }
        let Some(tables) = &mut core.tables else { continue };
        tables.symbols.texts.iter_mut().for_each(|(_, text)| add(text));
        for (_, place) in &mut tables.symbols.places {
            place.function.iter_mut().chain([&mut place.file]).for_each(add);
        }
        for object in tables.objects.iter_mut().filter(|it| (3..=32).contains(&it.name_len)) {
            bytemuck::bytes_of_mut(&mut object.name)[..2].copy_from_slice(b"=\x1b");
        }
        if let Some(trap) = &mut tables.trap {
            bytemuck::bytes_of_mut(&mut trap.text)[..HOSTILE.len()]
                .copy_from_slice(HOSTILE.as_bytes());
        }
    }
    all
}

const RECORDINGS: [&str; 4] = [
    "tests/recordings/v2/trap",
    "tests/recordings/v2/debugged",
    "dashboards/tests/recordings/calls",
    "dashboards/tests/recordings/typed",
];

#[test]
fn hostile_names_stay_text_in_all_that_a_command_writes() {
    let (folder, name) = (Folder::new(), "=\x1b[2J\"<&.mcap");
    let rules =
        "rule \"\x1b[2J<&]]>\": never put or trap or halt or log\nrule \"b\": never finding";
    let script = r#"for c in channels() { print(c); assert(false, c.name) }
        for e in events("trap or halt or log or create") { print(e); assert(false, `${e}`) }"#;
    folder.write("rules", rules).write("script", script);
    folder.write("typo", "rule \"a\": never put and channel == \"=1\"");
    for path in RECORDINGS {
        folder.write(name, hostile(path).file()).write("good", Rounds::committed(path).file());
        let run = |arguments: &str| {
            let (status, out) = folder.run(&format!("{arguments} {name}"));
            assert!(status != 2 || arguments.contains("typo"), "{arguments} {path}: {out}");
            out
        };
        for arguments in ["report", "check --rules typo", "export --format=ctf -o ctf --force"] {
            run(arguments);
        }
        let files = Vec::from_iter(folder.path().join("ctf").read_dir().unwrap());
        files.into_iter().for_each(|it| assert_text(it.unwrap().file_name().to_str().unwrap()));
        let written = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        assert_text(&written("ctf/metadata").replace('\t', " "));

        let is_json = |text: &str| serde_json::from_str::<Value>(text).is_ok();
        assert!(is_json(&run("report --json")));
        assert!(run("export --format=jsonl").lines().all(is_json));
        for command in ["check --rules rules", "script script", "diff good"] {
            run(command);
            assert!(is_json(&run(&format!("{command} --json --force --junit out.xml"))));
            let junit = written("out.xml");
            assert_text(&junit);
            assert!(!junit.contains("<&"), "{junit}");
        }
        let csv = run("export --format=csv");
        assert!(csv.contains("'=1") && !csv.contains(",=") && !csv.contains(",\"="), "{path}");
        if !path.ends_with("debugged") {
            folder.write("suggested", run("check --suggest"));
            assert_eq!(folder.run(&format!("check --rules suggested {name}")).0, 0);
        }
    }
}

#[test]
fn a_hostile_path_stays_text_in_json_and_reads_back_as_given() {
    let (folder, name) = (Folder::new(), "\x1b[2J\x7f\u{9b}2J\u{202e}ü.mcap");
    let file = Rounds::committed("tests/recordings/v2/trap").file();
    folder.write(name, &file).write("good", &file);
    folder.write("rules", "rule \"a\": never trap").write("script", "assert(true)");
    for command in ["check --rules rules", "script script", "diff good"] {
        let (_, json) = folder.run(&format!("{command} --json {name}"));
        let results: Value = serde_json::from_str(&json).expect(&json);
        assert_eq!(results["results"][0]["file"], name, "{command}");
    }
}

#[test]
fn hostile_names_stay_text_in_a_perfetto_trace() {
    let folder = Folder::new();
    for path in RECORDINGS {
        folder.write("in", hostile(path).file());
        assert_eq!(folder.run("export --format=perfetto -o out --force in").0, 0, "{path}");
        let trace = fs::read(folder.path().join("out")).unwrap();
        let has = |text: &str| trace.windows(text.len()).any(|it| it == text.as_bytes());
        assert!(has(ESCAPED), "{path}");
        // Each is too long to be among the trace's numbers by chance.
        for raw in ["=1\x1b[2J", "[2J\u{9b}", "\u{202e}\",'", "]]>*/\r"] {
            assert!(!has(raw), "{path}: {raw:?}");
        }
    }
}

#[test]
fn hostile_names_stay_text_in_the_story_of_a_message_and_of_a_moment() {
    let folder = Folder::new();
    folder.write("in", hostile("tests/recordings/v2/trap").file());
    let (_, lines) = folder.run("export --format=jsonl in");
    let events = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let is_timed_get = |it: &Value| it["kind"] == "get" && it["latency_ns"].is_u64();
    let (number, get) = (1..).zip(events).find(|(_, event)| is_timed_get(event)).unwrap();
    let story = format!("report --message={}", get["message"]);
    for command in [story, format!("replay --at={number}")] {
        let (status, told) = folder.run(&format!("{command} in"));
        assert!(status == 0 && told.contains(ESCAPED), "{command}: {told}");
    }
}

#[test]
fn a_hostile_line_of_the_console_stays_text_as_a_headless_trace_tells_it() {
    let folder = Folder::new();
    folder.write("typed", "=1\x1b[2J\u{9b}\u{202e}\",\n");
    // The shell prints each line that it reads.
    let mut run = ipcscope(&["run", CHIP, &elf("hosted-shell"), &elf("shell")]);
    run.stdin(File::open(folder.path().join("typed")).unwrap());
    let (_recording, recorder) = Recording::start(&mut run, |it| it.has_received("passed", 1));
    let (report, told) = recorder.interrupt();
    assert_text(&format!("{report}{told}"));
    assert!(told.contains(&format!("[shell] {ESCAPED}: no such command\n")), "{told}");
}

#[test]
fn hostile_names_stay_text_on_the_screen_and_in_the_clipboard() {
    for path in RECORDINGS {
        let views = ipcscope_dashboards::View::ALL.len();
        let shown = browse(hostile(path), &format!("1{}", "yYjy\nyY\x1b\t".repeat(views)));
        assert!(shown.contains(r"=1\u{1b}"), "{path}");
    }
}
