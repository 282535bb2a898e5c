//! What a recording says of its build, its probe and its run.

use std::collections::BTreeMap;

use mcap::records::Record;
use serde_json::json;

use crate::support::{Board, Recording, elf, failure, ipcscope, success};

#[test]
fn a_recording_keeps_its_labels_its_probe_and_its_build() {
    let recording = Recording::unmade();
    let mut demo =
        ipcscope(&["demo", "--duration=10ms", "--link=fast", "--record", &recording.path]);
    let labels = ["commit=1a2b", "größe=a=b \x1b[2J\n", "empty="];
    let (shown, _) = success(demo.args(labels.map(|label| format!("--label={label}"))));
    assert_eq!(shown, success(&mut ipcscope(&["report", &recording.path])).0);

    let report = recording.report().rest;
    let build = report["builds"][0].as_str().unwrap();
    let escaped = r"a=b \u{1b}[2J\n";
    assert_eq!(report["labels"], json!({"commit": "1a2b", "größe": escaped, "empty": ""}));
    assert_eq!(report["probe"], "QEMU, fast link");
    assert!(shown.contains(&format!("Build {build}, through QEMU, fast link\n")), "{shown}");
    assert!(shown.contains(&format!("Label größe={escaped}\n")), "{shown}");

    let bytes = std::fs::read(&recording.path).unwrap();
    let records = mcap::read::LinearReader::new(&bytes).unwrap().map(Result::unwrap);
    let metadata = BTreeMap::from_iter(records.filter_map(|record| match record {
        Record::Metadata(record) => Some((record.name, record.metadata)),
        _ => None,
    }));
    assert_eq!(metadata["labels"]["commit"], "1a2b");
    assert_eq!(metadata["target"]["build.0"], build);
}

#[test]
fn each_image_has_its_own_build_whatever_its_file_is_called() {
    let (first, second) = (elf("split-core0"), elf("split-core1"));
    let folder = tempfile::tempdir().unwrap();
    let copy = folder.path().join("copy").display().to_string();
    std::fs::copy(&second, &copy).unwrap();
    let board = Board::new(&[&first, &second]);
    let [own, copied] = [&second, &copy].map(|second| {
        Recording::until(&mut board.attach(&[&first, second]), |_| true).report().rest
    });
    assert_eq!(own["builds"], copied["builds"]);
    assert_ne!(own["builds"][0], own["builds"][1]);
    assert_eq!(own["probe"], "QEMU", "the socket's path is left out");
}

#[test]
fn a_bad_label_is_refused() {
    let long = format!("--label=log={}", "x".repeat(4097));
    let many = Vec::from_iter((0..=100).map(|key| format!("--label={key}=")));
    for (labels, words) in [
        (vec!["--label=nightly"], "write KEY=VALUE"),
        (vec!["--label==1"], "cannot be a label's key"),
        (vec!["--label=two words=1"], "`two words` cannot"),
        (vec!["--label=a=1", "--label=a=2"], "`a` is given twice"),
        (vec![&long], "within 4096 bytes"),
        (many.iter().map(String::as_str).collect(), "up to 100"),
    ] {
        failure(ipcscope(&["demo", "--duration=1ms"]).args(labels), &[words]);
    }
}
