//! Reads a recording from its start or from a bookmark, in bounded memory, giving all that is intact.

use std::io::{self, Read, Seek, SeekFrom};

use ipcscope_model::{Manifest, Round, printable};
use ipcscope_wire::layout::MAX_CORES;
use mcap::records::{ChunkHeader, Record, op};
use mcap::sans_io::{LinearReadEvent, LinearReader, LinearReaderOptions};
use mcap::{McapError, parse_record};

use crate::batch::Batch;
use crate::{
    BATCH_CHANNEL, CUT_SHORT, MANIFEST_CHANNEL, MAX_RECORD, NOTES_SINCE, PROFILE, VERSION,
};

/// Why a recording cannot be read. Each message is a sentence about "it", the file.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It is some other kind of file.
    #[error("it is not an ipcscope recording; make one with `ipcscope demo --record FILE`")]
    NotARecording,
    /// Its format is newer than this program.
    #[error(
        "it has format version {0}, and this ipcscope reads version {VERSION}; upgrade ipcscope"
    )]
    Version(String),
    /// Its manifest is missing or damaged.
    #[error("its start is damaged or cut off, so nothing can be read; copy or record it again")]
    NoManifest,
    /// The system could not read it.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// An open recording.
pub struct Reader<R> {
    chunks: Chunks<R>,
    manifest: Manifest,
    has_notes: bool,
    batch: Batch,
    /// The number of the batch that should come next.
    expected: u32,
    /// Whether the latest thing read was damaged.
    damaged: bool,
    bookmark: Bookmark,
}

/// A place between two rounds of a recording.
#[derive(Clone, Copy, Debug, Default)]
pub struct Bookmark {
    /// Where a record starts.
    pub(crate) offset: u64,
    /// What a reader knew as it got there.
    pub(crate) expected: u32,
    pub(crate) damaged: bool,
    pub(crate) is_cut_short: bool,
    /// How many rounds it gave from there on.
    pub(crate) rounds: u32,
}

/// What the top level of an MCAP file holds.
enum Part {
    Header(String),
    /// A chunk's one message: its channel, its sequence number and its data.
    Message(u16, u32, Vec<u8>),
    Damaged,
}

struct Chunks<R> {
    source: R,
    parser: LinearReader,
    bytes_read: u64,
    has_footer: bool,
    is_cut_short: bool,
}

impl<R: Read> Reader<R> {
    /// Reads as far as the manifest.
    pub fn new(source: R) -> Result<Self, ReadError> {
        let mut chunks = Chunks::new(source, Bookmark::default());
        let Some(Part::Header(profile)) = chunks.next()? else {
            return Err(ReadError::NotARecording);
        };
        let version = profile.strip_prefix(PROFILE).ok_or(ReadError::NotARecording)?;
        let known = (1..=VERSION).find(|known| version == known.to_string());
        let has_notes = known.ok_or_else(|| ReadError::Version(printable(version)))? >= NOTES_SINCE;
        let Some(Part::Message(MANIFEST_CHANNEL, _, json)) = chunks.next()? else {
            return Err(ReadError::NoManifest);
        };
        let manifest = serde_json::from_slice(&json)
            .ok()
            .filter(|manifest: &Manifest| manifest.cores() <= MAX_CORES);
        let manifest = manifest.ok_or(ReadError::NoManifest)?;
        Ok(Self {
            bookmark: Bookmark { offset: chunks.bytes_read, ..Bookmark::default() },
            chunks,
            manifest,
            has_notes,
            batch: Batch::default(),
            expected: 0,
            damaged: false,
        })
    }

    /// The place after the latest round that it gave.
    pub fn bookmark(&self) -> Bookmark {
        self.bookmark
    }

    /// A second reader, which goes on from `bookmark` in another `source` of the same recording.
    pub fn resume<S: Read + Seek>(
        &self,
        mut source: S,
        bookmark: Bookmark,
    ) -> io::Result<Reader<S>> {
        source.seek(SeekFrom::Start(bookmark.offset))?;
        let mut reader = Reader {
            chunks: Chunks::new(source, bookmark),
            manifest: self.manifest.clone(),
            has_notes: self.has_notes,
            batch: Batch::default(),
            expected: bookmark.expected,
            damaged: bookmark.damaged,
            bookmark,
        };
        (0..bookmark.rounds).try_for_each(|_| reader.next_round().map(drop))?;
        Ok(reader)
    }

    /// What was traced.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// How much of the file has been read.
    pub fn bytes_read(&self) -> u64 {
        self.chunks.bytes_read
    }

