//! Which events the log shows, and where the user is among them.

use std::rc::Rc;

use ipcscope_model::{Event, Kind};

use crate::Step;
use crate::moment::Moment;

/// Whether it only says that a core slept or woke, which would crowd out everything else.
pub(crate) fn is_sleep(event: &Event) -> bool {
    matches!(event.kind, Kind::Idle | Kind::Wake)
}

#[derive(Default)]
pub(crate) struct LogCursor {
    pub shows_sleep: bool,
    /// The moment at which the user scrolled, and the selected event's index in its log. A busy
    /// target replaces the whole log within a second, so an index alone would not last.
    held: Option<(Rc<Moment>, usize)>,
}

/// The log as it is shown.
pub(crate) struct LogRows<'a> {
    pub moment: &'a Rc<Moment>,
    /// Indexes in the moment's log.
    pub indexes: Vec<usize>,
    /// The selected one of those.
    pub row: usize,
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

    /// The rows that are held, or else those of `current`.
    pub fn rows<'a>(&'a self, current: &'a Rc<Moment>) -> LogRows<'a> {
        let (moment, selected) =
            self.held.as_ref().map_or((current, usize::MAX), |(moment, index)| (moment, *index));
        let admitted = moment.kept.log.iter().enumerate().filter(|(_, event)| self.admits(event));
        let indexes: Vec<_> = admitted.map(|(index, _)| index).collect();
        let row = indexes.partition_point(|&index| index <= selected).saturating_sub(1);
        LogRows { moment, indexes, row }
    }

    /// Moves the selection. Reaching the last row follows the newest event again.
    pub fn step(&mut self, step: Step, current: &Rc<Moment>) {
        let LogRows { moment, indexes, row } = self.rows(current);
        let row = step.from(row, indexes.len());
        self.held = (row + 1 < indexes.len()).then(|| (Rc::clone(moment), indexes[row]));
    }
}

impl<'a> LogRows<'a> {
    /// The selected event, and its number in the trace.
    pub fn selected(&self) -> Option<(u64, &'a Event)> {
        let &index = self.indexes.get(self.row)?;
        Some((self.moment.event_number(index), &self.moment.kept.log[index]))
    }
}
