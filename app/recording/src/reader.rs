//! Reads a recording from its start or from a bookmark, in bounded memory, giving all that is intact.

use std::io::{self, Read, Seek, SeekFrom};

use ipcscope_model::{Manifest, Note, Round};
use ipcscope_wire::layout::MAX_CORES;
use mcap::records::op;

use crate::batch::Batch;
use crate::frames::{FRAME, Frame, Frames, Message, mend};
use crate::{BATCH_CHANNEL, MANIFEST_CHANNEL, NOTES_SINCE, PROFILE, VERSION};

/// Enough for MCAP's signature and the header's profile.
const START_BYTES: usize = 48;
/// The most records before the manifest. A recorder writes three.
const MAX_BEFORE_MANIFEST: usize = 8;
/// It has room for all labels, however they must be escaped.
const MAX_MANIFEST_BYTES: usize = 4 << 20;
/// The most bytes in the rounds whose notes the state keeps for good.
const MAX_LASTING_BYTES: usize = 32 << 20;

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
    Version(u32),
    /// Its manifest is missing or damaged.
    #[error("its start is damaged or cut off, so nothing can be read; copy or record it again")]
    NoManifest,
    /// The system could not read it.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// An open recording.
pub struct Reader<R> {
    frames: Frames<R>,
    manifest: Manifest,
    has_notes: bool,
    batch: Batch,
    /// The number of the batch that should come next.
    expected: u32,
    /// Whether anything since the latest sound batch was damaged.
    damaged: bool,
    is_cut_short: bool,
    /// Once the file has ended, whether it did so as a finished one does.
    is_whole: Option<bool>,
    bookmark: Bookmark,
    load: u64,
    lasting_bytes: usize,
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

impl<R: Read> Reader<R> {
    /// Reads as far as the manifest.
    pub fn new(source: R) -> Result<Self, ReadError> {
        let mut frames = Frames::new(source, 0);
        let has_notes = read_version(&mut frames)? >= NOTES_SINCE;
        let manifest = read_manifest(&mut frames)?;
        let bookmark = Bookmark { offset: frames.offset(), ..Bookmark::default() };
        Ok(Self::at(frames, manifest, has_notes, bookmark))
    }

    fn at(frames: Frames<R>, manifest: Manifest, has_notes: bool, bookmark: Bookmark) -> Self {
        let Bookmark { expected, damaged, is_cut_short, .. } = bookmark;
        Self {
            frames,
            manifest,
            has_notes,
            batch: Batch::default(),
            expected,
            damaged,
            is_cut_short,
            is_whole: None,
            bookmark: Bookmark { rounds: 0, ..bookmark },
            load: 0,
            lasting_bytes: 0,
        }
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
        let frames = Frames::new(source, bookmark.offset);
        let mut reader = Reader::at(frames, self.manifest.clone(), self.has_notes, bookmark);
        (0..bookmark.rounds).try_for_each(|_| reader.next_round().map(drop))?;
        Ok(reader)
    }

    /// What was traced.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// How much of the file has been read.
    pub fn bytes_read(&self) -> u64 {
        self.frames.offset()
    }

    /// Once all rounds have been read: whether the end of the trace is missing.
    pub fn is_truncated(&self) -> bool {
        self.damaged || self.is_cut_short || self.is_whole != Some(true)
    }

    /// Roughly how much memory the rounds so far took, for one who gathers them.
    pub fn load(&self) -> u64 {
        self.load
    }

    /// The next round. A damaged batch is left out, which the trace then shows as a gap.
    pub fn next_round(&mut self) -> io::Result<Option<Round>> {
        let Some((round, bytes)) = self.read_round()? else { return Ok(None) };
        self.bookmark.rounds += 1;
        // A table's entry may be stored without its zeros.
        let tables = round.cores.iter().filter_map(|core| core.tables.as_ref());
        let entries = tables.map(|it| size_of_val(&*it.points) + size_of_val(&*it.objects));
        self.load += bytes.max(entries.sum()) as u64;
        if round.cores.iter().flat_map(|core| &core.notes).any(Note::is_timeless) {
            self.lasting_bytes += bytes;
            if self.lasting_bytes > MAX_LASTING_BYTES {
                return Err(io::Error::other(
                    "it describes more than 32 MiB of types and images; record it again",
                ));
            }
        }
        Ok(Some(round))
    }

