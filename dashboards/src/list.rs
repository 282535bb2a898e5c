//! The lists of the Tasks, Calls and System views. One selection runs through all of a view's.

use ipcscope_model::Event;
use ipcscope_trace::State;

use crate::panels::{
    Panel, calls, names, ports, resources, sections, starts, task_queue, time, variables,
};
use crate::{Dashboard, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum List {
    Time,
    TaskQueue,
    Sections,
    Variables,
    Calls,
    Ports,
    Starts,
    Resources,
    Names,
}

/// What a row is about.
pub(crate) struct Topic<'a> {
    pub name: String,
    pub concerns: Box<dyn Fn(&Event) -> bool + 'a>,
}

impl<'a> Topic<'a> {
    pub fn new(name: impl Into<String>, concerns: impl Fn(&Event) -> bool + 'a) -> Self {
        Self { name: name.into(), concerns: Box::new(concerns) }
    }
}

impl View {
    /// Its lists from the top, with those that share a band side by side where there is room.
    pub(crate) fn bands(self) -> &'static [&'static [List]] {
        use List::*;
        match self {
            Self::Tasks => &[&[Time], &[TaskQueue, Sections], &[Variables]],
            Self::Calls => &[&[Calls], &[Ports]],
            Self::System => &[&[Starts], &[Resources, Names]],
            _ => &[],
        }
    }

    pub(crate) fn lists(self) -> impl Iterator<Item = List> {
        self.bands().iter().copied().flatten().copied()
    }
}

impl List {
    pub fn panel(self) -> Panel {
        match self {
            Self::Time => time::draw,
            Self::TaskQueue => task_queue::draw,
            Self::Sections => sections::draw,
            Self::Variables => variables::draw,
            Self::Calls => calls::draw,
            Self::Ports => ports::draw,
            Self::Starts => starts::draw,
            Self::Resources => resources::draw,
            Self::Names => names::draw,
        }
    }

    pub fn len(self, state: &State) -> usize {
        match self {
            Self::Time => time::rows(state).len(),
            Self::TaskQueue => task_queue::rows(state).len(),
            Self::Sections => sections::rows(state).len(),
            Self::Variables => state.variables().count(),
            Self::Calls => state.calls().len(),
            Self::Ports => ports::rows(state).len(),
            Self::Starts => state.cores.len(),
            Self::Resources => state.grants().len(),
            Self::Names => names::rows(state).len(),
        }
    }

    pub fn topic(self, state: &State, row: usize) -> Option<Topic<'_>> {
        match self {
            Self::Time => time::topic(state, row),
            Self::TaskQueue => task_queue::topic(state, row),
            Self::Sections => sections::topic(state, row),
            Self::Variables => variables::topic(state, row),
            Self::Calls => calls::topic(state, row),
            Self::Ports => ports::topic(state, row),
            Self::Starts => Some(starts::topic(state, row)),
            Self::Resources => resources::topic(state, row),
            Self::Names => names::topic(state, row),
        }
    }
}

impl Dashboard {
    /// The selected list and its row, or the last if rows have gone.
    pub(crate) fn focus(&self) -> Option<(List, usize)> {
        let rows = self
            .view
            .lists()
            .flat_map(|list| (0..list.len(self.state())).map(move |row| (list, row)));
        rows.take(self.selection.listed[self.view as usize] + 1).last()
    }

    /// How many rows the view's earlier lists have.
    pub(crate) fn rows_above(&self, list: List) -> usize {
        self.view.lists().take_while(|&it| it != list).map(|it| it.len(self.state())).sum()
    }

    /// The selected row, if it is in `list`.
    pub(crate) fn row_in(&self, list: List) -> Option<usize> {
        self.focus().filter(|(focused, _)| *focused == list).map(|(_, row)| row)
    }
}
