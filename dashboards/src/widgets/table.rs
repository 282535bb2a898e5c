//! A table that drops columns to fit, and makes only the rows that are visible.

use std::borrow::Borrow;
use std::ops::Range;

use ratatui::layout::{Alignment, Rect};
use ratatui::style::Style;
use ratatui::text::Line;

use super::column::BRANCH;
pub use super::column::{Column, Role};
use super::order::Arrangement;
use super::pane::{Pane, write};
use crate::mouse::Gesture;
use crate::tables::Survey;
use crate::{Action, Dashboard, Step, theme, words};

const GAP: usize = 2;
/// A narrower table keeps its bottom edge for its legend.
const HINT_WIDTH: u16 = 76;

/// Gives a row's text, if it has that in place of several cells.
type Prose<T> = fn(&T) -> Option<String>;

pub struct Table<'a, T> {
    columns: Vec<Column<'a, T>>,
    selected: Option<usize>,
    emphasis: fn(&T) -> Option<Style>,
    is_marked: fn(&T) -> bool,
    /// The titles of the first and last of the columns that it covers.
    prose: Option<([&'a str; 2], Prose<T>)>,
    admits: Box<dyn Fn(usize) -> bool + 'a>,
    sortable: Option<(&'a Dashboard, &'static str)>,
    rows_before: Option<usize>,
}

impl<'a, T> Table<'a, T> {
    /// The first of `columns` is always shown, and carries the selection.
    pub fn new(columns: impl IntoIterator<Item = Column<'a, T>>) -> Self {
        let columns = columns.into_iter().enumerate();
        let columns = columns.filter(|(at, it)| *at == 0 || it.is_wanted).map(|it| it.1).collect();
        Self {
            columns,
            selected: None,
            emphasis: |_| None,
            is_marked: |_| false,
            prose: None,
            admits: Box::new(|_| true),
            sortable: None,
            rows_before: None,
        }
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

    /// Lets the user sort, filter and copy it. Tables with one `name` are arranged alike.
    pub fn sortable(self, dashboard: &'a Dashboard, name: &'static str) -> Self {
        Self { sortable: Some((dashboard, name)), ..self }
    }

    /// Makes it one of several that a selection runs through, after this many rows of the others.
    pub fn after(self, rows: usize) -> Self {
        Self { rows_before: Some(rows), ..self }
    }

    /// Leaves out the rows at the places that `admits` refuses. The others keep theirs.
    pub fn only(self, admits: impl Fn(usize) -> bool + 'a) -> Self {
        Self { admits: Box::new(admits), ..self }
    }

    pub fn draw(mut self, pane: &mut Pane, rows: &[impl Borrow<T>]) {
        let (area, row) = (pane.inner(), |index: usize| rows[index].borrow());
        let arrangement = self.sortable.map(|(dashboard, name)| dashboard.tables.arrangement(name));
        let arrangement = arrangement.unwrap_or_default();
        self.selected = self.selected.and_then(|index| Some(index.min(rows.len().checked_sub(1)?)));
        let order = self.order(rows, &arrangement);
        let survey = self.survey(pane, rows, &order);
        self.fit(area.width.into(), &arrangement);
        if let Some(((dashboard, _), mut survey)) = self.sortable.zip(survey) {
            let sortable = self.columns.iter().filter(|column| column.is_sortable());
            survey.titles = sortable.map(|column| column.title.into()).collect();
            dashboard.tables.report(survey);
        }
        let mut lines = area.rows();
        let Some(heading) = lines.next() else { return };
        self.draw_heading(pane, heading, &arrangement);
        let selected = self.selected.and_then(|index| order.iter().position(|&it| it == index));
        let visible = window(order.len(), usize::from(area.height - 1), selected.unwrap_or(0));
        for (&index, line) in order[visible.clone()].iter().zip(lines) {
            self.draw_row(pane, line, row(index), arrangement.is_plain());
            if self.selected == Some(index) {
                pane.buffer.set_style(line, theme::STRONG);
                self.highlight(pane, line, theme::SELECTED, Line::styled("▸", theme::TITLE));
            }
            self.offer_row(pane, line, self.rows_before.unwrap_or(0) + index);
        }
        let place =
            (visible.len() < order.len()).then(|| selected.map_or(visible.end, |it| it + 1));
        self.draw_count(pane, place, [order.len(), rows.len()], &arrangement.filter);
    }

    /// A table with no selection may get one with the focus. If not, the row is not the view's.
    fn offer_row(&self, pane: &Pane, line: Rect, row: usize) {
        match (self.selected, self.sortable) {
            (Some(_), _) => pane.row(line, row),
            (None, Some((_, name))) => pane.on(line, Gesture::Row, move |dashboard, _, _| {
                dashboard.table().filter(|table| table.name == name)?;
                dashboard.update(Action::Move(Step::To(row)))
            }),
            (None, None) => {}
        }
    }

    /// The places in `rows` of those to show, from the top.
    fn order(&self, rows: &[impl Borrow<T>], arrangement: &Arrangement) -> Vec<usize> {
        let mut order = Vec::from_iter((0..rows.len()).filter(|&index| (self.admits)(index)));
        if !arrangement.filter.is_empty() {
            let matches = arrangement.matcher();
            order.retain(|&index| matches(&self.name(rows[index].borrow())));
        }
        match self.columns.iter().find(|column| arrangement.is_by(column.title)) {
            Some(column) => arrangement.sort(&mut order, |index| column.key(rows[index].borrow())),
            None if arrangement.is_reversed => order.reverse(),
            None => {}
        }
        order
    }

    fn name(&self, row: &T) -> String {
        let column = self.columns.iter().rfind(|column| column.role == Role::Name);
        column.unwrap_or(&self.columns[0]).whole(row)
    }

    /// What a key that acts on it needs to know, if one is asking.
    fn survey(&self, pane: &Pane, rows: &[impl Borrow<T>], order: &[usize]) -> Option<Survey> {
        let (_, name) = self.sortable.filter(|it| it.0.is_surveying(pane))?;
        let told = self.columns.iter().filter(|column| column.role != Role::Picture);
        let cells = |index: usize| {
            Vec::from_iter(told.map(|it| (it.title.to_owned(), it.whole(rows[index].borrow()))))
        };
        let first = self.rows_before.unwrap_or(0);
        Some(Survey {
            name,
            is_linked: self.rows_before.is_some(),
            order: order.iter().map(|index| first + index).collect(),
            selected: self.selected.map(|index| first + index),
            cells: self
                .selected
                .filter(|index| order.contains(index))
                .map(cells)
                .unwrap_or_default(),
            names: rows.iter().map(|row| self.name(row.borrow())).collect(),
            titles: Vec::new(),
        })
    }

    fn draw_heading(&self, pane: &mut Pane, line: Rect, arrangement: &Arrangement) {
        for (column, area) in self.cells(line) {
            let is_sorted = arrangement.is_by(column.title);
            let style = if is_sorted { theme::TITLE } else { theme::MUTED };
            let title = Line::styled(column.title, style).alignment(column.alignment);
            write(pane.buffer, area, &title);
            if is_sorted {
                // It goes in the gap, so that no column moves.
                let is_figure = column.alignment == Alignment::Right;
                let x = area.x
                    + if is_figure { area.width } else { area.width.min(title.width() as u16) };
                let arrow = if is_figure == arrangement.is_reversed { "↑" } else { "↓" };
                write(pane.buffer, Rect { x, width: 1, ..line }, &Line::styled(arrow, style));
            }
            if let Some((_, name)) = self.sortable.filter(|_| column.is_sortable()) {
                let title = column.title.to_owned();
                pane.on_click(area, move |dashboard, _| dashboard.sort_by(name, &title));
            }
        }
    }

    fn draw_row(&self, pane: &mut Pane, line: Rect, row: &T, is_in_place: bool) {
        for (column, area) in self.cells(line) {
            let mut cell = (column.cell)(row, column.width).alignment(column.alignment);
            // Out of its place, a branch would hang from the wrong row.
            if let Some(span) = cell.spans.first_mut().filter(|_| !is_in_place && area.x == line.x)
            {
                span.content = span.content.trim_start_matches([' ', BRANCH]).to_owned().into();
            }
            write(pane.buffer, area, &cell);
        }
        self.draw_prose(pane, line, row);
        if let Some(style) = (self.emphasis)(row) {
            pane.buffer.set_style(line, style);
        }
        if (self.is_marked)(row) {
            self.highlight(pane, line, theme::MATCH, Line::styled("•", theme::WARNING));
        }
    }

    /// Styles the first cell of `line`, and puts `mark` in the margin.
    fn highlight(&self, pane: &mut Pane, line: Rect, style: Style, mark: Line) {
        let first = Rect { width: line.width.min(self.columns[0].width as u16), ..line };
        pane.buffer.set_style(first, style);
        write(pane.buffer, Rect { x: line.x - 1, width: 1, ..line }, &mark);
    }

    /// Says which `place` is in sight if not all are, and how many of all the rows match `filter`.
    fn draw_count(&self, pane: &mut Pane, place: Option<usize>, counts: [usize; 2], filter: &str) {
        let [shown, all] = counts.map(|count| words::grouped(count as u64));
        let place = place.map(|place| format!("{} of {shown}", words::grouped(place as u64)));
        if !filter.is_empty() {
            let text = format!("{} of {all} match {}", shown, words::end_of(filter, 20));
            pane.status(Line::styled(text, theme::WARNING));
            if let Some((dashboard, _)) = self.sortable.filter(|_| counts[0] == 0) {
                let back = dashboard.key("back");
                pane.explain(&format!("No name matches. {back} shows them all again."));
            }
        }
        if let Some(mut place) = place {
            // Where rows are out of sight, these are the quick ways to one.
            let is_present = self.selected.is_some() && pane.area.width >= HINT_WIDTH;
            if let Some((dashboard, _)) = self.sortable.filter(|_| is_present) {
                let [filter, sort] = ["filter-rows", "sort"].map(|name| dashboard.key(name));
                place = format!("{filter} filter  {sort} sort  {place}");
            }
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

    fn draw_prose(&self, pane: &mut Pane, line: Rect, row: &T) {
        let Some((titles, prose)) = self.prose else { return };
        let Some(text) = prose(row) else { return };
        let ends = self.cells(line).filter(|(column, _)| titles.contains(&column.title));
        let area = ends.map(|(_, area)| area).reduce(Rect::union).unwrap_or_default();
        write(pane.buffer, area, &words::padded(&text, area.width.into()).into());
    }

    /// Keeps the columns that fit, by rank, and shares out what is left over.
    fn fit(&mut self, width: usize, arrangement: &Arrangement) {
        let mut ranked: Vec<_> = self.columns.drain(..).enumerate().collect();
        ranked.sort_by_key(|(place, column)| {
            (*place != 0 && !arrangement.is_by(column.title), column.rank)
        });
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
