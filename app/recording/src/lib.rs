//! Reads and writes ipcscope's recordings.
//!
//! A recording is an MCAP file that holds a [`Manifest`](ipcscope_model::Manifest) and then the
//! [`Round`](ipcscope_model::Round)s, just as they were drained. `docs/recording-format.md`
//! describes it.

mod batch;
mod bounded;
mod checkpoint;
mod frames;
mod reader;
mod stored;
mod writer;

pub use batch::{Batch, Encoder};
pub use checkpoint::{Checkpoint, checkpoints};
pub use reader::{Bookmark, ReadError, Reader};
pub use writer::{WriteError, Writer};

/// The MCAP profile, which is followed by the format's version.
const PROFILE: &str = "ipcscope/";
const VERSION: u32 = 2;
/// The first version whose rounds have notes.
const NOTES_SINCE: u32 = 2;

/// The largest record, and the largest chunk once it is unpacked. Batches are about 1 MiB at most.
const MAX_RECORD: usize = 16 << 20;

/// The name of the metadata record that says that an error ended the trace.
const CUT_SHORT: &str = "cut short";

/// The MCAP channels, which have fixed ids so that any chunk can be read alone.
const MANIFEST_CHANNEL: u16 = 1;
const BATCH_CHANNEL: u16 = 2;
