//! Files that users write: rules, scripts and configuration.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};
use ipcscope_query::Error;
use ipcscope_verdict::Source;

const MAX_BYTES: u64 = 1 << 20;

/// Reads UTF-8, or the UTF-16 that Windows writes with a byte-order mark. Lines end in `\n`.
pub fn read_source(path: &Path) -> Result<Source> {
    let shown = path.display().to_string();
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| anyhow!("cannot read {shown}: {error}; check the path"))?;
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
