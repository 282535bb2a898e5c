//! What a snapshot means.

use ipcscope_model::printable;
use ipcscope_trace::{Config, FindingKind, Severity, Silence};

use crate::tricore::Report;
use crate::{Core, Endpoint, Located, Queue, Snapshot};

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
    /// Those of the rpmsg links.
    pub endpoints: Vec<Endpoint>,
    /// What is wrong.
    pub findings: Vec<Finding>,
    /// The project's file, if one has been applied.
    pub config: Option<String>,
    /// Each of its silences as it is written, and how many findings that has kept back.
    pub silenced: Vec<(Silence, u64)>,
    /// As the snapshot has it. Only its `lines` are safe to print.
    pub tricore: Option<Report>,
    has_firmware: bool,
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
            tricore: snapshot.tricore.clone(),
            has_firmware: snapshot.has_firmware,
            ..Self::default()
        };
        for core in &mut inspection.cores {
            core.name = printable(&core.name);
            core.registers.iter_mut().for_each(|(name, _)| *name = printable(name));
        }
        inspection.rings.iter_mut().for_each(|it| it.evidence = printable(&it.evidence));
        inspection.read_rings(snapshot);
        snapshot.cursors.iter().for_each(|cursor| cursor.report(&mut inspection));
        inspection.findings.extend(snapshot.tricore.iter().filter_map(Report::finding));
        inspection.queues.extend(snapshot.statics.iter().map(|it| it.shown(&snapshot.moving)));
        inspection
    }

    /// What to say when it has no queues.
    pub fn advice(&self) -> String {
        let elf = if self.has_firmware { "" } else { ", pass the firmware with --elf," };
        format!("No queue was found. Name a ring with --ring{elf} or dump more of the memory.")
    }

    /// Takes out the findings that the project does not want. A queue counts as a channel.
    pub fn silence(&mut self, config: &Config) {
        self.config = config.file.clone();
        for silence in &config.silences {
            let is_covered =
                |it: &mut Finding| silence.covers(it.kind, [it.queue.as_deref(), None, None]);
            let count = self.findings.extract_if(.., is_covered).count();
            self.silenced.push((silence.clone(), count as u64));
        }
    }
}
