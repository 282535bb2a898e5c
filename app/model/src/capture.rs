//! What is copied out of a target. A live trace and a replay are both made from this alone.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use bytemuck::Pod;
use ipcscope_wire::tables::{Object, Point, Site, Status, Text, Trap};
use ipcscope_wire::vocabulary::Class;
use serde::{Deserialize, Serialize};

use crate::{Note, RunState};

/// What was traced, and how. Its text may be from a file, so it is not safe to print.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    /// The chip's name in probe-rs.
    pub chip: String,
    /// What kind of probe it was, and how it was set up.
    pub probe: String,
    /// The firmware. Cores are indexed in this order.
    pub images: Vec<Image>,
    /// Whether the trace began with a reset, so that whatever precedes a ring's contents is loss.
    pub from_reset: bool,
    /// What the user said of the run.
    #[serde(default)]
    pub labels: BTreeMap<String, String>,
}

/// One ELF file of the firmware.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Image {
    /// Its file name, without the folder.
    pub name: String,
    /// How many cores run it.
    pub cores: u8,
    /// A digest of all that its file loads, in hex. Early recordings have none.
    pub build: Option<String>,
}

impl Manifest {
    /// Whether its board was emulated.
    pub fn is_emulated(&self) -> bool {
        self.chip.to_ascii_lowercase().starts_with("qemu-")
    }

    /// Whether each emulated core had a thread of the host's.
    pub fn is_parallel(&self) -> bool {
        self.probe.split(", ").any(|option| option == "parallel")
    }

    /// The cores of all images together.
    pub fn cores(&self) -> usize {
        self.images.iter().map(|image| usize::from(image.cores)).sum()
    }
}

/// One visit to every core's ring.
#[derive(Clone, Debug, Default)]
pub struct Round {
    /// The host's time since the trace began.
    pub host_time: Duration,
    /// How many visits this stands for. All before the last found nothing.
    pub polls: u32,
    /// How long the link was busy with bytes and tables.
    pub busy: Duration,
    /// What each core gave.
    pub cores: Vec<Drained>,
}

/// What one core gave in a [`Round`].
#[derive(Clone, Debug, Default)]
pub struct Drained {
    /// Where `bytes` start in the core's stream of blocks.
    pub position: u64,
    /// Copied from its ring.
    pub bytes: Vec<u8>,
    /// Whether it has older events, or a gap, still to give.
    pub behind: bool,
    /// What its debug hardware last said.
    pub run: RunState,
    /// Its tables, read after `bytes` were. They define every tag in `bytes`.
    pub tables: Option<Box<Tables>>,
    /// What else the host found out about the core.
    pub notes: Vec<Note>,
}

impl Drained {
    /// Streams begin at multiples of this, at which the blocks' numbers wrap too.
    const SPAN: u64 = 1 << 36;

    /// Where a core's stream goes on from `end` if its agent has started afresh, as after a loss of
    /// power. No loss skips as far.
    pub const fn afresh_after(end: u64) -> u64 {
        (end / Self::SPAN).saturating_add(2).saturating_mul(Self::SPAN)
    }

    /// Where the stream began anew, if it has since it had got to `end`.
    pub fn restart_since(&self, end: u64) -> Option<u64> {
        (self.position >= Self::afresh_after(end)).then(|| self.position / Self::SPAN * Self::SPAN)
    }
}

/// A reading of one core's tables.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tables {
    /// Read last, so that its count of events bounds the reading.
    pub status: Status,
    /// The host's time when the status was read.
    pub host_time: Duration,
    /// Its trace points.
    pub points: Vec<Point>,
    /// Its registry.
    pub objects: Vec<Object>,
    /// Its latest trap.
    pub trap: Option<Trap>,
    /// What their addresses stand for in the ELF.
    pub symbols: Symbols,
    /// Whether this repeats an earlier reading, so that its counters no longer hold.
    pub repeated: bool,
}

impl Tables {
    /// The strings that the tables refer to.
    pub fn texts(&self) -> impl Iterator<Item = Text> {
        self.objects.iter().filter_map(Object::static_name).chain([self.status.name])
    }

    /// The tasks that no core created, each as an empty text at the address that is its key.
    pub fn unnamed_tasks(&self) -> impl Iterator<Item = Text> {
        let tasks = self.points.iter().filter(|it| it.binding.class == Class::Task as u8);
        let keys = tasks.filter(|point| point.instance == 0).map(|point| point.binding.key);
        let waiting = self.points.iter().filter_map(|point| point.binding.waiting_task());
        BTreeSet::from_iter(keys.chain(waiting)).into_iter().map(|address| Text { address, len: 0 })
    }

    /// The places in the source that they refer to.
    pub fn sites(&self) -> impl Iterator<Item = Site> {
        let points = self.points.iter().map(|point| point.binding.site);
        let objects = self.objects.iter().map(|object| object.site);
        let sites = points.chain(objects).chain(self.trap.map(|trap| trap.site));
        sites.filter(|site| *site != Site::default())
    }
}

/// All that a trace needs from the ELF, so that a recording opens without it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Symbols {
    /// For [`Tables::texts`] and [`Tables::unnamed_tasks`].
    pub texts: Vec<(Text, String)>,
    /// For [`Tables::sites`].
    pub places: Vec<(Site, Place)>,
}

impl Symbols {
    /// The string at `text`.
    pub fn text(&self, text: Text) -> Option<&str> {
        self.texts.iter().find(|(known, _)| *known == text).map(|(_, text)| text.as_str())
    }

    /// The place that `site` stands for.
    pub fn place(&self, site: Site) -> Option<&Place> {
        self.places.iter().find(|(known, _)| *known == site).map(|(_, place)| place)
    }
}

/// Reads a record or a table entry, in which a newer agent may say more and any may leave out zeros.
#[inline]
pub fn zero_extended<T: Pod>(bytes: &[u8]) -> T {
    let mut value = T::zeroed();
    let len = bytes.len().min(size_of::<T>());
    bytemuck::bytes_of_mut(&mut value)[..len].copy_from_slice(&bytes[..len]);
    value
}

/// A place in the firmware's source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Place {
    /// The file, without the folders above its project.
    pub file: String,
    /// The line, or 0 if it is not known.
    pub line: u32,
    /// The function, where the place was found from an address.
    pub function: Option<String>,
}

/// `file:line`.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}
