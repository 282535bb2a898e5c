//! Which events the log shows, and where the user is among them.

use std::cell::RefCell;
use std::rc::Rc;

use ipcscope_model::{Event, Kind};
use ipcscope_query::{Filter, Truth};
use ipcscope_trace::State;

use crate::Step;
use crate::moment::Moment;

/// Whether it only says that a core slept or woke, which would crowd out everything else.
pub(crate) fn is_sleep(event: &Event) -> bool {
    matches!(event.kind, Kind::Idle | Kind::Wake)
}

#[derive(Default)]
pub(crate) struct LogCursor {
    pub shows_sleep: bool,
    pub search: Option<Search>,
    /// The moment at which the user scrolled, and the selected event's number. A busy target
    /// replaces the whole log within a second, so a number alone would not last.
    held: Option<(Rc<Moment>, u64)>,
}

pub(crate) struct Search {
    /// It caches what it learns of each channel.
    pub filter: RefCell<Filter>,
    pub shows_only_matches: bool,
}

/// The log as it is shown.
pub(crate) struct LogRows<'a> {
    pub moment: &'a Rc<Moment>,
    pub rows: Vec<LogRow<'a>>,
    /// The selected one of those.
    pub row: usize,
    /// How many events may match, as the search asks for something that was not captured.
    pub undecided: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct LogRow<'a> {
    /// Its place in the trace, counting from 1.
    pub number: u64,
    pub event: &'a Event,
    pub is_match: bool,
}

impl LogCursor {
    pub fn admits(&self, event: &Event) -> bool {
        self.shows_sleep || !is_sleep(event)
    }

    pub fn is_held(&self) -> bool {
        self.held.is_some()
    }

    pub fn follow(&mut self) {
        self.held = None;
    }

    /// Holds the log of `moment` at the event with this number, and lets nothing hide that.
    pub fn hold(&mut self, moment: Rc<Moment>, number: u64) {
        self.shows_sleep |= moment.kept.get(number).is_some_and(is_sleep);
        (self.search, self.held) = (None, Some((moment, number)));
    }

    fn test(&self, state: &State, event: &Event) -> Truth {
        let test = |search: &Search| search.filter.borrow_mut().test_kept(state, event);
        self.search.as_ref().map_or(Truth::No, test)
    }

    fn place<'a>(&'a self, current: &'a Rc<Moment>) -> (&'a Rc<Moment>, u64) {
        self.held.as_ref().map_or((current, u64::MAX), |(moment, number)| (moment, *number))
    }

    fn shows_all(&self) -> bool {
        self.search.as_ref().is_none_or(|search| !search.shows_only_matches)
    }

    /// The selected row and its moment. Several panels ask, so it avoids making every row.
    pub fn selected<'a>(&'a self, current: &'a Rc<Moment>) -> Option<(&'a Moment, u64, &'a Event)> {
        let (moment, selected) = self.place(current);
        let is_shown = |event| {
            self.admits(event)
                && (self.shows_all() || self.test(&moment.state, event) == Truth::Yes)
        };
        let in_log = moment.kept.numbered().rfind(|&(at, event)| at <= selected && is_shown(event));
        let (number, event) = in_log.or_else(|| {
            let LogRows { rows, row, .. } = self.rows(current);
            rows.get(row).map(|row| (row.number, row.event))
        })?;
        Some((moment, number, event))
    }

    /// The rows that are held, or else those of `current`. A search adds its matches among the
    /// events that have outlasted the log.
    pub fn rows<'a>(&'a self, current: &'a Rc<Moment>) -> LogRows<'a> {
        let (moment, selected) = self.place(current);
        let mut undecided = 0;
        let mut row = |(number, event): (u64, &'a Event)| {
            let truth = self.admits(event).then(|| self.test(&moment.state, event))?;
            undecided += u64::from(truth == Truth::Unknown);
            Some(LogRow { number, event, is_match: truth == Truth::Yes })
        };
        let older = self.search.iter().flat_map(|_| moment.kept.older());
        let mut rows: Vec<_> = older.filter_map(&mut row).filter(|row| row.is_match).collect();
        rows.sort_unstable_by_key(|row| row.number);
        let shows_all = self.shows_all();
        rows.extend(moment.kept.numbered().filter_map(row).filter(|it| shows_all || it.is_match));
        let row = rows.partition_point(|row| row.number <= selected).saturating_sub(1);
        LogRows { moment, rows, row, undecided }
    }

    /// Moves the selection. Reaching the last row follows the newest event again.
    pub fn step(&mut self, step: Step, current: &Rc<Moment>) {
        let LogRows { moment, rows, row, .. } = self.rows(current);
        let row = step.from(row, rows.len());
        self.held = (row + 1 < rows.len()).then(|| (Rc::clone(moment), rows[row].number));
    }

    /// Selects the nearest match that way, going round at the ends, and says whether there is one.
    /// While the log follows, the older way begins with the newest event.
    pub fn seek(&mut self, is_older: bool, current: &Rc<Moment>) -> bool {
        let LogRows { moment, rows, row, .. } = self.rows(current);
        let start = row + usize::from(!is_older || !self.is_held());
        let (above, below) = rows.split_at(start.min(rows.len()));
        let mut matches = below.iter().chain(above).filter(|row| row.is_match);
        let Some(found) = (if is_older { matches.next_back() } else { matches.next() }) else {
            return false;
        };
        self.held = Some((Rc::clone(moment), found.number));
        true
    }
}
