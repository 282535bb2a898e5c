//! `--dump FILE@ADDRESS`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};
use ipcscope_inspect::{Dump, DumpError, Snapshot, parse_address};

use crate::input::read_head;
use crate::output::file_name;

/// A file, and the address of its first byte.
#[derive(Clone)]
pub struct Placed {
    pub path: PathBuf,
    address: u32,
}

pub fn parser() -> impl TypedValueParser<Value = Placed> {
    OsStringValueParser::new().try_map(place)
}

/// The address follows the last `@`, so a file's name may have others.
fn place(text: OsString) -> Result<Placed, String> {
    let text = text.to_str().ok_or("the file's name is not UTF-8; rename it")?;
    let (path, address) = text
        .rsplit_once('@')
        .filter(|(path, _)| !path.is_empty())
        .ok_or("give a file and the address of its first byte, as in ram.bin@0x20000000")?;
    Ok(Placed { path: path.into(), address: parse_address(address)? })
}

pub fn read(dumps: &[Placed]) -> Result<Snapshot> {
    let (mut memory, mut ranges) = (Dump::default(), Vec::new());
    for Placed { path, address } in dumps {
        let (bytes, shown) = (contents(path, Dump::MAX_BYTES - memory.size())?, path.display());
        ensure!(
            !bytes.starts_with(Snapshot::SIGNATURE),
            "{shown} is a snapshot, not raw memory; pass it with no --dump and no address"
        );
        let range = u64::from(*address)..u64::from(*address) + bytes.len() as u64;
        match memory.add(*address, bytes) {
            Ok(()) => ranges.push((range, shown)),
            Err(DumpError::Empty) => bail!("{shown} is empty; dump the memory again"),
            Err(DumpError::TooHigh) => {
                bail!("{shown} would end beyond address 0xffffffff; check its address")
            }
            Err(DumpError::Overlap(at)) => {
                let shared = |it: &&(std::ops::Range<u64>, _)| it.0.end > at.into();
                let other = ranges.iter().filter(shared).min_by_key(|it| it.0.start);
                let other = other.map(|it| it.1.to_string()).unwrap_or_default();
                bail!("{other} and {shown} overlap at {at:#010x}; check their addresses")
            }
        }
    }
    let origin = Vec::from_iter(dumps.iter().map(|dump| file_name(&dump.path))).join(", ");
    Ok(Snapshot { origin, memory, ..Snapshot::default() })
}

fn contents(path: &Path, most: u64) -> Result<Vec<u8>> {
    let too_much = "the dumps hold more than 256 MiB; cut them down to the memory that is shared";
    let len = path.metadata().map_or(0, |metadata| metadata.len());
    ensure!(len <= most, too_much);
    let bytes = read_head(path, most + 1)?;
    ensure!(bytes.len() as u64 <= most, too_much);
    Ok(bytes)
}
