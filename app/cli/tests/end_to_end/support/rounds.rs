//! Recordings that are taken apart, and put together with changes.

use std::collections::BTreeMap;
use std::io::{Cursor, Read, Seek};
use std::ops::Range;

use ipcscope_model::{Manifest, Round};
use ipcscope_recording::{ReadError, Reader, Writer};
use mcap::records::{MessageHeader, op};

use super::repository;

#[derive(Clone)]
pub struct Rounds {
    pub manifest: Manifest,
    pub rounds: Vec<Round>,
    pub is_truncated: bool,
}

impl Rounds {
    /// `path` starts at the repository, and has no extension.
    pub fn committed(path: &str) -> Self {
        Self::read(&std::fs::read(repository().join(format!("{path}.mcap"))).unwrap()).unwrap()
    }

    pub fn read(file: &[u8]) -> Result<Self, ReadError> {
        let mut reader = Reader::new(file)?;
        let rounds = std::iter::from_fn(|| reader.next_round().transpose());
        let rounds = rounds.collect::<Result<_, _>>()?;
        let (manifest, is_truncated) = (reader.manifest().clone(), reader.is_truncated());
        Ok(Self { manifest, rounds, is_truncated })
    }

    pub fn file(&self) -> Vec<u8> {
        self.file_with(|_, _| {})
    }

    /// `after` is called after each round, with its index.
    pub fn file_with(&self, mut after: impl FnMut(usize, &mut Writer)) -> Vec<u8> {
        let (mut file, mut bytes) = (tempfile::tempfile().unwrap(), Vec::new());
        let mut writer = Writer::new(file.try_clone().unwrap(), &self.manifest).unwrap();
        for (index, round) in self.rounds.iter().enumerate() {
            writer.push(round).unwrap();
            after(index, &mut writer);
        }
        if self.is_truncated {
            writer.cut_short().unwrap();
        }
        writer.finish().unwrap();
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).unwrap();
        bytes
    }
}

/// A recording whose framing and CRCs are sound, whatever its manifest and its batches hold.
pub fn forged(manifest: &[u8], batches: impl IntoIterator<Item = Vec<u8>>) -> Vec<u8> {
    let options = mcap::WriteOptions::new().profile("ipcscope/2").compression_level(1);
    let mut mcap = options.compression_threads(0).create(Cursor::new(Vec::new())).unwrap();
    for (id, topic) in [(1, "manifest"), (2, "batches")] {
        mcap.add_channel_with_id(id, 0, topic, "", &BTreeMap::new()).unwrap();
    }
    let mut write = |channel_id, sequence, data: &[u8]| {
        let header = MessageHeader { channel_id, sequence, log_time: 0, publish_time: 0 };
        mcap.write_to_known_channel(&header, data).and_then(|()| mcap.flush()).unwrap();
    };
    write(1, 0, manifest);
    (0..).zip(batches).for_each(|(sequence, batch)| write(2, sequence, &batch));
    mcap.finish().unwrap();
    mcap.into_inner().into_inner()
}

/// Where the chunks of a sound `file` are. The first is the manifest's.
pub fn chunks(file: &[u8]) -> Vec<Range<usize>> {
    let (mut start, mut chunks) = (mcap::MAGIC.len(), Vec::new());
    while file[start] != op::DATA_END {
        let end =
            start + 9 + u64::from_le_bytes(file[start + 1..][..8].try_into().unwrap()) as usize;
        chunks.extend((file[start] == op::CHUNK).then_some(start..end));
        start = end;
    }
    chunks
}
