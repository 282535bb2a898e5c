//! The lines of a point that is told one for each event.

use bytemuck::{Pod, Zeroable};

use super::Site;
use crate::record::LineNote;

/// What a point's [`LineNote`]s refer to, and what holds where the stream has none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Lines {
    /// Of the names of the files that its lines lie in. Each is written once.
    addresses: [u32; Lines::FILES],
    /// The lengths of those names.
    lens: [u16; Lines::FILES],
    /// The line of all its events so far, in the first file. 0 before the first, or `SEVERAL`.
    only: u16,
}

impl Lines {
    /// How many files it has room for.
    pub const FILES: usize = 3;
    /// The events have had different lines, or none.
    const SEVERAL: u16 = u16::MAX;

    /// Takes in the site of an event. Gives its note, and whether the entry has changed.
    #[inline]
    pub fn enter(&mut self, site: Site) -> (LineNote, bool) {
        let (mut note, mut is_news) = (LineNote::NONE, false);
        let mut files = (0..).zip(self.addresses.iter_mut().zip(&mut self.lens));
        let file = files.find(|(_, (address, len))| {
            **len == 0 || (**address, **len) == (site.address, site.len)
        });
        if let Some((file, (address, len))) = file.filter(|_| site.line != 0) {
            is_news = *len == 0;
            (*address, *len) = (site.address, site.len);
            note = LineNote { line: site.line, file, spare: 0 };
        }
        let is_only =
            note.file == 0 && note.line != 0 && (self.only == 0 || self.only == note.line);
        let only = if is_only { note.line } else { Self::SEVERAL };
        (note, is_news | (core::mem::replace(&mut self.only, only) != only))
    }

    /// Each file, as a site with no line. `None` for room that is unused, or was read half written.
    pub fn files(&self) -> [Option<Site>; Self::FILES] {
        core::array::from_fn(|file| {
            let (address, len) = (self.addresses[file], self.lens[file]);
            (address != 0 && len != 0).then_some(Site { address, len, line: 0 })
        })
    }

    /// What holds for an event that no note speaks for. `None` if the point has never been told a line.
    pub fn fallback(&self) -> Option<LineNote> {
        match self.only {
            0 => None,
            Self::SEVERAL => Some(LineNote::NONE),
            line => Some(LineNote { line, ..LineNote::NONE }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enter(lines: &mut Lines, file: u32, line: u16) -> (u8, u16, bool) {
        let (note, is_news) = lines.enter(Site { address: 0x100 * file, len: 9, line });
        (note.file, note.line, is_news)
    }

    #[test]
    fn only_a_new_file_or_a_second_line_is_news() {
        let lines = &mut Lines::default();
        assert_eq!(lines.fallback(), None);
        assert_eq!([enter(lines, 1, 7), enter(lines, 1, 7)], [(0, 7, true), (0, 7, false)]);
        assert_eq!(lines.fallback().map(|note| note.line), Some(7));
        assert_eq!([enter(lines, 1, 8), enter(lines, 1, 7)], [(0, 8, true), (0, 7, false)]);
        assert_eq!(lines.fallback(), Some(LineNote::NONE));
        assert_eq!([enter(lines, 2, 7), enter(lines, 3, 7)], [(1, 7, true), (2, 7, true)]);
        assert_eq!([enter(lines, 4, 7), enter(lines, 2, 9)], [(0, 0, false), (1, 9, false)]);
    }

    #[test]
    fn the_same_number_in_another_file_and_no_line_at_all_are_second_lines() {
        for sites in [[(1, 7), (2, 7)], [(1, 7), (0, 0)], [(0, 0), (1, 7)]] {
            let mut lines = Lines::default();
            sites.into_iter().for_each(|(file, line)| _ = enter(&mut lines, file, line));
            assert_eq!(lines.fallback(), Some(LineNote::NONE), "{sites:?}");
        }
    }
}
