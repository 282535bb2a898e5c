//! What earlier rounds said once, and later ones still need.

use std::mem::discriminant;

use ipcscope_model::{Drained, Note, Round, Tables};

/// Each core's latest tables, and the notes on it that still hold.
#[derive(Clone)]
pub struct Keepsakes {
    pub(super) cores: Vec<Kept>,
}

#[derive(Clone, Default)]
pub(super) struct Kept {
    pub tables: Option<Box<Tables>>,
    pub notes: Vec<Note>,
}

impl Keepsakes {
    /// For a trace of this many cores.
    pub fn new(cores: usize) -> Self {
        Self { cores: vec![Kept::default(); cores] }
    }

    /// Takes what it needs from the next round.
    pub fn gather(&mut self, round: &Round) {
        for (kept, drained) in self.cores.iter_mut().zip(&round.cores) {
            drained.notes.iter().for_each(|note| kept.keep(note));
            if drained.tables.is_some() {
                kept.tables.clone_from(&drained.tables);
                kept.notes.retain(|note| !matches!(note, Note::Absent(_)));
            }
        }
    }

    /// Rounds from which it can be gathered again.
    pub fn rounds(&self) -> [Round; 2] {
        let round = |part: fn(&Kept) -> Drained| Round {
            cores: self.cores.iter().map(part).collect(),
            ..Round::default()
        };
        // Tables would end an absence that is noted in the same round.
        [
            round(|kept| Drained { tables: kept.tables.clone(), ..Drained::default() }),
            round(|kept| Drained { notes: kept.notes.clone(), ..Drained::default() }),
        ]
    }
}

impl Kept {
    fn keep(&mut self, note: &Note) {
        use Note::{Absent, Backtrace, Stack, Stop, Stuck};
        if note.is_timeless() {
            self.notes.retain(|old| old != note);
        } else if let Absent(_) | Backtrace(_) | Stack(_) | Stop(_) | Stuck(_) = note {
            self.notes.retain(|old| discriminant(old) != discriminant(note));
        } else {
            return;
        }
        self.notes.push(note.clone());
    }
}
