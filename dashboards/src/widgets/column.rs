//! A column of a table: its cells, and how it gives and takes room.

use ratatui::layout::Alignment;
use ratatui::text::{Line, Span};

use super::order::Key;

/// A width at which nothing is cut.
pub const WHOLE: usize = 1 << 20;
/// Begins the name of a row that belongs under the one above.
pub const BRANCH: char = '└';

/// Makes a row's cell, given the column's width.
type Cell<'a, T> = Box<dyn Fn(&T, usize) -> Line<'static> + 'a>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// What a filter looks at. For want of one, that is the first column.
    Name,
    /// Sorted by, and copied.
    Fact,
    /// Copied, but too slow to work out for every row.
    Detail,
    /// A gauge or a chart, as is any column with no title.
    Picture,
}

pub struct Column<'a, T> {
    pub(super) title: &'a str,
    pub(super) width: usize,
    pub(super) widest: usize,
    pub(super) alignment: Alignment,
    /// Columns of the highest rank are the first to be dropped.
    pub(super) rank: u8,
    pub(super) cell: Cell<'a, T>,
    pub(super) role: Role,
    pub(super) is_wanted: bool,
}

impl<'a, T> Column<'a, T> {
    /// A column whose cells depend on its width.
    pub fn fitted<L: Into<Line<'static>>>(
        title: &'a str,
        width: usize,
        cell: impl Fn(&T, usize) -> L + 'a,
    ) -> Self {
        let cell: Cell<T> = Box::new(move |row, width| cell(row, width).into());
        let width = width.max(Span::raw(title).width());
        let role = if title.is_empty() { Role::Picture } else { Role::Fact };
        Self {
            title,
            width,
            widest: width,
            alignment: Alignment::Left,
            rank: 0,
            cell,
            role,
            is_wanted: true,
        }
    }

    pub fn text<L: Into<Line<'static>>>(
        title: &'a str,
        width: usize,
        cell: impl Fn(&T) -> L + 'a,
    ) -> Self {
        Self::fitted(title, width, move |row, _| cell(row))
    }

    pub fn figure<L: Into<Line<'static>>>(
        title: &'a str,
        width: usize,
        cell: impl Fn(&T) -> L + 'a,
    ) -> Self {
        Self { alignment: Alignment::Right, ..Self::text(title, width, cell) }
    }

    /// Lets it grow into spare room.
    pub fn up_to(self, widest: usize) -> Self {
        Self { widest, ..self }
    }

    /// Lets it take all the room that other columns do not want.
    pub fn filling(self) -> Self {
        self.up_to(usize::MAX)
    }

    /// Makes it as wide as the widest of `names`, as far as there is room.
    pub fn holding<'n>(self, names: impl Iterator<Item = Span<'n>>) -> Self {
        let widest = names.map(|name| name.width()).fold(Span::raw(self.title).width(), usize::max);
        Self { width: self.width.min(widest), widest, ..self }
    }

    /// Keeps `width` of what it can grow to, even where another column is then dropped.
    pub fn at_least(self, width: usize) -> Self {
        Self { width: self.width.max(width.min(self.widest)), ..self }
    }

    /// Lets it be dropped in a narrow table, before any column of a lower rank.
    pub fn optional(self, rank: u8) -> Self {
        Self { rank, ..self }
    }

    /// Leaves it out where it would be empty.
    pub fn unless(self, is_empty: bool) -> Self {
        Self { is_wanted: self.is_wanted && !is_empty, ..self }
    }

    /// Says what it is to the row, where that is not just a fact.
    pub fn role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    /// All that its cell has to say of `row`.
    pub(super) fn whole(&self, row: &T) -> String {
        let text = (self.cell)(row, WHOLE).to_string();
        text.trim_start_matches([' ', BRANCH]).trim_end().to_owned()
    }

    pub(super) fn is_sortable(&self) -> bool {
        matches!(self.role, Role::Name | Role::Fact)
    }

    pub(super) fn key(&self, row: &T) -> Option<Key> {
        let key = if self.alignment == Alignment::Right { Key::figure } else { Key::words };
        key(&self.whole(row))
    }
}
