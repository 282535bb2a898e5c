//! The channels, pools, cores and findings at one moment. Only what a script mentions is copied.

use std::collections::HashSet;
use std::sync::Arc;

use ipcscope_query::{Filter, Lookout};
use ipcscope_trace::State;

use super::facts::{Fact, Property, SORTS, Sort};
use crate::api::EXPORTED;

/// The properties that say how full something got.
const FULLNESS: [&str; 3] = ["depth", "in_use", "refused"];

/// How many of each sort's first properties are always taken, since things are found by them.
const KEYS: usize = 2;

/// What a script may read beside the common fields of events.
#[derive(Clone, Default)]
pub struct Needs {
    pub line: bool,
    pub types: bool,
    /// So it has asked for no halt.
    pub is_recorded: bool,
    /// A halt distorts both.
    pub times: bool,
    pub depths: bool,
    /// Matches any finding, if it reads them.
    findings: Option<Filter>,
    tables: Vec<(&'static Sort, Arc<[Property]>)>,
}

impl Needs {
    /// From the functions that a script calls, and the properties that it may name.
    pub fn new(calls: &HashSet<String>, words: &HashSet<String>, is_live: bool) -> Self {
        let table = |sort: &'static Sort| {
            let (keys, others) = sort.properties.split_at(KEYS);
            let named = others.iter().filter(|(name, _)| words.contains(*name));
            (sort, keys.iter().chain(named).copied().collect())
        };
        let is_read = |sort: &&Sort| calls.contains(sort.noun) || calls.contains(&sort.plural());
        Self {
            line: EXPORTED.iter().any(|&key| words.contains(key)),
            types: ["payload", "decoded", "value"].iter().any(|&key| words.contains(key)),
            is_recorded: !is_live,
            times: ["time", "time_ns"].iter().any(|&key| words.contains(key))
                || calls.contains("now"),
            depths: words.contains("depth"),
            findings: calls.contains("findings").then(|| "finding".parse().expect("it is a word")),
            tables: SORTS.iter().filter(is_read).map(table).collect(),
        }
    }

    /// Whether queues and pools may have filled for a halt that the script did not ask for.
    pub fn is_distorted(&self, state: &State) -> bool {
        self.is_recorded && state.blind_spots.has_halted()
    }
}

#[derive(Clone)]
pub struct Snapshot {
    pub time_ns: u64,
    pub lost: u64,
    /// What may have hidden a finding, in words.
    pub blind_spot: Option<String>,
    pub tables: Vec<Arc<Table>>,
}

/// All the things of one sort.
pub struct Table {
    pub sort: &'static Sort,
    columns: Arc<[Property]>,
    facts: Vec<Fact>,
}

impl Snapshot {
    pub fn new(state: &State, needs: &Needs) -> Self {
        let table = |(sort, columns): &(&'static Sort, Arc<[Property]>)| {
            let row = |at| {
                columns.iter().map(move |(name, read)| {
                    let is_distorted = needs.is_distorted(state) && FULLNESS.contains(name);
                    if is_distorted { Fact::Unknown } else { read(state, at) }
                })
            };
            let facts = (0..(sort.count)(state)).flat_map(row).collect();
            Arc::new(Table { sort, columns: columns.clone(), facts })
        };
        let tables = needs.tables.iter().map(table).collect();
        let spot = needs.findings.as_ref().and_then(|it| Lookout::default().blind_spot(it, state));
        let blind_spot = spot.map(|spot| spot.words(state));
        Self { time_ns: state.now_ns, lost: state.lost(), blind_spot, tables }
    }
}

impl Table {
    pub fn rows(&self) -> std::ops::Range<usize> {
        0..self.facts.len() / self.columns.len()
    }

    pub fn get(&self, row: usize, property: &str) -> Option<&Fact> {
        let column = self.columns.iter().position(|(name, _)| *name == property)?;
        self.facts.get(row * self.columns.len() + column)
    }

    /// What says which thing a row is.
    pub fn label(&self, row: usize) -> &str {
        match &self.facts[row * self.columns.len()] {
            Fact::Text(text) => text,
            _ => "",
        }
    }
}