    /// Once all rounds have been read: whether the end of the trace is missing.
    pub fn is_truncated(&self) -> bool {
        self.damaged || !self.chunks.has_footer || self.chunks.is_cut_short
    }

    /// The next round. A damaged batch is left out, which the trace then shows as a gap.
    pub fn next_round(&mut self) -> io::Result<Option<Round>> {
        let round = self.read_round()?;
        self.bookmark.rounds += u32::from(round.is_some());
        Ok(round)
    }

    fn read_round(&mut self) -> io::Result<Option<Round>> {
        loop {
            if !self.batch.is_finished() {
                match self.batch.next_round(self.has_notes) {
                    Some(round) => return Ok(Some(round)),
                    None => (self.batch, self.damaged) = (Batch::default(), true),
                }
            }
            self.bookmark = Bookmark {
                offset: self.chunks.bytes_read,
                expected: self.expected,
                damaged: self.damaged,
                is_cut_short: self.chunks.is_cut_short,
                rounds: 0,
            };
            match self.chunks.next()? {
                None => return Ok(None),
                Some(Part::Message(BATCH_CHANNEL, number, bytes)) => {
                    let follows = number == self.expected && !self.damaged;
                    let opened = Batch::open(bytes, self.manifest.cores());
                    (self.expected, self.damaged) = (number.wrapping_add(1), opened.is_none());
                    if let Some((batch, lead_in)) = opened {
                        self.batch = batch;
                        if !follows {
                            return Ok(Some(lead_in));
                        }
                    }
                }
                Some(Part::Damaged) => self.damaged = true,
                Some(Part::Header(_) | Part::Message(..)) => {}
            }
        }
    }
}

impl<R: Read> Chunks<R> {
    /// `source` must be at the bookmark's offset.
    fn new(source: R, Bookmark { offset, is_cut_short, .. }: Bookmark) -> Self {
        let options = LinearReaderOptions::default()
            .with_skip_start_magic(offset != 0)
            .with_emit_chunks(true)
            .with_record_length_limit(MAX_RECORD);
        let parser = LinearReader::new_with_options(options);
        Self { source, parser, bytes_read: offset, has_footer: false, is_cut_short }
    }

    /// `None` at the end of the file, or where its framing can no longer be followed.
    fn next(&mut self) -> io::Result<Option<Part>> {
        while !self.has_footer {
            match self.parser.next_event() {
                Some(Ok(LinearReadEvent::ReadRequest(wanted))) => {
                    let read = self.source.read(self.parser.insert(wanted))?;
                    self.parser.notify_read(read);
                    self.bytes_read += read as u64;
                }
                Some(Ok(LinearReadEvent::Record { opcode: op::ATTACHMENT, .. })) => {}
                Some(Ok(LinearReadEvent::Record { opcode, data })) => {
                    match parse_record(opcode, data) {
                        Ok(Record::Header(header)) => {
                            return Ok(Some(Part::Header(header.profile)));
                        }
                        Ok(Record::Chunk { header, data }) => {
                            return Ok(Some(unpack(&header, &data).unwrap_or(Part::Damaged)));
                        }
                        Ok(Record::Metadata(record)) => {
                            self.is_cut_short |= record.name == CUT_SHORT
                        }
                        Ok(Record::Footer(_)) => self.has_footer = true,
                        Ok(Record::Unknown { .. }) | Err(_) => return Ok(Some(Part::Damaged)),
                        Ok(_) => {}
                    }
                }
                Some(Err(McapError::Io(error))) => return Err(error),
                Some(Err(_)) | None => break,
            }
        }
        Ok(None)
    }
}

fn unpack(header: &ChunkHeader, compressed: &[u8]) -> Option<Part> {
    let size = usize::try_from(header.uncompressed_size).ok().filter(|&size| size <= MAX_RECORD)?;
    let mut records = zstd::bulk::decompress(compressed, size).ok()?;
    if crc32fast::hash(&records) != header.uncompressed_crc {
        return None;
    }
    // mcap's own readers would copy the message twice.
    let mut rest = &records[..];
    loop {
        let (&[opcode, len @ ..], body) = rest.split_first_chunk::<9>()?;
        let (body, after) = body.split_at_checked(u64::from_le_bytes(len).try_into().ok()?)?;
        if let Record::Message { header, data } = parse_record(opcode, body).ok()? {
            let end = records.len() - after.len();
            let start = end - data.len();
            records.truncate(end);
            records.drain(..start);
            return Some(Part::Message(header.channel_id, header.sequence, records));
        }
        rest = after;
    }
}
