//! The checkpoints that a live trace puts in its recording.

use std::fs::{self, File};

use ipcscope_history::{At, Cancel, History, Key, Options, Source, Spacing};
use ipcscope_trace::State;

use crate::support::{Recording, Running, elf, ipcscope, success};

#[test]
fn a_long_recording_has_checkpoints_that_only_its_maker_trusts() {
    let (recording, caches) = (Recording::unmade(), tempfile::tempdir().unwrap());
    let mut run = ipcscope(&["run", &elf("crowd"), "--chip=qemu-an521", "--duration=250ms"]);
    success(run.args(["--record", &recording.path]).env("XDG_CACHE_HOME", caches.path()));

    let key_file = caches.path().join("ipcscope/checkpoint.key");
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fs::metadata(&key_file).unwrap()) & 0o77, 0);
    let own = Key::Given(fs::read(key_file).unwrap().try_into().unwrap());
    let last = recording.report().events;
    let [adopted, played] = [own, Key::Given([0; 16])].map(|key| {
        // With this spacing it makes no checkpoints of its own.
        let options = Options { key, spacing: Spacing::events(u64::MAX), ..Options::default() };
        let source = Source::file(File::open(&recording.path).unwrap()).unwrap();
        let history = History::open(source, options).unwrap();
        assert_eq!(history.wait(&Cancel::default()).unwrap().end.events, last);
        let moment = history.seek(At::Event(last), &Cancel::default()).unwrap().unwrap();
        (history.stretches().len(), moment)
    });
    assert!(adopted.0 > 1 && played.0 == 1, "{} and {} stretches", adopted.0, played.0);
    assert_eq!(adopted.1.event, played.1.event);
    let figures = |state: &State| {
        let latencies = state.channels.iter().map(|it| it.latencies.percentile(99.0));
        format!("{:?} {:?} {:?}", state.link, state.cores, Vec::from_iter(latencies))
    };
    assert!(figures(&adopted.1.state) == figures(&played.1.state));
}

#[test]
fn a_bad_size_for_the_history_is_refused() {
    let (_, told) = Running::new(&mut ipcscope(&["demo", "--history=5s"])).wait(2);
    assert!(told.contains("`5s` is a time; write it as in `512MiB`"), "{told}");
}
