//! Rounds to batches and back. A batch decodes with nothing before it.

use std::time::Duration;

use ipcscope_model::{Drained, Note, Round};
use ipcscope_wire::block;
use serde::{Deserialize, Serialize};

use crate::bounded::AtMost;
use crate::stored::{self, LeadIn, Notes, Opening};

/// The most bytes from the rings in one round. The drain copies 4 KiB of each.
const MAX_ROUND_BYTES: usize = 1 << 20;

/// Gathers rounds into batches.
pub struct Encoder {
    /// How the next batch would open, were it to begin now.
    opening: Opening,
    bytes: Vec<u8>,
    /// Each core's notes in this batch that all later ones need. The next one repeats them.
    lasting: Vec<Vec<Note>>,
}

fn append(bytes: &mut Vec<u8>, value: &impl Serialize) {
    postcard::to_io(value, bytes)
        .expect("these types always serialise, and a vector takes any bytes");
}

impl Encoder {
    /// For rounds of this many cores.
    pub fn new(cores: usize) -> Self {
        Self {
            opening: Opening { host_us: 0, cores: AtMost(vec![LeadIn::default(); cores]) },
            bytes: Vec::new(),
            lasting: vec![Vec::new(); cores],
        }
    }

    /// The batch so far.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Adds a round to it.
    pub fn push(&mut self, round: &Round) {
        let is_first = self.bytes.is_empty();
        if is_first {
            append(&mut self.bytes, &self.opening);
        }
        let elapsed_us = (round.host_time.as_micros() as u64).saturating_sub(self.opening.host_us);
        self.opening.host_us += elapsed_us;
        append(
            &mut self.bytes,
            &stored::Round {
                elapsed_us,
                polls: round.polls,
                busy_us: round.busy.as_micros() as u64,
            },
        );
        let cores = self.opening.cores.0.iter_mut().zip(&mut self.lasting);
        for ((lead_in, lasting), drained) in cores.zip(&round.cores) {
            let stored = stored::Drained {
                skip: drained.position.wrapping_sub(lead_in.position) as i64,
                bytes: drained.bytes[..].into(),
                behind: drained.behind,
                run: stored::run_code(drained.run),
                tables: drained.tables.as_deref().map(Into::into),
            };
            append(&mut self.bytes, &stored);
            let repeats = if is_first { std::mem::take(lasting) } else { Vec::new() };
            append(&mut self.bytes, &Notes::new(&repeats, &drained.notes));
            lasting.extend(drained.notes.iter().filter(|note| note.is_timeless()).cloned());
            if stored.skip != 0 {
                lead_in.bytes.clear();
            }
            lead_in.position = drained.position.wrapping_add(drained.bytes.len() as u64);
            lead_in.bytes.extend(&drained.bytes);
            lead_in.bytes.drain(
                ..lead_in.bytes.len().saturating_sub(lead_in.position as usize % block::SIZE),
            );
            lead_in.tables = stored.tables.or(lead_in.tables.take());
        }
    }

    /// Ends it. The next round begins another.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }
}

/// Gives the rounds of one batch.
#[derive(Default)]
pub struct Batch {
    bytes: Vec<u8>,
    cursor: usize,
    host_us: u64,
    positions: Vec<u64>,
}

impl Batch {
    /// Also gives a round that makes up for the batches before, for when one of them is missing.
    pub fn open(bytes: Vec<u8>, cores: usize) -> Option<(Self, Round)> {
        let mut cursor = 0;
        let Opening { host_us, cores: AtMost(lead_ins) } = take(&bytes, &mut cursor)?;
        if lead_ins.len() != cores || lead_ins.iter().any(|core| core.bytes.len() > block::SIZE) {
            return None;
        }
        let positions = lead_ins.iter().map(|core| core.position).collect();
        let lead_in = |core: LeadIn| Drained {
            position: core.position.saturating_sub(core.bytes.len() as u64),
            bytes: core.bytes,
            behind: true,
            run: Default::default(),
            tables: core.tables.map(|tables| tables.into_model(true)),
            notes: vec![Note::Damage {}],
        };
        let host_time = Duration::from_micros(host_us);
        let round = Round {
            host_time,
            cores: lead_ins.into_iter().map(lead_in).collect(),
            ..Round::default()
        };
        Some((Self { bytes, cursor, host_us, positions }, round))
    }

    /// Adds to that round the notes that it repeats. It must have notes, and have given no round.
    pub(crate) fn restore_notes(&mut self, lead_in: &mut Round) {
        let (cursor, host_us, positions) = (self.cursor, self.host_us, self.positions.clone());
        let first = self.read_round(true, Notes::repeats).unwrap_or_default();
        (self.cursor, self.host_us, self.positions) = (cursor, host_us, positions);
        for (lead_in, first) in lead_in.cores.iter_mut().zip(first.cores) {
            lead_in.notes.extend(first.notes);
        }
    }

    /// How many of its bytes it has given.
    pub(crate) fn cursor(&self) -> usize {
        self.cursor
    }

    /// Takes in what has been added to it since, given `whole` as it is now.
    pub fn grow(&mut self, whole: &[u8]) {
        self.bytes.extend(whole.get(self.bytes.len()..).unwrap_or_default());
    }

    /// Whether it has given all its rounds.
    pub fn is_finished(&self) -> bool {
        self.cursor == self.bytes.len()
    }

    /// `None` if the batch is malformed.
    pub fn next_round(&mut self, has_notes: bool) -> Option<Round> {
        self.read_round(has_notes, Notes::own)
    }

    fn read_round(&mut self, has_notes: bool, pick: fn(&Notes) -> Vec<Note>) -> Option<Round> {
        let round: stored::Round = take(&self.bytes, &mut self.cursor)?;
        self.host_us = self.host_us.saturating_add(round.elapsed_us);
        let mut cores = Vec::with_capacity(self.positions.len());
        let mut room = MAX_ROUND_BYTES;
        for end in &mut self.positions {
            let stored: stored::Drained<'_> = take(&self.bytes, &mut self.cursor)?;
            let notes: Notes =
                if has_notes { take(&self.bytes, &mut self.cursor)? } else { Default::default() };
            room = room.checked_sub(stored.bytes.len()).filter(|_| notes.fit())?;
            let position = end.wrapping_add_signed(stored.skip);
            *end = position.wrapping_add(stored.bytes.len() as u64);
            cores.push(Drained {
                position,
                bytes: stored.bytes.into_owned(),
                behind: stored.behind,
                run: stored::run_state(stored.run),
                tables: stored.tables.map(|tables| tables.into_model(false)),
                notes: pick(&notes),
            });
        }
        let [host_time, busy] = [self.host_us, round.busy_us].map(Duration::from_micros);
        Some(Round { host_time, polls: round.polls, busy, cores })
    }
}

fn take<'a, T: Deserialize<'a>>(bytes: &'a [u8], cursor: &mut usize) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(&bytes[*cursor..]).ok()?;
    *cursor = bytes.len() - rest.len();
    Some(value)
}
