//! The sound inputs that the fuzzer starts from.

use std::io::Read;
use std::sync::LazyLock;

use crate::support::repository;
use crate::support::rounds::Rounds;

/// How much of the rings is kept of a long recording.
const MOST_BYTES: usize = 48 << 10;

/// The files in `folders` whose names end so, in a fixed order.
pub fn files(folders: &[&str], ending: &str) -> Vec<Vec<u8>> {
    let entries = folders.iter().flat_map(|it| repository().join(it).read_dir().unwrap());
    let mut paths = Vec::from_iter(entries.map(|entry| entry.unwrap().path()));
    paths.retain(|path| path.to_string_lossy().ends_with(ending));
    paths.sort();
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
}

/// The manual's code blocks that have `word` in them.
pub fn examples(word: &str) -> Vec<String> {
    let pages = String::from_utf8(files(&["docs"], ".md").concat()).unwrap();
    let blocks = pages.split("```").skip(1).step_by(2).filter(|block| block.contains(word));
    blocks.map(|block| block.split_once('\n').unwrap().1.into()).collect()
}

/// The committed recordings, with that of each bug in the gallery.
pub static RECORDINGS: LazyLock<Vec<Rounds>> = LazyLock::new(|| {
    let folders = ["tests/recordings/v2", "dashboards/tests/recordings", "app/cli/assets"];
    let (mut all, gallery) = (files(&folders, ".mcap"), files(&folders[2..], "gallery.tar.zst"));
    let mut gallery = tar::Archive::new(zstd::Decoder::new(&gallery[0][..]).unwrap());
    for mut entry in gallery.entries().unwrap().map(Result::unwrap) {
        let name = entry.path_bytes();
        if name.ends_with(b".mcap") && !name.ends_with(b"-fixed.mcap") {
            entry.read_to_end(all.push_mut(Vec::new())).unwrap();
        }
    }
    let shortened = |file: &Vec<u8>| {
        let (mut all, mut bytes) = (Rounds::read(file).unwrap(), 0);
        all.rounds.retain(|round| {
            bytes += round.cores.iter().map(|core| core.bytes.len()).sum::<usize>();
            bytes <= MOST_BYTES
        });
        all
    };
    all.iter().map(shortened).collect()
});
