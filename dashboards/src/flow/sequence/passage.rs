//! Reads the rows around the cursor from the history.

use std::collections::HashMap;
use std::ops::ControlFlow;

use ipcscope_history::{Error, History};
use ipcscope_model::Event;
use ipcscope_query::{Filter, Truth};
use ipcscope_trace::State;

use super::fold::{self, Run};
use super::pairing::Pairing;
use super::row::{Row, What};
use crate::At;
use crate::inquiry::{Errand, Question};
use crate::scope::Scope;
use crate::travel::Position;

/// A passage has at least this many events each side of the cursor, and stays while that moves
/// within as many.
pub const BLOCK: u64 = 1 << 16;
/// Where messages or matches are rare, it reaches further, for this many rows each side.
const LEAST_ROWS: usize = 64;
/// A latency of more than this many times its channel's p90 is never folded away.
const OUTLIER: u64 = 4;

/// Which rows are wanted.
#[derive(Clone)]
pub struct Reading {
    /// The cursor's event, divided by [`BLOCK`].
    pub block: u64,
    /// The first and the last event that may be read.
    pub events: (u64, u64),
    /// Each one's time, and its place in the state's list.
    pub findings: Vec<(u64, usize)>,
    /// The search, and whether it hides what does not match.
    pub search: Option<(Filter, bool)>,
    pub scope: Scope,
}

/// A stretch of the diagram.
pub struct Passage {
    pub reading: Reading,
    pub rows: Vec<Row>,
    /// By row, equal for those that are alike.
    pub keys: Vec<u64>,
    /// By row, whether it took far longer than its like.
    pub outliers: Vec<bool>,
    pub runs: Vec<Run>,
    /// Whether the line that sent any of them is known.
    pub has_sources: bool,
    /// The event before its first, unless it begins with the trace.
    pub before: Option<u64>,
    /// The event after its last, unless it ends with the trace.
    pub after: Option<u64>,
}

impl PartialEq for Reading {
    fn eq(&self, other: &Self) -> bool {
        let search =
            |it: &Self| it.search.as_ref().map(|(filter, only)| (filter.to_string(), *only));
        (self.block, self.events, &self.findings, &self.scope, search(self))
            == (other.block, other.events, &other.findings, &other.scope, search(other))
    }
}

impl Question for Reading {
    type Answer = Passage;

    fn answer(&self, history: &History, errand: &Errand) -> Result<Passage, Error> {
        let (start, mut reach) = (self.block * BLOCK, BLOCK);
        loop {
            let passage =
                self.read(history, errand, start.saturating_sub(reach).max(self.events.0))?;
            let above = passage.rows.partition_point(|row| row.at.event < start);
            if above >= LEAST_ROWS || passage.before.is_none() {
                return Ok(passage);
            }
            reach *= 8;
        }
    }

    fn outdates(&self, running: &Self) -> bool {
        *self != Self { block: self.block, events: self.events, ..running.clone() }
    }
}

impl Reading {
    fn read(&self, history: &History, errand: &Errand, first: u64) -> Result<Passage, Error> {
        let (mut pairing, mut search) = (Pairing::default(), self.search.clone());
        let (block_end, last) = ((self.block + 1) * BLOCK, self.events.1);
        let mut findings = self.findings.iter().peekable();
        let (mut closed_at, mut outliers) = (None, Vec::new());
        let mut observe = |state: &State, event: &Event| {
            let at = Position { event: state.events(), time_ns: event.time_ns };
            while let Some(&(time_ns, place)) = findings.next_if(|it| it.0 < at.time_ns) {
                if at.event > first {
                    pairing.add(Position { event: at.event - 1, time_ns }, What::Finding(place));
                }
            }
            let is_match = search.as_mut().is_some_and(|it| it.0.test(state, event) == Truth::Yes);
            pairing.observe(state, at, event, is_match);
            if at.event.is_multiple_of(BLOCK) {
                errand.report((at.event - first) as f64 / (last - first + 1) as f64);
                // A row may yet come to match, by its get.
                pairing.retain(|row| at.event - row.at.event < BLOCK || self.shows(state, row));
                let below = pairing.rows.iter().rev().take_while(|row| row.at.event > block_end);
                let has_enough = below.filter(|row| self.shows(state, row)).count() >= LEAST_ROWS;
                if has_enough && at.event < last && closed_at.is_none() {
                    (closed_at, pairing.is_closed) = (Some(at.event), true);
                }
            }
            let is_over =
                closed_at.is_some_and(|it| at.event > it + BLOCK || !pairing.is_unsettled());
            if at.event < last && !is_over {
                return ControlFlow::Continue(());
            }
            for &(time_ns, place) in findings.by_ref() {
                pairing.add(Position { time_ns, ..at }, What::Finding(place));
            }
            pairing.finish(state);
            pairing.retain(|row| self.shows(state, row));
            outliers = find_outliers(state, &pairing.rows);
            ControlFlow::Break(())
        };
        if first <= last {
            history.scan(At::Event(first), 0, errand.cancel(), &mut observe)?;
        }
        let rows = pairing.rows;
        outliers.resize(rows.len(), false);
        let keys = Vec::from_iter(rows.iter().zip(&outliers).map(|(row, &is)| row.likeness(is)));
        Ok(Passage {
            reading: self.clone(),
            runs: fold::runs(&keys, 0..keys.len()),
            has_sources: rows.iter().filter_map(Row::message).any(|it| it.event.source.is_some()),
            before: (first > self.events.0).then(|| first - 1),
            after: closed_at.map(|event| event + 1),
            rows,
            keys,
            outliers,
        })
    }

    /// A search hides no gap, trap or finding, as those bear on what it does show.
    fn shows(&self, state: &State, row: &Row) -> bool {
        let Some(message) = row.message() else { return true };
        let mut cores = message.from.into_iter().chain(message.to);
        (row.is_match || self.search.as_ref().is_none_or(|(_, only_matches)| !only_matches))
            && cores.any(|core| self.scope.has_core(state, core))
            && self.scope.has_event(state, &message.event)
    }
}

fn find_outliers(state: &State, rows: &[Row]) -> Vec<bool> {
    let mut usual = HashMap::new();
    let mut is_outlier = |row: &Row| {
        let (id, latency) = row.message().and_then(|it| it.event.channel.zip(it.latency))?;
        let p90 = usual
            .entry(id)
            .or_insert_with(|| state.channels[id.index()].latencies.percentile(90.0));
        Some(latency.ns.saturating_sub(latency.uncertainty_ns.into()) > OUTLIER * (*p90)?.max(1))
    };
    rows.iter().map(|row| is_outlier(row) == Some(true)).collect()
}

impl Passage {
    /// The last row that the cursor has reached, or else the first.
    pub fn row_at(&self, cursor: Position) -> usize {
        let is_reached = |row: &Row| match row.what {
            What::Finding(_) => (row.at.event, row.at.time_ns) <= (cursor.event, cursor.time_ns),
            _ => row.at.event <= cursor.event,
        };
        self.rows.partition_point(is_reached).saturating_sub(1)
    }

    pub fn run_of(&self, row: usize) -> Option<Run> {
        self.runs.get(self.runs.partition_point(|run| run.rows().end <= row)).copied()
    }

    /// The numbers of the events of a run's first and last rows.
    pub fn span(&self, run: Run) -> (u64, u64) {
        (self.rows[run.start].at.event, self.rows[run.rows().end - 1].at.event)
    }
}
