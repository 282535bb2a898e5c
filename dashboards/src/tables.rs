//! Sorting and filtering the table that has the selection.
//!
//! Only a panel knows its rows and columns. So a key that acts on a table has the screen drawn out of
//! sight, and the tables that have the focus report what they show.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;

use crate::keymap::{Binding, Section, key};
use crate::prompt::{Prompt, Purpose};
use crate::widgets::order::Arrangement;
use crate::widgets::pane::Pane;
use crate::{Action, Dashboard, Effect, Step};

pub const KEYS: Section = Section {
    title: "Tables and copying",
    bindings: &[
        Binding::new(
            "Show only the rows with a name like what is typed",
            &[key("filter-rows", "\\ &", Action::Run(Dashboard::begin_filtering))],
        ),
        Binding::new(
            "Sort by the next column, or reverse the order",
            &[
                key("sort", "O", Action::Run(Dashboard::sort_by_next)),
                key("reverse", "R", Action::Run(Dashboard::reverse)),
            ],
        ),
        Binding::new(
            "Copy what is selected, or only its payload",
            &[
                key("copy", "y", Action::Run(Dashboard::copy)),
                key("copy-payload", "Ctrl-y", Action::Run(Dashboard::copy_payload)),
            ],
        ),
    ],
};

#[derive(Default)]
pub(crate) struct Tables {
    arrangements: HashMap<&'static str, Arrangement>,
    /// The one whose filter is being typed.
    filtered: &'static str,
    /// What tables have reported, while they are being asked.
    surveys: RefCell<Option<Vec<Survey>>>,
}

/// A table as it is shown. Rows go by the numbers that [`Step::To`] takes.
pub(crate) struct Survey {
    pub name: &'static str,
    /// Whether the selection runs on from it into others.
    pub is_linked: bool,
    /// From the top.
    pub order: Vec<usize>,
    pub selected: Option<usize>,
    /// The selected row's, uncut, each with its column's title.
    pub cells: Vec<(String, String)>,
    /// Those of all its rows, shown or not.
    pub names: Vec<String>,
    /// Those of the columns in sight that it can be sorted by.
    pub titles: Vec<String>,
}

impl Tables {
    pub fn arrangement(&self, name: &str) -> Arrangement {
        self.arrangements.get(name).cloned().unwrap_or_default()
    }

    pub fn report(&self, survey: Survey) {
        self.surveys.borrow_mut().get_or_insert_default().push(survey);
    }

    fn of(&mut self, name: &'static str) -> &mut Arrangement {
        self.arrangements.entry(name).or_default()
    }

    fn are_plain(&self) -> bool {
        self.arrangements.values().all(Arrangement::is_plain)
    }
}

impl Dashboard {
    /// Whether a table in `pane` is to report.
    pub(crate) fn is_surveying(&self, pane: &Pane) -> bool {
        self.tables.surveys.borrow().is_some() && (pane.is_marked || self.layout().is_none())
    }

    fn survey(&self) -> Vec<Survey> {
        self.tables.surveys.replace(Some(Vec::new()));
        let area = Rect::from(self.sizes().0);
        self.render(area, &mut Buffer::empty(area));
        self.tables.surveys.take().unwrap_or_default()
    }

    /// The one that has the selection.
    pub(crate) fn table(&self) -> Option<Survey> {
        self.survey().into_iter().rfind(|table| table.selected.is_some())
    }

    fn require_table(&mut self, verb: &str) -> Option<Survey> {
        let table = self.table();
        if table.is_none() {
            let (cause, search) = ("There is no table to", self.key("search"));
            self.complain(format!(
                "{cause} {verb} here. Events stay in order, and {search} finds them."
            ));
        }
        table
    }

    /// The rows that the selection moves through, from the top, and the selected one.
    fn course(&self) -> Option<(Vec<usize>, usize)> {
        let tables = self.survey();
        let present = tables.iter().rfind(|table| table.selected.is_some())?;
        let is_on_course =
            |it: &&Survey| it.name == present.name || it.is_linked && present.is_linked;
        let order = tables.iter().filter(is_on_course).flat_map(|table| table.order.clone());
        Some((order.collect(), present.selected?))
    }

    /// `action`, but that a move in a sorted or filtered table names its row, if there is one.
    pub(crate) fn as_shown(&self, action: Action) -> Option<Action> {
        let may_differ =
            self.help.is_none() && (self.layout().is_some() || !self.tables.are_plain());
        let step = match action {
            Action::Move(step) if may_differ && !matches!(step, Step::To(_)) => step,
            _ => return Some(action),
        };
        let Some((order, selected)) = self.course() else { return Some(action) };
        let place = match order.iter().position(|&row| row == selected) {
            None if step != Step::Last => 0,
            place => step.from(place.unwrap_or(0), order.len()),
        };
        order.get(place).map(|&row| Action::Move(Step::To(row)))
    }

    /// After the last column comes the table's own order.
    fn sort_by_next(&mut self) -> Option<Effect> {
        let Survey { name, titles, .. } = self.require_table("sort")?;
        let arrangement = self.tables.of(name);
        let next = titles.iter().position(|title| arrangement.is_by(title)).map_or(0, |it| it + 1);
        (arrangement.column, arrangement.is_reversed) = (titles.get(next).cloned(), false);
        None
    }

    fn reverse(&mut self) -> Option<Effect> {
        let name = self.require_table("sort")?.name;
        self.tables.of(name).is_reversed ^= true;
        None
    }

    /// Sorts by a column, then reverses it, then goes back to the table's own order.
    pub(crate) fn sort_by(&mut self, table: &'static str, title: &str) -> Option<Effect> {
        let arrangement = self.tables.of(table);
        (arrangement.column, arrangement.is_reversed) = match arrangement.is_by(title) {
            true if arrangement.is_reversed => (None, false),
            is_again => (Some(title.into()), is_again),
        };
        None
    }

    fn begin_filtering(&mut self) -> Option<Effect> {
        let Survey { name, mut names, .. } = self.require_table("filter")?;
        let mut seen = HashSet::new();
        names.retain(|name| !name.is_empty() && seen.insert(name.clone()));
        self.tables.filtered = name;
        let start = self.tables.of(name).filter.clone();
        self.prompt =
            Some(Prompt::new(Purpose::Rows, &start, &self.latest).among(names, &self.latest));
        None
    }

    /// Follows the prompt, and keeps the selection among the rows that are left.
    pub(crate) fn filter_rows(&mut self) {
        let text = self.prompt.as_ref().map_or("", |prompt| prompt.input.value());
        self.tables.of(self.tables.filtered).filter = text.trim().into();
        let Some(table) = self.table() else { return };
        let is_hidden = table.selected.is_some_and(|row| !table.order.contains(&row));
        if let Some(&first) = table.order.first().filter(|_| is_hidden) {
            self.update(Action::Move(Step::To(first)));
        }
    }

    /// Whether a filter hides rows of a table that has the focus.
    pub(crate) fn is_filtered(&self) -> bool {
        let has_filter = |table: &Survey| !self.tables.arrangement(table.name).filter.is_empty();
        !self.tables.are_plain() && self.survey().iter().any(has_filter)
    }

    pub(crate) fn end_filtering(&mut self) {
        self.survey().iter().for_each(|table| self.tables.of(table.name).filter.clear());
    }
}
