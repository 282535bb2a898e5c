//! Which events the log shows around the cursor.

use std::cell::RefCell;

use ipcscope_model::{Event, Kind};

use crate::search::Search;
use crate::travel::{Position, Way};
use crate::{Dashboard, Step};

/// Whether it only says that a core slept or woke, which would crowd out everything else.
pub(crate) fn is_sleep(event: &Event) -> bool {
    matches!(event.kind, Kind::Idle | Kind::Wake)
}

#[derive(Default)]
pub(crate) struct Log {
    pub shows_sleep: bool,
    pub search: Option<Search>,
    /// The numbers of the rows that are on the screen.
    pub drawn: RefCell<Vec<u64>>,
}

#[derive(Clone, Copy)]
pub(crate) struct LogRow<'a> {
    /// Its place in the trace, counting from 1.
    pub number: u64,
    pub event: &'a Event,
    pub is_match: bool,
}

impl Log {
    pub fn admits(&self, event: &Event) -> bool {
        self.shows_sleep || !is_sleep(event)
    }

    pub fn show_sleep(&mut self, shows_sleep: bool) {
        if std::mem::replace(&mut self.shows_sleep, shows_sleep) != shows_sleep {
            self.search.iter_mut().for_each(Search::forget);
        }
    }

    /// The search, if it hides all but its matches.
    fn sieve(&self) -> Option<&Search> {
        self.search.as_ref().filter(|search| search.shows_only_matches)
    }
}

impl Dashboard {
    /// The rows on one side of the event `from`, nearest first, as far as they are at hand.
    pub(crate) fn log_rows(
        &self,
        from: u64,
        way: Way,
    ) -> Box<dyn Iterator<Item = LogRow<'_>> + '_> {
        let is_in_scope = |event: &Event| self.scope().has_event(&self.latest.state, event);
        let Some(search) = self.log.sieve() else {
            let has = |number| self.log.search.as_ref().is_some_and(|search| search.has(number));
            let shown = self
                .known_from(from, way)
                .filter(move |(_, event)| self.log.admits(event) && is_in_scope(event));
            return Box::new(shown.map(move |(number, event)| LogRow {
                number,
                event,
                is_match: has(number),
            }));
        };
        Box::new(
            search
                .matches_from(from, way)
                .map_while(|number| {
                    let event = self.known(number).or_else(|| search.event(number))?;
                    Some(LogRow { number, event, is_match: true })
                })
                .filter(move |row| is_in_scope(row.event)),
        )
    }

    /// The row that stands for the event `number`: its own, or else the last before it.
    pub(crate) fn log_row(&self, number: u64) -> Option<LogRow<'_>> {
        self.log_rows(number + 1, Way::Back).next()
    }

    /// Moves the cursor by rows. From the last it follows the newest event again.
    pub(crate) fn step_log(&mut self, step: Step) {
        let (cursor, (first, _)) = (self.cursor().event, self.extent());
        let (from, way, count) = match (step, step.rows()) {
            (_, Some(rows @ 0..)) => (cursor, Way::On, rows as usize),
            (_, Some(rows)) => (
                self.log_row(cursor).map_or(cursor, |row| row.number),
                Way::Back,
                rows.unsigned_abs(),
            ),
            (Step::To(row), _) => {
                let number = self.log.drawn.borrow().get(row).copied();
                return number.into_iter().for_each(|number| self.go_to_row(number));
            }
            (Step::Last, _) => return self.follow(),
            _ => (first.event.saturating_sub(1), Way::On, 1),
        };
        let Some(search) = self.log.sieve() else {
            return self.step_from(from, way, count, self.any_of(self.scope()));
        };
        match search.matches_from(from, way).take(count).last() {
            Some(number) => self.go_to_row(number),
            None if way == Way::On && !search.is_sifting() => self.follow(),
            None => {}
        }
    }

    pub(crate) fn go_to_row(&mut self, event: u64) {
        let known = self.known(event).or_else(|| self.log.search.as_ref()?.event(event));
        let time_ns = known.map_or(self.cursor().time_ns, |it| it.time_ns);
        self.go_to_position(Position { event, time_ns });
    }
}