    /// Also gives the size that it was stored in.
    fn read_round(&mut self) -> io::Result<Option<(Round, usize)>> {
        while self.is_whole.is_none() {
            if !self.batch.is_finished() {
                let start = self.batch.cursor();
                if let Some(round) = self.batch.next_round(self.has_notes) {
                    return Ok(Some((round, self.batch.cursor() - start)));
                }
                // The rest of it is missing, so the next does not follow.
                (self.batch, self.damaged) = (Batch::default(), true);
                self.expected = self.expected.wrapping_sub(1);
            }
            self.bookmark = Bookmark {
                offset: self.frames.offset(),
                expected: self.expected,
                damaged: self.damaged,
                is_cut_short: self.is_cut_short,
                rounds: 0,
            };
            match self.frames.next()? {
                // Another recording has been written after it, or over its start.
                Frame::Message(Message { channel: BATCH_CHANNEL, sequence, .. })
                    if sequence < self.expected =>
                {
                    self.is_whole = Some(false)
                }
                Frame::Message(Message { channel: BATCH_CHANNEL, sequence, data }) => {
                    if let Some(lead_in) = self.open(sequence, data) {
                        return Ok(Some((lead_in, self.batch.cursor())));
                    }
                }
                Frame::Message(_) | Frame::Other => {}
                Frame::CutShort => self.is_cut_short = true,
                Frame::Damaged => self.damaged = true,
                Frame::End { is_whole } => self.is_whole = Some(is_whole),
            }
        }
        Ok(None)
    }

    /// Begins a batch. If any before it is missing, this gives the round that makes up for that.
    fn open(&mut self, sequence: u32, bytes: Vec<u8>) -> Option<Round> {
        let opened = Batch::open(bytes, self.manifest.cores());
        self.damaged = opened.is_none();
        let (batch, mut lead_in) = opened?;
        self.batch = batch;
        if std::mem::replace(&mut self.expected, sequence.wrapping_add(1)) == sequence {
            return None;
        }
        if self.has_notes {
            self.batch.restore_notes(&mut lead_in);
        }
        Some(lead_in)
    }
}

/// Passes MCAP's signature. The header has no CRC, but few of its bytes can be anything else.
fn read_version(frames: &mut Frames<impl Read>) -> Result<u32, ReadError> {
    let start = frames.peek(START_BYTES)?;
    let is_known = |version: &u32| (1..=VERSION).contains(version);
    let mended = || mend(start, |start| version(start).filter(is_known));
    let version = version(start).or_else(mended).ok_or(ReadError::NotARecording)?;
    frames.skip(mcap::MAGIC.len());
    if is_known(&version) { Ok(version) } else { Err(ReadError::Version(version)) }
}

fn version(start: &[u8]) -> Option<u32> {
    let header = start.strip_prefix(mcap::MAGIC)?.strip_prefix(&[op::HEADER])?;
    let (len, rest) = header.get(FRAME - 1..)?.split_first_chunk()?;
    let profile = str::from_utf8(rest.get(..u32::from_le_bytes(*len) as usize)?).ok()?;
    profile.strip_prefix(PROFILE)?.parse().ok()
}

fn read_manifest(frames: &mut Frames<impl Read>) -> Result<Manifest, ReadError> {
    for _ in 0..MAX_BEFORE_MANIFEST {
        match frames.next_mended()? {
            Frame::Message(Message { channel: MANIFEST_CHANNEL, data, .. })
                if data.len() <= MAX_MANIFEST_BYTES =>
            {
                let manifest = serde_json::from_slice::<Manifest>(&data).ok();
                let is_sound = |manifest: &Manifest| (1..=MAX_CORES).contains(&manifest.cores());
                return manifest.filter(is_sound).ok_or(ReadError::NoManifest);
            }
            Frame::Message(_) | Frame::End { .. } => break,
            Frame::CutShort | Frame::Other | Frame::Damaged => {}
        }
    }
    Err(ReadError::NoManifest)
}
