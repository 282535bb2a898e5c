//! Follows a trace, summarises it, and says where its stretches end.

use std::sync::Arc;
use std::time::Duration;

use ipcscope_model::{Event, Round};
use ipcscope_trace::{Decoder, Keepsakes, State, Trace};

use crate::checkpoint::{Checkpoint, Head};
use crate::index::{Held, Stretch};
use crate::overview::{Summariser, Summary};
use crate::seal::Seal;
use crate::spacing::{work_to_analyse, work_to_decode};
use crate::{Mark, Spacing};

/// How often the summary of a stretch that still grows is renewed.
const REFRESH: Duration = Duration::from_millis(100);

pub(crate) struct Cutter {
    spacing: Spacing,
    summariser: Summariser,
    keepsakes: Keepsakes,
    start: Mark,
    pub end: Mark,
    work: u64,
    /// When the summary was last given out, and how far it went.
    shown: (Duration, Mark),
}

impl Cutter {
    pub fn new(spacing: Spacing, start: Mark, state: &State, keepsakes: Keepsakes) -> Self {
        let (summariser, shown) = (Summariser::new(state), (Duration::ZERO, start));
        Self { spacing, summariser, keepsakes, start, end: start, work: 0, shown }
    }

    /// Comes before the round's events.
    pub fn begin_round(&mut self, round: &Round) {
        self.end.rounds += 1;
        self.work += work_to_decode(round);
        self.keepsakes.gather(round);
    }

    #[inline]
    pub fn observe(&mut self, state: &State, event: &Event) {
        self.summariser.observe(state, event);
    }

    /// Says whether the stretch should end here.
    pub fn end_round(&mut self, state: &State) -> bool {
        self.work += work_to_analyse(self.end, state);
        self.end = Mark::new(state, self.end.rounds);
        self.work >= self.spacing.0
    }

    /// How the stretch has grown, with a new summary if that is due by the clock `now`.
    pub fn growth(&mut self, state: &State, now: Duration) -> Growth {
        let reach = |mark: Mark| (mark.events, mark.now_ns);
        if now < self.shown.0 + REFRESH || reach(self.end) == reach(self.shown.1) {
            return Growth { end: self.end, summary: None };
        }
        self.shown = (now, self.end);
        self.whole(state)
    }

    /// The same, always with a summary.
    pub fn whole(&self, state: &State) -> Growth {
        let summary = Some(self.summariser.summary(state).into());
        Growth { end: Mark::new(state, self.end.rounds), summary }
    }

    /// Ends the stretch with a checkpoint, and begins the next.
    pub fn cut(
        &mut self,
        seal: &Seal,
        digest: u32,
        decoder: &Decoder,
        trace: &Trace,
    ) -> (Growth, Vec<u8>) {
        let summary = self.summariser.summary(trace.state());
        let head = Head { since: self.start.rounds, mark: self.end, digest };
        let checkpoint = Checkpoint::write(seal, head, &summary, decoder, trace, &self.keepsakes);
        *self = Self::new(self.spacing, self.end, trace.state(), self.keepsakes.clone());
        (Growth { end: self.end, summary: Some(summary.into()) }, checkpoint)
    }
}

/// News of the newest stretch, worked out before the index is locked.
pub(crate) struct Growth {
    end: Mark,
    summary: Option<Arc<Summary>>,
}

impl Growth {
    pub fn apply(self, stretch: &mut Stretch) {
        stretch.end = self.end;
        if let Some(summary) = self.summary {
            stretch.summary = Held::Memory(summary);
        }
    }
}

/// A checksum of rounds, which tells whether a recording still has those that led to a checkpoint.
#[derive(Default)]
pub(crate) struct Digest(crc32fast::Hasher);

impl Digest {
    pub fn add(&mut self, round: &Round) {
        self.0.update(&(round.host_time.as_micros() as u64).to_le_bytes());
        for core in &round.cores {
            self.0.update(&core.position.to_le_bytes());
            self.0.update(&core.bytes);
        }
    }

    pub fn value(&self) -> u32 {
        self.0.clone().finalize()
    }
}
