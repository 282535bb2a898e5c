//! What a core has lately spent its time on, in order.

use std::collections::VecDeque;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

const CHUNK: usize = 1 << u8::BITS;

/// Together they reach further back than the dashboards' log.
const CHUNKS: usize = 96;

/// What a core does at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Doing {
    /// The task, handler, interrupt or atomic section at this place in its schedule.
    Work(u32),
    /// Awake, and in none of those.
    Other,
    Asleep,
    /// Halted, trapped or torn down.
    Stopped,
    Unknown,
}

/// When it ended, and what it was. It began as the one before it ended.
type Stretch = (u64, Doing);

/// A copy shares all but the newest stretches, since the state is copied for every frame.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Trail {
    #[serde(with = "crate::stored")]
    newest: Box<[Stretch; CHUNK]>,
    /// How many of those are in use.
    used: u8,
    #[serde(with = "crate::stored")]
    older: Arc<VecDeque<Arc<[Stretch; CHUNK]>>>,
    /// When the oldest began.
    pub since_ns: u64,
}

impl Default for Trail {
    fn default() -> Self {
        let newest = Box::new([(0, Doing::Unknown); CHUNK]);
        Self { newest, used: 0, older: Arc::default(), since_ns: 0 }
    }
}

impl Trail {
    #[inline(always)]
    pub fn push(&mut self, until_ns: u64, doing: Doing) {
        self.newest[self.used as usize] = (until_ns, doing);
        self.used = self.used.wrapping_add(1);
        if self.used == 0 {
            self.seal();
        }
    }

    #[cold]
    fn seal(&mut self) {
        let older = Arc::make_mut(&mut self.older);
        older.push_back(Arc::new(*self.newest));
        if older.len() > CHUNKS
            && let Some(oldest) = older.pop_front()
        {
            self.since_ns = oldest[CHUNK - 1].0;
        }
    }

    /// The stretches that end after `time_ns`, oldest first.
    pub fn after(&self, time_ns: u64) -> impl Iterator<Item = Stretch> {
        let first = self.older.partition_point(|chunk| chunk[CHUNK - 1].0 <= time_ns);
        let older = self.older.range(first..).flat_map(|chunk| chunk.iter());
        let all = older.chain(&self.newest[..self.used.into()]);
        all.copied().skip_while(move |&(until_ns, _)| until_ns <= time_ns)
    }
}
