//! A batch as postcard stores it. These types are the file format: changing one is a new version.

use std::borrow::Cow;
use std::time::Duration;

use bytemuck::{Pod, bytes_of};
use ipcscope_model::{self as model, Note, RunState, Symbols};
use ipcscope_wire::layout::{MAX_CORES, MAX_ENTRIES};
use ipcscope_wire::tables::{Site, Text};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::bounded::{AtMost, shortened};

/// The most notes on one core in one round, and their most bytes.
const MAX_NOTES: usize = 1 << 16;
const MAX_NOTE_BYTES: usize = 4 << 20;
/// Each point and each object has a site and may have a name, and so has the trap or the core.
const MAX_SYMBOLS: usize = 4 * MAX_ENTRIES;

/// What starts a batch: all that decoding needs from earlier ones. Its [`Round`]s follow.
#[derive(Serialize, Deserialize)]
pub(crate) struct Opening {
    /// The host's time in the round before.
    pub host_us: u64,
    pub cores: AtMost<LeadIn, MAX_CORES>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct LeadIn {
    /// Where the core's stream has got to.
    pub position: u64,
    /// The bytes before that, back to the start of their block.
    #[serde(with = "serde_bytes")]
    pub bytes: Vec<u8>,
    /// The core's latest tables.
    pub tables: Option<Tables>,
}

/// Followed by a [`Drained`] and its [`Notes`] for each core.
#[derive(Serialize, Deserialize)]
pub(crate) struct Round {
    /// Since the round before.
    pub elapsed_us: u64,
    pub polls: u32,
    pub busy_us: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Drained<'a> {
    /// From the end of the core's previous bytes to these.
    pub skip: i64,
    #[serde(borrow, with = "serde_bytes")]
    pub bytes: Cow<'a, [u8]>,
    pub behind: bool,
    pub run: u8,
    pub tables: Option<Tables>,
}

/// Each is JSON, so that kinds and fields can be added within a version.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Notes(AtMost<ByteBuf, MAX_NOTES>);

/// A note of the batch before, for a reader that lacks that. To any other it is of no known kind.
#[derive(Serialize, Deserialize)]
struct Repeat<N> {
    again: N,
}

fn json(note: impl Serialize) -> ByteBuf {
    serde_json::to_vec(&note).expect("notes always serialise").into()
}

impl Notes {
    pub fn new(repeats: &[Note], notes: &[Note]) -> Self {
        let repeats = repeats.iter().map(|again| json(Repeat { again }));
        Self(repeats.chain(notes.iter().map(json)).collect())
    }

    /// Leaves out the kinds that this release does not know.
    pub fn own(&self) -> Vec<Note> {
        self.parsed().collect()
    }

    pub fn repeats(&self) -> Vec<Note> {
        self.parsed().map(|Repeat { again }| again).collect()
    }

    pub fn fit(&self) -> bool {
        self.0.0.iter().map(|json| json.len()).sum::<usize>() <= MAX_NOTE_BYTES
    }

    fn parsed<'a, T: Deserialize<'a>>(&'a self) -> impl Iterator<Item = T> {
        self.0.0.iter().filter_map(|json| serde_json::from_slice(json).ok())
    }
}

const RUN_STATES: [RunState; 4] =
    [RunState::Unknown, RunState::Running, RunState::Halted, RunState::LockedUp];

pub(crate) fn run_code(run: RunState) -> u8 {
    RUN_STATES.iter().position(|state| *state == run).unwrap_or_default() as u8
}

pub(crate) fn run_state(code: u8) -> RunState {
    RUN_STATES.get(usize::from(code)).copied().unwrap_or_default()
}

/// Entries are the target's own bytes, so that a newer agent may append fields.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Tables {
    status: ByteBuf,
    host_us: u64,
    points: AtMost<ByteBuf, MAX_ENTRIES>,
    objects: AtMost<ByteBuf, MAX_ENTRIES>,
    trap: Option<ByteBuf>,
    /// Address, length and text.
    texts: AtMost<(u32, u32, String), MAX_SYMBOLS>,
    places: AtMost<Place, MAX_SYMBOLS>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Place {
    site: (u32, u16, u16),
    file: String,
    line: u32,
    function: Option<String>,
}

fn entry<T: Pod>(value: &T) -> ByteBuf {
    ByteBuf::from(bytes_of(value))
}

fn value<T: Pod>(entry: ByteBuf) -> T {
    model::zero_extended(&entry)
}

impl From<&model::Tables> for Tables {
    fn from(tables: &model::Tables) -> Self {
        let place = |(site, place): &(Site, model::Place)| Place {
            site: (site.address, site.len, site.line),
            file: place.file.clone(),
            line: place.line,
            function: place.function.clone(),
        };
        Self {
            status: entry(&tables.status),
            host_us: tables.host_time.as_micros() as u64,
            points: tables.points.iter().map(entry).collect(),
            objects: tables.objects.iter().map(entry).collect(),
            trap: tables.trap.as_ref().map(entry),
            texts: tables
                .symbols
                .texts
                .iter()
                .map(|(at, text)| (at.address, at.len, text.clone()))
                .collect(),
            places: tables.symbols.places.iter().map(place).collect(),
        }
    }
}

impl Tables {
    pub fn into_model(self, repeated: bool) -> Box<model::Tables> {
        let place = |Place { site: (address, len, at_line), file, line, function }| {
            let (file, function) = (shortened(file), Option::map(function, shortened));
            (Site { address, len, line: at_line }, model::Place { file, line, function })
        };
        let text = |(address, len, text)| (Text { address, len }, shortened(text));
        Box::new(model::Tables {
            status: value(self.status),
            host_time: Duration::from_micros(self.host_us),
            points: self.points.0.into_iter().map(value).collect(),
            objects: self.objects.0.into_iter().map(value).collect(),
            trap: self.trap.map(value),
            symbols: Symbols {
                texts: self.texts.0.into_iter().map(text).collect(),
                places: self.places.0.into_iter().map(place).collect(),
            },
            repeated,
        })
    }
}
