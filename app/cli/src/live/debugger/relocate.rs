//! Finds a source file whose path was remapped, or is another machine's.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// How much of a path is compared, far above any project's depth.
const MAX_PARTS: usize = 32;

/// The file that is the longest end of `path` below one of `roots`, unless several are.
///
/// A bare name proves nothing. Nor does `src/lib.rs`, which every crate has, unless the file is
/// the firmware's `own` and so is expected there.
pub fn find(path: &str, roots: &[PathBuf], is_own: bool) -> Option<PathBuf> {
    let parts = path.rsplit(['/', '\\']).filter(|part| *part != ".");
    let parts = parts.take_while(|part| !matches!(*part, "" | "..") && !part.contains(':'));
    let parts = Vec::from_iter(parts.take(MAX_PARTS));
    let least = if parts.get(1) == Some(&"src") && !is_own { 3 } else { 2 };
    let found = (least..=parts.len()).rev().find_map(|len| {
        let end = PathBuf::from_iter(parts[..len].iter().rev());
        let files = roots.iter().filter_map(|root| root.join(&end).canonicalize().ok());
        Some(BTreeSet::from_iter(files)).filter(|files| !files.is_empty())
    })?;
    (found.len() == 1).then(|| found.into_iter().next()).flatten()
}

/// The current folder, and those above `elf`.
pub fn roots(elf: Option<&Path>) -> Vec<PathBuf> {
    let elf = elf.and_then(|elf| elf.canonicalize().ok());
    let above = elf.iter().flat_map(|elf| elf.ancestors().skip(1).map(Path::to_owned));
    above.chain(std::env::current_dir()).collect()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn the_longest_end_is_taken_if_it_can_be_trusted() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for file in ["src/lib.rs", "src/dsp.rs", "fw/src/lib.rs", "main.c"] {
            fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
            fs::write(top.join(file), "").unwrap();
        }
        let roots = [top.join("fw"), top.clone()];
        for (path, is_own, expected) in [
            ("/ci/fw/src/lib.rs", false, Some("fw/src/lib.rs")),
            (r"C:\ci\fw\src\lib.rs", true, Some("fw/src/lib.rs")),
            ("/ci/src/dsp.rs", true, Some("src/dsp.rs")),
            ("/registry/filters/src/dsp.rs", false, None),
            ("/ci/src/lib.rs", true, None),
            ("/ci/main.c", true, None),
            ("/ci/../main.c", true, None),
        ] {
            assert_eq!(find(path, &roots, is_own), expected.map(|it| top.join(it)), "{path}");
        }
    }
}
