//! Sets `SOURCE_DIGEST`, which changes with the source of all that a checkpoint holds, so that no
//! one has to remember a version number.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

const SOURCES: [&str; 5] =
    ["src", "../model/src", "../trace/src", "../values/src", "../../target-agent/wire/src"];

fn main() {
    let mut hasher = DefaultHasher::new();
    // A published crate has no siblings, but they are all released under one version.
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    for folder in SOURCES.map(Path::new).into_iter().filter(|folder| folder.is_dir()) {
        println!("cargo::rerun-if-changed={}", folder.display());
        digest(folder, &mut hasher);
    }
    println!("cargo::rustc-env=SOURCE_DIGEST={:016x}", hasher.finish());
}

fn digest(path: &Path, hasher: &mut DefaultHasher) {
    if let Ok(entries) = fs::read_dir(path) {
        let mut paths = Vec::from_iter(entries.flatten().map(|entry| entry.path()));
        paths.sort();
        paths.iter().for_each(|path| digest(path, hasher));
    } else if path.extension().is_some_and(|extension| extension == "rs") {
        fs::read(path).expect("the source can be read").hash(hasher);
    }
}
