//! A table that drops columns to fit, and makes only the rows that are visible.

use std::borrow::Borrow;
use std::ops::Range;

use ratatui::layout::{Alignment, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};

use super::pane::{Pane, write};
use crate::{theme, words};

const GAP: usize = 2;

/// Makes a row's cell, given the column's width.
type Cell<'a, T> = Box<dyn Fn(&T, usize) -> Line<'static> + 'a>;

/// Gives a row's text, if it has that in place of several cells.
type Prose<T> = fn(&T) -> Option<String>;

pub struct Column<'a, T> {
    title: &'a str,
    width: usize,
    widest: usize,
    alignment: Alignment,
    /// Columns of the highest rank are the first to be dropped.
    rank: u8,
    cell: Cell<'a, T>,
}

impl<'a, T> Column<'a, T> {
    /// A column whose cells depend on its width.
    pub fn fitted<L: Into<Line<'static>>>(
        title: &'a str,
        width: usize,
        cell: impl Fn(&T, usize) -> L + 'a,
    ) -> Self {
        let cell: Cell<T> = Box::new(move |row, width| cell(row, width).into());
        let width = width.max(title.len());
        Self { title, width, widest: width, alignment: Alignment::Left, rank: 0, cell }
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
        let widest = names.map(|name| name.width()).fold(self.title.len(), usize::max);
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
}

pub struct Table<'a, T> {
    columns: Vec<Column<'a, T>>,
    selected: Option<usize>,
    emphasis: fn(&T) -> Option<Style>,
    is_marked: fn(&T) -> bool,
    /// The titles of the first and last of the columns that it covers.
    prose: Option<([&'a str; 2], Prose<T>)>,
}

impl<'a, T> Table<'a, T> {
    /// The first of `columns` is always shown, and carries the selection.
    pub fn new(columns: impl IntoIterator<Item = Column<'a, T>>) -> Self {
        let columns = columns.into_iter().collect();
        Self { columns, selected: None, emphasis: |_| None, is_marked: |_| false, prose: None }
    }

    /// Marks a row, and keeps it in sight.
    pub fn select(self, selected: Option<usize>) -> Self {
        Self { selected, ..self }
    }

    /// Gives some rows one style from end to end.
    pub fn emphasise(self, emphasis: fn(&T) -> Option<Style>) -> Self {
        Self { emphasis, ..self }
    }

    /// Marks some rows at their start.
    pub fn mark(self, is_marked: fn(&T) -> bool) -> Self {
        Self { is_marked, ..self }
    }

    /// Lets some rows have one text across the columns between two titles.
    pub fn across(self, titles: [&'a str; 2], prose: Prose<T>) -> Self {
        Self { prose: Some((titles, prose)), ..self }
    }

    pub fn draw(mut self, pane: &mut Pane, rows: &[impl Borrow<T>]) {
        let area = pane.inner();
        self.fit(area.width.into());
        let mut lines = area.rows();
        let Some(heading) = lines.next() else { return };
        self.draw_row(pane, heading, |column| Line::styled(column.title, theme::MUTED));
        let selected = self.selected.map(|row| row.min(rows.len().saturating_sub(1)));
        let visible = window(rows.len(), usize::from(area.height - 1), selected.unwrap_or(0));
        for (index, line) in visible.clone().zip(lines) {
            let row = rows[index].borrow();
            self.draw_row(pane, line, |column| (column.cell)(row, column.width));
            self.draw_prose(pane, line, row);
            if let Some(style) = (self.emphasis)(row) {
                pane.buffer.set_style(line, style);
            }
            let first = Rect { width: line.width.min(self.columns[0].width as u16), ..line };
            let margin = Rect { x: line.x - 1, width: 1, ..line };
            if (self.is_marked)(row) {
                pane.buffer.set_style(first, theme::MATCH);
                write(pane.buffer, margin, &Line::styled("•", theme::WARNING));
            }
            if selected == Some(index) {
                pane.buffer.set_style(line, theme::STRONG);
                pane.buffer.set_style(first, theme::SELECTED);
                write(pane.buffer, margin, &Line::styled("▸", theme::TITLE));
            }
        }
        if visible.len() < rows.len() {
            let row = words::grouped(selected.map_or(visible.end, |row| row + 1) as u64);
            let place = format!("{row} of {}", words::grouped(rows.len() as u64));
            pane.legend(Line::styled(place, theme::MUTED).right_aligned());
        }
    }

    /// Each column, and its part of `line`.
    fn cells(&self, line: Rect) -> impl Iterator<Item = (&Column<'a, T>, Rect)> {
        self.columns.iter().scan(line.x, move |x, column| {
            let area = Rect { x: *x, width: column.width as u16, ..line }.intersection(line);
            *x = x.saturating_add((column.width + GAP) as u16);
            Some((column, area))
        })
    }

    fn draw_row(&self, pane: &mut Pane, line: Rect, cell: impl Fn(&Column<'a, T>) -> Line<'a>) {
        for (column, area) in self.cells(line) {
            write(pane.buffer, area, &cell(column).alignment(column.alignment));
        }
    }

    fn draw_prose(&self, pane: &mut Pane, line: Rect, row: &T) {
        let Some((titles, prose)) = self.prose else { return };
        let Some(text) = prose(row) else { return };
        let ends = self.cells(line).filter(|(column, _)| titles.contains(&column.title));
        let area = ends.map(|(_, area)| area).reduce(Rect::union).unwrap_or_default();
        write(pane.buffer, area, &words::padded(&text, area.width.into()).into());
    }

    /// Keeps the columns that fit, by rank, and shares out what is left over.
    fn fit(&mut self, width: usize) {
        let mut ranked: Vec<_> = self.columns.drain(..).enumerate().collect();
        ranked.sort_by_key(|(_, column)| column.rank);
        let mut spare = width + GAP;
        ranked.retain(|(place, column)| {
            let is_kept = column.width + GAP <= spare || *place == 0;
            spare = spare.saturating_sub(if is_kept { column.width + GAP } else { 0 });
            is_kept
        });
        ranked.sort_by_key(|(place, _)| *place);
        self.columns.extend(ranked.into_iter().map(|(_, column)| column));
        for _ in 0..spare {
            let growing = self.columns.iter_mut().filter(|column| column.width < column.widest);
            let Some(narrowest) = growing.min_by_key(|column| column.width) else { break };
            narrowest.width += 1;
        }
    }
}

/// The `height` of `len` rows that have `focus` as near their middle as can be.
pub fn window(len: usize, height: usize, focus: usize) -> Range<usize> {
    let start = focus.saturating_sub(height / 2).min(len.saturating_sub(height));
    start..len.min(start + height)
}
