//! Files that users name, read within a limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use ipcscope_query::Error;
use ipcscope_verdict::Source;

const MAX_BYTES: u64 = 1 << 20;

/// The first `most` bytes of a file, which may be a device with no end.
pub fn read_head(path: &Path, most: u64) -> Result<Vec<u8>> {
    let read = |file: File| {
        let (metadata, mut bytes) = (file.metadata()?, Vec::new());
        // Growing by doubling would take three times the limit for a moment.
        let expected = if metadata.is_file() { metadata.len().min(most) } else { most };
        _ = bytes.try_reserve_exact(expected as usize);
        file.take(most).read_to_end(&mut bytes).map(|_| bytes)
    };
    File::open(path).and_then(read).map_err(|error| unreadable(path, error))
}

pub fn unreadable(path: &Path, error: io::Error) -> anyhow::Error {
    anyhow!("cannot read {}: {error}; check the path", path.display())
}

/// Rules, a script or a configuration, in UTF-8 or in the UTF-16 that Windows writes with a
/// byte-order mark. Lines end in `\n`.
pub fn read_source(path: &Path) -> Result<Source> {
    let shown = path.display().to_string();
    let bytes = read_head(path, MAX_BYTES + 1)?;
    ensure!(
        !bytes.starts_with(b"\x89MCAP"),
        "{shown} is a recording, where text is expected; check the order of the arguments"
    );
    ensure!(bytes.len() as u64 <= MAX_BYTES, "{shown} is larger than 1 MiB; split it");
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    let source = Source::new(&shown, &text.replace("\r\n", "\n").replace('\r', "\n"));
    match source.text.match_indices(char::REPLACEMENT_CHARACTER).next() {
        Some((at, found)) if is_malformed => {
            let span = at..at + found.len();
            bail!(Error::new(&span, "this is not UTF-8", "save the file as UTF-8").in_file(&source))
        }
        _ => Ok(source),
    }
}
