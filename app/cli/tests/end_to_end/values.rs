//! Typed payloads: what the firmware wrote is what the host shows, and the other way round.

use std::process::Command;

use ipcscope_model::Kind;
use serde_json::{Value, json};

use crate::support::{CHIP, Recording, elf, failure, ipcscope, success};

/// What the `zoo` puts by itself.
const BRED: usize = 400;

/// A value that the `zoo` put.
#[derive(Debug)]
struct Specimen {
    channel: String,
    bytes: Vec<u8>,
    injected: bool,
    /// As the host shows it.
    shown: String,
    /// As the firmware's `{:?}` does.
    witness: String,
}

/// Records the `zoo` until it has put `count` values, and reads them back with no ELF.
fn visit(options: &[String], count: usize) -> Vec<Specimen> {
    let mut run = ipcscope(&["run", CHIP, &elf("zoo")]);
    let recording = Recording::until(run.args(options), |report| {
        assert!(report.findings.is_empty() && report.lost == 0, "{report:?}");
        report.has_received("witness", count as u64)
    });
    let mut specimens = Vec::<Specimen>::new();
    // A get has its put's payload.
    recording.play(|state, event| {
        let (Kind::Get, Some(channel)) = (event.kind, event.channel) else { return };
        let bytes = event.payload.as_deref().unwrap().to_vec();
        match state.channels[channel.index()].name.clone() {
            name if name == "witness" => {
                specimens.last_mut().unwrap().witness = String::from_utf8(bytes).unwrap();
            }
            channel => {
                let shown = state.payload_value(event).expect(&channel).to_string();
                let (injected, witness) = (event.injected, String::new());
                specimens.push(Specimen { channel, bytes, injected, shown, witness });
            }
        }
    });
    assert_eq!(specimens.len(), count);
    specimens
}

/// `{:?}` leaves out the names of enums and the bits of NaNs.
fn as_debug(shown: &str) -> String {
    let enums = ["Mode::", "Control::", "Crowded::", "Numbered::"];
    let bare = enums.iter().fold(shown.to_owned(), |text, name| text.replace(name, ""));
    let mut pieces = bare.split("NaN(");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |text, rest| text + "NaN" + rest.split_once(')').unwrap().1)
}

#[test]
fn random_values_are_shown_as_the_firmware_shows_them_and_can_be_sent_back() {
    let bred = visit(&[], BRED);
    for specimen in &bred {
        assert_eq!(as_debug(&specimen.shown), specimen.witness, "{specimen:?}");
    }

    let sent: Vec<_> = bred.iter().step_by(3).collect();
    let options = sent.iter().map(|it| format!("--inject={}={}", it.channel, it.shown));
    let both = visit(&options.collect::<Vec<_>>(), BRED + sent.len());
    for (sent, arrived) in sent.iter().zip(both.iter().filter(|it| it.injected)) {
        assert_eq!((&arrived.channel, &arrived.witness), (&sent.channel, &sent.witness));
        assert_eq!(arrived.shown, sent.shown);
        // The other types have padding, which holds anything.
        assert!(arrived.bytes == sent.bytes || !sent.channel.starts_with("dense."), "{sent:?}");
    }
    assert_eq!(both.iter().filter(|it| it.injected).count(), sent.len());
    assert!(sent.iter().any(|it| it.shown.contains("NaN(")));
}

fn puts(recording: &Recording, channel: &str) -> Vec<Value> {
    recording.matching(&format!("put and channel == {channel}"))
}

#[test]
fn exports_have_types_and_values_beside_the_bytes() {
    let options = ["--inject=control=SetGain { db: -6 }", "--type=witness=[u8]"];
    let recording = Recording::until(ipcscope(&["run", CHIP, &elf("zoo")]).args(options), |it| {
        it.has_received("witness", BRED as u64 + 1)
    });
    let put = puts(&recording, "control").pop().unwrap();
    assert_eq!(put["decoded"], json!({"SetGain": {"db": -6}}));
    assert!(put["payload"].as_str().unwrap().contains("fa"), "{put}");
    let text = puts(&recording, "witness").pop().unwrap();
    assert_eq!(text["decoded"], json!(b"SetGain { db: -6 }"));
    let (lines, _) = success(&mut ipcscope(&["export", "--format=jsonl", &recording.path]));
    assert!(lines.is_ascii() && lines.contains("\\u"), "random characters are escaped");
    assert_eq!(recording.report().channel("crowded").rest["type"], "Option<Option<Crowded>>");
}

#[test]
fn a_type_that_cannot_be_the_channels_is_refused() {
    let run = |option| {
        let mut run = ipcscope(&["run", CHIP, &elf("zoo"), "--type", option]);
        run.arg("--duration=60s");
        run
    };
    failure(&mut run("control=Contrl"), &["--type control=Contrl", "did you mean `Control`?"]);
    failure(&mut run("control=Record"), &["`Record` has", "`control` have at most 8"]);
}

#[test]
fn without_debug_information_payloads_are_bytes_and_the_report_says_why() {
    let folder = tempfile::tempdir().unwrap();
    let zoo = folder.path().join("zoo");
    success(Command::new("arm-none-eabi-objcopy").args(["--strip-debug", &elf("zoo")]).arg(&zoo));
    let recording = Recording::until(ipcscope(&["run", CHIP]).arg(zoo), |report| {
        report.has_received("control", 1)
    });
    let put = puts(&recording, "control").remove(0);
    assert!(put["payload"].is_string() && put["decoded"].is_null(), "{put}");
    let (report, _) = success(&mut ipcscope(&["report", &recording.path]));
    assert!(report.contains("control") && report.contains("with `debug = true`"), "{report}");
}
