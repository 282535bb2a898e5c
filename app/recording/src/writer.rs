//! Writes a recording so that whatever has been flushed opens, however the writer ends.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter};
use std::time::Duration;

use ipcscope_model::{Manifest, Note, Round};
use mcap::records::{MessageHeader, Metadata};
use mcap::write::NoSeek;
use mcap::{McapError, WriteOptions};

use crate::batch::Encoder;
use crate::{BATCH_CHANNEL, CUT_SHORT, MANIFEST_CHANNEL, PROFILE, VERSION, checkpoint};

/// A batch ends after this long, or at this size.
const FLUSH_PERIOD: Duration = Duration::from_millis(500);
const BATCH_BYTES: usize = 1 << 20;

/// The recording could not be written.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct WriteError(io::Error);

impl From<McapError> for WriteError {
    fn from(error: McapError) -> Self {
        Self(match error {
            McapError::Io(error) => error,
            other => io::Error::other(other),
        })
    }
}

/// A recording that is being made.
pub struct Writer {
    mcap: mcap::Writer<NoSeek<BufWriter<File>>>,
    file: File,
    encoder: Encoder,
    batches: u32,
    syncs_batches: bool,
    /// The host's time at the latest flush, and in the latest round.
    flushed_at: Duration,
    now: Duration,
}

impl Writer {
    /// Begins a recording in `file`, which must be empty or a pipe.
    pub fn new(file: File, manifest: &Manifest) -> Result<Self, WriteError> {
        let mut mcap = WriteOptions::new()
            .profile(format!("{PROFILE}{VERSION}"))
            .library(concat!("ipcscope ", env!("CARGO_PKG_VERSION")))
            // A chunk is then written whole or not at all, with no length to patch afterwards.
            .disable_seeking(true)
            .chunk_size(None)
            .emit_message_indexes(false)
            // Checkpoints check themselves, and older readers would show a bad CRC as a gap.
            .calculate_attachment_crcs(false)
            // Events hold little that repeats, so higher levels only make them slower to read.
            .compression_level(1)
            .compression_threads(0)
            .create(NoSeek::new(BufWriter::new(file.try_clone().map_err(WriteError)?)))?;
        // First, as it ends any open chunk, and each chunk must have a message.
        metadata(manifest).iter().try_for_each(|record| mcap.write_metadata(record))?;
        mcap.add_channel_with_id(MANIFEST_CHANNEL, 0, "manifest", "json", &BTreeMap::new())?;
        mcap.add_channel_with_id(BATCH_CHANNEL, 0, "batches", "postcard", &BTreeMap::new())?;
        let encoder = Encoder::new(manifest.cores());
        let mut writer = Self {
            mcap,
            file,
            encoder,
            batches: 0,
            syncs_batches: true,
            flushed_at: Duration::ZERO,
            now: Duration::ZERO,
        };
        writer.write(
            MANIFEST_CHANNEL,
            &serde_json::to_vec(manifest).map_err(|error| WriteError(error.into()))?,
        )?;
        Ok(writer)
    }

    /// For a file that is of no use until it is whole. It then waits for the disk only once.
    pub fn sync_only_at_end(&mut self) {
        self.syncs_batches = false;
    }

    /// Adds a round. It reaches the disk within half a second of the host's time.
    pub fn push(&mut self, round: &Round) -> Result<(), WriteError> {
        if round.cores.iter().any(|core| core.notes.contains(&Note::Damage {})) {
            return self.leave_out(round);
        }
        self.encoder.push(round);
        self.now = round.host_time;
        if self.now >= self.flushed_at + FLUSH_PERIOD || self.encoder.bytes().len() >= BATCH_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    /// Stores a checkpoint after the rounds so far, unless it is too large for a reader to skip.
    pub fn checkpoint(&mut self, bytes: &[u8]) -> Result<(), WriteError> {
        if bytes.len() > checkpoint::MAX_BYTES {
            return Ok(());
        }
        self.flush()?;
        self.mcap.attach(&checkpoint::attachment(self.now, bytes))?;
        Ok(self.mcap.flush()?)
    }

    /// Says that an error ended the trace, so that it reads as truncated.
    pub fn cut_short(&mut self) -> Result<(), WriteError> {
        // With no batch after it, any damage to it reads as truncation too.
        self.flush()?;
        let record = Metadata { name: CUT_SHORT.into(), metadata: BTreeMap::new() };
        Ok(self.mcap.write_metadata(&record)?)
    }

    /// Writes the last batch and the index.
    pub fn finish(mut self) -> Result<(), WriteError> {
        self.flush()?;
        self.mcap.finish()?;
        self.sync()
    }

    /// For a round that a reader made in place of a damaged batch. The next reader makes it again.
    fn leave_out(&mut self, round: &Round) -> Result<(), WriteError> {
        self.flush()?;
        self.encoder.push(round);
        self.encoder.take();
        self.batches += 1;
        Ok(())
    }

    /// Has all rounds so far reach the disk.
    pub fn flush(&mut self) -> Result<(), WriteError> {
        let batch = self.encoder.take();
        if !batch.is_empty() {
            self.write(BATCH_CHANNEL, &batch)?;
            (self.batches, self.flushed_at) = (self.batches + 1, self.now);
        }
        Ok(())
    }

    /// Writes a message as a chunk of its own.
    fn write(&mut self, channel_id: u16, data: &[u8]) -> Result<(), WriteError> {
        let time = self.flushed_at.as_nanos() as u64;
        let header = MessageHeader {
            channel_id,
            sequence: self.batches,
            log_time: time,
            publish_time: time,
        };
        self.mcap.write_to_known_channel(&header, data)?;
        self.mcap.flush()?;
        if self.syncs_batches { self.sync() } else { Ok(()) }
    }

    fn sync(&self) -> Result<(), WriteError> {
        // A pipe or a device has nothing to sync, and each system refuses in its own way.
        let is_plain = self.file.metadata().is_ok_and(|it| it.is_file());
        if is_plain { self.file.sync_data().map_err(WriteError) } else { Ok(()) }
    }
}

/// The manifest again, where other MCAP tools show it.
fn metadata(manifest: &Manifest) -> [Metadata; 2] {
    let mut target = BTreeMap::from([
        ("chip".into(), manifest.chip.clone()),
        ("probe".into(), manifest.probe.clone()),
    ]);
    for (index, image) in manifest.images.iter().enumerate() {
        target.insert(format!("image.{index}"), image.name.clone());
        target.extend(image.build.clone().map(|build| (format!("build.{index}"), build)));
    }
    [("target", target), ("labels", manifest.labels.clone())]
        .map(|(name, metadata)| Metadata { name: name.into(), metadata })
}
