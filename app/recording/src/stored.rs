//! A batch as postcard stores it. These types are the file format: changing one is a new version.

use std::borrow::Cow;
use std::time::Duration;

use bytemuck::{Pod, bytes_of};
use ipcscope_model::{self as model, Note, RunState, Symbols};
use ipcscope_wire::tables::{Site, Text};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

/// What starts a batch: all that decoding needs from earlier ones. Its [`Round`]s follow.
#[derive(Serialize, Deserialize)]
pub(crate) struct Opening {
    /// The host's time in the round before.
    pub host_us: u64,
    pub cores: Vec<LeadIn>,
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
pub(crate) struct Notes(Vec<ByteBuf>);

impl Notes {
    pub fn new(notes: &[Note]) -> Self {
        let json = |note| serde_json::to_vec(note).expect("notes always serialise").into();
        Self(notes.iter().map(json).collect())
    }

    /// Leaves out the kinds that this release does not know.
    pub fn into_model(self) -> Vec<Note> {
        self.0.iter().filter_map(|json| serde_json::from_slice(json).ok()).collect()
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
    points: Vec<ByteBuf>,
    objects: Vec<ByteBuf>,
    trap: Option<ByteBuf>,
    /// Address, length and text.
    texts: Vec<(u32, u32, String)>,
    places: Vec<Place>,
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
        let most = ipcscope_wire::layout::MAX_ENTRIES;
        let place = |Place { site: (address, len, at_line), file, line, function }| {
            (Site { address, len, line: at_line }, model::Place { file, line, function })
        };
        let texts =
            self.texts.into_iter().map(|(address, len, text)| (Text { address, len }, text));
        Box::new(model::Tables {
            status: value(self.status),
            host_time: Duration::from_micros(self.host_us),
            points: self.points.into_iter().take(most).map(value).collect(),
            objects: self.objects.into_iter().take(most).map(value).collect(),
            trap: self.trap.map(value),
            symbols: Symbols {
                texts: texts.take(most + 1).collect(),
                places: self.places.into_iter().take(2 * most + 1).map(place).collect(),
            },
            repeated,
        })
    }
}
