//! The line of each event of a point that is told one for each.
//!
//! The stream has a note wherever the line changes. Where one may be missing, the line is the
//! point's only one so far, or else unknown. The tables say which, and are never behind the stream.

use ipcscope_model::{Place, SourceId, Tables};
use ipcscope_wire::record::LineNote;
use ipcscope_wire::tables;
use serde::{Deserialize, Serialize};

use crate::state::State;
use crate::stream::{Rare, Slot, Statement};

/// The most that are told apart for one point. Any more are unknown.
const MAX_LINES: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Lines {
    entry: tables::Lines,
    files: [Option<String>; tables::Lines::FILES],
    known: Vec<(LineNote, SourceId)>,
    /// For as long as the point's source is not one that a note has stated.
    fallback: Option<SourceId>,
    is_stated: bool,
}

impl Lines {
    /// The note that has made `source` its point's, if one has.
    pub fn stated(&self, source: Option<SourceId>) -> Option<LineNote> {
        let known = self.known.iter().find(|(_, known)| Some(*known) == source);
        self.is_stated.then(|| known.map_or(LineNote::NONE, |(note, _)| *note))
    }
}

impl State {
    /// Takes in what `tables` say of the point's lines.
    pub(super) fn define_lines(&mut self, core: usize, slot: usize, tables: &Tables) {
        let (entry, point) = (tables.points[slot].lines, &mut self.points[core][slot]);
        let Some(note) = entry.fallback() else { return };
        let lines = point.lines.get_or_insert_default();
        if lines.entry == entry {
            return;
        }
        lines.entry = entry;
        lines.files = entry.files().map(|site| Some(tables.symbols.place(site?)?.file.clone()));
        // After a loss of power, the files may have come in another order.
        lines.known.clear();
        let fallback = self.source_of(core, slot, note);
        let point = &mut self.points[core][slot];
        if let Some(lines) = &mut point.lines {
            lines.fallback = fallback;
            point.source = if lines.is_stated { point.source } else { fallback };
        }
    }

    #[inline(never)]
    pub(in crate::state) fn state_line(&mut self, core: usize, slot: Slot, note: LineNote) {
        let source = self.source_of(core, slot.into(), note);
        if let Some(point) = self.points[core].get_mut(usize::from(slot)) {
            (point.source, point.lines.get_or_insert_default().is_stated) = (source, true);
        }
    }

    /// Gives up the stated lines that may change unseen after `rare`. A full ring changes none, since
    /// the agent then knows which of its notes were written.
    #[inline(never)]
    pub(in crate::state) fn doubt_lines(&mut self, core: usize, rare: &Rare) {
        let points = &mut self.points[core][..];
        let doubtful = match *rare {
            Rare::GapStart { forgotten: true, .. } => points,
            Rare::Tally(Statement { slot, filtered: true, .. }) => {
                points.get_mut(slot.into()..=slot.into()).unwrap_or_default()
            }
            _ => return,
        };
        for point in doubtful {
            if let Some(lines) = &mut point.lines {
                (point.source, lines.is_stated) = (lines.fallback, false);
            }
        }
    }

    fn source_of(&mut self, core: usize, slot: usize, note: LineNote) -> Option<SourceId> {
        let lines = self.points[core].get(slot)?.lines.as_ref().filter(|_| note.line != 0)?;
        if let Some(&(_, source)) = lines.known.iter().find(|(known, _)| *known == note) {
            return Some(source);
        }
        let file =
            lines.files.get(usize::from(note.file)).filter(|_| lines.known.len() < MAX_LINES);
        let place = Place { file: file?.clone()?, line: note.line.into(), function: None };
        let source = self.intern(&place);
        self.points[core][slot].lines.as_mut()?.known.push((note, source));
        Some(source)
    }
}
