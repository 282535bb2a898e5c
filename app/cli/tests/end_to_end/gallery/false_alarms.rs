//! Healthy firmware gives no error or warning, however badly it is watched.

use tempfile::NamedTempFile;

use super::{BUGS, firmware};
use crate::freertos;
use crate::support::{Board, CHIP, Recording, elf, ipcscope};

/// Attaches late over the slow link, and halts each of `cores` in turn for as long as the most
/// patient lint waits. It gives what was raised.
fn alarms(name: &str, elfs: &[String], cores: &[u8]) -> Vec<String> {
    let halt = |core| format!("halt({core}); sleep(ms(1000)); resume(); sleep(ms(1000));");
    let halts = String::from_iter(cores.iter().map(halt));
    let script = NamedTempFile::new().unwrap();
    std::fs::write(&script, format!("sleep(ms(200)); {halts} assert(now() > 0);")).unwrap();

    let board = Board::new(&Vec::from_iter(elfs.iter().map(String::as_str)));
    let recording = Recording::unmade();
    let mut watch = ipcscope(&["script", "--attach", CHIP, "--link=slow", "--probe", &board.probe]);
    watch.args(["--record", &recording.path]).arg(script.path()).args(elfs);
    let ended = watch.output().unwrap();
    drop(board);
    let resumes = String::from_utf8_lossy(&ended.stderr).matches("Resumed.").count();
    assert_eq!(resumes, cores.len(), "{name}: {ended:?}");
    let report = recording.report();
    assert!(report.events > 0 && !report.truncated, "{name}: {report:?}");
    let raised = report.findings.iter().filter(|finding| finding.severity != "note");
    raised.map(|it| format!("{name}: [{}] {}", it.kind, it.message)).collect()
}

/// Runs them all at once, which is quick as their cores mostly sleep, and makes for a busy host.
fn assert_silent<T: Sync>(all: &[T], alarms: impl Fn(&T) -> Vec<String> + Sync) {
    let raised: Vec<_> = std::thread::scope(|scope| {
        let runs = Vec::from_iter(all.iter().map(|it| scope.spawn(|| alarms(it))));
        runs.into_iter().flat_map(|run| run.join().unwrap()).collect()
    });
    assert!(raised.is_empty(), "{raised:#?}");
}

#[test]
fn none_from_the_twins_after_a_late_attach_over_the_slow_link_and_a_halt() {
    assert_silent(BUGS, |bug| {
        let files = firmware(bug.name, true);
        let elfs = Vec::from_iter(files.iter().map(|file| file.path().display().to_string()));
        alarms(bug.name, &elfs, &[1])
    });
}

#[test]
fn nor_from_the_demos_whichever_core_is_halted() {
    let tour = elf("tour");
    let demos = [
        ("tour", vec![tour.clone(), tour + "-dsp"]),
        ("pipeline", vec![elf("pipeline")]),
        ("flood", vec![elf("flood")]),
        ("embassy", vec![elf("embassy-demo")]),
        ("freertos", freertos::DEMO.to_vec()),
    ];
    // The flood never sleeps, which is dear, and both of its cores write.
    let cores = |name| if name == "flood" { &[0][..] } else { &[1, 0] };
    assert_silent(&demos, |(name, elfs)| alarms(name, elfs, cores(*name)));
}
