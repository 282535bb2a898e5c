//! What is known of a history so far. One thread adds to it while others read.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use ipcscope_model::Manifest;
use ipcscope_recording::{Bookmark, Reader};
use ipcscope_trace::{Config, State, Trace};

use crate::checkpoint::Piece;
use crate::overview::{Summariser, Summary};
use crate::seal::Seal;
use crate::source::Blob;
use crate::{At, Error, Mark, Options, Passenger, Source, lock};

/// How much of a trace can be reached.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extent {
    /// The trace's start, unless the spill has dropped that.
    pub start: Mark,
    /// As far as a recording is indexed, or a live trace's newest round.
    pub end: Mark,
    /// While a recording is being indexed, the share that is done, from 0 to 1.
    pub progress: Option<f64>,
    /// Whether `end` is the trace's end.
    pub is_complete: bool,
    /// If so, whether the recording was cut off there.
    pub is_truncated: bool,
    /// Rises when damage is found before checkpoints that were in use. Answers from before are void.
    pub revision: u64,
    /// What has gone wrong, to tell the user.
    pub trouble: Option<String>,
}

/// The trace from one checkpoint to the next.
#[derive(Clone)]
pub struct Stretch {
    /// Where it starts.
    pub start: Mark,
    /// Where it ends, or has got to.
    pub end: Mark,
    /// The state at its start. The trace's start needs none, and a full disk may leave none.
    pub(crate) state: Option<Piece>,
    pub(crate) passenger: Option<Arc<dyn Passenger>>,
    pub(crate) rounds: Rounds,
    pub(crate) summary: Held,
}

/// Where a stretch's rounds are.
#[derive(Clone)]
pub(crate) enum Rounds {
    Recorded(Bookmark),
    /// In [`Index::batch`].
    Arriving,
    /// A compressed batch.
    Spilled(Blob),
}

#[derive(Clone)]
pub(crate) enum Held {
    Memory(Arc<Summary>),
    Disk(Piece),
}

impl Stretch {
    /// One that has no rounds yet, and starts with `state`.
    pub(crate) fn empty(start: Mark, state: &State, rounds: Rounds) -> Self {
        let summary = Held::Memory(Summariser::new(state).summary(state).into());
        Self { start, end: start, state: None, passenger: None, rounds, summary }
    }

    /// Reads its summary. That of a stretch that still grows may be a tenth of a second behind.
    pub fn summary(&self) -> Result<Arc<Summary>, Error> {
        match &self.summary {
            Held::Memory(summary) => Ok(summary.clone()),
            Held::Disk(piece) => Ok(Arc::new(piece.load()?)),
        }
    }
}

pub(crate) struct Shared {
    pub manifest: Manifest,
    pub config: Arc<Config>,
    pub limit: Option<Duration>,
    pub seal: Arc<Seal>,
    /// The recording's bytes, and a reader at their first round. `None` for a live trace.
    pub recording: Option<(Source, Mutex<Reader<Source>>)>,
    index: Mutex<Index>,
}

pub(crate) struct Index {
    /// Oldest first, and never empty.
    pub stretches: VecDeque<Stretch>,
    /// The rounds of a live trace's newest stretch.
    pub batch: Vec<u8>,
    /// The state at a recording's newest checkpoint, and then at its end.
    pub latest: Arc<State>,
    /// Its `start` and `end` are not kept up.
    pub status: Extent,
    pub is_surveying: bool,
    /// While a recording's own checkpoints are being checked, as far as they are known to be sound.
    pub checked: Option<Mark>,
}

impl Shared {
    pub fn new(
        manifest: Manifest,
        options: Options,
        recording: Option<(Source, Reader<Source>)>,
    ) -> Self {
        let Options { config, limit, passenger, key, .. } = options;
        let mut trace = Trace::new(&manifest);
        trace.configure(config.clone());
        let rounds = recording.as_ref().map(|(_, reader)| Rounds::Recorded(reader.bookmark()));
        let first = Stretch {
            passenger: passenger.map(Arc::from),
            ..Stretch::empty(Mark::default(), trace.state(), rounds.unwrap_or(Rounds::Arriving))
        };
        let index = Index {
            stretches: [first].into(),
            batch: Vec::new(),
            latest: trace.state().clone().into(),
            status: Extent { progress: recording.as_ref().map(|_| 0.0), ..Extent::default() },
            is_surveying: recording.is_some(),
            checked: None,
        };
        Self {
            seal: Seal::new(key, &manifest, &config).into(),
            recording: recording.map(|(source, reader)| (source, reader.into())),
            index: index.into(),
            manifest,
            config,
            limit,
        }
    }

    pub fn index(&self) -> MutexGuard<'_, Index> {
        lock(&self.index)
    }

    /// Reads the recording from `bookmark` on.
    pub fn read_from(&self, bookmark: Bookmark) -> std::io::Result<Reader<Source>> {
        let (source, reader) = self.recording.as_ref().expect("only recordings have bookmarks");
        lock(reader).resume(source.clone(), bookmark)
    }
}

impl Index {
    pub fn extent(&self) -> Extent {
        Extent {
            start: self.stretches[self.hidden()].start,
            end: self.newest().end,
            ..self.status.clone()
        }
    }

    /// How many stretches come before the extent. Once the start has been dropped, the oldest is
    /// kept only as what leads up to the others, so that a range of their first events can be saved.
    pub fn hidden(&self) -> usize {
        usize::from(self.stretches[0].start.rounds != 0 && self.stretches.len() > 2)
    }

    pub fn newest(&self) -> &Stretch {
        &self.stretches[self.stretches.len() - 1]
    }

    pub fn newest_mut(&mut self) -> &mut Stretch {
        self.stretches.back_mut().expect("there is always a stretch")
    }

    /// The place of the last stretch that starts before `at`, or else of the extent's first.
    pub fn before(&self, at: At) -> usize {
        let before = self.stretches.partition_point(|stretch| at.is_after(stretch.start));
        before.saturating_sub(1).max(self.hidden())
    }
}
