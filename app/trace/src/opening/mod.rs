//! Lets a new trace begin where another has got to, as if a host had attached just then.
//!
//! An [`Opening`] is a few rounds that say, in the agent's own words, how each core stands: its
//! counters, waits, lines and settings. The other trace's rounds follow, so any reader opens them.

mod blocks;
mod core;
mod keepsakes;

use std::time::Duration;

use ipcscope_model::{Drained, Manifest, Note, Round};

use self::core::{PARTS, Splice};
use crate::{Decoder, Trace};
pub use keepsakes::Keepsakes;

/// The start of a trace that carries on from another.
pub struct Opening {
    /// Its first rounds.
    pub rounds: Vec<Round>,
    /// The other trace's time at this one's zero.
    pub offset_ns: u64,
    host_time: Duration,
    splices: Vec<Splice>,
}

impl Opening {
    /// The manifest's label that marks a part of a trace, and has the whole one's time at its zero.
    pub const LABEL: &str = "cut.offset_ns";

    /// Whether one begins the trace of `manifest`. A part that keeps the whole one's start has none.
    pub(crate) fn begins(manifest: &Manifest) -> bool {
        let offset_ns = manifest.labels.get(Self::LABEL).and_then(|it| it.parse::<u64>().ok());
        offset_ns.is_some_and(|ns| ns != 0)
    }

    /// Whether one can most likely be made now: not before the first event, nor amid a reset or an
    /// outage.
    pub fn is_possible(decoder: &Decoder, trace: &Trace, keepsakes: &Keepsakes) -> bool {
        let mut cores = decoder.streams().iter().zip(&keepsakes.cores);
        trace.horizon_ns().is_some()
            && !decoder.is_mustering()
            && !trace.state().is_restarting()
            && !trace.state().is_amid_outage()
            && cores.all(|(stream, kept)| {
                let stated = kept.tables.as_ref().map(|tables| tables.status.boot as u8);
                stream.boot().is_none_or(|boot| stated == Some(boot))
            })
    }

    /// One that stands for all the rounds that these three have been given.
    pub fn new(decoder: &Decoder, trace: &Trace, keepsakes: &Keepsakes) -> Option<Self> {
        if !Self::is_possible(decoder, trace, keepsakes) {
            return None;
        }
        let trace = Some(trace.drained()).filter(|trace| !trace.state().is_restarting())?;
        let mut rounds = vec![Round { polls: 1, ..Round::default() }; PARTS];
        let (mut splices, mut offset_ns) = (Vec::new(), i64::MAX);
        for (index, (stream, kept)) in decoder.streams().iter().zip(&keepsakes.cores).enumerate() {
            let now_ns = decoder.now_ns(index).and_then(|ns| trace.place(index, ns));
            offset_ns = offset_ns.min(now_ns.unwrap_or(i64::MAX));
            let (parts, splice): ([Drained; PARTS], _) =
                core::open(index, stream.edge(), now_ns, trace.state(), kept);
            rounds.iter_mut().zip(parts).for_each(|(round, part)| round.cores.push(part));
            splices.push(splice);
        }
        let host_time = trace.state().link.host_time;
        Some(Self { rounds, offset_ns: offset_ns.max(0) as u64, host_time, splices })
    }

    /// Makes one of the other trace's later rounds fit on.
    pub fn fit(&self, round: &mut Round) {
        round.host_time = round.host_time.saturating_sub(self.host_time);
        for (drained, splice) in round.cores.iter_mut().zip(&self.splices) {
            splice.fit(drained);
            if let Some(tables) = &mut drained.tables {
                tables.host_time = tables.host_time.saturating_sub(self.host_time);
            }
            // The other trace may itself be a part of one.
            for note in &mut drained.notes {
                let Note::Finding(finding) = note else { continue };
                for (ns, ..) in &mut finding.evidence {
                    *ns = ns.saturating_sub_unsigned(self.offset_ns);
                }
            }
        }
    }
}
