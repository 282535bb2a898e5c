//! What a snapshot means.

use ipcscope_model::printable;
use ipcscope_trace::{FindingKind, Severity};
use ipcscope_values::Type;

use crate::{Core, Located, Snapshot};

/// What a snapshot means. All its text is safe to print.
#[derive(Clone, Debug, Default)]
pub struct Inspection {
    /// As the snapshot has it.
    pub origin: String,
    /// Likewise.
    pub cores: Vec<Core>,
    /// Likewise.
    pub rings: Vec<Located>,
    /// Those of the rings, in their order, and then any others.
    pub queues: Vec<Queue>,
    /// What is wrong.
    pub findings: Vec<Finding>,
}

/// One direction of a link, or any other queue.
#[derive(Clone, Debug, Default)]
pub struct Queue {
    /// No other has it.
    pub name: String,
    /// Its library or protocol: `rpmsg`.
    pub kind: &'static str,
    /// Where it starts.
    pub address: u32,
    /// How many messages it holds, unless that depends on their sizes.
    pub capacity: Option<u32>,
    /// How many are unread, or held by the reader. `None` if it is corrupt or cannot be read.
    pub outstanding: Option<u32>,
    /// How many of those are unread, if that is known.
    pub unread: Option<u32>,
    /// The outstanding ones, oldest first, if memory can tell.
    pub messages: Option<Vec<Message>>,
    /// The type of each payload.
    pub item: Option<Type>,
    /// Whether it changed during every reading, so that its count is only roughly right.
    pub is_moving: bool,
    /// Sentences on what is unknown or odd.
    pub notes: Vec<String>,
}

/// A message in memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// Where it starts, with any header.
    pub address: u32,
    /// The endpoints that it is from and to.
    pub route: Option<(u32, u32)>,
    /// Its bytes.
    pub payload: Vec<u8>,
}

/// Something that is wrong.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    /// What sort of thing.
    pub kind: FindingKind,
    /// How much it matters.
    pub severity: Severity,
    /// One sentence.
    pub message: String,
    /// What to try.
    pub fix: String,
    /// The name of the queue that it is about.
    pub queue: Option<String>,
    /// The index of the core that it is about.
    pub core: Option<usize>,
    /// Lines that are shown as they are.
    pub figure: Vec<String>,
}

impl Finding {
    /// One of its kind's usual severity, about nothing in particular.
    pub fn new(kind: FindingKind, message: String, fix: impl Into<String>) -> Self {
        let (severity, fix) = (kind.severity(), fix.into());
        Self { kind, severity, message, fix, queue: None, core: None, figure: Vec::new() }
    }
}

impl Inspection {
    /// What `snapshot` means.
    pub fn of(snapshot: &Snapshot) -> Self {
        let mut inspection = Self {
            origin: printable(&snapshot.origin),
            cores: snapshot.cores.clone(),
            rings: snapshot.rings.clone(),
            ..Self::default()
        };
        for core in &mut inspection.cores {
            core.name = printable(&core.name);
            core.registers.iter_mut().for_each(|(name, _)| *name = printable(name));
        }
        inspection.rings.iter_mut().for_each(|it| it.evidence = printable(&it.evidence));
        inspection
    }
}
