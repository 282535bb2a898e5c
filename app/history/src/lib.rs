//! Gives the state of a trace at any of its events, whether it is recorded or still growing.
//!
//! A [`History`] is a row of [`Stretch`]es. Each starts at a checkpoint, which is the decoder and
//! the trace between two rounds, and has a summary for overviews. A [`Player`] restores a checkpoint
//! and plays the rounds after it, so a seek costs one stretch at most.
//!
//! A [`Scribe`] cuts a live trace into stretches. For a recording, a background `survey` takes the
//! checkpoints in it that this user has sealed, and works out the rest.

mod checkpoint;
mod cutter;
mod history;
mod index;
mod mark;
mod options;
pub mod overview;
mod player;
mod scribe;
mod seal;
mod shelf;
mod source;
mod spacing;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub use history::{History, Moment};
pub use index::{Extent, Stretch};
pub use mark::{At, Mark};
pub use options::{Options, Passenger};
pub use player::{Player, Step};
pub use scribe::{Scribe, Spill};
pub use seal::Key;
pub use source::Source;
pub use spacing::Spacing;

/// Why a history has no answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The caller no longer wanted one.
    #[error("it was cancelled")]
    Cancelled,
    /// A live trace has outgrown its spill.
    #[error("that part of the trace is no longer kept; raise --history to keep more")]
    Dropped,
    /// The recording or a temporary file could not be read.
    #[error("cannot read the trace's history: {0}")]
    Io(#[from] std::io::Error),
}

/// Ends a long call from another thread. Its clones are set together.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Has the calls that were given it end with [`Error::Cancelled`].
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether it has been set.
    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// An error if it has.
    pub fn check(&self) -> Result<(), Error> {
        if self.is_set() { Err(Error::Cancelled) } else { Ok(()) }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
