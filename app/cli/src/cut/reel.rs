//! Rounds that are played one at a time, from a recording or from a history.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use ipcscope_model::{Event, Manifest, Round};
use ipcscope_recording::Reader;
use ipcscope_trace::{Config, Decoder, State, Trace};

use crate::playback;
use crate::stop::Stop;

pub trait Reel {
    fn manifest(&self) -> &Manifest;
    fn decoder(&self) -> &Decoder;
    fn trace(&self) -> &Trace;

    /// Plays the next round and gives it, or else plays the trace's end.
    fn play(&mut self, sink: &mut dyn FnMut(&State, &Event)) -> Result<Option<Round>>;

    /// Whether no round has come before.
    fn is_at_start(&self) -> bool;

    /// Once it has ended, whether the trace's end is missing.
    fn is_truncated(&self) -> bool;
}

pub struct FileReel {
    reader: Reader<BufReader<File>>,
    decoder: Decoder,
    trace: Trace,
    is_at_start: bool,
    stop: Stop,
}

impl FileReel {
    pub fn open(path: &Path, config: &Arc<Config>, stop: &Stop) -> Result<Self> {
        ensure!(
            !path.exists() || path.is_file(),
            "{} is not a plain file, and must be read more than once; save it first",
            path.display()
        );
        let reader = playback::reader(path)?;
        let (decoder, mut trace) = (Decoder::new(reader.manifest()), Trace::new(reader.manifest()));
        trace.configure(config.clone());
        Ok(Self { reader, decoder, trace, is_at_start: true, stop: stop.clone() })
    }
}

impl Reel for FileReel {
    fn manifest(&self) -> &Manifest {
        self.reader.manifest()
    }

    fn decoder(&self) -> &Decoder {
        &self.decoder
    }

    fn trace(&self) -> &Trace {
        &self.trace
    }

    fn play(&mut self, sink: &mut dyn FnMut(&State, &Event)) -> Result<Option<Round>> {
        ensure!(!self.stop.is_set(), "it was interrupted, so nothing is saved");
        self.is_at_start = false;
        let round = self.reader.next_round().context("cannot read the recording")?;
        match round.clone() {
            Some(round) => self.trace.push(self.decoder.decode(round), sink),
            None => self.trace.finish(sink),
        }
        Ok(round)
    }

    fn is_at_start(&self) -> bool {
        self.is_at_start
    }

    fn is_truncated(&self) -> bool {
        self.reader.is_truncated()
    }
}
