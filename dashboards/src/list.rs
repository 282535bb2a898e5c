//! The lists of the Tasks, Calls and System views. One selection runs through all of a view's.

use std::hash::{DefaultHasher, Hash, Hasher};

use ipcscope_model::Event;
use ipcscope_trace::State;

use crate::panels::{
    Panel, calls, names, ports, resources, sections, starts, task_queue, time, variables,
};
use crate::widgets::table::{Column, Table};
use crate::{Dashboard, Step, View};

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

/// A selected row.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    list: List,
    /// What it stands for, by which it is found when rows move.
    identity: u64,
    /// Where it was, for when that has gone.
    row: usize,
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
        self.identities(state).len()
    }

    /// What each row stands for.
    fn identities(self, state: &State) -> Vec<u64> {
        fn hashed<T: Hash>(things: impl Iterator<Item = T>) -> Vec<u64> {
            let hash = |thing: T| {
                let mut hasher = DefaultHasher::new();
                thing.hash(&mut hasher);
                hasher.finish()
            };
            things.map(hash).collect()
        }
        match self {
            Self::Time => hashed(time::rows(state).iter().map(time::Row::identity)),
            Self::TaskQueue => hashed(task_queue::rows(state).iter().map(|it| (it.0, it.1.task))),
            Self::Sections => {
                hashed(sections::rows(state).iter().map(|it| (it.0, it.1.context, it.1.source)))
            }
            Self::Variables => hashed(state.variables().map(|(id, _)| id)),
            Self::Calls => hashed(state.calls().iter().map(|call| (call.name, call.kind))),
            Self::Ports => hashed(ports::rows(state).iter().map(|it| (it.port, it.is_serving))),
            Self::Starts => hashed(0..state.cores.len()),
            Self::Resources => hashed(state.grants().iter().map(|grant| grant.context)),
            Self::Names => hashed(names::rows(state).iter().map(|entries| entries[0].name)),
        }
    }

    /// Its table, which the selection runs through in its turn.
    pub fn table<'a, T>(
        self,
        dashboard: &'a Dashboard,
        columns: impl IntoIterator<Item = Column<'a, T>>,
    ) -> Table<'a, T> {
        let name = [
            "time",
            "task queue",
            "atomic sections",
            "variables",
            "calls",
            "ports",
            "starts",
            "resources",
            "names",
        ];
        Table::new(columns)
            .select(dashboard.row_in(self))
            .sortable(dashboard, name[self as usize])
            .after(dashboard.rows_before(self))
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
    /// Every row of the view's lists.
    fn spots(&self) -> Vec<Spot> {
        let of_list = |list: List| {
            let identities = list.identities(self.state()).into_iter().enumerate();
            identities.map(move |(row, identity)| Spot { list, identity, row })
        };
        self.view.lists().flat_map(of_list).collect()
    }

    /// The selected one among `spots`, or the nearest before it if it has gone.
    fn place(&self, spots: &[Spot]) -> usize {
        let Some(old) = self.selection.listed[self.view as usize] else { return 0 };
        let same = spots.iter().position(|it| (it.list, it.identity) == (old.list, old.identity));
        let is_before = |it: &Spot| (it.list as usize, it.row) <= (old.list as usize, old.row);
        same.or_else(|| spots.iter().rposition(is_before)).unwrap_or(0)
    }

    /// How many rows the lists above it have, in its own view.
    pub(crate) fn rows_before(&self, list: List) -> usize {
        let home = View::ALL.into_iter().find(|view| view.lists().any(|it| it == list));
        let earlier = home.into_iter().flat_map(View::lists).take_while(|&it| it != list);
        earlier.map(|it| it.len(self.state())).sum()
    }

    pub(crate) fn step_lists(&mut self, step: Step) {
        let spots = self.spots();
        let next = spots.get(step.from(self.place(&spots), spots.len()));
        self.selection.listed[self.view as usize] = next.copied();
    }

    /// The selected list and its row.
    pub(crate) fn focus(&self) -> Option<(List, usize)> {
        let spots = self.spots();
        spots.get(self.place(&spots)).map(|spot| (spot.list, spot.row))
    }

    /// The selected row, if it is in `list`.
    pub(crate) fn row_in(&self, list: List) -> Option<usize> {
        self.focus().filter(|(focused, _)| *focused == list).map(|(_, row)| row)
    }
}
