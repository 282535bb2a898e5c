//! The first stage: all that can be done with a round before the cores are merged.

use std::mem::{replace, take};
use std::time::Duration;

use ipcscope_model::{Drained, Manifest, Note, Round, Tables};
use serde::{Deserialize, Serialize};

use crate::stream::{Item, Stream};
use crate::timeline::{Clock, Timeline};

/// Decodes a trace's rounds, in order.
#[derive(Clone, Serialize, Deserialize)]
pub struct Decoder {
    streams: Vec<Stream>,
    timeline: Timeline,
    /// Where each core's items are put together, before they are copied out in one go. Fresh memory
    /// may still be in the cache of the CPU that freed it, which makes small writes to it slow.
    drafts: Vec<Vec<Item>>,
}

/// A round that is ready for a [`Trace`](crate::Trace).
pub struct Decoded {
    pub(crate) host_time: Duration,
    pub(crate) busy: Duration,
    pub(crate) bytes: usize,
    pub(crate) cores: Vec<DecodedCore>,
    /// The target's time in this round, as far as can be told.
    pub(crate) now_ns: Option<i64>,
    /// Whether every ring's backlog, and a reading of the counters after it, have been decoded.
    pub(crate) is_settled: bool,
    /// Whether what follows a reset is held back.
    pub(crate) is_mustering: bool,
    /// What was held back from before a loss of RAM that this round shows.
    pub(crate) earlier: Vec<DecodedCore>,
}

#[derive(Default)]
pub(crate) struct DecodedCore {
    pub items: Vec<Item>,
    /// This many of them at least were held back from earlier rounds.
    pub confirmed: usize,
    pub behind: bool,
    /// Whether its agent has started afresh before these.
    pub is_afresh: bool,
    pub tables: Option<Box<Tables>>,
    /// Those that are not timed, and word of the user's resets.
    pub notes: Vec<Note>,
    pub clock: Option<Clock>,
}

impl Decoder {
    /// A decoder for the system that `manifest` describes.
    pub fn new(manifest: &Manifest) -> Self {
        let streams = (0..manifest.cores()).map(|_| Stream::new(manifest.from_reset)).collect();
        let drafts = (0..manifest.cores()).map(|_| Vec::new()).collect();
        Self { streams, timeline: Timeline::new(manifest.cores()), drafts }
    }

    pub(crate) fn streams(&self) -> &[Stream] {
        &self.streams
    }

    pub(crate) fn is_mustering(&self) -> bool {
        self.timeline.muster().is_some()
    }

    /// What it holds back.
    pub(crate) fn flush(&mut self) -> Vec<DecodedCore> {
        self.timeline.flush(&self.streams)
    }

    /// Where the timeline has a core's latest item.
    pub(crate) fn now_ns(&self, core: usize) -> Option<i64> {
        self.timeline.nanos(core, self.streams[core].time()?)
    }

    /// Decodes the next round.
    pub fn decode(&mut self, round: Round) -> Decoded {
        let Round { host_time, busy, cores, .. } = round;
        let bytes = cores.iter().map(|core| core.bytes.len()).sum();
        let ends_muster = self.timeline.muster().is_some_and(|muster| {
            (0..).zip(&self.streams).zip(&cores).any(|((core, stream), drained)| {
                stream.restart_in(drained).is_some() && muster.precedes_loss_of(core)
            })
        });
        let earlier = if ends_muster { self.flush() } else { Vec::new() };
        let decode = |((stream, draft), mut drained): ((&mut Stream, _), Drained)| {
            let (behind, tables) = (drained.behind, drained.tables.clone());
            let mut notes = Vec::from_iter(drained.notes.extract_if(.., |note| !note.is_timed()));
            // A reset's place is after this round's events, among which its boot may be.
            notes.extend(drained.notes.iter().filter(|note| note.is_reset()).cloned());
            let is_afresh = stream.restarts_with(&drained);
            let mut items = stream.decode(drained, take(draft));
            if notes.contains(&Note::Damage {}) {
                stream.mark_damage(&mut items);
            }
            DecodedCore { items, confirmed: 0, behind, is_afresh, tables, notes, clock: None }
        };
        let mut cores: Vec<_> =
            self.streams.iter_mut().zip(&mut self.drafts).zip(cores).map(decode).collect();
        self.timeline.place(&self.streams, &mut cores, host_time);
        for (DecodedCore { items, .. }, draft) in cores.iter_mut().zip(&mut self.drafts) {
            *draft = replace(items, Vec::with_capacity(items.len()));
            items.append(draft);
        }
        let is_mustering = self.is_mustering();
        let is_settled = !is_mustering && self.streams.iter().all(Stream::is_settled);
        Decoded {
            host_time,
            busy,
            bytes,
            cores,
            now_ns: self.timeline.now_ns(host_time),
            is_settled,
            is_mustering,
            earlier,
        }
    }
}
